import dataclasses
import itertools
import math

import numpy as np
import pytest

from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.roundabouts import find_rings
from interp_e2e_driving.environments.driving.route import Route, RouteTracker
from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from interp_e2e_driving.environments.driving.world import Lane, RoadNetwork
from interp_e2e_driving.utils.errors import UserError
from tests.driving import toy_world
from tests.driving.toy_world import drive, line, toy_env

LIGHT = {"obs_channels": ["state"]}


def tracker_on(network, lanes=(0,)):
    return RouteTracker(Route.along(LaneGraph(network), lanes, 0.0))


def test_routes_avoid_a_dead_end_where_there_is_a_circuit():
    env = toy_env(toy_world.circuit_with_dead_end(), **LIGHT)
    for seed in range(20):
        env.reset(seed=seed)
        assert set(env.world.route) == {0, 1} and len(env.world.route) >= 6


def test_routes_on_a_large_map_are_connected_and_differ():
    network = toy_world.grid(23)
    env, routes = toy_env(network, **LIGHT), set()
    for seed in range(20):
        env.reset(seed=seed)
        route = env.world.route
        assert all(b in network.lanes[a].successors for a, b in itertools.pairwise(route))
        routes.add(route)
    assert len(network.lanes) > 2000 and len(routes) == 20


def test_without_a_circuit_the_episode_ends_with_a_long_route():
    env = toy_env(toy_world.straight_road(200), **LIGHT)
    for seed in range(5):
        *_, terminated, truncated, info = drive(env, ScriptedDriver(), seed)[-1]
        assert terminated and not truncated and 190 < env.world.pose[0] < 200
        assert info["episode_metrics"]["distance_m"] > 80


def test_a_lone_roundabout_is_not_circled_for_ever():
    env = toy_env(toy_world.roundabout(), **LIGHT)
    for seed in range(10):
        env.reset(seed=seed)
        assert env.world.route[-1] >= 8


def test_outrunning_the_planned_route_truncates():
    ends = [line((100 * i, 0), (100 * i + 100, 0)) for i in range(1000)]
    lanes = tuple(Lane(centre, 3.5, successors=(i + 1,)) for i, centre in enumerate(ends))
    env = toy_env(RoadNetwork("motorway", lanes), **LIGHT)
    steps = drive(env, lambda *_: [3, 0])
    assert len(steps) < 500 and steps[-1][2:4] == (False, True)


def test_a_roundabout_is_told_from_a_block():
    (ring,) = find_rings(LaneGraph(toy_world.roundabout()))
    assert sorted(ring.lanes) == [0, 1, 2, 3] and ring.radius == pytest.approx(20, abs=0.1)
    assert find_rings(LaneGraph(toy_world.grid(3, block=40))) == []


def test_the_roundabout_task_enters_and_ends_past_an_exit():
    env, exits = toy_env(toy_world.roundabout(), task_mode="roundabout", **LIGHT), set()
    for seed in range(8):
        *_, terminated, _, info = drive(env, ScriptedDriver(), seed)[-1]
        assert terminated and info["episode_metrics"]["success"] == 1
        assert 4 <= env.world.route[0] < 8 and 40 < np.hypot(*env.world.pose[:2]) < 50
        exits.add(env.world.route[-1])
    assert len(exits) >= 3
    assert drive(env, lambda *_: [3, 0])[-1][4]["episode_metrics"]["success"] == 0


@pytest.mark.parametrize(
    ("network", "settings", "message"),
    [
        (toy_world.grid(3), {"task_mode": "roundabout"}, "has none"),
        (RoadNetwork("path", (Lane(line((0, 0), (9, 0)), 2, "pavement"),)), {}, "no driving lane"),
        (toy_world.straight_road(10), {}, "no route of 15 m"),
    ],
)
def test_an_unfit_map_is_refused(network, settings, message):
    with pytest.raises(UserError, match=message):
        toy_env(network, **settings).reset(seed=0)


def test_errors_are_positive_to_the_left_and_finite_on_a_waypoint():
    tracker = tracker_on(toy_world.straight_road())
    tracker.update(np.array([5.0, 0.0, 0.0]))
    assert tracker.preview_errors() == (0, 0)
    tracker.update(np.array([6.0, -1.5, -0.25 + 2 * math.pi]))
    assert tracker.preview_errors() == pytest.approx((1.5, 0.25)) and tracker.lane_offset() == 1.5
    assert tracker.speed_along_lane(np.array([3.0, 4.0])) == 3


def test_the_preview_follows_the_furthest_waypoint_that_was_within_four_metres():
    tracker = tracker_on(toy_world.straight_road())
    for x, preview in ((0.9, 5), (1.1, 5), (2.0, 10), (6.1, 10), (7.0, 15), (40.0, 40), (40.9, 45)):
        tracker.update(np.array([x, 0.0, 0.0]))
        assert tracker.waypoints(2)[:, 0].tolist() == [preview, preview + 5]


def test_a_route_that_comes_back_past_the_ego_is_not_skipped():
    hairpin = Lane(line((0, 0), (25, 0), (25, -3), (0, -3)), 3.0)
    tracker = tracker_on(dataclasses.replace(toy_world.straight_road(), lanes=(hairpin,)))
    for x in np.arange(0, 10, 0.5):
        tracker.update(np.array([x, -2.0, 0.0]))
    assert tracker.waypoints(1).tolist() == [[15, 0, 0]]


@pytest.mark.parametrize(
    ("box", "ahead"),
    [
        ([19, 0, 0, 2, 1], True),  # 14.6 m between the bumpers
        ([20, 0, 0, 2, 1], False),
        ([10, -3.5, math.pi, 2, 1], False),
        ([10, 2.5, math.pi / 2, 2, 1], True),  # crossing, with its tail in the lane
        ([-6, 0, 0, 2, 1], False),
    ],
)
def test_a_vehicle_ahead(box, ahead):
    observation, info = toy_env(world={"vehicles": [box]}, **LIGHT).reset(seed=0)
    assert info["vehicle_front"] is ahead and observation["state"][3] == ahead


def test_ahead_means_along_the_route_in_a_bend():
    tracker = tracker_on(toy_world.roundabout(), lanes=(0, 1))
    x, y, yaw = start = tracker.route.poses[0]
    tracker.update(start)
    straight_on = [x + 16 * math.cos(yaw), y + 16 * math.sin(yaw), yaw, 2, 1]
    assert tracker.vehicle_ahead(np.array([[*tracker.route.poses[16], 2, 1]]), 2.4)
    assert not tracker.vehicle_ahead(np.array([straight_on]), 2.4)
