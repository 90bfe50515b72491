"""OpenDRIVE's curves: a road's reference line, and the cubics that run along it."""

import math
import xml.etree.ElementTree as ET
from collections.abc import Sequence

import numpy as np

_TABLE_STEP_M = 0.2
_MAX_TABLE_ROWS = 300_000


class BadNumberError(ValueError):
    """The message shows the element and its attribute."""


def number(element: ET.Element, name: str) -> float:
    text = element.get(name, "")
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise BadNumberError(f'<{element.tag} {name}="{text}">')
    return value


def in_order(elements: Sequence[ET.Element], start: str = "s") -> list[ET.Element]:
    """Sorted by where they start. Where only rounding errors differ, the file's order decides."""
    return sorted(elements, key=lambda element: round(number(element, start), 4))


def _owners(starts: np.ndarray, s: np.ndarray) -> np.ndarray:
    """For each `s`, the index of the last record that has started, or else of the first."""
    return np.maximum(np.maximum.accumulate(starts).searchsorted(s, side="right") - 1, 0)


def cubics(records: Sequence[ET.Element], start: str, s: np.ndarray) -> np.ndarray:
    """The values at `s` of cubics that each hold from their attribute `start`; 0 with none."""
    if not records:
        return np.zeros(len(s))
    records = in_order(records, start)
    table = np.array([[number(record, name) for name in (start, *"abcd")] for record in records])
    origin, a, b, c, d = table[_owners(table[:, 0], s)].T
    ds = np.maximum(s - origin, 0)
    return a + ds * (b + ds * (c + ds * d))


class ReferenceLine:
    """The line from which a road's lanes are measured. s counts metres along it."""

    def __init__(self, geometries: Sequence[ET.Element]) -> None:
        pieces = in_order(geometries)
        pieces = [piece for piece in pieces if number(piece, "length") > 0] or pieces[:1]
        self._starts = np.array([number(piece, "s") for piece in pieces])
        self._tables = [_table(piece) for piece in pieces]
        self.length = float(self._starts[-1] + self._tables[-1][0][-1])

    def at(self, s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Complex points, and headings in radians."""
        points, headings = np.zeros(len(s), complex), np.zeros(len(s))
        owners = _owners(self._starts, s)
        for owner in np.unique(owners):
            along, line, heading = self._tables[owner]
            mine = owners == owner
            points[mine] = np.interp(s[mine] - self._starts[owner], along, line)
            headings[mine] = np.interp(s[mine] - self._starts[owner], along, heading)
        return points, headings


def _table(piece: ET.Element) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Distances along one <geometry>, with the point and the heading at each."""
    length = max(number(piece, "length"), 1e-9)
    along = np.linspace(0, length, min(math.ceil(length / _TABLE_STEP_M) + 2, _MAX_TABLE_ROWS))
    if (curve := piece.find("paramPoly3")) is not None:
        terms = [complex(number(curve, f"{k}U"), number(curve, f"{k}V")) for k in "abcd"]
        p = along if curve.get("pRange") == "arcLength" else along / length
        line, heading, driven = _polynomial(terms, p)
        along = driven * length / max(driven[-1], 1e-9)
    elif (curve := piece.find("poly3")) is not None:
        # u runs further than the curve's length needs, and the surplus is cut off.
        terms = [complex(k == "b", number(curve, k)) for k in "abcd"]
        line, heading, driven = _polynomial(terms, along)
        line, heading = np.interp(along, driven, line), np.interp(along, driven, heading)
    else:
        first, last = _curvatures(piece)
        heading = along * (first + (last - first) * along / (2 * length))
        # Each step is the chord of an arc, which is exact however little the curvature changes.
        turns = np.diff(heading)
        chords = np.diff(along) * np.sinc(turns / math.tau)
        line = np.r_[0, np.cumsum(chords * np.exp(1j * (heading[:-1] + turns / 2)))]
    origin, yaw = complex(number(piece, "x"), number(piece, "y")), number(piece, "hdg")
    return along, origin + line * np.exp(1j * yaw), heading + yaw


def _curvatures(piece: ET.Element) -> tuple[float, float]:
    """At the start and at the end of a line, an arc or a spiral, in 1/m."""
    if (arc := piece.find("arc")) is not None:
        return number(arc, "curvature"), number(arc, "curvature")
    if (spiral := piece.find("spiral")) is not None:
        return number(spiral, "curvStart"), number(spiral, "curvEnd")
    return 0.0, 0.0


def _polynomial(terms: list[complex], p: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points, headings and distances along a + bp + cp² + dp³."""
    a, b, c, d = terms
    line = a + p * (b + p * (c + p * d))
    inside = np.clip(p, 1e-6 * p[-1], (1 - 1e-6) * p[-1])  # at its very ends it may stand still
    heading = np.unwrap(np.angle(b + inside * (2 * c + 3 * d * inside)))
    return line, heading, np.r_[0, np.cumsum(np.abs(np.diff(line)))]
