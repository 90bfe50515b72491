"""The leaderboard's task against the stand-in server, whose map is a circle of two lanes."""

import json
import math

import carla
import numpy as np
import pytest

from interp_e2e_driving.environments.carla.network import read_network
from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from interp_e2e_driving.environments.driving.world import (
    FIRST_SCRIPTED_ID,
    GREEN,
    RED,
    ScriptedActor,
    Weather,
)
from interp_e2e_driving.environments.leaderboard.lane_index import LaneIndex
from interp_e2e_driving.environments.leaderboard.planning import plan
from interp_e2e_driving.environments.leaderboard.route_files import read_routes
from interp_e2e_driving.tools.drive.__main__ import main
from tests.carla.stand_in.server import SMALL_MAP, stage_of
from tests.leaderboard.crossroads import spec, write_routes


def test_a_route_is_scored_and_staged_on_a_server(server, make_env, tmp_path):
    lane, game = stage_of(SMALL_MAP).graph.lines[0], server.game

    def sign(kind, metres):
        """It stands 4 m to the right of the lane, and faces it."""
        x, y, yaw = lane.poses(metres).tolist()
        pose = (x - 4 * math.sin(yaw), y + 4 * math.cos(yaw), 2, math.degrees(yaw) - 90)
        return f"traffic.{kind}", pose, (4, 0, 0), (1, 1, 1)

    game.signs, game.programs = (
        {900: sign("traffic_light", 30), 901: sign("stop", 50)},
        {900: "Red"},
    )
    route = spec(*lane.at([20, 80]), town="Town03", weathers=((0, Weather(precipitation=33)),))
    routes = write_routes(tmp_path / "routes.xml", route)
    env = make_env(server.port, routes=routes, number_of_vehicles=0, obs_channels=["state"])
    observation, info = env.reset(seed=0)
    drive = env.unwrapped.drive
    assert [(round(at), line.signal) for at, line in drive.route.stops] == [(10, 0), (30, None)]

    drive.world.hold_signals({0: GREEN})
    walker = ScriptedActor(FIRST_SCRIPTED_ID, "pedestrian", (*lane.poses(40), 0.25, 0.25), 1.5)
    car = ScriptedActor(FIRST_SCRIPTED_ID + 1, "vehicle", (*lane.poses(60), 2.4, 1.0))
    drive.world.place_actors([walker, car])
    env.step(np.zeros(2))
    seen = drive.snapshot
    assert seen.signal_states.tolist() == [GREEN] and game.notes["precipitation"] == 33
    assert (seen.walkers.ids.tolist(), seen.vehicles.ids.tolist()) == ([walker.id], [car.id])
    np.testing.assert_allclose(seen.vehicles.boxes[0, :3], car.box[:3], atol=0.01)
    assert np.hypot(*seen.walkers.velocities[0]) == pytest.approx(1.5)

    drive.world.hold_signals({})
    found, terminated = [], False
    while not terminated:
        action = ScriptedDriver()(
            observation | {"state": observation["state"] * (1, 1, 1, 0)}, env.action_space
        )
        observation, _, terminated, _, info = env.step(action)
        found += info["infractions"]
        if "collisions_vehicle" in found:
            drive.world.place_actors([])
    assert found == ["red_light", "collisions_pedestrian", "stop_infraction", "collisions_vehicle"]
    assert str(walker.id) in drive.infractions[1].message
    assert drive.snapshot.signal_states.tolist() == [RED] and not len(drive.snapshot.vehicles.ids)
    assert info["episode_metrics"]["driving_score"] == pytest.approx(70 * 0.5 * 0.8 * 0.6)


def nosy():
    return lambda observation, action_space: observation["lidar"]


nosy.observations = ("speed",)


def test_an_agent_that_reads_an_unmounted_sensor_loses_only_its_drives(server, tmp_path):
    points = stage_of(SMALL_MAP).graph.lines[0].at([20, 45])
    routes = write_routes(tmp_path / "routes.xml", spec(*points, town="Town03"))
    own = ("host='127.0.0.1'", f"port={server.port}", "number_of_vehicles=0")
    bindings = ("train_eval.env_name='carla-v0'", *(f"load_carla_env.{x}" for x in own))
    flags = [f"--agent={__name__}:nosy", f"--routes={routes}", f"--out={tmp_path}/out", "--seeds=2"]
    assert main([*flags, *(f"--gin_param={x}" for x in bindings)]) == 0
    records = json.loads((tmp_path / "out" / "results.json").read_text())["_checkpoint"]["records"]
    assert [record["status"] for record in records] == ["Failed - Agent crashed"] * 2
    assert "add it to factory.observations" in records[1]["meta"]["error"]


def test_the_command_drives_on_a_server_and_records_its_weather(
    server, silent_port, tmp_path, capsys
):
    points = stage_of(SMALL_MAP).graph.lines[0].at([20, 45])
    routes = write_routes(tmp_path / "routes.xml", spec(*points, town="Town03"))

    def run(port, *more):
        own = ("host='127.0.0.1'", f"port={port}", "number_of_vehicles=0", *more)
        bindings = ("train_eval.env_name='carla-v0'", *(f"load_carla_env.{x}" for x in own))
        flags = ["--agent=expert", f"--routes={routes}", f"--out={tmp_path}/out"]
        return main([*flags, *(f"--gin_param={x}" for x in bindings)])

    assert run(server.port) == 0
    content = json.loads((tmp_path / "out" / "results.json").read_text())
    assert content["values"][0] == "100.0" and "leaderboard's software" in content["note"]
    assert run(silent_port, "weather='WetNoon'") == 2
    changes = capsys.readouterr().err.partition("other settings: ")[2]
    assert changes.startswith("weather was 'ClearNoon' and is now 'WetNoon'. Put")


@pytest.mark.slow
def test_longest6_is_planned_on_the_clients_own_lanes_of_town03(shared_file):
    town = carla.Map("Town03", shared_file("maps/Town03.xodr").read_text())
    index = LaneIndex(LaneGraph(read_network(town).flat))
    for each in read_routes(shared_file("routes/longest6_town01-03.xml")):
        if each.town == "Town03":
            route = plan(index, each)
            assert route.length < 1.1 * np.hypot(*np.diff(each.points[:, :2], axis=0).T).sum()
            assert all(route.locate(*x.trigger) is not None for x in each.scenarios)
