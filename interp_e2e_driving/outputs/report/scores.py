"""An evaluation's scores with their intervals, for a page and for the terminal."""

import math
from collections.abc import Mapping, Sequence

from interp_e2e_driving.outputs.report import glossary
from interp_e2e_driving.outputs.report.glossary import Score
from interp_e2e_driving.outputs.report.page import Content, Element, note, number, table, tag
from interp_e2e_driving.utils import console, intervals

Scalars = Mapping[str, float]
Column = tuple[Element, Scalars]  # an evaluation's heading and scores


def tiles(values: Scalars) -> Element:
    """The few scores to judge a run by."""
    known = {score.tag: score for scores in glossary.by_task(values).values() for score in scores}
    shown = [known[name] for name in glossary.headline(values)]
    return tag("div", *(tag("div", _cell(values, s), s.words) for s in shown), class_="tiles")


def task_tables(main: Column, others: Sequence[Column]) -> dict[str, list[Element]]:
    """By task: what it is, and a table of the main evaluation, its baselines and the others."""
    parts = {}
    for task, scores in glossary.by_task({n for _, x in (main, *others) for n in x}).items():
        beside = [_baselines(main[1], score) for score in scores]
        compared = any(len(cell) for cell in beside)
        header: list[Content] = ["Score", main[0], *["Baseline"] * compared]
        header += [*(heading for heading, _ in others), "Tag"]
        rows: list[list[Content]] = [
            [
                score.words,
                _cell(main[1], score),
                *[baselines] * compared,
                *(_value(values, score.tag, score.unit) for _, values in others),
                tag("code", score.tag, class_="note"),
            ]
            for score, baselines in zip(scores, beside, strict=True)
        ]
        parts[task] = [note(glossary.ABOUT[task]), tag("div", table(header, rows), class_="scores")]
    return parts


def as_text(scalars: Scalars) -> str:
    """What a run prints at its end, by tag. Empty if it has measured nothing."""
    speeds = ("steps_per_sec", "train/loss")
    names = sorted(intervals.without_ends(scalars))
    names = [name for name in names if glossary.is_evaluation(name) or name.endswith(speeds)]
    drivers = glossary.drivers_own(names)
    groups = {
        "Results": [name for name in names if name not in drivers],
        "The test drives' own figures, which say nothing about the model": drivers,
    }
    text = ""
    for heading, group in groups.items():
        rows = [(n, console.number(scalars[n]), span(intervals.stored(scalars, n))) for n in group]
        text += f"\n{heading}\n{console.aligned(rows)}\n" if rows else ""
    if any(span(intervals.stored(scalars, name)) for name in names):
        text += "\nIn brackets: 95% intervals over the evaluation's episodes.\n"
    return text


def span(interval: intervals.Interval, scale: float = 1.0) -> str:
    """Such as '(0.75 to 0.85)', with the digits that tell its ends apart. Empty if undefined."""
    low, high = (scale * end for end in interval)
    if not math.isfinite(high - low):
        return ""
    if high > low:
        digits = 1 - math.floor(math.log10(high - low))
        low, high = (round(end, max(digits, 0)) + 0.0 for end in (low, high))
    return f"({number(low)} to {number(high)})"


def _value(values: Scalars, name: str, unit: str) -> str:
    if name not in values:
        return "–"
    value = values[name] * (100 if unit == "%" else 1)
    shown = number(value if abs(value) >= 1000 else float(f"{value:.3g}"))
    return f"{shown}%" if unit == "%" else f"{shown} {unit}".strip()


def _cell(values: Scalars, score: Score) -> Element:
    ends = span(intervals.stored(values, score.tag), 100 if score.unit == "%" else 1)
    after = tag("span", f" {ends}", class_="note") if ends else None
    return tag("div", tag("b", _value(values, score.tag, score.unit)), after)


def _baselines(values: Scalars, score: Score) -> Element:
    cell = tag("div")
    for name, words in glossary.baselines(score.tag).items():
        if name in values:
            parts = (_value(values, name, score.unit), span(intervals.stored(values, name)))
            cell.append(tag("div", f"{' '.join(filter(None, parts))}: {words}", title=name))
    return cell
