"""The settings of `maniskill-v0`. This module does not need ManiSkill."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from interp_e2e_driving.environments.robots import (
    DEPTH,
    STATE,
    RobotSettings,
    mapping,
    names,
    one_of,
)
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError

MAX_SEED = 2**31 - 1

# A model has one view and one action space, so evaluation cannot change these.
SHAPING = (
    "image_size",
    "rgb",
    "depth",
    "state",
    "privileged_state",
    "obs_channels",
    "action_form",
    "action_chunk",
    "action_repeat",
)
# Changing one of these takes a new simulator.
BUILDING = ("task", "make_kwargs", "control_mode", "sim_backend", "cameras", "video_size")

_OWN_ARGUMENTS = {  # of `gym.make`, each with what to set instead
    "num_envs": "num_envs",
    "obs_mode": "rgb, depth and state",
    "control_mode": "control_mode",
    "sim_backend": "sim_backend",
}
_FLAGS = (
    "rgb",
    "depth",
    "state",
    "privileged_state",
    "partial_reset",
    "ignore_terminations",
    "fixed_resets",
    "seed_as_episode_id",
    "cache_observations",
    "relative_reward",
    "video_info",
)


@dataclass(frozen=True)
class ManiSkillSettings(RobotSettings):
    task: str = "PushCube-v1"  # or `module:id` for a task of your own
    make_kwargs: dict[str, Any] | None = None  # more arguments for `gym.make`
    control_mode: str | None = None  # None is the robot's default
    num_envs: int = 1  # above 1 needs GPU physics
    sim_backend: str = "auto"  # the GPU for a batch, and the CPU for one environment

    cameras: tuple[str, ...] | None = None  # None is all of the task's; the first is `camera`
    image_size: int = 64  # px along each side
    rgb: bool = True  # each camera's colour image
    depth: bool = False  # each camera's depth, in m
    state: bool = True  # the robot's own state, as a vector
    privileged_state: bool = False  # object poses beside images; state alone always has them

    auto_reset: bool | None = None  # None is True for a batch, and False for one environment
    partial_reset: bool = True  # False ends all of a batch's training episodes with the first
    ignore_terminations: bool = False  # every episode runs to its time limit
    seed: int | None = None  # for resets that bring none; each worker adds its index
    fixed_resets: bool = False  # each environment keeps one episode_id until it is redrawn
    seed_as_episode_id: bool = False  # each start depends on its own seed alone, also in a batch

    num_resets: int = 0  # start states to cache; 0 is no cache
    cache_seed: int = 0  # decides which start states are cached
    cache_device: str = "cpu"  # where torch keeps the cached states
    cache_observations: bool = True  # False renders each cached start anew
    reset_states: Any = None  # your own cache: {"env_states", "obs"}, or an .npz file's path

    reward: str = "task"  # or "staged"
    relative_reward: bool = False  # the change since the last step
    action_scale: float = 1.0  # multiplies each action
    action_form: str = "task"  # or "widowx"
    action_chunk: int = 1  # actions in each step

    video_dir: str | None = None  # the folder for MP4 files; None records none
    video_info: bool = False  # writes the reward and the info on each tile
    video_size: int = 256  # px along each side of a tile
    video_max_envs: int = 16  # the most tiles in a video

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in _FLAGS:
            self._check(name, checks.flag)
        self._check_simulator()
        self._check_resets()
        self._check("reward", one_of, ("task", "staged"))
        self._check("action_scale", checks.real, 1e-9, 1e9)
        self._check("action_form", one_of, ("task", "widowx"))
        self._check("action_chunk", checks.whole, 1, 1000)
        self._check_optional("video_dir", checks.text)
        self._check("video_size", checks.whole, 16, 2048)
        self._check("video_max_envs", checks.whole, 1, 256)

    @property
    def textures(self) -> tuple[str, ...]:
        """What the cameras must render, by ManiSkill's names."""
        rgb, depth = self.rgb, self.depth
        if self.obs_channels is not None:
            images = [name for name in self.obs_channels if name != STATE]
            depth = any(name.endswith(DEPTH) for name in images)
            rgb = not all(name.endswith(DEPTH) for name in images)
        return ("rgb",) * rgb + ("depth",) * depth

    def values(self, *fields: str) -> tuple[Any, ...]:
        return tuple(getattr(self, name) for name in fields)

    def _check_simulator(self) -> None:
        self._check("task", checks.text)
        self._check_optional("make_kwargs", mapping)
        self._check_optional("control_mode", checks.text)
        self._check("num_envs", checks.whole, 1, 65_536)
        self._check("sim_backend", one_of, ("auto", "physx_cpu", "physx_cuda"))
        self._check_optional("cameras", names)
        self._check("image_size", checks.whole, 8, 2048)
        for name, instead in _OWN_ARGUMENTS.items():
            if name in (self.make_kwargs or {}):
                raise UserError(f"Take {name} out of make_kwargs, and set {instead} instead.")
        if not (self.rgb or self.depth or self.state or self.obs_channels):
            raise UserError("rgb, depth and state are all False. Turn at least one on.")

    def _check_resets(self) -> None:
        self._check_optional("auto_reset", checks.flag)
        self._check_optional("seed", checks.whole, 0, MAX_SEED)
        self._check("num_resets", checks.whole, 0, 1_000_000)
        self._check("cache_seed", checks.whole, 0, MAX_SEED)
        self._check("cache_device", checks.text)
        if not isinstance(self.reset_states, Mapping):
            self._check_optional("reset_states", checks.text)
        ways = {
            "fixed_resets": self.fixed_resets,
            "seed_as_episode_id": self.seed_as_episode_id,
            "num_resets": self.num_resets,
            "reset_states": self.reset_states is not None,
        }
        if len(used := [name for name, on in ways.items() if on]) > 1:
            raise UserError(f"{' and '.join(used)} each choose the start states. Keep one.")
