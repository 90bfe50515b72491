"""Where the scenery stands, and what it costs on a large map."""

import dataclasses

import numpy as np
import pytest
import shapely

from interp_e2e_driving.environments.driving.world import Lane, RoadNetwork
from interp_e2e_driving.environments.town.maps import load_map
from interp_e2e_driving.environments.town.rendering import ground
from interp_e2e_driving.environments.town.rendering import solids as kinds
from interp_e2e_driving.environments.town.rendering.layout import Layout
from interp_e2e_driving.environments.town.rendering.scenery import Scenery
from interp_e2e_driving.environments.town.sensors import TownSensors
from interp_e2e_driving.utils.boxes import corners
from tests.sensors.scenes import SIGNALS, crossroads, scene


def scenery_of(network, signals=SIGNALS, reach=150):
    return Scenery(Layout(network), signals).around(0.0, 0.0, reach)


def footprints(table):
    return shapely.polygons(corners(table[:, :5]))


@pytest.fixture(scope="module")
def table():
    return scenery_of(crossroads())


@pytest.mark.parametrize("town", ["riverside", "maps/Town03.xodr"])
def test_scenery_is_off_the_road_and_every_signal_has_its_heads(town, shared_file):
    town = load_map(str(shared_file(town)) if "/" in town else town)
    table = scenery_of(town.network, town.signals, reach=400)
    solids = kinds.as_records(table)
    tree = shapely.STRtree(footprints(table))
    assert len(table) > 2000
    for lane in town.network.lanes:
        margin = 1.4 if lane.kind == "driving" else 0.0
        area = shapely.LineString(lane.centre).buffer(lane.width / 2, cap_style="flat")
        near = solids[tree.query(area, "dwithin", distance=margin)]
        if lane.kind in ("pavement", "crossing"):  # only signals and their poles stand there
            near = near[(near["material"] != kinds.SIGNAL) & (near["half_length"] != 0.09)]
        assert len(near) == 0
    for outline in town.network.junctions:
        if len(outline) > 2:
            assert len(tree.query(shapely.make_valid(shapely.Polygon(outline)), "intersects")) == 0
    heads = solids["variant"][solids["material"] == kinds.SIGNAL].astype(int)
    assert np.bincount(heads, minlength=len(town.signals)).min() >= 1


def test_buildings_differ_and_do_not_overlap(table):
    solids = kinds.as_records(table)
    buildings = table[(solids["material"] == kinds.FACADE) & (solids["bottom"] == 0)]
    assert len(buildings) > 60
    assert len(np.unique(kinds.as_records(buildings)["top"])) >= 4
    assert len(np.unique(buildings[:, 7:10].round(1), axis=0)) > 25
    shapes = footprints(buildings)
    assert shapely.union_all(shapes).area == pytest.approx(shapely.area(shapes).sum())


def test_scenery_follows_the_geometry_and_not_the_name(table):
    renamed = dataclasses.replace(crossroads(), name="elsewhere")
    np.testing.assert_array_equal(scenery_of(renamed), table)
    assert not np.array_equal(scenery_of(crossroads(arm=400.0))[:20], table[:20])


def test_the_ego_collides_with_what_stands_and_not_with_kerbs_or_crowns(table):
    sensors = TownSensors(crossroads(), SIGNALS, 64, 0.1)
    solids = kinds.as_records(table)
    discs = shapely.buffer(shapely.points(table[:, :2]), table[:, 3], quad_segs=32)
    shapes = np.where(solids["shape"] == kinds.BOX, footprints(table), discs)
    low, high = (shapely.union_all(shapes[(solids["bottom"] < 1) == is_low]) for is_low in (1, 0))
    cars = np.random.default_rng(0).uniform([-100, -12, -3, 2.4, 1], [100, 12, 3, 2.4, 1], (500, 5))
    expected = shapely.intersects(low, footprints(cars))
    assert 50 < expected.sum() < 450
    assert (shapely.intersects(high, footprints(cars)) & ~expected).any()
    assert [sensors.hits_scenery(car) for car in cars] == expected.tolist()
    assert not sensors.hits_scenery(np.array([-60.0, 3.5, 0.0, 2.4, 1.0]))


def test_a_long_map_is_painted_again_alike_after_its_tiles_were_dropped(monkeypatch):
    monkeypatch.setattr(ground, "KEPT_TILES", 100)
    road = Lane(np.array([[0.0, 0.0], [10_000.0, 10_000.0]]), 3.5, right_marking="broken")
    sensors = TownSensors(RoadNetwork("long", (road,)), np.zeros((0, 3)), 64, 0.1)

    def view(at):
        empty = dataclasses.replace(scene((at, at, np.pi / 4)), signal_states=np.zeros(0, np.uint8))
        return sensors.camera(empty, 0)

    first = view(50.0)
    for at in (3000.0, 6000.0, 9900.0):
        assert np.ptp(view(at)[-1, 32]) < 15  # grey asphalt
    np.testing.assert_array_equal(view(50.0), first)
