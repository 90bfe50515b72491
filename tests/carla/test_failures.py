"""Servers that are missing, shared, silent or crashed."""

import sys

import numpy as np
import pytest

from interp_e2e_driving.utils.errors import RunError, UserError
from tests.carla.stand_in.server import SMALL_MAP, StandInServer

FORWARD = np.array([2.0, 0.0], np.float32)
LIGHT = {"obs_channels": ["state"]}


def is_cut_off(result):
    _, _, terminated, truncated, info = result
    return truncated and not terminated and info["cut_off"] and "episode_metrics" not in info


def goes_on(result):
    return not result[2] and not result[3]


def test_no_server_gets_one_message_from_the_real_client(make_env, silent_port, capfd):
    with pytest.raises(UserError, match=r"No CARLA server answered.*releases.*town-v0"):
        make_env(silent_port, connect_timeout=0.2)
    assert capfd.readouterr() == ("", "")


def test_no_package_gets_one_message(make_env, silent_port, monkeypatch):
    monkeypatch.setitem(sys.modules, "carla", None)
    with pytest.raises(UserError, match=r"setup\.sh carla.*town-v0"):
        make_env(silent_port)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"weather": "Clearnoon"}, "Did you mean 'ClearNoon'"),
        ({"dt": 0.2}, "at most 0.1 s"),
        ({"port_stride": 2}, "takes 3 ports"),
        ({"town": "missing.xodr"}, "Cannot read the OpenDRIVE map"),
        ({"carla_path": "missing"}, "holds no executable CarlaUE4.sh"),
        ({"server_args": "-opengl"}, "must be a list"),
        ({"prot": 1}, "Did you mean 'port'"),
    ],
)
def test_bad_settings_are_refused(make_env, silent_port, settings, message):
    with pytest.raises(UserError, match=message):
        make_env(silent_port, **settings)


def test_a_crash_costs_only_the_episode(server, make_env):
    env = make_env(server.port, server_timeout=5.0, max_reconnects=1, **LIGHT)
    env.reset(seed=0)
    last = env.step(FORWARD)[0]
    server.crash()
    result = env.step(FORWARD)
    assert is_cut_off(result) and np.array_equal(result[0]["state"], last["state"])
    server.start()
    env.reset()
    assert goes_on(env.step(FORWARD)) and server.game.loads == ["Town03"]
    server.crash()  # between episodes, and for good
    with pytest.raises(RunError, match="did not come back in 1 tries"):
        env.reset()


def test_an_aborted_client_does_not_take_the_run_with_it(server, make_env, caplog):
    env = make_env(server.port, **LIGHT)
    env.reset(seed=0)
    orphans = set(server.game.bodies)

    def fail_once():  # at the traffic manager's turn within the tick
        del server.game.version
        return RuntimeError("time-out")

    server.game.version = fail_once
    assert is_cut_off(env.step(FORWARD)) and "terminate called" in caplog.text
    assert set(server.game.bodies) == orphans
    env.reset()
    assert len(server.game.bodies) == len(orphans) and not orphans & set(server.game.bodies)
    env.close()
    assert server.game.bodies == {} and not server.game.settings[0]


def test_a_silent_sensor_cuts_the_episode_off(server, make_env, caplog):
    env = make_env(server.port, obs_channels=["lidar"], step_timeout=4.0)
    env.reset(seed=0)
    server.game.silent = True
    assert is_cut_off(env.step(FORWARD)) and "lidar sent nothing" in caplog.text
    assert server.game.bodies == {}


@pytest.mark.parametrize("evaluation_town", ["Town03", "Town04"])
def test_training_and_evaluation_take_turns_on_one_server(server, make_env, evaluation_town):
    server.maps["Town04"] = SMALL_MAP
    training = make_env(server.port, **LIGHT)
    evaluation = make_env(server.port, town=evaluation_town, number_of_vehicles=1, **LIGHT)
    training.reset(seed=0)
    assert goes_on(training.step(FORWARD)) and server.game.name == "Town03"
    evaluation.reset(seed=1)
    assert len(server.game.bodies) == 3 and server.game.name == evaluation_town
    frame = server.game.frame
    assert is_cut_off(training.step(FORWARD)) and server.game.frame == frame
    assert goes_on(evaluation.step(FORWARD))
    training.reset()
    evaluation.close()
    assert goes_on(training.step(FORWARD)) and len(server.game.bodies) == 5
    training.close()
    assert server.game.bodies == {} and not server.game.settings[0]


def test_workers_have_their_own_servers_and_traffic_managers(server, make_env, monkeypatch):
    second = StandInServer()
    low, high = sorted((server, second), key=lambda running: running.port)
    make_env(low.port, **LIGHT).reset(seed=0)
    monkeypatch.setenv("TRAIN_EVAL_WORKER_INDEX", "2")
    env = make_env(high.port - 2 * 5, port_stride=5, **LIGHT)
    env.reset(seed=0)
    ports = [{body.manager_port for body in s.game.bodies.values()} - {None} for s in (low, high)]
    env.close()
    second.crash()
    assert len(ports[0]) == len(ports[1]) == 1 and ports[0] != ports[1]
