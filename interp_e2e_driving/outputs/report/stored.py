"""Reads what a run has stored: its scalars, its settings and its evaluations."""

import contextlib
import json
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from interp_e2e_driving.utils.gin_text import read_bindings
from interp_e2e_driving.utils.records import read_steps

Curves = Mapping[str, np.ndarray]  # by tag, (N, 2) rows of step and value


def read_curves(folder: Path) -> dict[str, np.ndarray]:
    """Of a step's several evaluations, the run's own counts."""
    points: dict[str, dict[int, float]] = defaultdict(dict)
    for line in read_steps(folder / "metrics.jsonl"):
        step = line.pop("step")
        for name, value in line.items():
            if isinstance(value, int | float) and math.isfinite(value):
                points[name].setdefault(step, value)
    return {name: np.array(sorted(curve.items()), float) for name, curve in points.items()}


def last_step(curves: Curves) -> int:
    return int(max((curve[-1, 0] for curve in curves.values()), default=0))


def final_values(curves: Curves) -> dict[str, float]:
    """Those of the last step. A score that was undefined there is not taken from earlier."""
    step = last_step(curves)
    return {name: float(curve[-1, 1]) for name, curve in curves.items() if curve[-1, 0] == step}


def read_settings(folder: Path) -> dict[str, Any]:
    """The bindings in the folder's operative_config.gin; none if that is missing or damaged."""
    try:
        return read_bindings((folder / "operative_config.gin").read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}


@dataclass(frozen=True)
class StoredEvaluation:
    step: int
    folder: Path
    scores: dict[str, float]
    settings: dict[str, Any]  # only one that the user asked for afterwards has its own


def read_evaluations(run: Path, last_step: int | None = None) -> list[StoredEvaluation]:
    """The complete ones, in order of step and then of time.

    Those past `last_step` are left out, since they are from work that a kill undid.
    """
    found = []
    for path in (run / "eval").glob("**/metrics.json"):
        with contextlib.suppress(OSError, ValueError, TypeError, AttributeError):
            step = int(path.relative_to(run).parts[1])
            scores = {name: float(x) for name, x in json.loads(path.read_bytes()).items()}
            found.append(StoredEvaluation(step, path.parent, scores, read_settings(path.parent)))
    found = [e for e in found if last_step is None or e.step <= last_step]
    return sorted(found, key=lambda e: (e.step, len(str(e.folder)), e.folder))


def main_evaluation(evaluations: Sequence[StoredEvaluation]) -> StoredEvaluation | None:
    """The last that training made, or else the last of any kind."""
    candidates = [e for e in evaluations if not e.settings] or evaluations
    return candidates[-1] if candidates else None
