import dataclasses
import math

import numpy as np
import pytest

from interp_e2e_driving.environments.driving import caution
from interp_e2e_driving.environments.driving.route import Route, RouteTracker
from interp_e2e_driving.environments.driving.rules import WorldStep
from interp_e2e_driving.environments.driving.world import Actors, Control, Snapshot

NOBODY = Actors(np.zeros(0, int), np.zeros((0, 5)), np.zeros((0, 2)))


def step(speed, x, y, yaw=0.0, other_speed=0.0, throttle=0.0, brake=0.0):
    """Two cars of 4 by 2 m. The ego is at the origin, on a route along x."""
    ego = np.array([0, 0, 0, 2.0, 1.0])
    tracker = RouteTracker(Route((0,), np.arange(101.0)[:, None] * [1, 0, 0]))
    tracker.update(ego)
    velocity = other_speed * np.array([[math.cos(yaw), math.sin(yaw)]])
    other = Actors(np.ones(1, int), np.array([[x, y, yaw, 2.0, 1.0]]), velocity)
    snapshot = Snapshot(ego, np.array([speed, 0]), other, NOBODY, False)
    facts = speed, 0, False, False, 8, 0, False, 0.1, Control(throttle, brake, 0), snapshot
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


def test_in_danger_each_pedal_is_charged_for_at_once():
    pedals = [{"throttle": 1}, {}, {"brake": 3 / 8}, {"brake": 1}]
    earned = [caution.reward(step(6, 17, 0, **pedal)) for pedal in pedals]
    usual = step(6, 17, 0).default_reward
    assert [usual - reward for reward in earned] == pytest.approx([16.5, 11.25, 6, 6])


def test_waiting_on_the_brake_is_free():
    waiting = step(0, 6, 0, brake=3 / 8)
    assert caution.danger(waiting) == 1
    assert caution.reward(waiting) == waiting.default_reward


@pytest.mark.parametrize(
    ("speed", "offset", "cost"), [(6, 0.5, 1.5), (6, -1, 3), (6, 3.5, 6), (0, 1.5, 0)]
)
def test_straying_takes_a_share_of_what_speed_earns(speed, offset, cost):
    strayed = dataclasses.replace(step(speed, 50, 0), lane_offset=offset)
    assert strayed.default_reward - caution.reward(strayed) == pytest.approx(cost)
