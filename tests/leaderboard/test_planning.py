import math

import numpy as np
import pytest

from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.leaderboard import planning
from interp_e2e_driving.environments.leaderboard.lane_index import LaneIndex
from interp_e2e_driving.environments.leaderboard.planning import FOLLOW_LANE, plan
from interp_e2e_driving.environments.leaderboard.random_routes import draw_route
from interp_e2e_driving.environments.town.maps import load_map
from interp_e2e_driving.utils.errors import UserError
from tests.driving import toy_world
from tests.leaderboard.crossroads import NETWORK, spec

INDEX = LaneIndex(LaneGraph(NETWORK))


def manoeuvres(route):
    return [c for c in route.commands[route.targets(1000)].tolist() if c != FOLLOW_LANE]


@pytest.mark.parametrize(
    ("end", "lanes", "commands", "length"),
    [
        ((150, 0), (0, 2, 3), [planning.STRAIGHT], 140),
        ((110, 40), (0, 4, 5), [planning.RIGHT], 90 + 5 * math.pi + 30),
        ((114, -48), (0, 1, 6, 7), [planning.CHANGE_LEFT, planning.LEFT], 90 + 7 * math.pi + 30),
    ],
)
def test_a_route_takes_the_lanes_to_its_end_and_says_what_to_do(end, lanes, commands, length):
    route = plan(INDEX, spec((10, 0.9), end))
    assert (route.lanes, manoeuvres(route)) == (lanes, commands)
    assert route.length == pytest.approx(length, abs=1.5)
    np.testing.assert_allclose(np.hypot(*np.diff(route.poses[:, :2], axis=0).T), 1, atol=0.01)
    assert np.abs(np.diff(route.poses[:, 2])).max() < 0.13  # no jump, in the change of lane either
    ((at, line),) = route.stops
    assert at == pytest.approx(90, abs=0.7) and line.lane == lanes[-3]


def test_a_point_where_a_junctions_lanes_overlap_takes_the_lane_that_leads_on():
    assert plan(INDEX, spec((10, 0), (102, 0), (110, 60))).lanes == (0, 4, 5)


def test_a_change_of_lane_happens_between_the_points_that_ask_for_it():
    route = plan(INDEX, spec((5, -4), (50, -4), (75, 0), (150, 0)))
    assert manoeuvres(route) == [planning.CHANGE_RIGHT, planning.STRAIGHT]
    assert route.poses[40, 1] == pytest.approx(-4) and route.poses[75, 1] == pytest.approx(0)


def test_points_side_by_side_in_two_lanes_need_no_way_round():
    assert plan(INDEX, spec((5, -4), (50, -4), (50, 0), (150, 0))).length < 150


def test_a_yaw_decides_between_two_lanes_that_are_as_near():
    assert plan(INDEX, spec((80, -6, math.pi), (20, -6, math.pi))).lanes == (8,)


def test_target_points_lie_at_each_new_command_and_no_further_apart_than_the_rules_say():
    route = plan(INDEX, spec((10, 0), (250, 0)))
    assert route.targets(50).tolist() == [0, 50, 90, 110, 160, 210, 240]
    assert route.targets(200).tolist() == [0, 90, 110, 240]


def test_the_rest_of_a_route_keeps_its_lanes_and_its_stop_lines():
    rest = plan(INDEX, spec((10, 0), (250, 0))).after(95)
    assert rest.lanes == (2, 3) and [at for at, _ in rest.stops] == [pytest.approx(95)]
    assert rest.locate(150, 1, 0.0) == 45 and rest.locate(150, 1, math.pi) is None


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([(10, 0), (50, 30), (150, 0)], r"has its point 2, \(50.0, 30.0\), 30.0 m from"),
        ([(150, 0), (10, 0)], "has no way along the lanes to its point 2"),
        ([(10, 0), (14, 0)], "is under 10 m long"),
    ],
)
def test_a_route_that_cannot_be_driven_is_refused_by_its_id(points, message):
    with pytest.raises(UserError, match=f"Route 12 in cross {message}"):
        plan(INDEX, spec(*points, name="12"))


@pytest.mark.parametrize("network", [NETWORK, toy_world.circuit_with_dead_end()])
def test_a_drawn_route_is_planned_again_from_its_points(network):
    index = LaneIndex(LaneGraph(network))
    for seed in range(4):
        drawn, route = draw_route(index, np.random.default_rng(seed), "r", 300.0)
        assert route.length > 200
        assert plan(index, drawn).length == pytest.approx(route.length, abs=2)
        assert all(route.locate(*each.trigger) is not None for each in drawn.scenarios)


def test_more_junctions_can_be_given_a_scenario():
    index = LaneIndex(LaneGraph(load_map("riverside").network))

    def at_junctions(rate):
        drawn = [draw_route(index, np.random.default_rng(s), "r", 900.0, rate)[0] for s in range(3)]
        kinds = [each.kind for spec in drawn for each in spec.scenarios]
        return sum("Turn" in kind or "RedLight" in kind for kind in kinds)

    assert at_junctions(1.0) > 1.5 * at_junctions(0.0) > 0
