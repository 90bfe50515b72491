"""Servers started from `carla_path`."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from interp_e2e_driving.collection import ray_actor
from interp_e2e_driving.environments.carla.placement import Placement
from interp_e2e_driving.environments.carla.settings import CarlaSettings
from interp_e2e_driving.utils.errors import RunError, UserError

PROJECT = Path(__file__).resolve().parents[2]


def install(folder, body):
    """Like the real launcher, the script runs the server as its child."""
    launcher = folder / "CarlaUE4.sh"
    launcher.write_text(f'#!/bin/sh\ncd "{PROJECT}"\n{body}\n')
    launcher.chmod(0o755)
    return str(folder)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def test_a_server_is_started_shared_restarted_and_stopped(tmp_path, shim, make_env, monkeypatch):
    starts = tmp_path / "starts"
    serve = f'"{sys.executable}" -m tests.carla.stand_in.server "$@"'
    run = f'{serve} &\necho $! "$@" >> "{starts}"\nwait'
    port = free_port()
    monkeypatch.setenv("TRAIN_EVAL_WORKER_INDEX", "1")
    monkeypatch.setenv("TRAIN_EVAL_GPU", "2")
    settings = {"carla_path": install(tmp_path, run), "obs_channels": ["state"]}
    env = make_env(port - 4, **settings)
    make_env(port - 4, **settings).close()
    pid, *flags = starts.read_text().split()
    assert flags == [
        f"-carla-rpc-port={port}",
        "-RenderOffScreen",
        "-nosound",
        "-graphicsadapter=2",
    ]
    env.reset(seed=0)
    psutil.Process(int(pid)).kill()
    assert env.step([1, 0])[4]["cut_off"]
    env.reset()
    assert not env.step([1, 0])[3]
    _, second_start = starts.read_text().splitlines()
    second = psutil.Process(int(second_start.split()[0]))
    env.close()
    assert has_ended(second)


def test_a_hung_server_is_replaced_in_one_try(tmp_path, shim, make_env, monkeypatch):
    pids = tmp_path / "pids"
    run = f'"{sys.executable}" -m tests.carla.stand_in.server "$@" &\necho $! >> "{pids}"\nwait'
    monkeypatch.setenv("CARLA_STAND_IN_LINGER_S", "0.7")
    waits = {"connect_timeout": 0.3, "step_timeout": 1.0, "server_timeout": 30.0}
    path = install(tmp_path, run)
    env = make_env(free_port(), carla_path=path, obs_channels=["state"], max_reconnects=1, **waits)
    env.reset(seed=0)
    psutil.Process(int(pids.read_text())).send_signal(signal.SIGUSR1)
    assert any(env.step([0, 0])[4].get("cut_off") for _ in range(100))
    env.reset()
    assert not env.step([1, 0])[3] and len(pids.read_text().split()) == 2


def test_a_server_does_not_outlive_a_killed_trainer(tmp_path):
    fifo = tmp_path / "pid"
    subprocess.run(["mkfifo", fifo], check=True)
    path = install(tmp_path, f'sleep 60 &\necho $! > "{fifo}"\nwait')
    script = (
        "import gymnasium; gymnasium.make('interp_e2e_driving.environments:carla-v0', "
        f"carla_path={path!r}, port={free_port()})"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as trainer:
        server = psutil.Process(int(fifo.read_text()))
        family = psutil.Process(trainer.pid).children(recursive=True)
        trainer.kill()
    assert server in family and all(has_ended(process) for process in family)


def has_ended(process):
    for _ in range(200):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
            process.wait(0.1)
        except psutil.NoSuchProcess:
            return True
        except psutil.TimeoutExpired:
            continue
    return False


def test_a_server_that_cannot_start_shows_its_output(tmp_path, shim, make_env, caplog):
    path = install(tmp_path, "echo 'No Vulkan device'; exit 3")
    with pytest.raises(RunError, match=r"(?s)ended with status 3.*No Vulkan device"):
        make_env(free_port(), carla_path=path, server_args=["-quality-level=Low"])
    assert "known to crash" in caplog.text


@pytest.mark.parametrize(
    ("variables", "port", "adapter"),
    [
        ({}, 2000, None),
        ({"CUDA_VISIBLE_DEVICES": "2,3"}, 2000, "2"),
        ({"CUDA_VISIBLE_DEVICES": "2,3", "TRAIN_EVAL_WORKER_INDEX": "3"}, 2012, "3"),
        ({"CUDA_VISIBLE_DEVICES": "GPU-b2"}, 2000, "1"),
        ({"CUDA_VISIBLE_DEVICES": "1", "TRAIN_EVAL_FIRST_SERVER": "2"}, 2008, "1"),  # a trial
        ({"CUDA_VISIBLE_DEVICES": ""}, 2000, None),
    ],
)
def test_a_server_keeps_to_the_visible_gpus(
    variables, port, adapter, monkeypatch, tmp_path, caplog
):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho '0, GPU-a1f3'; echo '1, GPU-b2c4'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    for name, value in {**variables, "PATH": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)
    placement = Placement.of_this_process(CarlaSettings(carla_path="carla"))
    flags = dict(flag.partition("=")[::2] for flag in placement.server_flags())
    assert (flags["-carla-rpc-port"], flags.get("-graphicsadapter")) == (str(port), adapter)
    assert ("set train_eval.envs_per_gpu" in caplog.text) == ("" in variables.values())


def test_a_ray_worker_without_a_share_of_a_gpu_keeps_its_server_to_the_visible_ones(monkeypatch):
    variables = {"CUDA_VISIBLE_DEVICES": "2,3", "TRAIN_EVAL_WORKER_INDEX": "1"}
    monkeypatch.setattr(os, "environ", variables)
    monkeypatch.setattr(ray_actor.ray, "get_gpu_ids", list)
    monkeypatch.setattr(ray_actor, "guard_own_children", list)
    ray_actor.RayWorker(ray_actor.Surroundings(None, []))._settle_in()
    assert variables["CUDA_VISIBLE_DEVICES"] == ""
    placement = Placement.of_this_process(CarlaSettings(carla_path="carla"))
    assert "-graphicsadapter=3" in placement.server_flags()


def test_the_graphics_adapter_follows_the_workers_gpu():
    def adapters(gpu, **settings):
        flags = Placement(CarlaSettings(**settings), 0, gpu).server_flags()
        return [flag for flag in flags if flag.startswith("-graphicsadapter")]

    assert adapters("") == []
    assert adapters("1,2", graphics_adapters=[3, 5]) == ["-graphicsadapter=5"]
    assert adapters("GPU-1a2b", server_args=["-graphicsadapter=7"]) == ["-graphicsadapter=7"]
    with pytest.raises(UserError, match="by index"):
        adapters("GPU-1a2b")
    with pytest.raises(UserError, match="no entry for GPU 2"):
        adapters("2", graphics_adapters=[3, 5])
