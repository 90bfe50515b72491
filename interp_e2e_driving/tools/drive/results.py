"""The benchmark's folder: results.json in the leaderboard's layout, and each trial's details."""

import contextlib
import json
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from interp_e2e_driving.environments.leaderboard.scoring import INFRACTIONS
from interp_e2e_driving.tools.drive.trials import Setup
from interp_e2e_driving.utils import intervals
from interp_e2e_driving.utils.errors import RunError, UserError
from interp_e2e_driving.utils.records import DamagedError, read_record, replace_file, write_record

FORMAT_VERSION = 1
RESULTS, REPORT = "results.json", "report.html"
SCORES = {
    "score_composed": "Driving score",
    "score_route": "Route completion",
    "score_penalty": "Infraction penalty",
}
SIMULATION_CRASHED = "Failed - Simulation crashed"
NOT_CARLA = (
    "These scores come from the embedded town, not from CARLA. They follow the leaderboard's "
    "rules, but its traffic, physics and sensors differ, so they cannot be compared with "
    "published CARLA scores."
)
NOT_OFFICIAL = (
    "These scores come from this project's own rules and scenarios, not from the CARLA "
    "leaderboard's software. They cannot be compared with published leaderboard scores."
)
SUMMED = (
    *("route_length", "duration_game", "duration_system", "outside_lanes_m"),
    *("frames", "frames_with_a_vehicle", "scenarios"),
)
# What the leaderboard's `values` holds after the three scores, by its `labels`.
_SUMMARY = {
    "collisions_pedestrian": "Collisions with pedestrians",
    "collisions_vehicle": "Collisions with vehicles",
    "collisions_layout": "Collisions with layout",
    "red_light": "Red lights infractions",
    "stop_infraction": "Stop sign infractions",
    "outside_route_lanes": "Off-road infractions",
    "route_dev": "Route deviations",
    "route_timeout": "Route timeouts",
    "vehicle_blocked": "Agent blocked",
    "yield_emergency_vehicle_infractions": "Yield emergency vehicles infractions",
    "scenario_timeouts": "Scenario timeouts",
    "min_speed_infractions": "Min speed infractions",
}
# Why a scenario may not be staged, by the name under which the results count it.
LEFT_OUT = {
    "skipped_scenarios": "their kind is unknown",
    "unplaced_scenarios": "the road does not suit them",
}
SCENARIO_LISTS = (*LEFT_OUT, "played_scenarios", "collided_scenarios")  # of kinds, in a record

Record = dict[str, Any]


class Results:
    """Holds the records by their trial's number. A kill loses only the trials under way."""

    def __init__(self, folder: Path, setup: Setup) -> None:
        self.folder, self.setup, self._identity = folder, setup, setup.identity
        self.records: dict[int, Record] = {}
        if (folder / RESULTS).exists():
            try:
                self._take_up(read_record(folder / RESULTS, FORMAT_VERSION))
            except (DamagedError, AttributeError, KeyError, TypeError):
                raise UserError(
                    f"{folder / RESULTS} is damaged, or not from drive.py. Restore it from a copy, "
                    "or pass another --out."
                ) from None

    @property
    def caveat(self) -> str:
        return NOT_OFFICIAL if self.setup.on_a_server else NOT_CARLA

    def add(self, number: int, outcome: dict[str, Any]) -> Record:
        """Stores what `RouteRunner` gives for a trial."""
        trial, record = self.setup.trials[number], outcome["record"]
        record["meta"] |= {"town": trial.route.town, "seed": trial.seed}
        self.records[number] = {"index": number, "route_id": trial.name, **record}
        with _writing(self.folder):
            for count, infraction in enumerate(outcome["infractions"]):
                if (clip := infraction["clip"]) is not None:
                    infraction["clip"] = f"clips/{number}-{count}-{infraction['name']}.webp"
                    (self.folder / "clips").mkdir(exist_ok=True)
                    replace_file(self.folder / infraction["clip"], clip)
            self._details(number).parent.mkdir(exist_ok=True)
            details = {name: outcome[name] for name in ("path", "infractions")}
            replace_file(
                self._details(number), json.dumps({"format_version": FORMAT_VERSION, **details})
            )
        self.save()
        return self.records[number]

    def details(self, number: int) -> dict[str, Any]:
        """A trial's `path` and `infractions`. The scores do not depend on them."""
        if not self._details(number).exists():
            return {"path": [], "infractions": []}
        return read_record(self._details(number), FORMAT_VERSION)

    def save(self) -> None:
        records = [self.records[number] for number in sorted(self.records)]
        done = len(records) == len(self.setup.trials)
        crashed = any(record["status"] == SIMULATION_CRASHED for record in records)
        overall = global_record(records) if done else {}
        summary = _summary(overall) if done else {}
        content = {
            "_checkpoint": {
                "global_record": overall,
                "progress": [len(records), len(self.setup.trials)],
                "records": records,
            },
            "entry_status": "Crashed" if crashed else "Finished" if done else "Started",
            "eligible": done and not crashed,
            "sensors": [],
            "values": [str(value) for value in summary.values()],
            "labels": list(summary),
            "note": self.caveat,
            "settings": self._identity,
        }
        with _writing(self.folder):
            write_record(self.folder / RESULTS, FORMAT_VERSION, content)

    def _details(self, number: int) -> Path:
        return self.folder / "drives" / f"{number}.json"

    def _take_up(self, stored: Record) -> None:
        before, trials = stored["settings"], self.setup.trials
        changed = [
            f"{name} was {before[name]!r} and is now {value!r}"
            for name, value in self._identity.items()
            if before.get(name, value) != value
        ]
        records = stored["_checkpoint"]["records"]
        if any(record["index"] >= len(trials) for record in records) and not changed:
            changed.append("--seeds was higher")
        if changed:
            raise UserError(
                f"{self.folder} holds results with other settings: {'; '.join(changed)}. "
                "Put them back, or pass another --out."
            )
        # A simulator's crash says nothing of the agent, so such a trial is driven again.
        self.records = {r["index"]: r for r in records if r["status"] != SIMULATION_CRASHED}


@contextlib.contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Makes the folder, and keeps other processes out of it."""
    lock = filelock.FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except OSError as error:
        cause = error.strerror or "another process is using it"
        raise UserError(f"{folder} cannot be written: {cause}. Pass another --out.") from None
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunError(
            f"{folder} cannot be written: {error.strerror}. Mend that, and run the command again."
        ) from None


def _summary(overall: Record) -> dict[str, float]:
    means = {f"Avg. {label.lower()}": overall["scores_mean"][n] for n, label in SCORES.items()}
    return means | {label: overall["infractions"][name] for name, label in _SUMMARY.items()}


def global_record(records: Sequence[Record]) -> Record:
    """The means over all trials.

    As in version 2.1, infractions are per km covered, but `outside_route_lanes` is the km outside.
    """
    failed = [r for r in records if r["status"].startswith("Failed")]
    perfect = all(r["status"] == "Perfect" for r in records)
    scores = {name: [r["scores"][name] for r in records] for name in SCORES}
    km = max(km_driven(records), 0.001)
    total = {name: sum(r["meta"][name] for r in records) for name in SUMMED}
    rates = {name: round(count / km, 3) for name, count in counts(records).items()}
    return {
        "index": -1,
        "route_id": -1,
        "status": "Failed" if failed else "Perfect" if perfect else "Completed",
        "infractions": rates | {"outside_route_lanes": total["outside_lanes_m"] / 1000},
        "scores_mean": {name: round(statistics.fmean(x), 6) for name, x in scores.items()},
        "scores_std_dev": {
            name: round(statistics.stdev(x), 3) if len(x) > 1 else 0.0 for name, x in scores.items()
        },
        "scores_interval_95": {name: interval(records, name) for name in SCORES},
        "meta": {
            "total_length": total["route_length"],
            "duration_game": round(total["duration_game"], 3),
            "duration_system": round(total["duration_system"], 3),
            "exceptions": [(r["route_id"], r["index"], r["status"]) for r in failed],
            "km_driven": round(km, 3),
            "success_rate": sum(map(succeeded, records)) / len(records),
            "share_of_frames_with_a_vehicle": round(
                total["frames_with_a_vehicle"] / max(total["frames"], 1), 3
            ),
            "scenarios": total["scenarios"],
            **{
                name: Counter(kind for r in records for kind in r["meta"][name])
                for name in SCENARIO_LISTS
            },
            "other_observations": sorted(
                {name for r in records for name in r["meta"]["other_observations"]}
            ),
        },
    }


def km_driven(records: Sequence[Record]) -> float:
    return sum(r["meta"]["route_length"] * r["scores"]["score_route"] for r in records) / 100_000


def counts(records: Sequence[Record]) -> dict[str, int]:
    return {name: sum(len(r["infractions"][name]) for r in records) for name in INFRACTIONS}


def succeeded(record: Record) -> bool:
    """Completed with no infraction but slowness, as Bench2Drive counts it."""
    others = record["num_infractions"] - len(record["infractions"]["min_speed_infractions"])
    return not others and not record["status"].startswith("Failed")


def interval(records: Sequence[Record], score: str) -> list[float] | None:
    """The 95% interval of a score's mean. A route's seeds are alike, so each route counts once.

    With a single route it is over that route's seeds, and with a single trial there is none.
    """
    by_route: dict[str, list[float]] = {}
    for record in records:
        route = record["route_id"].rpartition("_rep")[0]
        by_route.setdefault(route, []).append(record["scores"][score])
    groups = list(by_route.values())
    values = [statistics.fmean(group) for group in groups] if len(groups) > 1 else groups[0]
    if len(values) < 2:
        return None
    top = 1 if score == "score_penalty" else 100
    return np.clip(intervals.of_mean(values), 0, top).round(3).tolist()
