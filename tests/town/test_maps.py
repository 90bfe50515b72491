import gzip
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely

from interp_e2e_driving.environments.town import map_source
from interp_e2e_driving.environments.town.built_in import TOWNS
from interp_e2e_driving.environments.town.maps import load_map
from interp_e2e_driving.utils.boxes import wrap_angle
from interp_e2e_driving.utils.errors import RunError, UserError
from tests.town.support import driving_lanes, headings, osm_crossroads, straight_road, write

PUBLIC_MAPS = ["Town01", "Town02", "Town03", "fabriksgatan", "soderleden"]


def eastbound(network):
    (lane,) = [lane for lane in driving_lanes(network) if lane.centre[-1, 0] > lane.centre[0, 0]]
    return lane


@pytest.mark.parametrize("name", TOWNS)
def test_a_built_in_town_has_every_feature_and_no_dead_end(name):
    town = load_map(name)
    roads = [lane for lane in driving_lanes(town.network) if not lane.in_junction]
    assert {lane.kind for lane in town.network.lanes} == {"driving", "pavement", "crossing"}
    narrow = name == "oldquarter"
    markings = {"centre", "solid"} if narrow else {"centre", "broken", "solid"}
    assert {lane.left_marking for lane in roads} == markings
    assert {lane.width for lane in roads} == {3.0 if narrow else 3.5}
    assert sum(np.ptp(np.unwrap(headings(lane.centre))) > 0.8 for lane in roads) >= 10
    assert len(town.signals) >= (8 if narrow else 12)
    assert len(town.net.roundabout_edges) == 4
    assert all(lane.successors for lane in driving_lanes(town.network))


def test_the_built_in_towns_differ():
    first, second = (
        shapely.MultiLineString([lane.centre for lane in driving_lanes(load_map(name).network)])
        for name in (None, "hillcrest")
    )
    assert first.intersection(second.buffer(2, quad_segs=1)).length < 0.3 * first.length


@pytest.mark.parametrize("name", [*TOWNS, *PUBLIC_MAPS])
def test_lanes_join_without_gaps_or_folds(name, shared_file):
    lanes = load_map(name if name in TOWNS else str(shared_file(f"maps/{name}.xodr"))).network.lanes
    entered = {index for lane in lanes for index in lane.successors}
    assert entered
    for index in entered:
        for after in lanes[index].successors:
            assert lanes[after].centre[0] == pytest.approx(lanes[index].centre[-1], abs=0.02)
            line = np.vstack([lanes[index].centre, lanes[after].centre[1]])
            assert np.abs(wrap_angle(np.diff(headings(line)))).max() < 0.7


@pytest.mark.parametrize(
    ("name", "rule"), [("Town03", "RHT"), ("Town01", "RHT"), ("Town02", "LHT")]
)
def test_lanes_lie_and_point_where_carla_has_them(name, rule, shared_file, tmp_path):
    carla = pytest.importorskip("carla")
    text = shared_file(f"maps/{name}.xodr").read_text()
    text = text.replace("<road ", '<road rule="LHT" ') if rule == "LHT" else text
    lanes = driving_lanes(load_map(write(tmp_path / "map.xodr", text)).network)
    lines = shapely.STRtree([shapely.LineString(lane.centre) for lane in lanes])
    for waypoint in carla.Map(name, text).generate_waypoints(10.0):
        if (name, waypoint.road_id) == ("Town03", 84):
            continue  # a millimetre of lane that joins nothing
        pose = waypoint.transform
        point = shapely.Point(pose.location.x, pose.location.y)
        line = lines.geometries[lines.nearest(point)]
        assert line.distance(point) < 0.05
        along = line.project(point)
        if not waypoint.is_junction and 1 < along < line.length - 1:
            ends = shapely.get_coordinates(line.interpolate([along - 0.5, along + 0.5]))
            assert abs(wrap_angle(headings(ends)[0] - np.radians(pose.rotation.yaw))) < 0.1


def test_town03_gains_signals_and_priority_on_its_roundabout(shared_file):
    town = load_map(str(shared_file("maps/Town03.xodr")))
    ring = [edge for edge in town.net.roads if edge.id in town.net.roundabout_edges]
    radii = np.hypot(*np.vstack([lane.shape for edge in ring for lane in edge.driving_lanes]).T)
    assert radii.min() > 15
    assert radii.max() < 27
    assert len(town.signals) >= 12
    assert np.hypot(town.signals[:, 0], town.signals[:, 1]).min() > 50


@pytest.mark.parametrize(("rule", "y"), [("RHT", -18.25), ("LHT", -21.75)])
def test_traffic_keeps_to_the_maps_side_of_the_road(rule, y, tmp_path):
    lane = eastbound(load_map(write(tmp_path / "a.xodr", straight_road(y=20, rule=rule))).network)
    assert lane.centre[:, 1] == pytest.approx(y)
    markings = ("centre", "solid") if rule == "RHT" else ("solid", "centre")
    assert (lane.left_marking, lane.right_marking) == markings


@pytest.mark.parametrize(("rule", "y"), [("RHT", -298.25), ("LHT", -301.75)])
def test_a_far_map_moves_to_the_origin_by_whole_kilometres(rule, y, tmp_path):
    text = straight_road(x=691_100, y=5_334_300, rule=rule)
    lane = eastbound(load_map(write(tmp_path / "utm.xodr", text)).network)
    assert lane.centre[[0, -1]] == pytest.approx(np.array([[100, y], [400, y]]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252", "gz"])
def test_encodings_and_odd_paths_give_the_same_map(encoding, tmp_path, monkeypatch):
    text = straight_road().replace("\n", "\r\n")
    content = gzip.compress(text.encode()) if encoding == "gz" else text.encode(encoding)
    (tmp_path / "ma ville, été.XODR").write_bytes(content)
    monkeypatch.setenv("HOME", str(tmp_path))
    network = load_map("~/ma ville, été.XODR").network
    assert network.name == "ma ville, été"
    assert eastbound(network).centre[[0, -1]] == pytest.approx(np.array([[0, 1.75], [300, 1.75]]))


def test_lanes_are_placed_by_number_and_not_by_order(tmp_path):
    lanes = load_map(write(tmp_path / "a.xodr", straight_road())).network.lanes
    places = sorted((lane.centre[0, 1], lane.kind) for lane in lanes if lane.kind != "crossing")
    assert places == [(-4.5, "pavement"), (-1.75, "driving"), (1.75, "driving"), (4.5, "pavement")]


def test_a_sumo_network_is_read_as_it_stands(tmp_path):
    source = load_map("hillcrest")
    copy = load_map(write(tmp_path / "copy.net.xml", source.net_path.read_text()))
    assert len(copy.network.lanes) == len(source.network.lanes)
    assert copy.signals == pytest.approx(source.signals, abs=0.05)


def test_u_turns_that_no_car_could_make_are_not_routes(tmp_path):
    net = load_map(write(tmp_path / "a.osm", osm_crossroads())).net_path.read_text()
    turn = '<connection from="10#1" to="-10#1" fromLane="1" toLane="1" dir="t" state="M"/>'
    town = load_map(write(tmp_path / "a.net.xml", net.replace("</net>", f"{turn}</net>")))
    assert 'dir="t"' in town.net_path.read_text()
    assert sum(not lane.successors for lane in driving_lanes(town.network)) == 4


def test_openstreetmap_streets_come_in_metres_with_pavements(tmp_path):
    network = load_map(write(tmp_path / "streets.osm", osm_crossroads())).network
    points = np.vstack([lane.centre for lane in driving_lanes(network)])
    assert np.ptp(points, axis=0) == pytest.approx([447.7, 444.8], abs=2)
    assert sum(lane.kind == "pavement" for lane in network.lanes) == 8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid XML"),
        (straight_road()[:400], "not valid XML"),
        ("<html/>", "<html> document"),
        ("<OpenDRIVE/>", "no drivable lane"),
        ("<net/>", "no drivable lane"),
        (straight_road(lane_type="biking"), "no drivable lane"),
        (osm_crossroads("footway"), "no drivable lane"),
        (straight_road(length=60_000), "over the limit of 50 km"),
        (straight_road(x="1,5"), 'road 1 has <geometry x="1,5">'),
        (straight_road(x="nan"), "must be a number"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_map_says_what_is_wrong(text, message, tmp_path):
    with pytest.raises(UserError, match=message):
        load_map(write(tmp_path / "broken.xodr", text))


def test_a_wrong_name_or_path_says_what_to_do(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="Did you mean 'riverside'"):
        load_map("Riverside")
    with pytest.raises(UserError, match=r"no map file .*nowhere\.xodr"):
        load_map("nowhere.xodr")
    with pytest.raises(UserError, match="Cannot read the map"):
        load_map(str(tmp_path))
    monkeypatch.setattr(map_source, "MAX_MAP_BYTES", 100)
    with pytest.raises(UserError, match="over the limit"):
        load_map(write(tmp_path / "large.xodr", straight_road()))


def test_the_cache_goes_by_content_and_mends_itself(tmp_path):
    first = load_map(write(tmp_path / "a.xodr", straight_road(length=210))).net_path
    stamp, whole = first.stat().st_mtime_ns, first.read_bytes()
    assert load_map(write(tmp_path / "b.xodr", straight_road(length=210))).net_path == first
    assert first.stat().st_mtime_ns == stamp
    changed = load_map(write(tmp_path / "a.xodr", straight_road(length=220)))
    assert eastbound(changed.network).centre[-1, 0] == pytest.approx(220)
    first.write_bytes(whole[:500])
    assert load_map(str(tmp_path / "b.xodr")).net_path.read_bytes() == whole


def test_conversions_can_race(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    path = write(tmp_path / "a.xodr", straight_road())
    with ThreadPoolExecutor(4) as pool:
        towns = list(pool.map(load_map, [path] * 4))
    assert [len(driving_lanes(town.network)) for town in towns] == [2] * 4
    assert list(towns[0].net_path.parent.iterdir()) == [towns[0].net_path]


def test_an_unwritable_cache_names_the_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", write(tmp_path / "file", ""))
    with pytest.raises(RunError, match="XDG_CACHE_HOME"):
        load_map(None)
