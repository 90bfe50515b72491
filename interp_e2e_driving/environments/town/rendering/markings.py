"""Road paint, as strokes."""

from typing import NamedTuple

import numpy as np

from interp_e2e_driving.environments.driving.world import Lane

DASH_M, DASH_PERIOD_M = 3.0, 6.0
STRIPE_PERIOD_M = 1.0
STOP_LINE_SETBACK_M = 0.6  # clear of a crossing that starts where the lane ends


class Strokes(NamedTuple):
    """Lines of one kind of paint."""

    lines: list[np.ndarray]  # each (N, 2)
    broad: bool = False
    yellow: bool = False


def _rightwards(line: np.ndarray) -> np.ndarray:
    """(N, 2) unit vectors to the right of a line."""
    ahead = np.gradient(line, axis=0)
    return ahead[:, ::-1] * [-1, 1] / np.maximum(np.hypot(*ahead.T), 1e-9)[:, None]


def _distances(line: np.ndarray) -> np.ndarray:
    return np.concatenate([[0.0], np.cumsum(np.hypot(*np.diff(line, axis=0).T))])


def _at(values: np.ndarray, distances: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return np.stack([np.interp(wanted, distances, column) for column in values.T], axis=-1)


def _dashes(line: np.ndarray) -> list[np.ndarray]:
    # The lanes on both sides paint this line, so the dashes must not depend on its direction.
    if line[0] @ (1.0, 0.37) > line[-1] @ (1.0, 0.37):
        line = line[::-1]
    distances = _distances(line)
    starts = np.arange(0.0, distances[-1], DASH_PERIOD_M)
    return list(_at(line, distances, starts[:, None] + np.linspace(0.0, DASH_M, 3)))


def _zebra(lane: Lane) -> Strokes:
    distances = _distances(lane.centre)
    places = np.arange(STRIPE_PERIOD_M / 2, distances[-1], STRIPE_PERIOD_M)
    middles = _at(lane.centre, distances, places)
    reach = _at(_rightwards(lane.centre), distances, places) * (0.35 * lane.width)
    return Strokes(list(np.stack([middles - reach, middles + reach], axis=1)), broad=True)


def _ends_at_signal(lane: Lane, right: np.ndarray, signals: np.ndarray) -> bool:
    offsets = signals[:, :2] - lane.centre[-1]
    ahead = np.array([right[1], -right[0]])
    aligned = np.cos(signals[:, 2]) * ahead[0] + np.sin(signals[:, 2]) * ahead[1] > 0.9
    return bool(np.any(aligned & (np.abs(offsets @ ahead) < 1.5) & (np.abs(offsets @ right) < 15)))


def lane_paint(lane: Lane, signals: np.ndarray) -> list[Strokes]:
    """A lane's edge lines and stop line, or a crossing's stripes."""
    if lane.kind == "crossing":
        return [_zebra(lane)]
    if lane.left_marking == lane.right_marking == "none" and (
        lane.in_junction or lane.kind != "driving"
    ):
        return []
    right = _rightwards(lane.centre)
    left_edge, right_edge = (lane.centre + side * right * lane.width / 2 for side in (-1, 1))
    paint = [
        Strokes(_dashes(edge) if marking == "broken" else [edge], yellow=marking == "centre")
        for edge, marking in ((left_edge, lane.left_marking), (right_edge, lane.right_marking))
        if marking != "none"
    ]
    approach = lane.kind == "driving" and not lane.in_junction
    if approach and _ends_at_signal(lane, right[-1], signals):
        back = STOP_LINE_SETBACK_M * right[-1, ::-1] * [-1, 1]
        paint.append(Strokes([np.stack([left_edge[-1], right_edge[-1]]) + back], broad=True))
    return paint
