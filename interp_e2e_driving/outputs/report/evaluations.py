"""Finds the evaluations in a run's folder."""

import contextlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from interp_e2e_driving.outputs.report.settings import read_settings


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
