"""Hands OmniGibson its GPU, and only then imports it."""

import importlib
import importlib.util
import os
import subprocess
import sys
import threading
from types import ModuleType

from interp_e2e_driving.environments.omnigibson.config import Config
from interp_e2e_driving.utils.errors import UserError, unknown_name

_INSTALL = (
    "In an active conda environment with Python 3.10, run `pip install torch 'numpy<2' "
    "omnigibson==1.1.1 zstandard` and `python -m omnigibson.install`, then name that interpreter "
    "in load_omnigibson_env.python. See docs/omnigibson.md."
)


def load(gpu_id: int | None) -> ModuleType:
    if "omnigibson" in sys.modules:  # it has read its variables already
        return sys.modules["omnigibson"]
    if importlib.util.find_spec("omnigibson") is None:
        raise UserError(f"omnigibson-v0 needs OmniGibson, which {sys.executable} lacks. {_INSTALL}")
    if threading.current_thread() is not threading.main_thread():
        raise UserError("OmniGibson starts only on the main thread. Make the environment there.")
    _hand_over_gpu(gpu_id)
    os.environ.setdefault("OMNIGIBSON_HEADLESS", "1")
    try:
        return importlib.import_module("omnigibson")
    except ImportError as error:
        raise UserError(f"OmniGibson is installed only in part ({error}). {_INSTALL}") from error


def check(og: ModuleType, config: Config) -> None:
    """Finds now what would otherwise fail minutes into the start, or with a bare assertion."""
    if "ISAAC_PATH" not in os.environ and importlib.util.find_spec("isaacsim") is None:
        raise UserError(
            "OmniGibson needs Isaac Sim. Activate its conda environment, and install it with: "
            f"{sys.executable} -m omnigibson.install"
        )
    typed = [
        ("scene", config["scene"], og.REGISTERED_SCENES),
        ("task", config["task"], og.REGISTERED_TASKS),
        *(("robot", robot, og.REGISTERED_ROBOTS) for robot in config["robots"]),
    ]
    for what, section, known in typed:
        if section.get("type") not in known:
            raise unknown_name(f"OmniGibson {what} type", section.get("type"), known)
    interactive = config["scene"]["type"] == "InteractiveTraversableScene"
    scenes = os.path.join(og.gm.DATASET_PATH, "scenes")
    for folder in (og.gm.ASSET_PATH, *([scenes] if interactive else [])):
        if not os.path.isdir(folder):
            raise UserError(
                f"OmniGibson's data is not at {folder}. Download it with: "
                f"{sys.executable} -m omnigibson.download_datasets"
            )
    if interactive and config["scene"].get("scene_model") not in os.listdir(scenes):
        raise unknown_name("scene", config["scene"].get("scene_model"), os.listdir(scenes))


def _hand_over_gpu(gpu_id: int | None) -> None:
    """Isaac Sim crashes under CUDA_VISIBLE_DEVICES, and has a variable of its own instead."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if gpu_id is None and visible is not None:
        first = visible.split(",")[0].strip()
        if first in ("", "-1"):
            raise UserError(
                "OmniGibson needs a GPU, and CUDA_VISIBLE_DEVICES gives this process none. "
                "On Ray, set envs_per_gpu."
            )
        gpu_id = int(first) if first.isdigit() else _index_of(first)
    os.environ.pop("CUDA_VISIBLE_DEVICES", None)
    if gpu_id is not None:
        os.environ["OMNIGIBSON_GPU_ID"] = str(gpu_id)


def _index_of(uuid: str) -> int:
    command = ["nvidia-smi", "--query-gpu=index,uuid", "--format=csv,noheader"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        listing = ""
    for line in listing.splitlines():
        index, _, name = line.partition(",")
        if name.strip().startswith(uuid):
            return int(index)
    raise UserError(
        f"OmniGibson needs a GPU's number, and nvidia-smi does not list {uuid}. "
        "Put numbers in CUDA_VISIBLE_DEVICES, or set gpu_id."
    )
