import math

import numpy as np
import pytest

from interp_e2e_driving.environments.driving import caution
from interp_e2e_driving.environments.driving.route import Route, RouteTracker
from interp_e2e_driving.environments.driving.rules import WorldStep
from interp_e2e_driving.environments.driving.world import Actors, Control, Snapshot

NOBODY = Actors(np.zeros(0, int), np.zeros((0, 5)), np.zeros((0, 2)))


def step(speed, x, y, yaw=0.0, other_speed=0.0):
    """Two cars of 4 by 2 m. The ego is at the origin, on a route along x."""
    ego = np.array([0, 0, 0, 2.0, 1.0])
    tracker = RouteTracker(Route((0,), np.arange(101.0)[:, None] * [1, 0, 0]))
    tracker.update(ego)
    velocity = other_speed * np.array([[math.cos(yaw), math.sin(yaw)]])
    other = Actors(np.ones(1, int), np.array([[x, y, yaw, 2.0, 1.0]]), velocity)
    snapshot = Snapshot(ego, np.array([speed, 0]), other, NOBODY, False)
    facts = speed, 0, False, False, 8, 0, False, 0.1, Control(0, 0, 0), snapshot
    return WorldStep(*facts, tracker=tracker)


@pytest.mark.parametrize(
    ("scene", "danger"),
    [
        pytest.param((0, 6, 0), 1, id="2 m behind a standing car"),
        pytest.param((0, 10, 0), 0, id="6 m behind it"),
        pytest.param((6, 17, 0), 0.5, id="a second from the safe gap"),
        pytest.param((6, 17, 0, 0, 6), 0, id="following at its speed"),
        pytest.param((6, 8, -3.5, math.pi, 6), 0, id="oncoming in the next lane"),
        pytest.param((6, 10, 9, -math.pi / 2, 6), 0.5, id="crossing"),
        pytest.param((0, -5, 0, 0, 6), 0, id="closing from behind"),
    ],
)
def test_danger(scene, danger):
    assert caution.danger(step(*scene)) == pytest.approx(danger)


def test_creeping_up_on_a_standing_car_earns_less_than_waiting():
    assert caution.reward(step(0.5, 6, 0)) < caution.reward(step(0, 6, 0))
    assert caution.reward(step(0, 6, 0)) < caution.reward(step(0, 10, 0))
    assert caution.reward(step(5, 50, 0)) == step(5, 50, 0).default_reward
