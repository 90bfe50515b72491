"""OpenStreetMap in all its forms, left-hand traffic, bridges, and turns that no car can take."""

import bz2
import itertools
import re

import numpy as np
import osmium
import pytest

from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.polyline import Polyline
from interp_e2e_driving.environments.driving.roundabouts import RoundaboutRoutes, find_rings
from interp_e2e_driving.environments.driving.turns import is_too_tight
from interp_e2e_driving.environments.driving.world import Control, Lane, RoadNetwork
from interp_e2e_driving.environments.town.built_in import TOWNS
from interp_e2e_driving.environments.town.maps import load_map
from interp_e2e_driving.environments.town.traffic.levels import Levels
from interp_e2e_driving.utils.errors import UserError
from tests.town.support import AWKWARD, drive, driving_lanes, headings, osm_crossroads, write


def shapes(path):
    return [lane.centre.tolist() for lane in load_map(str(path)).network.lanes]


@pytest.fixture
def block(tmp_path):
    (tmp_path / "a.osm").write_bytes(bz2.decompress((AWKWARD / "block.osm.bz2").read_bytes()))
    return tmp_path / "a.osm"


@pytest.mark.parametrize("name", ["ways_first.osm", "out_geom.osm", "block.osm.bz2"])
def test_each_form_of_openstreetmap_gives_the_same_lanes(name, block):
    assert shapes(AWKWARD / name) == shapes(block)
    assert len(shapes(block)) > 50


def test_ways_without_the_ids_of_their_nodes_meet_by_place(block, tmp_path):
    text = re.sub(r' ref="\d+"', "", (AWKWARD / "out_geom.osm").read_text())
    clipped = text.replace("<nd ", "<nd/><nd ", 1)
    assert sorted(shapes(write(tmp_path / "b.osm", clipped))) == sorted(shapes(block))


def test_pbf_gives_the_same_lanes(block, tmp_path, limits):
    packed = tmp_path / "a.osm.pbf"
    with osmium.SimpleWriter(packed) as writer:
        for entity in osmium.FileProcessor(AWKWARD / "ways_first.osm"):
            writer.add(entity)
    assert shapes(packed) == shapes(block)
    packed.write_bytes(packed.read_bytes()[:-20])
    with pytest.raises(UserError, match="damaged PBF"):
        load_map(str(packed))


def test_what_is_not_a_street_map_is_refused_by_name(tmp_path):
    with pytest.raises(UserError, match="Lanelet2"):
        load_map(str(AWKWARD / "lanelet2.osm"))
    with pytest.raises(UserError, match="not the places of their nodes"):
        load_map(write(tmp_path / "a.osm", osm_crossroads().replace("<node", "<other")))


@pytest.mark.parametrize("name", ["riverside", str(AWKWARD / "ways_first.osm")])
def test_traffic_keeps_left_on_request(name, town):
    env = town(town=name, left_hand_traffic=True, number_of_vehicles=3)
    network = env.world.network
    roads = [lane for lane in driving_lanes(network) if lane.right_marking == "centre"]
    starts = np.array([lane.centre[0] for lane in roads])
    for lane in roads:  # the oncoming lane starts to the right of this one's end
        step = (starts - lane.centre[-1]) @ (1, 1j) / np.exp(1j * headings(lane.centre)[-1])
        assert step[np.abs(step).argmin()] == pytest.approx(3.5j, abs=0.6)
    assert len(roads) > 10
    *_, (_, info) = drive(env, 0, steps=150)
    assert "episode_metrics" not in info


def test_a_right_hand_sumo_network_cannot_be_turned_round(tmp_path):
    path = write(tmp_path / "a.net.xml", load_map(None).net_path.read_text())
    with pytest.raises(UserError, match="built for right-hand traffic"):
        load_map(path, left_hand=True)


@pytest.mark.parametrize("name", ["hillcrest", "awkward/perth_roundabout.osm"])
def test_a_roundabout_is_found_whatever_its_shape(name, shared_file):
    town = load_map(name if name in TOWNS else str(shared_file(name)), left_hand=True)
    graph = LaneGraph(town.network)
    graph.drop_tight_turns()
    (ring,) = find_rings(graph)
    turned = np.unwrap(headings(graph.line_through(ring.lanes).points))
    assert turned[-1] - turned[0] > 5  # clockwise
    assert RoundaboutRoutes(graph).plan(np.random.default_rng(0)).finish > 30


@pytest.mark.parametrize("bridge", [False, True])
def test_a_bridge_and_the_road_beneath_do_not_meet(bridge, town):
    world = town(town=str(AWKWARD / "overpass.xodr"), number_of_vehicles=24).world
    start = (1.75, 0, -np.pi / 2) if bridge else (0, 1.75, 0)
    lanes = world.network.lanes
    (lane,) = [i for i, x in enumerate(lanes) if abs(headings(x.centre)[0] - start[2]) < 0.1]
    frames = [world.reset(0, start, [lane])]
    frames += [world.step(Control(0, 1, 0)) for _ in range(150)]
    yaws = np.concatenate([frame.vehicles.boxes[:, 2] for frame in frames])
    assert len(yaws) > 500
    assert np.abs(np.sin(yaws - start[2])).max() < 0.1
    assert not any(frame.collided for frame in frames)
    assert world.vehicles_in_town > len(frames[-1].vehicles.ids) + 5


def test_a_hill_on_the_egos_own_road_hides_nobody(town, tmp_path):
    slope = '<elevationProfile><elevation s="0" a="-15" b="0.1" c="0" d="0"/></elevationProfile>'
    text = (AWKWARD / "overpass.xodr").read_text().replace("</planView>", f"</planView>{slope}", 1)
    world = town(town=write(tmp_path / "hill.xodr", text), number_of_vehicles=24).world
    boxes = world.reset(0, (0, 1.75, 0), [0]).vehicles.boxes
    assert np.abs(boxes[:, 1]).max() < 2
    assert boxes[:, 0].min() < -70
    assert boxes[:, 0].max() > 70


def test_an_openstreetmap_bridge_is_above_the_street(tmp_path):
    tags = '<tag k="bridge" v="yes"/><tag k="layer" v="1"/>'
    text = osm_crossroads().replace('<nd ref="1"/><nd ref="5"/>', f'<nd ref="5"/>{tags}')
    assert Levels(load_map(write(tmp_path / "a.osm", text)).net, 100).stacked
    assert not Levels(load_map(write(tmp_path / "a.osm", osm_crossroads())).net, 100).stacked


def bend(radius, degrees):
    """30 m straight on, a bend, and 30 m more."""
    arc = radius * np.exp(1j * np.radians(np.linspace(0, degrees, 40)))
    points = np.r_[arc[0] - 30j, arc, arc[-1] + 30j * np.exp(1j * np.radians(degrees))]
    return np.c_[points.real, points.imag]


@pytest.mark.parametrize(
    ("radius", "degrees", "tight"),
    [(0.1, 90, False), (7.5, 180, False), (8, 300, False), (6, 180, True), (1, 135, True)],
)
def test_which_turns_are_too_tight(radius, degrees, tight):
    assert is_too_tight(Polyline(bend(radius, degrees))) == tight


def test_two_easy_turns_do_not_add_up_to_a_tight_one():
    """Left into the gap of a dual carriageway, then straight on or left again."""
    lines = [[(0, 0), (50, 0)], [(50, 0), (50, -8)], [(50, -8), (0, -8)], [(50, -8), (50, -60)]]
    onward = [(1,), (2, 3), (), ()]
    lanes = [
        Lane(np.array(x, float), 3.5, successors=s) for x, s in zip(lines, onward, strict=True)
    ]
    graph, rng = LaneGraph(RoadNetwork("gap", tuple(lanes))), np.random.default_rng(0)
    graph.drop_tight_turns()
    assert {graph.random_walk(0, 100, rng)[0][-1] for _ in range(20)} == {3}
    assert {graph.random_walk(1, 50, rng)[0][-1] for _ in range(20)} == {2, 3}


def test_routes_avoid_a_u_turn_that_is_too_tight(town, shared_file):
    env = town(town=str(shared_file("awkward/tight_u_turn.net.xml")), number_of_vehicles=0)
    for seed in range(4):
        *_, (_, info) = drive(env, seed)
        assert not info["episode_metrics"]["lane_departure"]


@pytest.mark.parametrize("name", TOWNS)
def test_the_built_in_towns_keep_all_their_routes(name):
    network = load_map(name).network
    whole, pruned = LaneGraph(network), LaneGraph(network)
    pruned.drop_tight_turns()
    assert pruned.successors == whole.successors
    for seed, lane in enumerate(itertools.islice(whole.lines, 0, None, 12)):
        a, b = (g.random_walk(lane, 2000, np.random.default_rng(seed)) for g in (whole, pruned))
        assert a == b
