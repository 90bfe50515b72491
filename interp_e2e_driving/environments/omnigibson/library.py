"""Hands OmniGibson its GPU, and only then imports it."""

import importlib
import importlib.util
import os
import sys
import threading
from types import ModuleType

from interp_e2e_driving.environments.gpus import gpu_index
from interp_e2e_driving.environments.omnigibson.config import Config
from interp_e2e_driving.utils.errors import UserError, unknown_name

_INSTALL = (
    "In an active conda environment with Python 3.10, run `pip install torch 'numpy<2' "
    "omnigibson==1.1.1 zstandard` and `python -m omnigibson.install`, then name that interpreter "
    "in load_omnigibson_env.python. See docs/omnigibson.md, also for OmniGibson 3."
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
        og = importlib.import_module("omnigibson")
    except ImportError as error:
        raise UserError(f"OmniGibson is installed only in part ({error}). {_INSTALL}") from error
    except AssertionError as error:
        if "Data path" not in str(error):
            raise
        raise UserError(f"OmniGibson: {error} Set OMNIGIBSON_DATA_PATH to its data.") from None
    if og.gm.HEADLESS:  # it would draw 1280 x 720 pixels at each step, for nobody
        og.gm.RENDER_VIEWER_CAMERA = False
    return og


def adapt(og: ModuleType, config: Config) -> None:
    """Puts `config` in the words of this release."""
    if not og.gm.RENDER_VIEWER_CAMERA:
        config.pop("render", None)  # a second environment would refuse a size that is not in use
    key = _robot_key(og)
    known = {name.lower(): name for name in og.REGISTERED_ROBOTS}
    for robot in config["robots"]:
        name = robot.pop("type", None) or robot.pop("model", None)
        robot.setdefault(key, known.get(str(name).lower(), name))


def check(og: ModuleType, config: Config) -> None:
    """Finds now what would otherwise fail minutes into the start, or with a bare assertion."""
    if "ISAAC_PATH" not in os.environ and importlib.util.find_spec("isaacsim") is None:
        raise UserError(
            "OmniGibson needs Isaac Sim. Activate its conda environment, and install it with: "
            f"{sys.executable} -m omnigibson.install"
        )
    _check_data(og, config["scene"])  # first, as the newest releases find their robots there
    typed = [
        ("scene", config["scene"].get("type"), og.REGISTERED_SCENES),
        ("task", config["task"].get("type"), og.REGISTERED_TASKS),
        *(("robot", robot[_robot_key(og)], og.REGISTERED_ROBOTS) for robot in config["robots"]),
    ]
    for what, name, known in typed:
        if name not in known:
            raise unknown_name(f"OmniGibson {what} type", name, known)


def _robot_key(og: ModuleType) -> str:
    """A robot was a class, such as `type: Tiago`, and is now a file, such as `model: tiago`."""
    return "type" if isinstance(og.REGISTERED_ROBOTS, dict) else "model"


def _check_data(og: ModuleType, scene: Config) -> None:
    if "DATA_PATH" in og.gm:  # not `hasattr`: `gm` answers any name with an empty dict
        robots = os.path.join(og.gm.DATA_PATH, "omnigibson-robot-assets")
        dataset = os.path.join(og.gm.DATA_PATH, "behavior-1k-assets")
        download = (
            "utils.asset_utils --download_omnigibson_robot_assets --download_behavior_1k_assets"
        )
    else:
        robots, dataset, download = og.gm.ASSET_PATH, og.gm.DATASET_PATH, "download_datasets"
    interactive = scene.get("type") == "InteractiveTraversableScene"
    scenes = os.path.join(dataset, "scenes")
    for folder in (robots, *([scenes] if interactive else [])):
        if not os.path.isdir(folder):
            raise UserError(
                f"OmniGibson's data is not at {folder}. Download it with: "
                f"{sys.executable} -m omnigibson.{download}"
            )
    if interactive and scene.get("scene_model") not in os.listdir(scenes):
        raise unknown_name("scene", scene.get("scene_model"), os.listdir(scenes))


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
        if (gpu_id := gpu_index(first)) is None:
            raise UserError(
                f"OmniGibson needs a GPU's number, and nvidia-smi does not list {first}. "
                "Put numbers in CUDA_VISIBLE_DEVICES, or set gpu_id."
            )
    os.environ.pop("CUDA_VISIBLE_DEVICES", None)
    if gpu_id is not None:
        os.environ["OMNIGIBSON_GPU_ID"] = str(gpu_id)
