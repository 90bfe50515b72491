"""A run's scalars, as metrics.jsonl holds them, and which of them matter most."""

import contextlib
import json
import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

Curves = Mapping[str, np.ndarray]  # by tag, (N, 2) rows of step and value

_PERCEPTION = ("eval/ap_0.5", "eval/ap_0.7", "eval/mota", "eval/road_iou", "eval/position_error_m")
_CONTROL = (
    "AverageReturnEvalPolicy",
    "eval/success_once",
    "eval/distance_m",
    "eval/collisions_per_km",
    "AverageEpisodeLengthEvalPolicy",
)


def read_curves(folder: Path) -> dict[str, np.ndarray]:
    """Torn lines are passed over. Of a step's several evaluations, the run's own counts."""
    points: dict[str, dict[float, float]] = defaultdict(dict)
    path = folder / "metrics.jsonl"
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError):
            values = json.loads(line)
            step = float(values.pop("step"))
            for name, value in values.items():
                if math.isfinite(value):
                    points[name].setdefault(step, value)
    return {name: np.array(sorted(curve.items())) for name, curve in points.items()}


def last_step(curves: Curves) -> int:
    return int(max((curve[-1, 0] for curve in curves.values()), default=0))


def final_values(curves: Curves) -> dict[str, float]:
    """Those of the last step. A score that was undefined there is not taken from earlier."""
    step = last_step(curves)
    return {name: float(curve[-1, 1]) for name, curve in curves.items() if curve[-1, 0] == step}


def is_evaluation(name: str) -> bool:
    return name.startswith("eval/") or name.endswith("EvalPolicy")


def headline(names: Collection[str]) -> list[str]:
    """The few tags to judge a run by, the main one first."""
    # A perception run's return is the scripted driver's, and says nothing about the model.
    perception = [name for name in _PERCEPTION if name in names]
    control = [name for name in _CONTROL if name in names]
    return perception or control or [n for n in ("train/loss", "AverageReturn") if n in names]
