"""Lanes, links and signs are where an OpenDRIVE file puts them."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
import shapely

from interp_e2e_driving.environments.town.maps import load_map
from interp_e2e_driving.tools.benchmarks import lanes as benchmark
from interp_e2e_driving.utils.boxes import wrap_angle
from interp_e2e_driving.utils.errors import UserError
from tests.town.support import AWKWARD, drive, driving_lanes, headings, straight_road, write


def lanes_of(name):
    return driving_lanes(load_map(str(AWKWARD / name)).network)


def dense(lane):
    return shapely.get_coordinates(shapely.LineString(lane.centre).segmentize(0.5))


def lane(number, links="", width='a="3.5" b="0"', kind="driving"):
    return (
        f'<lane id="{number}" type="{kind}"><link>{links}</link>'
        f'<width sOffset="0" {width} c="0" d="0"/></lane>'
    )


def section(right, left="", s=0):
    return f'<laneSection s="{s}"><left>{left}</left><right>{right}</right></laneSection>'


TWO_WAY = section(lane(-1), lane(1))


def road(name, start, yaw, length, sections=TWO_WAY, curve="<line/>", junction=-1, more=""):
    return (
        f'<road id="{name}" length="{length}" junction="{junction}">{more}<planView><geometry '
        f's="0" x="{start.real}" y="{start.imag}" hdg="{yaw}" length="{length}">{curve}</geometry>'
        f"</planView><lanes>{sections}</lanes></road>"
    )


def load(tmp_path, *roads, left_hand=False):
    text = f"<OpenDRIVE><header/>{''.join(roads)}</OpenDRIVE>"
    return load_map(write(tmp_path / "map.xodr", text), left_hand)


def crossroads(**signs):
    """Arms of 100 m that run towards a junction of 20 m. Their lanes touch, and name no links."""
    roads = []
    for index, arm in enumerate(("west", "south", "east", "north")):
        way, yaw = 1j**index, index * math.pi / 2
        roads.append(road(arm, -110 * way, yaw, 100, more=signs.get(arm, "")))
        for turn, curvature in (("ahead", 0), ("left", 0.1), ("right", -0.1)):
            name, length = f"{arm}_{turn}", 5 * math.pi if curvature else 20
            inside = (section(lane(-1)), f'<arc curvature="{curvature}"/>', 7, signs.get(name, ""))
            roads.append(road(name, -10 * way, yaw, length, *inside))
    return roads


def signal(code, s=98, orientation="+", inside="", t=-5, dynamic="no"):
    return (
        f'<signals><signal id="1" type="{code}" s="{s}" t="{t}" orientation="{orientation}" '
        f'dynamic="{dynamic}">{inside}</signal></signals>'
    )


def stop_lines(town, lights):
    lines = [line for line in town.network.stop_lines if (line.signal is not None) == lights]
    return sorted(tuple(town.network.lanes[line.lane].centre[-1].round(2)) for line in lines)


def test_a_spiral_of_nearly_constant_curvature_is_a_bend(limits):
    points = np.vstack([dense(lane) for lane in lanes_of("flat_spiral.xodr")])
    radii = np.hypot(*(points[points[:, 0] > 0] - (0, -20)).T)
    assert np.abs(radii - 20) == pytest.approx(1.75, abs=0.03)
    assert points[:, 0].max() == pytest.approx(21.75 * math.sin(1), abs=0.02)


def test_a_spiral_of_constant_curvature_is_a_bend():
    points = np.vstack([dense(lane) for lane in lanes_of("bend_as_spiral.xodr")])
    bend = points[(points[:, 0] > 0) & (points[:, 1] > -50)]
    assert np.abs(np.hypot(*(bend - (0, -50)).T) - 50) == pytest.approx(1.75, abs=0.03)


@pytest.mark.parametrize(
    "curve",
    [
        '<spiral curvStart="-0.01" curvEnd="0.04"/>',
        '<arc curvature="-0.03"/>',
        '<poly3 a="0" b="0" c="0.01" d="-0.0001"/>',
        '<paramPoly3 aU="0" bU="56" cU="0" dU="0" aV="0" bV="0" cV="30" dV="-10" '
        'pRange="normalized"/>',
    ],
    ids=lambda curve: curve[1:6],
)
def test_each_kind_of_curve_agrees_with_carla(curve, tmp_path):
    pytest.importorskip("carla")
    centre = '<center><lane id="0" type="none"/></center><right>'
    widening = section(lane(-1, width='a="3" b="0.02"'), lane(1)).replace("<right>", centre)
    offset = '<laneOffset s="0" a="1" b="0.05" c="0" d="0"/>'
    load(tmp_path, road(1, 5 + 9j, 2.0, 60.18, offset + widening, curve))
    figures = benchmark.compare(tmp_path / "map.xodr")["outside_junctions"]
    assert figures["waypoints"] > 100
    assert figures["furthest_m"] < 0.1


def test_lanes_can_be_given_by_their_borders():
    lanes = lanes_of("border.xodr")
    assert [lane.width for lane in lanes] == [4.5, 4.5]
    assert sorted(y for lane in lanes for y in set(lane.centre[:, 1])) == [-8.25, 8.25]


def test_the_through_lane_stays_straight_beside_a_turn_pocket():
    lanes = load_map(str(AWKWARD / "turn_pocket.xodr")).network.lanes
    (through,) = [lane for lane in lanes if lane.kind == "driving" and lane.centre[0, 0] == 0]
    while through.successors:
        assert through.centre[:, 1] == pytest.approx(5.25)
        (through,) = [lanes[index] for index in through.successors]
    assert through.centre[-1] == pytest.approx((220, 5.25))
    assert any(tuple(lane.centre[-1]) == (220, 1.75) for lane in lanes)


def test_a_lane_that_tapers_into_its_neighbour_merges_gently(tmp_path):
    on = '<successor id="-1"/>'
    taper = section(lane(-1, on) + lane(-2, on, 'a="3.5" b="-0.07"')) + section(lane(-1), s=50)
    lanes = driving_lanes(load(tmp_path, road(1, 0j, 0, 150, taper)).network)
    (merge,) = [lane for lane in lanes if lane.in_junction and lane.centre[0, 1] > 4]
    assert merge.centre[-1] == pytest.approx((50, 1.75))
    assert np.abs(headings(merge.centre)).max() < 0.25


def test_a_path_through_a_junction_is_the_files_own(town):
    (loop,) = [lane for lane in lanes_of("long_junction.xodr") if lane.in_junction]
    assert np.hypot(*(dense(loop) - (0, -30)).T) == pytest.approx(31.75, abs=0.03)
    assert shapely.LineString(loop.centre).length == pytest.approx(1.5 * math.pi * 31.75, abs=0.1)
    env = town(town=str(AWKWARD / "long_junction.xodr"), number_of_vehicles=0)
    *_, (_, info) = drive(env, 0)
    assert info["episode_metrics"]["distance_m"] > 150
    assert not info["episode_metrics"]["collision"]


def test_roadrunners_marks_give_left_hand_traffic():
    for each in lanes_of("lht_traveldir.xodr"):
        assert each.centre[0, 1] * np.cos(headings(each.centre)[0]) == pytest.approx(-1.75)


def test_ids_may_be_any_text():
    lanes = lanes_of("string_ids.xodr")
    assert sorted(len(lane.successors) for lane in lanes) == [0, 0, 1, 1]


@pytest.mark.parametrize("left_hand", [False, True])
def test_a_road_may_end_where_it_starts(left_hand, tmp_path):
    ring = road(1, 0j, 0, 200 * math.pi, curve='<arc curvature="0.01"/>')
    lanes = driving_lanes(load(tmp_path, ring, left_hand=left_hand).network)
    assert all(len(lane.successors) == 1 for lane in lanes)
    length = sum(shapely.LineString(lane.centre).length for lane in lanes)
    assert length == pytest.approx(400 * math.pi, abs=0.5)
    for each in lanes:  # yaw grows clockwise
        clockwise = wrap_angle(np.diff(headings(each.centre))).mean() > 0
        outer = np.hypot(*(each.centre[0] - (0, -100))) > 100
        assert (clockwise == outer) == left_hand


def test_of_two_records_at_one_place_the_later_holds(tmp_path):
    offsets = "".join(
        f'<laneOffset s="{s}" a="0" b="{slope}" c="0" d="0"/>'
        for s, slope in ((0, 0), (50.00000000001, 0), (49.99999999, 0.1))
    )
    town = load(tmp_path, road(1, 0j, 0, 100, offsets + section(lane(-1))))
    assert town.network.lanes[0].centre[-1] == pytest.approx((100, 1.75 - 5), abs=0.01)


@pytest.mark.parametrize(("side", "radius", "is_ring"), [(10, 15, True), (45, 2, False)])
def test_a_one_way_block_is_no_roundabout(side, radius, is_ring, tmp_path):
    """Four sides with a junction at each corner, and a road into each junction."""
    roads, one_way = [], section(lane(-1))
    for index in range(4):
        way, yaw, corner = 1j**index, index * math.pi / 2, side / 2 - (side / 2 + radius) * 1j
        bend = (radius * math.pi / 2, one_way, f'<arc curvature="{1 / radius}"/>', index)
        entry = (corner + radius + radius * 1j - 10j) * way
        roads += [
            road(f"side{index}", (corner - side) * way, yaw, side, one_way),
            road(f"bend{index}", corner * way, yaw, *bend),
            road(f"arm{index}", entry - 50j * way, yaw + math.pi / 2, 50, one_way),
            road(f"entry{index}", entry, yaw + math.pi / 2, 10, one_way, junction=index),
        ]
    assert len(load(tmp_path, *roads).net.roundabout_edges) == 4 * is_ring


def test_a_speed_limit_comes_in_its_unit(tmp_path):
    limit = '<type s="0" type="town"><speed max="25" unit="mph"/></type>'
    town = load(tmp_path, road(1, 0j, 0, 99, more=limit))
    assert [lane.speed for lane in town.sumo_lanes] == [11.18, 11.18]


WEST, SOUTH, EAST, NORTH = (-10, 1.75), (1.75, 10), (10, -1.75), (-1.75, -10)
NO_LANE = '<validity fromLane="0" toLane="0"/>'
REFERENCE = (
    '<signals><signalReference id="1" s="1" t="0" orientation="-">'
    '<validity fromLane="-1" toLane="-1"/></signalReference></signals>'
)


@pytest.mark.parametrize(
    ("signs", "expected"),
    [
        ({"south": signal(206)}, [SOUTH]),
        ({"south": signal("R1-1", s=90), "north": signal(205)}, [SOUTH]),
        ({"west": signal(206, s=60)}, [(-50, 1.75)]),
        ({"west": signal(206, s=60, orientation="-")}, [(-50, -1.75)]),
        ({"east": signal(206, orientation="-", inside=NO_LANE)}, [EAST]),
        ({"east": signal(206, inside=NO_LANE), "west_left": REFERENCE}, [WEST]),
        ({"north": '<objects><object name="Stencil_STOP" s="95" t="-2"/></objects>'}, [NORTH]),
        (
            dict.fromkeys(("west", "south", "east", "north"), signal(206)),
            [WEST, NORTH, SOUTH, EAST],
        ),
        ({"south": signal(274)}, []),
    ],
)
def test_a_stop_sign_is_at_the_lane_that_it_governs(signs, expected, tmp_path):
    town = load(tmp_path, *crossroads(**signs))
    assert stop_lines(town, lights=False) == expected
    assert stop_lines(town, lights=True) == []


@pytest.mark.parametrize(
    ("signs", "expected"),
    [
        ({"south": signal(1000001)}, [WEST, NORTH, SOUTH, EAST]),
        ({"south": signal("", s=97, orientation="-", dynamic="yes")}, [WEST, NORTH, SOUTH, EAST]),
        ({"west": signal(1000001, s=40)}, [(-70, 1.75)]),
        ({"west": signal(1000002, dynamic="yes")}, []),
    ],
)
def test_a_light_governs_its_junction_or_else_its_own_place(signs, expected, tmp_path):
    assert stop_lines(load(tmp_path, *crossroads(**signs)), lights=True) == expected


def test_a_road_with_a_sign_gives_way(tmp_path):
    for minor in (("west", "east"), ("south", "north")):
        town = load(tmp_path, *crossroads(**dict.fromkeys(minor, signal(205))))
        ends = {lane.edge.id: lane.shape[-1] for lane in town.sumo_lanes}
        major = re.findall(r'from="(e\d+)"[^>]*dir="s" state="M"', town.net_path.read_text())
        expected = [NORTH, SOUTH] if "west" in minor else [WEST, EAST]
        assert sorted(tuple(ends[name]) for name in major) == expected


@pytest.mark.parametrize("name", ["Town02", "with_signals/Town01"])
def test_lights_stand_where_carla_has_them(name, shared_file):
    carla = pytest.importorskip("carla")
    path = shared_file(f"maps/{name}.xodr")
    reference, expected = carla.Map("town", path.read_text()), set()
    starts = {(w.road_id, w.lane_id): w.transform.location for w, _ in reference.get_topology()}
    for mark in reference.get_all_landmarks_of_type("1000001"):
        for lane_id, _ in mark.get_lane_validities():
            if start := starts.get((mark.road_id, lane_id)):
                expected.add((start.x, start.y))
    found = np.array(stop_lines(load_map(str(path)), lights=True))
    gaps = np.linalg.norm(found[:, None] - np.array(list(expected)), axis=2)
    assert len(found) == path.read_text().count("<signal ")
    assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < 0.3


@pytest.mark.parametrize("name", ["fabriksgatan", "soderleden"])
def test_esminis_maps_agree_with_carla(name, shared_file):
    pytest.importorskip("carla")
    figures = benchmark.compare(shared_file(f"maps/{name}.xodr"))
    assert figures.pop("waypoints_without_a_place") == 0
    assert min(part["share_within_0.3_m"] for part in figures.values()) >= 0.99


def test_the_comparison_counts_the_waypoints_that_carla_cannot_place():
    pytest.importorskip("carla")
    figures = benchmark.compare(AWKWARD / "bend_as_spiral.xodr")
    assert figures["waypoints_without_a_place"] == pytest.approx(50 * math.pi, abs=2)
    assert figures["outside_junctions"]["furthest_m"] < 0.05


def test_an_import_is_stopped_at_its_limits(limits, tmp_path, monkeypatch):
    many = "".join(road(n, n * 10j, 0, 49_000) for n in range(200))
    path = Path(write(tmp_path / "vast.xodr", f"<OpenDRIVE>{many}</OpenDRIVE>"))
    monkeypatch.setattr(limits, "MEMORY_LIMIT_BYTES", 500_000_000)
    with pytest.raises(UserError, match=r"needs over 0\.5 GB of memory"):
        limits.convert_file(path)
    monkeypatch.setattr(limits, "TIME_LIMIT_S", 0.01)
    with pytest.raises(UserError, match=r"takes over 0\.01 s"):
        limits.convert_file(path)


def test_a_road_of_absurd_length_is_refused_at_once(tmp_path):
    with pytest.raises(UserError, match="road 1 is 1000000000 km long"):
        load_map(write(tmp_path / "a.xodr", straight_road(length=1e12)))
