"""scripts/setup.sh, in a copy whose installers only note what they are asked."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NOTE = 'echo "${0##*/} $*" >>"$HOME/calls"'


@pytest.fixture
def setup(tmp_path):
    for name in ("scripts", "requirements"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("setup.py", "requirements/control.in", "requirements/control.txt"):
        (tmp_path / name).touch()
    programs = {
        "uv": NOTE,
        "apt-get": NOTE,
        "micromamba": NOTE,
        "id": "echo 0",
        "python": f'{NOTE}; case "$*" in *libEGL*) exit 1;; esac',
        "nvidia-smi": '[ -n "$CARD" ] && echo "GPU 0: $CARD (UUID: GPU-1)"',
    }
    (folder := tmp_path / ".venv" / "bin").mkdir(parents=True)
    for name, body in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)

    def run(*extras, **variables):
        (tmp_path / "calls").write_text("")
        variables |= {"PATH": f"{folder}:{os.environ['PATH']}", "HOME": str(tmp_path)}
        command = [tmp_path / "scripts" / "setup.sh", *extras]
        subprocess.run(command, env=variables, check=True, stdin=subprocess.DEVNULL)
        return (tmp_path / "calls").read_text()

    return run


def test_cuda_is_installed_where_there_is_a_card_that_may_be_used(setup):
    assert "cuda.txt" not in setup()
    assert "cuda.txt" not in setup(CARD="RTX 4090", CUDA_VISIBLE_DEVICES="")
    assert "requirements/cuda.txt" in setup(CARD="RTX 4090")
    assert "uv" not in setup(CARD="RTX 4090").split()


def test_maniskill_beside_cuda_gets_the_matching_torch_and_physx(setup, tmp_path):
    calls = setup("cuda", "maniskill")  # with no card, as on a login node
    assert "requirements/maniskill-cuda.txt" in calls and "maniskill.physx" in calls
    assert "torch" not in calls + setup("maniskill")
    (tmp_path / ".venv/lib/python3.11/site-packages/nvidia_cudnn_cu13-9.dist-info").mkdir(
        parents=True
    )
    removal, _, rest = setup("maniskill").partition("nvidia_cudnn_cu13 nvidia_cudnn_cu12")
    assert "uninstall" in removal and "maniskill-cuda.txt" in rest


def test_torch_and_tensorflow_are_pinned_to_the_same_cuda_libraries():
    def pins(name):
        lines = (ROOT / "requirements" / name).read_text().splitlines()
        return dict(line.split()[0].split("==") for line in lines if line.startswith("nvidia-"))

    torch, tensorflow = pins("maniskill-cuda.txt"), pins("cuda.txt")
    assert "nvidia-cudnn-cu12" in torch and all(name.endswith("-cu12") for name in torch)
    assert all(tensorflow.get(name, version) == version for name, version in torch.items())


def test_control_gets_its_system_packages(setup):
    assert "apt-get" not in setup()
    assert "libegl1 libegl-mesa0" in setup("control").partition("apt-get install")[2]
