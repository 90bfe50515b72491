"""Tasks that follow `BaseEnv`, traps included: every output is a view of a reused buffer.

A row's state is (place, goal, clock, travel). `place` and `goal` are drawn at each reset, `clock`
counts physics steps, and `travel` adds up the actions' first values. Pixels hold the clock.
"""

import os
from types import SimpleNamespace

import gymnasium
import numpy as np
import torch

from mani_skill.utils import download_asset
from mani_skill.utils.registration import register_env

share = torch.as_tensor


def write_over(old, rows, new):
    if isinstance(old, dict):
        for key in old:
            write_over(old[key], rows, new[key])
    else:
        old[rows] = new


@register_env("Wait-v1", max_episode_steps=5)
class Wait(gymnasium.Env):
    """Succeeds once the clock reaches the goal, from 2 to 7, and fails while travel is below -1."""

    SUPPORTED_OBS_MODES = ("state", "state_dict", "none", "any_textures")
    CAMERAS = ("base_camera", "hand_camera")
    INTRINSIC = None
    ACTIONS = 2
    reward_mode, control_freq, device = "normalized_dense", 20, "cpu"
    alive = 0

    def __init__(
        self,
        num_envs,
        obs_mode,
        sim_backend,
        render_backend,
        sensor_configs=None,
        human_render_camera_configs=None,
        control_mode=None,
        robot_uids=None,
        reconfiguration_freq=0,
        crash_file=None,
    ):
        assert num_envs == 1 or sim_backend == "physx_cuda"
        assert obs_mode in self.SUPPORTED_OBS_MODES or "any_textures" in self.SUPPORTED_OBS_MODES
        if robot_uids == "widowx250s":
            download_asset.prompt_yes_no(f"Robot {robot_uids} has assets available for download.")
        self.num_envs, self.modes = num_envs, obs_mode.split("+")
        self.reconfiguration_freq, self.crash_file = reconfiguration_freq, crash_file
        self._sensor_configs = {name: self.camera(sensor_configs) for name in self.CAMERAS}
        self._human_render_camera_configs = {"render": self.camera(human_render_camera_configs)}
        self.single_action_space = gymnasium.spaces.Box(-1, 1, (self.ACTIONS,), np.float32)
        self.buffer = np.zeros((num_envs, 4), np.float32)
        self.place, self.goal, self.clock, self.travel = self.buffer.T
        size = self._sensor_configs[self.CAMERAS[0]]
        self.rgba = np.zeros((num_envs, size.height, size.width, 4), np.uint8)
        self.flags = np.zeros((3, num_envs), bool)
        self.elapsed_steps = share(np.zeros(num_envs, np.int32))
        self.commands, self.seeds_given = [], []
        self.renders = self.initializations = 0
        self._init_raw_obs, _ = self.reset(seed=[2022 + row for row in range(num_envs)])
        Wait.alive += 1

    def camera(self, overrides):
        return SimpleNamespace(
            intrinsic=self.INTRINSIC, **(overrides or {"width": 64, "height": 48})
        )

    def reset(self, seed=None, options=None):
        options = options or {}
        rows = options["env_idx"].numpy() if "env_idx" in options else np.arange(self.num_envs)
        assert len(rows) == self.num_envs or not self.reconfiguration_freq
        self.seeds_given.append(seed)
        self.elapsed_steps[share(rows)] = 0
        given = options.get("reset_to_env_states", {})
        if given:
            self.set_state_dict(given["env_states"], share(rows))
        elif seed is None:
            self.initialize(rows, options)
        else:
            assert len(seed) == self.num_envs
            with torch.random.fork_rng():
                torch.manual_seed(seed[0])
                self.initialize(rows, options)
        info = self.get_info()
        if given.get("obs") is None:
            self._last_obs = self.get_obs()
        else:
            write_over(self._last_obs, rows, given["obs"])
        return self._last_obs, info | {"reconfigure": False}

    def initialize(self, rows, options):
        self.initializations += 1
        self.buffer[rows] = 0
        self.buffer[rows, :2] = torch.rand(len(rows), 2).numpy()
        self.goal[rows] = 2 + np.floor(6 * self.goal[rows])

    def step(self, action):
        assert action.shape == (self.num_envs, self.ACTIONS)
        if self.crash_file and self.clock.max() == 2 and not os.path.exists(self.crash_file):
            open(self.crash_file, "w").close()
            raise RuntimeError("PhysX ran out of memory")
        self.commands.append(action.numpy().copy())
        self.clock += 1
        self.travel += self.commands[-1][:, 0]
        self.elapsed_steps += 1
        info = self.get_info()
        self._last_obs = self.get_obs()
        self.flags[2] = self.flags[0] | self.flags[1]
        reward = self.clock if self.reward_mode != "none" else 0 * self.clock
        never = share(np.zeros(self.num_envs, bool))
        return self._last_obs, share(reward), share(self.flags[2]), never, info

    def get_info(self):
        self.flags[:2] = self.clock == self.goal, self.travel < -1
        success, fail = share(self.flags[0]), share(self.flags[1])
        return {"elapsed_steps": self.elapsed_steps, "success": success, "fail": fail}

    def get_obs(self):
        if self.modes == ["state"]:
            return share(self.buffer)
        self.renders += 1
        self.rgba[:] = self.clock[:, None, None, None]
        self.rgba[:, :, -1, 1] = 255  # the right edge, which a crop would lose
        depth = np.full((*self.rgba.shape[:3], 1), 1500, np.int16)
        textures = {"rgb": share(self.rgba[..., :3]), "depth": share(depth)}
        shot = {name: image for name, image in textures.items() if name in self.modes}
        obs = {"sensor_data": dict.fromkeys(self.CAMERAS, shot)}
        if "state" in self.modes:
            return obs | {"state": share(self.buffer)}
        return obs | {"agent": {"qpos": share(self.buffer[:, 2:])}, "extra": {}}

    def get_state_dict(self):
        cube, arm = share(self.buffer[:, :2]).clone(), share(self.buffer[:, 2:]).clone()
        return {"actors": {"cube": cube}, "articulations": {"arm": arm}}

    def set_state_dict(self, state, env_idx=None):
        rows = slice(None) if env_idx is None else env_idx.numpy()
        if isinstance(state, dict):
            self.buffer[rows, :2] = state["actors"]["cube"].numpy()
            self.buffer[rows, 2:] = state["articulations"]["arm"].numpy()
        else:
            self.buffer[rows] = state.numpy()

    def render_rgb_array(self):
        size = self._human_render_camera_configs["render"]
        shades = (50 * np.arange(1, self.num_envs + 1)).astype(np.uint8)
        return share(np.tile(shades[:, None, None, None], (1, size.height, size.width, 3)))

    def close(self):
        Wait.alive -= 1


@register_env("Bridge-v1", max_episode_steps=20)
class Bridge(Wait):
    """A closed gripper grasps, and six steps of that succeed. There are three start states."""

    SUPPORTED_OBS_MODES = ("rgb+segmentation",)
    CAMERAS = ("3rd_view_camera",)
    INTRINSIC = np.eye(3)
    ACTIONS = 7
    reward_mode = "none"
    consecutive_grasp = episode_stats = None

    def initialize(self, rows, options):
        self._settle()
        super().initialize(rows, options)
        drawn = np.floor(3 * self.place[rows])
        self.place[rows] = options["episode_id"].numpy() % 3 if "episode_id" in options else drawn
        self.goal[rows] = 0
        if self.episode_stats is None:
            self.consecutive_grasp = share(np.zeros(self.num_envs, np.int32))
            names = ("is_src_obj_grasped", "consecutive_grasp")
            self.episode_stats = {name: share(np.zeros(self.num_envs, bool)) for name in names}
        for counter in (self.consecutive_grasp, *self.episode_stats.values()):
            counter[share(rows)] = 0

    def _settle(self):
        self.clock += 1

    def step(self, action):
        closed = action[:, -1] == -1
        self.consecutive_grasp[:] = (self.consecutive_grasp + 1) * closed
        self.episode_stats["is_src_obj_grasped"] |= closed
        self.episode_stats["consecutive_grasp"] |= self.consecutive_grasp >= 5
        return super().step(action)

    def get_info(self):
        self.flags[0] = self.consecutive_grasp.numpy() >= 6
        success = share(self.flags[0])
        return {"elapsed_steps": self.elapsed_steps, **self.episode_stats, "success": success}

    def get_language_instruction(self):
        return ["put carrot on plate"] * self.num_envs


register_env("Faucet-v1", max_episode_steps=5, asset_download_ids=["faucets"])(Wait)
