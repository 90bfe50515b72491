"""Which places on the ego's course are taken by which actor, and when."""

import math
from dataclasses import dataclass

import numba
import numpy as np

from interp_e2e_driving.environments.driving.expert.forecast import (
    STANDING_MPS,
    TIMES_S,
    Forecast,
)

SAME_WAY = 0.7  # the cosine of the angle within which two headings count as one direction

_COARSE = np.arange(len(TIMES_S)) % 3 == 0
_WALKER_HORIZON_S = 3.5
_WALKER_MARGIN_M = 0.25  # more than for a vehicle
_END_MARGIN_M = 0.1  # more at the bumpers than at the sides
_LONGEST_STEP_M = 1.5  # between two places, where the course swerves


@dataclass(frozen=True, eq=False)
class Conflicts:
    """Each row says: the ego would touch this actor at this time, if it were at this place."""

    actor: np.ndarray  # the row in the forecast
    time: np.ndarray  # s from now
    place: np.ndarray  # whole metres ahead of the ego
    gap: np.ndarray  # m that the ego can drive before it touches; `place`, made exact
    alignment: np.ndarray  # the cosine of the angle between the two headings

    def __len__(self) -> int:
        return len(self.actor)

    def __getitem__(self, rows: np.ndarray) -> "Conflicts":
        return Conflicts(*(column[rows] for column in vars(self).values()))


def find_conflicts(
    forecast: Forecast,
    points: np.ndarray,
    headings: np.ndarray,
    ego_size: np.ndarray,
    margin: float,
    horizon_s: float,
) -> Conflicts:
    """`points` and `headings` are the ego's coming poses, a metre apart. It keeps `margin` metres
    free around it. Ordinary vehicles count for `horizon_s`, and a scenario's for all the time."""
    horizons = np.where(forecast.walks, _WALKER_HORIZON_S, horizon_s)
    counted = (_COARSE & (horizons[:, None] >= TIMES_S)) | forecast.scripted[:, None]
    counted[forecast.speeds <= STANDING_MPS, 1:] = False
    sizes = forecast.sizes + _WALKER_MARGIN_M * forecast.walks[:, None]
    length, width = ego_size[0] + margin + _END_MARGIN_M, ego_size[1] + margin
    actor, moment, place, gap, alignment = _overlaps(
        forecast.points, forecast.headings, sizes, counted, points, headings, length, width
    ).T
    return Conflicts(
        actor.astype(int), TIMES_S[moment.astype(int)], place.astype(int), gap, alignment
    )


@numba.njit(cache=True)
def _overlaps(
    centres: np.ndarray,
    its_headings: np.ndarray,
    sizes: np.ndarray,
    counted: np.ndarray,
    points: np.ndarray,
    headings: np.ndarray,
    length: float,
    width: float,
) -> np.ndarray:
    """(N, 5), in the order of `Conflicts` but with the moment's index for its time."""
    values = [0.0] * 0  # Numba needs to see their type
    for actor in range(len(centres)):
        its_length, its_width = sizes[actor, 0], sizes[actor, 1]
        reach = math.hypot(its_length, its_width) + math.hypot(length, width)
        for moment in range(centres.shape[1]):
            place = 0
            while counted[actor, moment] and place < len(points):
                towards = headings[place].conjugate()
                offset = (centres[actor, moment] - points[place]) * towards
                turn = its_headings[actor, moment] * towards
                # Two boxes overlap unless one of their four axes separates them.
                cos, sin, its_offset = abs(turn.real), abs(turn.imag), offset * turn.conjugate()
                depth = length + its_length * cos + its_width * sin - abs(offset.real)
                if (
                    depth > 0
                    and abs(offset.imag) < width + its_length * sin + its_width * cos
                    and abs(its_offset.real) < its_length + length * cos + width * sin
                    and abs(its_offset.imag) < its_width + length * sin + width * cos
                ):
                    gap = place - min(depth, 1.0)
                    values.extend((float(actor), float(moment), float(place), gap, turn.real))
                place += max(int((abs(offset) - reach) / _LONGEST_STEP_M), 1)
    return np.array(values).reshape(-1, 5)
