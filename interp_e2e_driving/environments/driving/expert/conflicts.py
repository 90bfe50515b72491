"""Which places on the ego's course are taken by which actor, and when."""

from dataclasses import dataclass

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
_STRIDE = 6  # m between the places of a first, rough search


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
    actor, moment = np.nonzero(counted)
    centres = forecast.points[actor, moment]
    sizes = forecast.sizes + np.where(forecast.walks, _WALKER_MARGIN_M, 0.0)[:, None]
    length, width = ego_size[0] + margin + _END_MARGIN_M, ego_size[1] + margin
    reach = (np.hypot(*sizes.T) + np.hypot(length, width))[actor]

    rough = np.abs(centres[:, None] - points[_STRIDE // 2 :: _STRIDE]).min(axis=1)
    near = np.flatnonzero(rough < reach + _STRIDE / 2)
    row, place = np.nonzero(np.abs(centres[near, None] - points) < reach[near, None])
    actor, moment = actor[near[row]], moment[near[row]]

    # Two boxes overlap unless one of their four axes separates them.
    towards = headings[place].conj()
    offset = (forecast.points[actor, moment] - points[place]) * towards
    turn = forecast.headings[actor, moment] * towards
    cos, sin, (its_length, its_width) = np.abs(turn.real), np.abs(turn.imag), sizes[actor].T
    its_offset = offset * turn.conj()
    depth = length + its_length * cos + its_width * sin - np.abs(offset.real)
    touch = (
        (depth > 0)
        & (np.abs(offset.imag) < width + its_length * sin + its_width * cos)
        & (np.abs(its_offset.real) < its_length + length * cos + width * sin)
        & (np.abs(its_offset.imag) < its_width + length * sin + width * cos)
    )
    return Conflicts(actor, TIMES_S[moment], place, place - depth.clip(max=1), turn.real)[touch]
