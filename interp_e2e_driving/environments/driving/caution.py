"""A reward for training, which charges for near misses and straying, as crashes are rare."""

import numpy as np

from interp_e2e_driving.environments.driving.rules import (
    FULL_BRAKE_MPS2,
    FULL_THROTTLE_MPS2,
    WorldStep,
)
from interp_e2e_driving.utils import boxes

_TIMES_S = np.linspace(0, 1.5, 7)
_HARMLESS_S = 2.0  # a conflict this far off would cost nothing
_GAP_M = 3.0  # at rest
_GAP_S = 0.5  # more, for each m/s
_SIDE_M = 0.2
_REACH_M = 40.0
_COST_OF_SPEED = 2.0  # for each m/s, which itself earns 1
_FIRM_BRAKING_MPS2 = 3.0  # the most that the default actions allow
_COST_OF_PEDALS = 3.5  # for each m/s² short of firm braking
_WORTHLESS_OFFSET_M = 2.0  # this far from the route's line, speed earns nothing


def danger(step: WorldStep) -> float:
    """1 if someone is within the safe gap on the route ahead, and less the later that would be.

    The ego is taken to follow its route, and the others to go straight on, all at steady speeds.
    """
    snapshot, ego, speed = step.snapshot, step.snapshot.ego_box, max(step.speed, 0.0)
    others = np.concatenate([snapshot.vehicles.boxes, snapshot.walkers.boxes])
    velocities = np.concatenate([snapshot.vehicles.velocities, snapshot.walkers.velocities])
    places = boxes.points_to_ego_frame(others[:, :2], ego)
    near = (places[:, 0] > 0) & (np.hypot(*places.T) < _REACH_M)
    if step.tracker is None or not near.any():
        return 0.0
    # (times, probes): from the ego's centre to the end of the gap
    ahead = np.linspace(0, ego[3] + _GAP_M + _GAP_S * speed, 12) + speed * _TIMES_S[:, None]
    probes = step.tracker.points_at(step.tracker.progress + ahead.ravel()).reshape(*ahead.shape, 2)
    for time, points in zip(_TIMES_S, probes, strict=True):
        moved = others[near]
        moved[:, :2] += time * velocities[near]
        if boxes.distances(moved, points).min() < ego[4] + _SIDE_M:
            return float(1 - time / _HARMLESS_S)
    return 0.0


def reward(step: WorldStep) -> float:
    """The usual reward, less a cost for straying, and in danger for speed and for not braking.

    One step's braking hardly changes the return, so a critic cannot tell it from noise. A charge on
    the pedals shows at once. Waiting on the brake is free, or a crash would pay in a queue.
    The usual reward is the same anywhere in the lane, even where oncoming cars would touch the ego.
    """
    speed = max(step.speed, 0.0)
    pedals = FULL_THROTTLE_MPS2 * step.control.throttle - FULL_BRAKE_MPS2 * step.control.brake
    unbraked = max(pedals + _FIRM_BRAKING_MPS2, 0.0)
    risk = danger(step) * (_COST_OF_SPEED * speed + _COST_OF_PEDALS * unbraked)
    straying = speed * min(abs(step.lane_offset) / _WORTHLESS_OFFSET_M, 1.0)
    return step.default_reward - risk - straying
