"""report.html of the benchmark: the scores, the infractions, and each route with its clips."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from interp_e2e_driving.environments.driving.world import RoadNetwork
from interp_e2e_driving.environments.leaderboard.planning import DenseRoute
from interp_e2e_driving.environments.leaderboard.scoring import RULES, Rules
from interp_e2e_driving.outputs.report.charts import dots, through
from interp_e2e_driving.outputs.report.page import (
    Content,
    Element,
    figure,
    folded,
    key,
    note,
    table,
    tag,
    write_page,
)
from interp_e2e_driving.tools.drive import results as stored
from interp_e2e_driving.tools.drive.results import SCORES, Record, Results
from interp_e2e_driving.utils import intervals

_LABELS = {
    "collisions_pedestrian": "Collision with a pedestrian",
    "collisions_vehicle": "Collision with a vehicle",
    "collisions_layout": "Collision with scenery",
    "red_light": "Red light",
    "stop_infraction": "Stop sign",
    "outside_route_lanes": "Outside its lanes",
    "min_speed_infractions": "Slower than the traffic",
    "scenario_timeouts": "Scenario timed out",
    "route_dev": "Left the route",
    "vehicle_blocked": "Blocked",
    "route_timeout": "Out of time",
}
_ROAD, _ROUTE, _DRIVEN, _FAULT = "#d5dae1", "#8cc4ff", "#1c2430", "#d9480f"
_MAP_PX = 420
_MARGIN_M = 25.0
_EMBEDDED_BYTES = 40_000_000  # of clips; a larger page would not open, so the rest are links


@dataclass(frozen=True, eq=False)
class Course:
    network: RoadNetwork
    route: DenseRoute


def headline(results: Results) -> list[tuple[str, str, str]]:
    """Each figure's name, its value, and a remark such as its interval."""
    records = list(results.records.values())
    overall, rows = stored.global_record(records), []
    meta = overall["meta"]
    for name, label in SCORES.items():
        digits, ends = 2 if name == "score_penalty" else 1, overall["scores_interval_95"][name]
        span = f"95%: {ends[0]:.{digits}f} to {ends[1]:.{digits}f}" if ends else ""
        rows.append((label, f"{overall['scores_mean'][name]:.{digits}f}", span))
    clean = sum(map(stored.succeeded, records))
    rows.append(
        ("Success rate", f"{meta['success_rate']:.0%}", f"{clean} of {len(records)} drives")
    )
    share = f"{meta['share_of_frames_with_a_vehicle']:.0%}"
    rows.append(("Frames with a vehicle", share, "in the bird's-eye window"))
    left_out = sum(meta[name].total() for name in stored.LEFT_OUT)
    remark = f"of {meta['scenarios']} on the routes" + f"; {left_out} left out" * bool(left_out)
    rows.append(("Scenarios played", str(meta["played_scenarios"].total()), remark))
    return rows


def write_report(results: Results, courses: Mapping[str, Course]) -> None:
    setup = results.setup
    records = [results.records[number] for number in sorted(results.records)]
    seeds = len(records) // len(courses)
    lead = (
        f"{len(courses)} route(s) × {seeds} seed(s) in {setup.env_name}, by the rules of the CARLA "
        f"leaderboard {setup.settings.rules}."
    )
    settings = [(name, tag("code", repr(value))) for name, value in setup.identity.items()]
    sections = {
        "Scores": _scores(results, records),
        "Infractions": _infractions(records, RULES[setup.settings.rules]),
        "Routes": _routes(results, records, courses),
        "Settings": [folded("All that the scores depend on", table((), settings))],
    }
    write_page(results.folder / stored.REPORT, f"Driving: {setup.agent.name}", lead, sections)


def _scores(results: Results, records: Sequence[Record]) -> list[Element]:
    tiles = [tag("div", name, tag("b", value), remark) for name, value, remark in headline(results)]
    meta = stored.global_record(records)["meta"]
    parts = [
        tag("p", tag("b", results.caveat)),
        tag("div", *tiles, class_="tiles"),
        note(
            "A drive's score is its completion times its penalty, and each figure is the mean over "
            "drives. Intervals are Student's, over the routes, each with its seeds averaged. A "
            "success is a completed drive with no infraction but slowness."
        ),
    ]
    if others := meta["other_observations"]:
        parts.append(
            tag("p", f"This agent read more than a leaderboard agent gets: {', '.join(others)}.")
        )
    for name, reason in stored.LEFT_OUT.items():
        if kinds := ", ".join(f"{kind} ({count})" for kind, count in sorted(meta[name].items())):
            parts.append(tag("p", f"Scenarios that were left out because {reason}: {kinds}."))
    return parts


def _infractions(records: Sequence[Record], rules: Rules) -> list[Element]:
    km, counts, rows = stored.km_driven(records), stored.counts(records), []
    for name, label in _LABELS.items():
        if not rules.judges(name):
            continue
        rates = ["", ""]
        if km:
            low, high = intervals.of_rate(counts[name], km)
            rates = [f"{counts[name] / km:.2f}", f"{low:.2f} to {high:.2f}"]
        rows.append((label, str(counts[name]), *rates))
    return [
        table(("Infraction", "Count", "Per km", "95% interval"), rows),
        note(f"Over the {km:.1f} km that were covered. Leaving the lanes counts once a drive."),
    ]


def _routes(
    results: Results, records: Sequence[Record], courses: Mapping[str, Course]
) -> list[Element]:
    header = ("Route", "Town", "Seed", "Length", "Score", "Completion", "Penalty", "Status")
    rows: list[Sequence[Content]] = []
    drives, room = [], _EMBEDDED_BYTES
    for record in sorted(records, key=lambda record: record["scores"]["score_composed"]):
        number, scores = record["index"], record["scores"]
        trial, details = results.setup.trials[number], results.details(number)
        link = tag("a", trial.route.id, href=f"#drive-{number}")
        figures = [f"{scores[name]:.{2 if name == 'score_penalty' else 1}f}" for name in SCORES]
        length = f"{record['meta']['route_length']:,.0f} m"
        rows.append((link, trial.route.town, str(trial.seed), length, *figures, record["status"]))
        shown = [_map(courses[trial.route.id], details)]
        for count, infraction in enumerate(details["infractions"], 1):
            caption = f"{count}. {infraction['message']}"
            clip = results.folder / (infraction["clip"] or "none")
            if not clip.is_file():
                shown.append(note(caption))
            elif (room := room - clip.stat().st_size) < 0:
                shown.append(note(tag("a", caption, href=infraction["clip"])))
            else:
                shown.append(figure(clip, caption))
                shown[-1].set("style", "width: 320px")
        title = f"Route {trial.route.id} in {trial.route.town}, seed {trial.seed}: {figures[0]}"
        drives += [
            tag("h3", title, id=f"drive-{number}"),
            note(f"{record['status']}. {record['meta'].get('error', '')}"),
            tag("div", *shown, class_="row"),
        ]
    legend = [key(_ROUTE, "the route, from the ring"), key(_DRIVEN, "the ego's path")]
    legend.append(key(_FAULT, "an infraction, by its clip's number"))
    return [note("The lowest score comes first."), table(header, rows), tag("p", *legend), *drives]


def _map(course: Course, details: Mapping[str, Any]) -> Element:
    """The roads around a route, as seen from above with x to the right."""
    route, path = course.route.poses[:, :2], np.array(details["path"]).reshape(-1, 2)
    both = np.concatenate([route, path])
    corner, far = both.min(axis=0) - _MARGIN_M, both.max(axis=0) + _MARGIN_M
    zoom = _MAP_PX / (far - corner).max()
    width, height = ((far - corner) * zoom).round()

    def placed(points: np.ndarray) -> np.ndarray:
        return ((np.asarray(points) - corner) * zoom).round(1)

    def line(points: np.ndarray) -> str:
        return through(np.array(shapely.LineString(placed(points)).simplify(0.3).coords))

    def stroke(d: str, colour: str, size: float) -> Element:
        return tag("path", d=d, fill="none", stroke=colour, stroke_width=f"{size:.1f}")

    lanes = [lane.centre for lane in course.network.lanes if lane.kind == "driving"]
    near = [x for x in lanes if (x.max(axis=0) > corner).all() and (x.min(axis=0) < far).all()]
    x, y = placed(route[0])
    parts = [
        stroke("".join(map(line, near)), _ROAD, max(4 * zoom, 1)),
        stroke(line(route), _ROUTE, 5),
        stroke(line(path), _DRIVEN, 1) if len(path) > 1 else None,
        tag("circle", cx=x, cy=y, r=6, fill="none", stroke=_DRIVEN, stroke_width=1.5),
    ]
    for count, infraction in enumerate(details["infractions"], 1):
        place = placed(np.array([(infraction["x"], infraction["y"])]))
        x, y = place[0] + (6, -6)
        parts += [
            dots(place, _FAULT, 9),
            tag("text", str(count), x=x, y=y, style=f"fill: {_FAULT}"),
        ]
    bar_m = 10 ** math.floor(math.log10((far - corner).max() / 3))
    parts.append(stroke(f"M4 {height - 3}h{bar_m * zoom:.1f}", _DRIVEN, 1))
    parts.append(tag("text", f"{bar_m:g} m", x=8 + bar_m * zoom, y=height - 1))
    size = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
    return tag("figure", tag("svg", *parts, role="img", aria_label="The route on its map", **size))
