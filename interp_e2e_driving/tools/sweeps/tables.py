"""A sweep's results as tables: two CSV files, a short one to read, and TensorBoard's HParams."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.plugins.hparams import api as hparams
from tensorboard.summary.writer.record_writer import RecordWriter

from interp_e2e_driving.outputs.report.page import number
from interp_e2e_driving.outputs.report.scores import span
from interp_e2e_driving.tools.sweeps.results import Results, Row
from interp_e2e_driving.tools.sweeps.trials import Trial
from interp_e2e_driving.utils import intervals
from interp_e2e_driving.utils.records import replace_file

INTERVALS = (
    "Means over the finished seeds, at their last step, with 95% intervals over those seeds. "
    "* marks a single seed's interval over its episodes, which leaves out the luck of training."
)
_PARTS = ("mean", "std", "low", "high")
_FORMULA_STARTS = ("=", "+", "-", "@")
# TensorBoard follows only the last event file of a folder by name, which must stay the run's.
_HPARAMS_FILE = "events.out.tfevents.0000000000.hparams"


def write_csv_files(folder: Path, results: Results) -> None:
    """summary.csv has a row for each variant, and trials.csv one for each trial."""
    bindings, tags = list(results.rows[0].variant.values), results.tags
    summary: list[list[object]] = []
    for row in results.rows:
        summary.append([*row.variant.values.values(), len(row.trials), len(row.finished)])
        for score in map(row.scores.get, tags):
            cells = (score.mean, score.std, *score.interval) if score else (None,) * len(_PARTS)
            summary[-1] += ["" if x is None or math.isnan(x) else x for x in cells]
    spreads = [f"{name}_{part}" for name in tags for part in _PARTS]
    _write(folder / "summary.csv", [*bindings, "seeds", "finished", *spreads], summary)
    tags = results.all_tags  # with each trial's intervals over its episodes
    trials = [
        [
            *(*row.variant.values.values(), trial.seed, trial.status, trial.error),
            trial.folder.relative_to(folder).as_posix(),
            *(results.values.get(trial, {}).get(name, "") for name in tags),
        ]
        for row in results.rows
        for trial in row.trials
    ]
    _write(folder / "trials.csv", [*bindings, "seed", "status", "error", "folder", *tags], trials)


def short_table(results: Results) -> list[list[str]]:
    """A header, then each variant's values and main scores."""
    header = [*results.rows[0].variant.values, "finished", *results.headline]
    return [header] + [
        [
            *map(repr, row.variant.values.values()),
            f"{len(row.finished)} of {len(row.trials)}",
            *(shown_score(row, name) for name in results.headline),
        ]
        for row in results.rows
    ]


def shown_score(row: Row, name: str) -> str:
    if name not in row.scores:
        return "–"
    score = row.scores[name]
    ends = span(score.interval)
    if score.count == 1:
        own = span(intervals.stored({tag: each.mean for tag, each in row.scores.items()}, name))
        ends = own and f"{own}*"
    fewer = f"(n = {score.count})" if score.count < len(row.finished) else ""
    return " ".join(filter(None, [number(score.mean), ends, fewer]))


def write_hparams(trial: Trial) -> None:
    """A variant's seeds share one id, so that the tab shows their mean."""
    variant = trial.checked.variant
    values = {
        name: value if isinstance(value, bool | int | float | str) else repr(value)
        for name, value in variant.values.items()
    }
    name = f"{trial.sweep_folder.name}/{variant.name}"
    summary = hparams.hparams_pb(values or {"sweep": trial.sweep_folder.name}, trial_id=name)
    event = Event()
    event.summary.ParseFromString(summary.SerializeToString())
    content = io.BytesIO()
    RecordWriter(content).write(event.SerializeToString())
    replace_file(trial.folder / _HPARAMS_FILE, content.getvalue())


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in (header, *rows))
    replace_file(path, text.getvalue().encode(errors="replace"))


def _cell(value: object) -> object:
    """A spreadsheet runs text that begins like a formula, unless an apostrophe comes first."""
    if isinstance(value, int | float):
        return value
    text = value if isinstance(value, str) else repr(value)
    risky = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r"))
    return f"'{text}" if risky else text
