"""Line charts as inline SVG. A page has dozens, which Matplotlib would take seconds to draw."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import EngFormatter, MaxNLocator

from interp_e2e_driving.outputs.report import glossary
from interp_e2e_driving.outputs.report.page import Element, folded, number, tag
from interp_e2e_driving.utils import intervals

COLOURS = (
    *("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd"),
    *("#8c564b", "#e377c2", "#7f7f7f", "#bcbd22", "#17becf"),
)
_WIDTH, _HEIGHT = 340, 190
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 324, 22, 168
_MAX_POINTS = 300
_MAX_MARKED_POINTS = 20
_LOG_FROM_RATIO = 100


@dataclass(frozen=True)
class Line:
    points: np.ndarray  # (N, 2) of step and value, or (N, 3) with the half width of a band
    colour: str = COLOURS[0]
    label: str = ""


def chart_groups(lines: Mapping[str, Sequence[Line]]) -> list[Element]:
    """A chart for each tag, in groups. One with little to see starts folded."""
    groups: dict[str, list[str]] = {"Evaluation": [], "Training": [], "Collection": []}
    groups[glossary.DRIVER] = glossary.drivers_own(lines)
    others = set(intervals.without_ends(lines)) - set(groups[glossary.DRIVER])
    for name in sorted(others, key=lambda name: (name != "train/loss", name)):
        other = "Training" if name.startswith(("train/", "Gradient")) else "Collection"
        groups["Evaluation" if glossary.is_evaluation(name) else other].append(name)
    return [
        folded(
            heading,
            tag("div", *(chart(name, lines[name]) for name in names), class_="row"),
            shown=any(len(np.unique(line.points[:, 1])) > 2 for n in names for line in lines[n]),
        )
        for heading, names in groups.items()
        if names
    ]


def chart(title: str, lines: Sequence[Line]) -> Element:
    """Values over steps. A training scalar that falls a hundredfold gets a logarithmic axis."""
    curves = [_thinned(line.points) for line in lines]
    steps = np.concatenate([curve[:, 0] for curve in curves])
    values = np.concatenate([edge for curve in curves for edge in _edges(curve)])
    log = title.startswith("train/") and not title.endswith("_rate")
    log = log and 0 < _LOG_FROM_RATIO * values.min() < values.max()
    end = max(steps.max(), 1)
    ticks = _log_ticks(values) if log else _ticks(values)
    scale: Callable[[np.ndarray], np.ndarray] = np.log10 if log else np.asarray

    def place(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        rows = np.interp(scale(y), scale(ticks[[0, -1]]), (_BOTTOM, _TOP))
        return np.column_stack([np.interp(x, (0, end), (_LEFT, _RIGHT)), rows]).round(1)

    parts = [tag("text", title, x=_LEFT, y=12, style="font-size: 12px; fill: #1c2430")]
    for value, (_, row) in zip(ticks, place(0 * ticks, ticks), strict=True):
        parts.append(tag("path", d=f"M{_LEFT} {row}H{_RIGHT}", stroke="#e3e7ec"))
        parts.append(tag("text", _tick(value), x=_LEFT - 5, y=row + 4, text_anchor="end"))
    for step in MaxNLocator(5, steps=[1, 2, 5, 10], integer=True).tick_values(0, end):
        if 0 <= step <= end:
            column = round(np.interp(step, (0, end), (_LEFT, _RIGHT)), 1)
            parts.append(tag("text", _tick(step), x=column, y=_BOTTOM + 16, text_anchor="middle"))
    for line, curve in zip(lines, curves, strict=True):
        parts.append(_drawn(line, curve, place))
    size = {"width": _WIDTH, "height": _HEIGHT, "viewBox": f"0 0 {_WIDTH} {_HEIGHT}"}
    return tag("svg", *parts, role="img", aria_label=title, **size)


def through(points: np.ndarray) -> str:
    """The SVG path that joins (N, 2) points."""
    return "M" + "L".join(f"{x:g} {y:g}" for x, y in points.tolist())


def dots(points: np.ndarray, colour: str, size: float) -> Element:
    path = "".join(f"M{x:g} {y:g}h0" for x, y in points.tolist())
    return tag("path", d=path, stroke=colour, stroke_width=size, stroke_linecap="round")


def _drawn(line: Line, curve: np.ndarray, place: Callable[..., np.ndarray]) -> Element:
    steps, middle = curve[:, 0], place(curve[:, 0], curve[:, 1])
    last = f"{line.label} ends at {number(line.points[-1, 1])}".strip()
    group = tag("g", tag("title", last))
    if curve.shape[1] == 3:
        low, high = (place(steps, edge) for edge in _edges(curve))
        outline = through(np.vstack([low, high[::-1]]))
        group.append(tag("path", d=outline, fill=line.colour, opacity=0.15))
    group.append(tag("path", d=through(middle), fill="none", stroke=line.colour, stroke_width=1.6))
    if len(curve) <= _MAX_MARKED_POINTS:
        group.append(dots(middle, line.colour, 5))
    return group


def _edges(curve: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spread = curve[:, 2] if curve.shape[1] == 3 else 0.0
    return curve[:, 1] - spread, curve[:, 1] + spread


def _thinned(points: np.ndarray) -> np.ndarray:
    """A long curve as the means of its stretches."""
    if len(points) <= _MAX_POINTS:
        return points
    starts = np.linspace(0, len(points), _MAX_POINTS + 1).astype(int)
    return np.add.reduceat(points, starts[:-1]) / np.diff(starts)[:, None]


def _ticks(values: np.ndarray) -> np.ndarray:
    low, high = values.min(), values.max()
    if high - low <= 1e-4 * abs(high):  # too little for a label's digits to show
        low, high = (low - abs(low) / 10, high + abs(high) / 10) if high else (0, 1)
    return np.asarray(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high))


def _log_ticks(values: np.ndarray) -> np.ndarray:
    low, high = math.floor(math.log10(values.min())), math.ceil(math.log10(values.max()))
    stride = math.ceil((high - low) / 5)
    return 10.0 ** np.arange(low, high + stride, stride)


def _tick(value: float) -> str:
    return EngFormatter(sep="")(value) if 1e4 <= abs(value) < 1e15 else f"{value:.6g}"
