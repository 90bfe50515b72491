"""`maniskill-v0` as a plain Gymnasium environment: a batch of one, without the batch axis."""

from typing import Any

import gymnasium
import numpy as np

from interp_e2e_driving.environments.maniskill.batch import Info, ManiSkillBatch
from interp_e2e_driving.environments.maniskill.trees import Arrays
from interp_e2e_driving.utils.errors import UserError


class ManiSkillEnv(gymnasium.Env):
    """Takes the fields of `ManiSkillSettings`."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012  (Gymnasium's own declaration)

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        if settings.get("num_envs", 1) != 1:
            raise UserError("For num_envs above 1, call gymnasium.make_vec in place of make.")
        if settings.get("auto_reset") is None:
            settings["auto_reset"] = False
        batch = self.batch = ManiSkillBatch(render_mode, **settings)
        self.observation_space = batch.single_observation_space
        self.action_space = batch.single_action_space
        self.render_mode = render_mode
        self.metadata = {**self.metadata, "render_fps": batch.metadata["render_fps"]}
        self.offload, self.reload, self.overridden = batch.offload, batch.reload, batch.overridden
        self.redraw_episode_ids = batch.redraw_episode_ids
        self.save_reset_states = batch.save_reset_states

    @property
    def episode_metrics(self) -> dict[str, Any]:
        return _single(self.batch.episode_metrics)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Arrays, Info]:
        observation, info = self.batch.reset(seed=seed, options=options)
        super().reset(seed=None if seed is None else int(seed))
        return _single(observation), _single(info)

    def step(self, action: np.ndarray) -> tuple[Arrays, float, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.batch.step(action)
        ending = terminated.item(), truncated.item()
        return _single(observation), reward.item(), *ending, _single(info)

    def render(self) -> Any:
        return self.batch.render()

    def close(self) -> None:
        self.batch.close()


def _single(batched: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _single(value) if isinstance(value, dict) else value[0]
        for key, value in batched.items()
        if key[0] != "_"  # the masks that say which rows hold a value
    }
