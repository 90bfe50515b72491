"""The conformance command, on a stand-in server that behaves and on ones that break a rule."""

import math

import numpy as np
import pytest

from interp_e2e_driving.tools.conformance.__main__ import CHECKS, main
from interp_e2e_driving.tools.conformance.bench import FAILED, Bench
from tests.carla.stand_in import SHIM_FOLDER
from tests.carla.stand_in.server import SMALL_MAP, StandInServer, stage_of
from tests.carla.stand_in.simulation import Body


def furnish(game):
    """A traffic light over a lane, and a car that is parked beside it."""
    x, y, yaw = stage_of(SMALL_MAP).graph.lines[0].poses(150).tolist()
    light = ("traffic.traffic_light", (x, y, 2, 0), (0, 0, 0), (1, 1, 1))
    game.signs, game.programs = {9000: light}, {9000: "Red"}
    pose = (x - 3.5 * math.sin(yaw), y + 3.5 * math.cos(yaw), 2, math.degrees(yaw))
    game.parked = {10**6: ("SM_Patrol_SM_0", Body.spawned("vehicle.nissan.patrol", {}, pose))}


def readings(kind, change):
    """A fault that changes the camera's (H, W, 4) pixels, or the lidar's (N, 4) points."""

    def sense(real, *arguments):
        sent = real(*arguments)
        for *_, fields in sent:
            if "raw_data" in fields and ("height" in fields) == (kind == "camera"):
                data = np.frombuffer(fields["raw_data"], np.uint8 if kind == "camera" else "f4")
                data = data.reshape(*([fields["height"]] if kind == "camera" else []), -1, 4)
                fields["raw_data"] = change(data).astype(data.dtype).tobytes()
        return sent

    return "_sense", sense


def late(kind):
    held = []
    return readings(kind, lambda data: held.append(data) or held[-2:][0])


def states(change):
    """A fault that changes each actor's pose and velocity."""

    def snapshot(real):
        frame, rows = real()
        return frame, [(n, *change(pose, velocity)) for n, pose, velocity in rows]

    return "snapshot", snapshot


def boxes(change):
    """A fault that changes each actor's box: its offset and its extent."""
    return "describe", lambda real, ids: [(*row[:4], *change(*row[4:])) for row in real(ids)]


def controls(change):
    return "_control", lambda real, n, *control: real(n, *change(*control))


def mounted(kind, change):
    """A fault that changes where a kind of sensor is attached: x, y, z, yaw, pitch, roll."""

    def spawn(real, type_id, attributes, pose, parent):
        pose = tuple(change(np.array(pose)).tolist()) if kind in type_id else pose
        return real(type_id, attributes, pose, parent)

    return "_spawn", spawn


# The check, how the server is broken, and what the check then says.
FAULTS = {
    "lidar high": (
        "mounts",
        mounted("lidar", lambda p: p + np.array([0, 0, 0.3, 0, 0, 0])),
        "The lidar has z = 2.50 in place of 2.2.",
    ),
    "camera on the left": (
        "mounts",
        mounted("camera", lambda p: p * (1, -1, 1, 1, 1, 1)),
        "The camera_side has y = -0.60 in place of 0.6.",
    ),
    "camera looks up": (
        "mounts",
        mounted("camera", lambda p: p + np.array([0, 0, 0, 0, 2, 0])),
        "The camera has pitch_deg = 2.00 in place of 0. The camera_side has pitch_deg = -8.00",
    ),
    "origin in the middle": ("mounts", boxes(lambda o, e: ((*o[:2], 0), e)), "lidar has z = 2.90"),
    "late lidar": ("frames", late("lidar"), "The lidar showed"),
    "late camera": ("frames", late("camera"), "The camera showed"),
    "neutral": ("pedals", controls(lambda gear, *rest: (None, *rest)), "0.3 m/s after 1 s"),
    "no brake": ("pedals", controls(lambda *all_: (*all_[:3], 0.0)), "3.0 after"),
    "y left": ("world_axes", states(lambda p, v: ((p[0], -p[1], *p[2:]), v)), "from its place"),
    "km/h": ("clock", states(lambda p, v: (p, [3.6 * x for x in v])), "covers 0.028 s"),
    "own step": ("clock", ("apply", lambda real, *s: real(*s[:2], 0.025)), "covers 0.050 s"),
    "steers left": ("steering", controls(lambda g, t, s, b: (g, t, -s, b)), "to the right"),
    "lidar y left": ("lidar_axes", readings("lidar", lambda x: x * (1, -1, 1, 1)), ", -2."),
    "lidar z down": ("lidar_axes", readings("lidar", lambda x: x * (1, 1, -1, 1)), "z = 4."),
    "mirror": ("camera_axes", readings("camera", lambda x: x[:, ::-1]), "appears around"),
    "upside down": ("camera_axes", readings("camera", lambda x: x[::-1]), "appears around"),
    "half a turn": ("sweep", readings("lidar", lambda x: x[x[:, 1] > 0]), "0%, 0%"),
    "drop-off": ("sweep", readings("lidar", lambda x: x[::2]), "by quarter"),
    "nose down": ("level", states(lambda p, v: ((*p[:4], -p[4], p[5]), v)), "tilts by up to 4."),
    "whole sizes": ("boxes", boxes(lambda o, e: (o, (2 * e[0], 2 * e[1], e[2]))), "span at"),
    "box aside": ("boxes", boxes(lambda o, e: ((o[0], 1.2, o[2]), e)), "hold at least"),
    "stays parked": ("parked", ("enable", lambda real, ids, _: real(ids, True)), "lidar points"),
    "deaf lights": ("signals", ("set_light", lambda *_: None), "did not turn green"),
    "no manager": ("traffic", ("_autopilot", lambda real, n, port: (n, "")), "0 of 10"),
}


def break_server(game, fault, monkeypatch):
    name, faulty = FAULTS[fault][1]
    real = getattr(game, name)
    monkeypatch.setattr(game, name, lambda *arguments: faulty(real, *arguments))


@pytest.fixture(scope="module")
def bench():
    """Shared, since each new one starts a client's process."""
    server = StandInServer()
    furnish(server.game)
    bench = Bench(host="127.0.0.1", port=server.port)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(SHIM_FOLDER)
        yield bench, server.game
        bench.close()
    server.crash()


def test_a_server_that_behaves_passes_and_is_left_as_found(server, capsys):
    game = server.game
    furnish(game)
    status = main([f"--server=127.0.0.1:{server.port}"])
    output = capsys.readouterr().out
    assert status == 0 and "14 of 14 checks passed" in output, output
    assert (game.bodies, game.hidden, game.settings[0]) == ({}, set(), False)


def test_the_command_names_the_assumption_that_fails_and_goes_on(server, monkeypatch, capsys):
    break_server(server.game, "steers left", monkeypatch)
    assert main(["signals", "steering", "sweep", f"--server=127.0.0.1:{server.port}"]) == 1
    output, errors = capsys.readouterr()
    assert f"FAILED   steering     Assumed: {CHECKS['steering'].assumption}" in output
    assert "ok       sweep" in output and "skipped  signals" in output
    assert "This server fails: steering." in errors


def test_every_check_has_a_fault():
    assert {check for check, *_ in FAULTS.values()} == set(CHECKS)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_assumption_fails_its_check(bench, fault, monkeypatch):
    (bench, game), (check, _, words) = bench, FAULTS[fault]
    break_server(game, fault, monkeypatch)
    state, found = bench.examine(CHECKS[check])
    assert state == FAILED and words in found, found


def test_a_server_that_crashes_in_a_check_gets_no_traceback(server, monkeypatch, capsys):
    monkeypatch.setattr(Bench, "start", lambda self, real=Bench.start: real(self) or server.crash())
    assert main(["pedals", f"--server=127.0.0.1:{server.port}"]) == 1
    assert "The episode broke off" in capsys.readouterr().out


def test_a_light_that_guards_no_lane_fails(server, capsys):
    furnish(server.game)
    server.game.signs[9000] = ("traffic.traffic_light", (0, 0, 2, 0), (0, 0, 0), (1, 1, 1))
    assert main(["signals", f"--server=127.0.0.1:{server.port}"]) == 1
    assert "1 of 1 lights have no stop line" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("flag", "words"), [("steer", "Did you mean 'steering'"), ("--server=2000", "like localhost")]
)
def test_wrong_flags_get_one_message(flag, words, silent_port, capsys):
    assert main([f"--server=127.0.0.1:{silent_port}", flag]) == 2
    assert words in capsys.readouterr().err
