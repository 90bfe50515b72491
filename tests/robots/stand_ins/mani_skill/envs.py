"""Tasks that follow `BaseEnv`, traps included: every output is a view of a reused buffer.

A row's state is (place, goal, clock, travel). `place` and `goal` are drawn at each reset, `clock`
counts physics steps, and `travel` adds up the actions' first values. Pixels hold the clock. The
controller's target adds up those values too.
"""

import os
from types import SimpleNamespace

import gymnasium
import numpy as np
import torch
from sapien import physx

from mani_skill.utils import download_asset
from mani_skill.utils.registration import register_env

share = torch.as_tensor


def write_over(old, rows, new):
    if isinstance(old, dict):
        for key in old:
            write_over(old[key], rows, new[key])
    else:
        old[rows] = new


class Agent:
    def __init__(self, size):
        self.target = share(np.zeros(size, np.float32))

    def get_controller_state(self):
        return {"arm": {"target_pose": self.target}}

    def set_controller_state(self, state):
        self.target = state["arm"]["target_pose"]


def in_scene(name):
    return property(
        lambda task: getattr(task.scene, name), lambda task, x: setattr(task.scene, name, x)
    )


@register_env("Wait-v1", max_episode_steps=5)
class Wait(gymnasium.Env):
    """Succeeds once the clock reaches the goal, from 2 to 7, and fails while travel is below -1."""

    SUPPORTED_OBS_MODES = ("state", "state_dict", "none", "any_textures")
    CAMERAS = ("base_camera", "hand_camera")
    INTRINSIC = None
    ACTIONS = 2
    SUPPORTED_REWARD_MODES = ("normalized_dense", "none")
    control_freq, device = 20, "cpu"
    alive = 0
    # The physics is no attribute of the task.
    buffer, initializations = in_scene("buffer"), in_scene("initializations")
    place, goal, clock, travel = map(in_scene, ("place", "goal", "clock", "travel"))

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
        reward_mode=None,
        crash_file=None,
    ):
        assert num_envs == 1 or sim_backend == "physx_cuda"
        if sim_backend == "physx_cuda":
            physx.enable_gpu()
        assert obs_mode in self.SUPPORTED_OBS_MODES or "any_textures" in self.SUPPORTED_OBS_MODES
        if robot_uids == "widowx250s":
            download_asset.prompt_yes_no(f"Robot {robot_uids} has assets available for download.")
        self.num_envs, self.modes = num_envs, obs_mode.split("+")
        self.reconfiguration_freq, self.crash_file = reconfiguration_freq, crash_file
        self._sensor_configs = {name: self.camera(sensor_configs) for name in self.CAMERAS}
        self._human_render_camera_configs = {"render": self.camera(human_render_camera_configs)}
        self.single_action_space = gymnasium.spaces.Box(-1, 1, (self.ACTIONS,), np.float32)
        self.reward_mode = reward_mode or self.SUPPORTED_REWARD_MODES[0]
        self.scene, self.agent = SimpleNamespace(), Agent(num_envs)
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
            self._initialize_episode(share(rows), options)
        else:
            assert len(seed) == self.num_envs
            with torch.random.fork_rng():
                torch.manual_seed(seed[0])
                self._initialize_episode(share(rows), options)
        self.agent.target[:] = 0  # of every row
        info = self.get_info()
        if given.get("obs") is None:
            self._last_obs = self.get_obs()
        else:
            write_over(self._last_obs, rows, given["obs"])
        return self._last_obs, info | {"reconfigure": False}

    def _initialize_episode(self, env_idx, options):
        rows = env_idx.numpy()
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
        self.agent.target = self.agent.target + action[:, 0]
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
    """A closed gripper grasps, and six steps of that succeed. There are three start states.

    Grasps are counted in `get_info`, which a reset calls too, from the last step's contacts.
    """

    SUPPORTED_OBS_MODES = ("rgb+segmentation",)
    CAMERAS = ("3rd_view_camera",)
    INTRINSIC = np.eye(3)
    ACTIONS = 7
    SUPPORTED_REWARD_MODES = ("none",)
    consecutive_grasp = episode_stats = contacts = None

    def _initialize_episode(self, env_idx, options):
        rows = env_idx.numpy()
        self._settle()
        super()._initialize_episode(env_idx, options)
        drawn = np.floor(3 * self.place[rows])
        self.place[rows] = options["episode_id"].numpy() % 3 if "episode_id" in options else drawn
        self.goal[rows] = 0
        if self.episode_stats is None:
            self.contacts = share(np.zeros(self.num_envs, bool))
            self.consecutive_grasp = share(np.zeros(self.num_envs, np.int32))
            names = ("is_src_obj_grasped", "consecutive_grasp")
            self.episode_stats = {name: share(np.zeros(self.num_envs, bool)) for name in names}
        for counter in (self.consecutive_grasp, *self.episode_stats.values()):
            counter[share(rows)] = 0

    def _settle(self):
        self.clock += 1

    def step(self, action):
        self.contacts = action[:, -1] == -1
        return super().step(action)

    def get_info(self):
        stats = self.episode_stats
        self.consecutive_grasp[:] = (self.consecutive_grasp + 1) * self.contacts
        stats["is_src_obj_grasped"] = stats["is_src_obj_grasped"] | self.contacts
        stats["consecutive_grasp"] = stats["consecutive_grasp"] | (self.consecutive_grasp >= 5)
        self.flags[0] = self.consecutive_grasp.numpy() >= 6
        success = stats["src_on_target"] = share(self.flags[0])
        return {"elapsed_steps": self.elapsed_steps, **stats, "success": success}

    def get_language_instruction(self):
        return ["put carrot on plate"] * self.num_envs


@register_env("Plug-v1", max_episode_steps=5)
class Plug(Wait):
    """Keeps a pose, a flag and a count in attributes, beside a constant."""

    radius = reached = None

    def _initialize_episode(self, env_idx, options):
        super()._initialize_episode(env_idx, options)
        if self.reached is None:
            self.reached = np.zeros(self.num_envs, bool)
        self.goal_pose = SimpleNamespace(raw_pose=share(self.goal.copy()))
        self.reached[env_idx.numpy()] = False
        self.draw_step, self.radius = 0, 0.1

    def step(self, action):
        self.reached[:] = True
        self.draw_step += 1
        return super().step(action)


register_env("Faucet-v1", max_episode_steps=5, asset_download_ids=["faucets"])(Wait)
