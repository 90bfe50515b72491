"""What the town adds for routes: neighbours, stop lines, solid contact and the chase view."""

import dataclasses

import numpy as np
import pytest

from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.world import Collision, Snapshot
from interp_e2e_driving.environments.leaderboard import route_sets
from interp_e2e_driving.environments.leaderboard.lane_index import LaneIndex
from interp_e2e_driving.environments.leaderboard.planning import plan
from interp_e2e_driving.environments.leaderboard.route_files import read_routes
from interp_e2e_driving.environments.town import contact
from interp_e2e_driving.environments.town.bicycle import Bicycle
from interp_e2e_driving.environments.town.maps import load_map
from interp_e2e_driving.utils.boxes import points_to_ego_frame
from tests.driving.toy_world import actors


@pytest.mark.parametrize("name", route_sets.bundled_towns())
def test_a_town_has_its_stop_lines_and_neighbours_and_its_routes_can_be_planned(name):
    town = load_map(name)
    graph, lanes = LaneGraph(town.network), town.network.lanes
    assert {line.signal for line in town.network.stop_lines} == set(range(len(town.signals)))
    for line in town.network.stop_lines:
        ahead, aside = points_to_ego_frame(lanes[line.lane].centre[-1], town.signals[line.signal])
        assert abs(ahead) < 0.5 and -4 < aside < 0.1
    pairs = [(n, lane.left) for n, lane in enumerate(lanes) if lane.left is not None]
    assert bool(pairs) == (name != "oldquarter")  # whose streets have one lane each way
    assert all(lanes[left].right == n for n, left in pairs)
    for n, left in pairs:
        aside = points_to_ego_frame(lanes[left].centre[0], graph.lines[n].poses(0))[1]
        assert aside == pytest.approx(-3.5, abs=0.1)
    index = LaneIndex(graph)
    for spec in read_routes(route_sets.find_routes(name)):
        route = plan(index, spec)
        assert 950 < route.length < 1200
        assert all(route.locate(*each.trigger) is not None for each in spec.scenarios)


def test_contact_is_named_and_slows_the_ego_only_for_what_is_in_front():
    before, ego = Bicycle(0, 0, 0, 9.0), Bicycle(1, 0, 0, 9.0)

    def hit(vehicles, walkers=(), speed=0.0):
        seen = Snapshot(ego.box, ego.velocity, actors(vehicles, (speed, 0)), actors(walkers), True)
        seen = dataclasses.replace(seen, collisions=contact.collisions(seen))
        after = contact.after_impact(before, ego, seen)
        return seen.collisions, after.x, after.speed

    car, far = (5, 0, 0, 2, 1), (50, 0, 0, 2, 1)
    assert hit([far, car], speed=3.0) == ((Collision("vehicle", 8),), 1, 4)
    assert hit([(-3, 0, 0, 2, 1)]) == ((Collision("vehicle", 7),), 1, 9)
    assert hit([far], [(3, 0, 0, 0.3, 0.3)]) == ((Collision("pedestrian", 7),), 1, 9)
    assert hit([far]) == ((Collision("layout"),), 0, 0)


def test_an_ego_that_leaves_the_road_is_stopped_by_scenery_and_filmed(town):
    env = town(routes="riverside", only_routes=0, scenarios=False, number_of_vehicles=0)
    env.reset(seed=0)
    for step in range(150):
        *_, terminated, _, info = env.step(np.array([2.0, -0.3 if step < 28 else 0.0]))
        if "collisions_layout" in info["infractions"]:
            break
    place = env.drive.snapshot.ego_box[:2]
    for _ in range(20):
        assert env.step(np.array([3.0, 0.0]))[4]["infractions"] == []
    assert not terminated and np.linalg.norm(env.drive.snapshot.ego_box[:2] - place) < 1.0
    assert env.drive.world.chase_view()().shape == (180, 320, 3)
