"""Finds the turns that are too tight for the ego. Maps are drawn for cars that pivot."""

import numpy as np

from interp_e2e_driving.environments.driving.polyline import Polyline

# The default steering range gives a circle of about this radius. It is needed in full from 160°.
# A right angle can be cut, however sharp it is, without leaving the lane.
TURNING_RADIUS_M = 7.0
TURN_LENGTH_M = 24  # half such a circle, and a little more
_ANGLES = np.radians([100.0, 160.0])
_MOST_OVERSHOOT_M = 1.6


def is_too_tight(line: Polyline) -> bool:
    """Whether the line turns back on itself anywhere in less room than the ego needs."""
    points = line.at(np.arange(0.0, line.length, 1.0)) @ (1, 1j)
    headings = np.unwrap(np.angle(np.diff(points)))
    if len(headings) < 2 or np.ptp(headings) <= _ANGLES[0]:
        return False
    for metres in range(1, min(TURN_LENGTH_M, len(headings))):
        turns = np.minimum(np.abs(headings[metres:] - headings[:-metres]), np.pi)
        # Each heading holds at the middle of its step.
        middles = (points[1:] + points[:-1]) / 2
        chords = np.abs(middles[metres:] - middles[:-metres])
        if (
            chords < 2 * np.sin(turns / 2) * np.interp(turns, _ANGLES, (0, TURNING_RADIUS_M))
        ).any():
            return True
    return False


def turns_too_soon(poses: np.ndarray) -> bool:
    """Whether an ego that starts on the first of a route's poses would overshoot its first bend."""
    points = poses[:TURN_LENGTH_M, :2] @ (1, 1j)
    pivots = points[0] + TURNING_RADIUS_M * np.exp(1j * poses[0, 2]) * np.array([[1j], [-1j]])
    return bool(np.abs(points - pivots).min() < TURNING_RADIUS_M - _MOST_OVERSHOOT_M)
