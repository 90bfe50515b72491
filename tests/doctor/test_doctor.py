import importlib.util
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from interp_e2e_driving.tools.doctor import machine, simulators
from interp_e2e_driving.tools.doctor.__main__ import main
from interp_e2e_driving.tools.doctor.probing import ProbeError, probe

ROOT = Path(__file__).parents[2]
CARLA = """
import socket

class Client:
    def __init__(self, host, port, threads):
        socket.create_connection((host, port)).close()
    def set_timeout(self, seconds): ...
    def get_client_version(self):
        return "0.9.16"
    def get_server_version(self):
        return {server!r}
"""

WITHOUT_CUDNN = """
from types import SimpleNamespace
from unittest.mock import MagicMock
import numpy

class OpError(Exception):
    message = "No DNN in stream executor."

ones, reduce_sum, device, config = numpy.ones, numpy.sum, MagicMock(), MagicMock()
config.list_logical_devices.return_value = [SimpleNamespace(name="GPU:0")]
errors, nn = SimpleNamespace(OpError=OpError), MagicMock()
nn.conv2d.side_effect = OpError
"""


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Puts a module of this name and source ahead of any installed one."""
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), str(ROOT)]))
    return lambda name, source: (tmp_path / f"{name}.py").write_text(source)


def examine(capsys, *flags):
    return main(flags), capsys.readouterr().out


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("raise ModuleNotFoundError(name='wandb')", "absent  wandb"),
        ("raise TypeError('protobuf is too new')", "fails: protobuf is too new"),
        ("import os; os.kill(os.getpid(), 9)", "crashed with signal 9"),
    ],
)
def test_a_library_that_is_missing_fails_or_crashes_gets_its_fix(source, words, stand_in, capsys):
    stand_in("wandb", source)
    status, text = examine(capsys, "wandb")
    assert status == 1
    assert words in text
    assert "scripts/setup.sh wandb" in text.partition("Fix: ")[2]


def test_a_library_that_hangs_is_given_up(stand_in):
    stand_in("slow", "import time; time.sleep(600)")
    with pytest.raises(ProbeError, match="did not finish"):
        probe("imports", "slow", timeout_s=0.3)


def test_a_missing_system_library_is_named(stand_in, capsys):
    stand_in("libsumo", "import ctypes; ctypes.CDLL('libNotHere.so.1')")
    status, text = examine(capsys, "town")
    assert status == 1
    assert "SUMO does not load: libNotHere.so.1" in text


def test_carla_is_contacted_only_when_asked_and_versions_must_agree(stand_in, capsys):
    stand_in("carla", CARLA.format(server="0.9.15-dirty"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        flag = f"--carla_server=127.0.0.1:{server.getsockname()[1]}"
        status, text = examine(capsys, "carla")
        assert (status, "--carla_server" in text) == (0, True)
        status, text = examine(capsys, "carla", flag)
        assert (status, "install carla==0.9.15" in text) == (1, True)
        stand_in("carla", CARLA.format(server="0.9.16"))
        assert examine(capsys, "carla", flag)[0] == 0
    status, text = examine(capsys, "carla", flag)
    assert (status, "no server answers" in text) == (1, True)


def test_omnigibson_is_found_without_being_imported(stand_in, capsys, monkeypatch, tmp_path):
    stand_in("omnigibson", "raise SystemExit('launched')")
    stand_in("torch", "")
    flag = f"--omnigibson_python={sys.executable}"
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "nvidia-smi finds no GPU" in examine(capsys, "omnigibson", flag)[1]
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho RTX 4090")
    (tmp_path / "nvidia-smi").chmod(0o755)
    assert examine(capsys, "omnigibson", flag)[0] == 0
    status, text = examine(capsys, "omnigibson", f"--omnigibson_python={tmp_path / 'none'}")
    assert (status, "docs/omnigibson.md" in text) == (1, True)


def test_omnigibson_without_torch_gets_its_install_step(stand_in, capsys, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "og"], check=True)
    for name in ("omnigibson", "numpy", "gymnasium", "zstandard"):
        stand_in(name, "")
    status, text = examine(capsys, "omnigibson", f"--omnigibson_python={tmp_path}/og/bin/python")
    assert (status, "pip install torch 'numpy<2'" in text) == (1, True)


def test_a_gpu_that_tensorflow_does_not_see_gets_the_cuda_extra(capsys, monkeypatch):
    monkeypatch.setattr(machine, "probe", lambda *_: {"version": "2", "gpus": [], "found": []})
    monkeypatch.setattr(machine, "nvidia_gpus", lambda: ["RTX 4090"])
    text = examine(capsys, "devices")[1]
    assert "does not see the RTX 4090" in text
    assert "scripts/setup.sh cuda" in text


def test_two_cudnns_in_one_environment_are_named(stand_in, capsys, tmp_path):
    for name in ("nvidia_cudnn_cu12", "nvidia_cudnn_cu13"):
        (tmp_path / f"{name}-9.dist-info").mkdir()
        (tmp_path / f"{name}-9.dist-info" / "METADATA").write_text(f"Name: {name}\nVersion: 9\n")
    status, text = examine(capsys, "devices")
    assert (status, "overwritten each other" in text) == (1, True)


def test_a_device_that_multiplies_but_cannot_convolve_is_broken(stand_in, capsys):
    stand_in("tf_agents", "")
    stand_in("tensorflow", WITHOUT_CUDNN)
    status, text = examine(capsys, "devices")
    assert (status, "GPU:0 cannot convolve: No DNN in stream executor" in text) == (1, True)


def test_a_card_without_its_vulkan_driver_is_named(capsys, monkeypatch):
    monkeypatch.setattr(simulators, "nvidia_gpus", lambda: ["NVIDIA A100"])
    for device, status in (("llvmpipe (software)", 1), ("NVIDIA A100 (discrete GPU)", 0)):
        monkeypatch.setattr(simulators, "probe", lambda _, device=device: {"devices": [device]})
        found, text = examine(capsys, "vulkan")
        assert (found, "libnvidia-gl" in text) == (status, bool(status))


def test_control_is_stepped_and_a_missing_renderer_gets_its_fix(capsys, monkeypatch):
    if not importlib.util.find_spec("dm_control"):
        pytest.skip("needs scripts/setup.sh control")
    monkeypatch.setenv("MUJOCO_GL", "off")
    status, text = examine(capsys, "control")
    assert (status, "steps, but does not render" in text) == (1, True)
    assert "scripts/setup.sh control" in text


def test_the_disk_must_be_writable_and_have_room(tmp_path, capsys, monkeypatch):
    (tmp_path / "file").touch()
    assert "cannot be written" in examine(capsys, "disk", f"--root_dir={tmp_path}/file/logs")[1]
    for free, status in ((5e9, 0), (1e8, 1)):
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: SimpleNamespace(free=free))
        assert examine(capsys, "disk", f"--root_dir={tmp_path}/new/logs")[0] == status
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_it_runs_with_no_package_installed(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    command = [tmp_path / "bare" / "bin" / "python", ROOT / "scripts" / "doctor.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "")
    assert "the package tensorflow is not installed" in result.stdout
    assert "Fix: scripts/setup.sh maniskill" in result.stdout
    assert "Fix: scripts/setup.sh control" in result.stdout
    assert result.stdout.endswith("Still to fix: devices, town.\n")


@pytest.mark.slow
def test_what_the_quickstart_needs_works_here(capsys):
    status, text = examine(capsys, "python", "devices", "town", "ray")
    assert status == 0, text
    assert "the built-in town drives and renders" in text
