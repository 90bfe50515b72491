"""People who walk or cycle up and down a track of their own, off the driving lanes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from interp_e2e_driving.environments.driving.world import Actors
from interp_e2e_driving.utils.boxes import wrap_angle

FIRST_PASSER_BY_ID = 5_000_000  # above the traffic's ids, and below those of standing actors
TRACK_POINTS = 12


class PasserBy(NamedTuple):
    """Someone who goes to the end of a track, stops, turns round, and comes back."""

    track: Sequence[complex]  # TRACK_POINTS evenly spaced points, x + iy
    cycles: bool
    half_length: float
    half_width: float
    speed: float  # m/s
    ramp_s: float  # to reach that speed, and to stop
    pause_s: float  # at each end
    head_start: float  # the share of the first leg that is done when the episode starts


class PassersBy:
    """Where they are depends on the time alone. Number i has the id `FIRST_PASSER_BY_ID + i`."""

    def __init__(self, people: Sequence[PasserBy] = ()) -> None:
        self._tracks = np.array([one.track for one in people], complex).reshape(-1, TRACK_POINTS)
        self._chords = np.asarray(np.gradient(self._tracks, axis=1))
        self._lengths = np.abs(np.diff(self._tracks, axis=1)).sum(axis=1)
        self._traits = np.array([one[1:] for one in people], float).reshape(-1, 7).T

    def at(self, time_s: float) -> tuple[Actors, Actors]:
        """The walkers and the cyclists, in the world frame."""
        cycles, half_length, half_width, speed, ramp, pause, head_start = self._traits
        ramp = np.minimum(ramp, self._lengths / speed)
        going = self._lengths / speed + ramp
        leg, clock = np.divmod(time_s + head_start * going, going + pause)
        # A steady start, less the same start made when the braking begins.
        since = np.stack([np.minimum(clock, going), np.clip(clock - going + ramp, 0, ramp)])
        speeding = np.minimum(since, ramp)
        paces = speed * speeding / ramp
        metres = paces * (since - speeding / 2)
        share, back = (metres[0] - metres[1]) / self._lengths, leg % 2 == 1
        steps = np.where(back, 1 - share, share) * (TRACK_POINTS - 1)
        place, chord = _between(self._tracks, steps), _between(self._chords, steps)
        yaw = np.angle(chord) + np.pi * (back + np.clip((clock - going) / pause, 0, 1))
        boxes = np.stack([place.real, place.imag, wrap_angle(yaw), half_length, half_width], axis=1)
        velocities = (paces[0] - paces[1])[:, None] * np.stack([np.cos(yaw), np.sin(yaw)], axis=1)
        ids = FIRST_PASSER_BY_ID + np.arange(len(boxes))
        walk, ride = cycles == 0, cycles == 1
        return (
            Actors(ids[walk], boxes[walk], velocities[walk]),
            Actors(ids[ride], boxes[ride], velocities[ride]),
        )


def _between(rows: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """A value from each row, at an index that need not be whole."""
    index = np.clip(steps.astype(int), 0, TRACK_POINTS - 2)
    before, after = (rows[np.arange(len(rows)), index + offset] for offset in (0, 1))
    return before + (steps - index) * (after - before)
