"""From the agent's action to the commands that the simulator takes, one a step."""

from typing import Any

import numpy as np
from gymnasium import spaces

from interp_e2e_driving.environments.maniskill.settings import ManiSkillSettings
from interp_e2e_driving.environments.robots import view
from interp_e2e_driving.utils.errors import UserError

_WIDOWX_SIZE = 7  # translation, rotation, gripper


class Actions:
    def __init__(self, settings: ManiSkillSettings, own: spaces.Space) -> None:
        """`own` is the task's action space, for one environment. Several robots' are joined."""
        boxes = list(own.values()) if isinstance(own, spaces.Dict) else [own]
        if not all(isinstance(box, spaces.Box) for box in boxes):
            raise UserError(f"{settings.task} has no robot to act with. Use another task.")
        joined: Any = spaces.flatten_space(own)
        low, high = joined.low.astype(np.float32), joined.high.astype(np.float32)
        self._widowx = settings.action_form == "widowx"
        if self._widowx and joined.shape != (_WIDOWX_SIZE,):
            raise UserError(
                f"action_form='widowx' makes {_WIDOWX_SIZE} values, but this robot takes "
                f"{len(low)}. Set control_mode='pd_ee_delta_pose'."
            )
        if self._widowx:
            low[-1], high[-1] = 0.0, 1.0
        chunk = settings.action_chunk
        self.space = spaces.Box(np.tile(low, chunk), np.tile(high, chunk), dtype=np.float32)
        self._shape = (settings.num_envs, chunk, len(low))
        self._scale = settings.action_scale
        self._order = [place for place in range(chunk) for _ in range(settings.action_repeat)]

    def commands(self, actions: Any) -> list[np.ndarray]:
        """An (environments, values) array for each step of the simulator."""
        try:
            given = view(actions).astype(np.float32).reshape(self._shape)
        except (ValueError, TypeError):
            raise UserError(
                "A step takes {} environment(s) × {} action(s) × {} numbers".format(*self._shape)
                + f", not {actions!r:.60}."
            ) from None
        if np.count_nonzero(np.isfinite(given)) < given.size:
            raise UserError("The action is not finite. Check the policy.")
        commands = given if self._scale == 1 else given * np.float32(self._scale)
        if self._widowx:
            commands[..., -1] = np.where(given[..., -1] > 0.5, 1.0, -1.0)
        return [commands[:, place] for place in self._order]
