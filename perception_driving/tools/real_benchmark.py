"""Scores a model on labelled logs, beside itself without memory and beside plain clustering.

The rules are those of perceive.py's scores within 30 m. Logs of one format are also pooled, and so
are all of them.
"""

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from interp_e2e_driving.datasets import open_recording
from interp_e2e_driving.datasets.drives import is_imported, stored_drives
from interp_e2e_driving.datasets.scans import Observed
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.recordings import Log, add_log_flags, log_choices
from interp_e2e_driving.utils import console
from interp_e2e_driving.utils.errors import UserError
from perception_driving.evaluation import clustering
from perception_driving.filtering import Perception
from perception_driving.inference import Perceiver
from perception_driving.networks.catalogue import load_model
from perception_driving.tools.perceive.frames import Frame, ScanSource, labels_of
from perception_driving.tools.perceive.scoring import WITHIN_REACH, Scoring
from perception_driving.utils.tracker import Tracker

MODEL, RESET, CLUSTERING = METHODS = ("model", "reset_each_frame", "clustering")
_COLUMNS = {
    "ap_0.5": "AP 0.5",
    "ap_0.7": "AP 0.7",
    "mota": "MOTA",
    "pedestrian_ap_1m": "pedestrians",
    "cyclist_ap_1m": "cyclists",
}


class Clustering:
    """The plain detector, with the tracker that the models have."""

    def __init__(self, step_seconds: float) -> None:
        self._tracker = Tracker(step_seconds)

    def step_observed(self, observed: Observed) -> Perception:
        if observed.first:
            self._tracker.forget()
        sweep, frame = observed.sweep, observed.observation
        boxes, scores, classes = clustering.detect(sweep.points)
        ids, velocities = self._tracker.update(
            boxes, scores, frame["odometry"], None, classes, float(frame[keys.INTERVAL][0])
        )
        found = sweep.boxes_to_scan(boxes), scores, ids, sweep.vectors_to_scan(velocities)
        return Perception(*found, None, None, None, classes=np.array(keys.CLASSES)[classes])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="`street`, or a perception run's folder")
    parser.add_argument("logs", nargs="+", metavar="log", help="a log, or an imported data set")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--no_poses", action="store_true", help="withholds the ego's motion")
    add_log_flags(parser)


def run(args: argparse.Namespace) -> dict[str, Any]:
    logs = [log for path in args.logs for log in _open(Path(path).expanduser(), log_choices(args))]
    for log in logs:
        if not log.has_labels:
            raise UserError(f"{log.path} has no labels, so it cannot be scored. Leave it out.")
    spec, model = load_model(args.model)
    perceiver = Perceiver(spec, model)
    every: dict[str, Perceiver | Clustering] = {
        MODEL: perceiver,
        RESET: Perceiver(spec, model, remembers=False),
        CLUSTERING: Clustering(model.view.step_seconds),
    }
    methods = {name: every[name] for name in args.methods}
    groups = _groups(logs)
    scorings = {
        (group, name): Scoring(None, keys.CLASSES, all(log.continuous for log in members))
        for group, members in groups.items()
        for name in methods
    }
    with console.progress_bar("Scoring", sum(map(len, logs))) as bar:
        for log in logs:
            own = [group for group, members in groups.items() if log in members]
            source = ScanSource(log, use_poses=not args.no_poses)
            for scan, observed in source.observed(perceiver):
                truth = labels_of(scan)
                for name, method in methods.items():
                    seen, sweep = method.step_observed(observed), observed.sweep
                    frame = Frame(scan.index, scan.time, seen, truth, sweep.points, None, sweep)
                    for group in own:
                        scorings[group, name].add(frame)
                bar.update()
            for scoring in scorings.values():
                scoring.end_drive()
    scores = {
        group: {name: scorings[group, name].results()[WITHIN_REACH] for name in methods}
        for group in groups
    }
    print(_table(scores), end="\n\n", file=sys.stderr)
    return {"model": args.model, "scores": {g: _brief(of) for g, of in scores.items()}}


def _open(path: Path, choices: Mapping[str, Any]) -> Sequence[Log]:
    if is_imported(path) and not choices:
        return stored_drives(path)
    return [open_recording(path, **choices)]


def _groups(logs: Sequence[Log]) -> dict[str, list[Log]]:
    """Each log by itself, those that share a format, and all."""
    names = [log.name for log in logs]
    groups = {log.name if names.count(log.name) == 1 else str(log.path): [log] for log in logs}
    pools = {f"all {a.format}": [b for b in logs if b.format == a.format] for a in logs}
    groups |= {name: pool for name, pool in pools.items() if 1 < len(pool) < len(logs)}
    return groups | ({"all": list(logs)} if len(logs) > 1 else {})


def _brief(by_method: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    first = next(iter(by_method.values()))
    brief = {name: first[name] for name in ("labels", "objects")}
    for name, scalars in by_method.items():
        tags = [tag + end for tag in _COLUMNS for end in ("", "_low", "_high")]
        brief[name] = {tag: round(scalars[tag], 3) for tag in tags if tag in scalars}
    return brief


def _table(scores: Mapping[str, Mapping[str, Mapping[str, Any]]]) -> str:
    def rows() -> Iterator[list[str]]:
        yield ["", "", *_COLUMNS.values()]
        for group, by_method in scores.items():
            for name, of in by_method.items():
                yield [group, name, *(f"{of[tag]:.3f}" if tag in of else "" for tag in _COLUMNS)]

    return console.aligned(list(rows()))
