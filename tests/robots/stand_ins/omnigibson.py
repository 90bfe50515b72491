"""A stand-in for OmniGibson 1.1.1, which is as strict as that about how it is started and stopped.

STAND_IN_RELEASE=3 makes it an early 3.x, and =3-batched one that names robots by `model` and
answers in batches.
STAND_IN_STEP_SECONDS and STAND_IN_START_SECONDS are spent asleep, as if waiting for a GPU.
In the folder STAND_IN_LOG, each process notes its start and its shutdown.
"""

import os
import random
import signal
import string
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import torch

if "CUDA_VISIBLE_DEVICES" in os.environ:
    print("[Fatal] [carb.cudainterop.plugin] CUDA_VISIBLE_DEVICES is set", flush=True)
    os.kill(os.getpid(), signal.SIGSEGV)
signal.signal(signal.SIGINT, signal.default_int_handler)  # which only the main thread may do


class MacroDict(dict):
    """It makes up an entry that is missing, and refuses to change one that has been read."""

    def __getattr__(self, name):
        self.setdefault("_read", set()).add(name)
        return self.get(name, {})

    def __setattr__(self, name, value):
        if name in self.get("_read", ()):
            raise AttributeError(f"{name} has been used")
        self[name] = value


_DATA = Path(__file__).with_name("omnigibson_data")
_RELEASE = os.getenv("STAND_IN_RELEASE", "1")
_BATCHED = _RELEASE == "3-batched"
gm = MacroDict(
    RENDER_VIEWER_CAMERA=True,
    GPU_ID=os.getenv("OMNIGIBSON_GPU_ID"),
    HEADLESS=os.getenv("OMNIGIBSON_HEADLESS", "False").lower() in ("true", "1", "t"),
)
if _RELEASE == "1":
    gm.ASSET_PATH = os.getenv("OMNIGIBSON_ASSET_PATH", str(_DATA))
    gm.DATASET_PATH = os.getenv("OMNIGIBSON_DATASET_PATH", str(_DATA))
else:
    gm.DATA_PATH = os.environ["OMNIGIBSON_DATA_PATH"]
    assert os.path.exists(gm.DATA_PATH), f"Data path {gm.DATA_PATH} does not exist!"
REGISTERED_SCENES = dict.fromkeys(["Scene", "InteractiveTraversableScene"])
REGISTERED_TASKS = dict.fromkeys(["DummyTask", "PointNavigationTask"])
_ROBOTS = {"Tiago": (22, ["wrist_link", "eyes"]), "Turtlebot": (2, ["eyes"])}
REGISTERED_ROBOTS = [name.lower() for name in _ROBOTS] if _BATCHED else _ROBOTS
app = sim = None


def _note(event):
    if "STAND_IN_LOG" in os.environ:
        with Path(os.environ["STAND_IN_LOG"], str(os.getpid())).open("a") as file:
            print(event, file=file)


def clear():
    sim.scenes.clear()


def shutdown():
    _note("shutdown")
    if app is not None and "pytest" not in sys.modules:
        os._exit(0)
    sys.exit(0)


class Robot:
    def __init__(self, type, obs_modalities, sensor_config, name=None, action_type="continuous"):
        self.name = name or "robot_" + "".join(random.choices(string.ascii_lowercase, k=6))
        self.action_dim, links = _ROBOTS[type]
        self.action_space = gymnasium.spaces.Box(-1, 1, (self.action_dim,), np.float32)
        if action_type != "continuous":
            self.action_space = gymnasium.spaces.Discrete(4)
        size = sensor_config["VisionSensor"]["sensor_kwargs"]
        shape = size["image_height"], size["image_width"]
        kinds = {"rgb": ((*shape, 4), np.uint8), "seg_semantic": (shape, np.int32)}
        kinds["depth"] = shape, np.float32
        wanted = {modality: kind for modality, kind in kinds.items() if modality in obs_modalities}
        self.buffers = {
            f"{self.name}:{link}:Camera:0": {m: np.zeros(*kind) for m, kind in wanted.items()}
            for link in (links if wanted else ())
        }
        self.proprio = np.zeros(2, np.float32) if "proprio" in obs_modalities else None
        self.action = np.zeros(self.action_dim, np.float32)

    def get_obs(self, clock):
        obs = {}
        for sensor, images in self.buffers.items():
            for image in images.values():
                image[:] = clock % 100 + (0 if "eyes" in sensor else 100)
            if "depth" in images:
                images["depth"][0, :2] = np.inf, np.nan
            obs[sensor] = {modality: torch.as_tensor(image) for modality, image in images.items()}
        if self.proprio is not None:
            self.proprio[:] = self.action[:2]
            obs["proprio"] = torch.as_tensor(self.proprio)
        return obs


class _Single:
    """The navigation task ends in success after three steps, and observes a random goal."""

    def __init__(self, configs):
        global app, sim
        env = configs["env"]
        assert gm.HEADLESS, "there is no display"
        assert env.get("action_frequency", 30) == env.get("rendering_frequency", 30)
        assert not env.get("automatic_reset") and not env.get("flatten_obs_space")
        if app is None:
            time.sleep(float(os.getenv("STAND_IN_START_SECONDS", 0)))
            app, sim = object(), SimpleNamespace(scenes=[], viewer=gm.RENDER_VIEWER_CAMERA)
            _note(f"gpu {gm.GPU_ID}")
        assert not sim.scenes, "Simulator must be stopped before loading scene!"
        sim.scenes.append(self)
        self.config, self.navigates = configs, configs["task"]["type"] != "DummyTask"
        self.robots = [Robot(**robot) for robot in configs["robots"]]
        self.reset()

    def reset(self, get_obs=True, **kwargs):
        self.clock, self.goal = 0, torch.rand(1)
        return self.get_obs()[0], {}

    def get_obs(self):
        obs = {robot.name: robot.get_obs(self.clock) for robot in self.robots}
        return obs | ({"task": {"low_dim": self.goal}} if self.navigates else {}), {}

    def step(self, action):
        time.sleep(float(os.getenv("STAND_IN_STEP_SECONDS", 0)))
        for robot in self.robots:
            robot.action, action = action[: robot.action_dim], action[robot.action_dim :]
        self.clock += 1
        done = self.navigates and self.clock >= 3
        conditions = {"pointgoal": {"done": done, "success": done}} if self.navigates else {}
        info = {"reward": {}, "done": {"termination_conditions": conditions, "success": done}}
        return self.get_obs()[0], float(self.navigates), done, False, info

    def close(self):
        pass


class _Batched:
    def __init__(self, configs):
        assert configs["env"].get("num_envs", 1) == 1
        for robot in configs["robots"]:
            assert "type" not in robot and robot["model"] in REGISTERED_ROBOTS
            robot["type"] = robot.pop("model").title()
        self._only = _Single(configs)
        self.robots = [self._only.robots]

    def reset(self):
        return [self._only.reset()[0]], {}

    def get_obs(self):
        return [self._only.get_obs()[0]], [{}]

    def step(self, action):
        obs, *numbers, info = self._only.step(action)
        return [obs], *(torch.as_tensor([number]) for number in numbers), [info]


Environment = _Batched if _BATCHED else _Single
