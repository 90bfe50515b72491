import math

import numpy as np
import pytest

from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.leaderboard import route_sets
from interp_e2e_driving.environments.leaderboard.route_files import read_routes, routes_text
from interp_e2e_driving.utils.errors import UserError

OLD = """<?xml version='1.0' encoding='utf-8'?>
<routes><route id="3" town="Tøwn">
  <weather cloudiness="10" sun_altitude_angle="5"/>
  <waypoint x="1" y="2" z="0" yaw="90" pitch="0" roll="0"/><waypoint x="3" y="40" z="0" yaw="180"/>
</route></routes>"""
NEW = """<routes>
<route id="first" town="A">
  <waypoints><position x="0" y="0" z="0"/><position x="9" y="0" z="0"/></waypoints></route>
<route id="7" town="B">
  <weathers>
    <weather route_percentage="100" precipitation="80"/>
    <weather route_percentage="0" precipitation="0"/>
  </weathers>
  <waypoints><position x="1.5" y="2" z="0"/><position x="30" y="-4" z="0"/></waypoints>
  <scenarios><scenario name="c" type="Crossing">
    <trigger_point x="5" y="6" z="0" yaw="270"/><distance value="12"/>
  </scenario></scenarios>
</route></routes>"""


@pytest.fixture
def read(tmp_path):
    def routes_of(text, encoding="utf-8"):
        (tmp_path / "routes.xml").write_bytes(text.encode(encoding))
        return read_routes(tmp_path / "routes.xml")

    return routes_of


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_version_1_gives_points_with_their_yaw_however_it_is_saved(read, encoding):
    (route,) = read(OLD.replace("\n", "\r\n"), encoding)
    assert (route.id, route.town, route.scenarios) == ("3", "Tøwn", ())
    np.testing.assert_allclose(route.points, [[1, 2, math.pi / 2], [3, 40, math.pi]])
    assert route.weather_at(0.7).sun_altitude_angle == 5


def test_version_2_gives_weather_along_the_route_and_scenarios_also_once_written_again(read):
    for plain, route in (read(NEW), read(routes_text(read(NEW)))):
        assert plain.weather_at(0.5) is None
        np.testing.assert_equal(route.points, [[1.5, 2, np.nan], [30, -4, np.nan]])
        assert (route.weather_at(0.25).precipitation, route.weather_at(0).cloudiness) == (20, 50)
        (scenario,) = route.scenarios
        assert (scenario.kind, scenario.parameters) == ("Crossing", {"distance": {"value": "12"}})
        assert scenario.trigger == pytest.approx((5, 6, 1.5 * math.pi))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('x="1.5"', 'x="1,5"', 'route 7 has x="1,5" in point 1'),
        ('x="30"', 'x="nan"', 'route 7 has x="nan" in point 2'),
        (' y="-4"', "", "route 7 has no y in point 2"),
        ('<position x="30" y="-4" z="0"/>', "", "route 7 has 1 point"),
        (' town="B"', "", "route 7 names no town"),
        (' yaw="270"', "", "route 7 has no yaw in the trigger of c"),
        ("<trigger_point", "<other", "route 7 has a scenario, c, that lacks"),
        ('"80"', '"wet"', 'route 7 has precipitation="wet"'),
        ('id="first"', 'id="7"', "route 7 appears twice"),
        (' id="7"', "", "route number 2 has no id"),
        ("</scenarios>", "", "not valid XML in route 7"),
        (NEW, "<OpenDRIVE/>", "<OpenDRIVE> document with no <route>"),
    ],
)
def test_a_fault_is_refused_by_its_routes_id(read, old, new, message):
    with pytest.raises(UserError, match=message):
        read(NEW.replace(old, new))


def test_routes_are_chosen_by_id_or_town_and_their_maps_are_found_in_order(read, tmp_path):
    first, second = read(NEW)

    def settings(**more):
        return DrivingSettings(routes=tmp_path / "routes.xml", **more)

    assert [r.id for r in route_sets.chosen_routes(settings(only_routes=7))] == ["7"]
    assert [r.id for r in route_sets.chosen_routes(settings(only_routes=["A"]))] == ["first"]
    with pytest.raises(UserError, match="only_routes names 'C'"):
        route_sets.chosen_routes(settings(only_routes="C"))
    (tmp_path / "better").mkdir()
    for name in ("A.xodr", "better/A.xodr"):
        (tmp_path / name).touch()
    both = settings(maps=[tmp_path / "better", tmp_path])
    assert route_sets.find_map(first, both) == str(tmp_path / "better" / "A.xodr")
    with pytest.raises(UserError, match=r"Route 7 is in B, but there is no B\.xodr"):
        route_sets.find_map(second, both)


@pytest.mark.parametrize("town", route_sets.bundled_towns())
def test_a_towns_name_means_its_test_routes_except_in_training(town):
    test, training = (
        {route.points[:, :2].tobytes() for route in read_routes(route_sets.find_routes(name))}
        for name in (town, route_sets.for_training(town))
    )
    assert (len(test), len(training)) == (8, 20) and not test & training
