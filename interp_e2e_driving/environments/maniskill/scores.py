"""The reward of each step, and the metrics of each running episode."""

import logging
from typing import Any

import numpy as np

from interp_e2e_driving.environments.maniskill.settings import ManiSkillSettings
from interp_e2e_driving.environments.maniskill.trees import Arrays
from interp_e2e_driving.utils.errors import UserError

logger = logging.getLogger(__name__)

_STEADY_STEPS = 5  # of unbroken grasp, as the Bridge tasks count it
_OUTCOMES = ("success", "fail")


def check_reward(settings: ManiSkillSettings, task: Any, info_keys: set[str]) -> None:
    grasps = "is_grasped" in info_keys or {"is_src_obj_grasped", "consecutive_grasp"} <= info_keys
    has_stages = grasps and "success" in info_keys
    if settings.reward == "staged" and not has_stages:
        raise UserError(
            f"reward='staged' needs a task that reports grasps and success, and {settings.task} "
            "does not. Set reward='task'."
        )
    if settings.reward == "task" and task.reward_mode == "none":
        modes = [mode for mode in task.SUPPORTED_REWARD_MODES if mode != "none"]
        ways = [f"make_kwargs={{'reward_mode': {mode!r}}}" for mode in modes]
        ways += ["reward='staged'"] * has_stages
        advice = f"Try {' or '.join(ways)}." if ways else "It offers no other."
        logger.warning("The reward of %s is always 0. %s", settings.task, advice)


class Scores:
    """Every array has a row for each environment."""

    def __init__(self, size: int) -> None:
        self.lengths = np.zeros(size, np.int64)  # steps of the simulator
        self._ones = np.ones(size, np.int64)
        self._returns = np.zeros(size)
        self._last_reward = np.zeros(size, np.float32)
        self._grasp_steps = np.zeros(size, np.int64)
        self._once: Arrays = {}
        self._at_end: Arrays = {}

    def clear(self, rows: np.ndarray) -> None:
        counters: list[np.ndarray] = [
            self.lengths,
            self._returns,
            self._last_reward,
            self._grasp_steps,
        ]
        for array in (*counters, *self._once.values(), *self._at_end.values()):
            array[rows] = 0

    def add(
        self, settings: ManiSkillSettings, own: np.ndarray, info: Arrays, counts: np.ndarray | bool
    ) -> np.ndarray:
        """Takes in a step, for the rows where it `counts`. Returns its reward, 0 for the rest."""
        level = self._staged(info) if settings.reward == "staged" else own
        reward = level - self._last_reward if settings.relative_reward else level
        if counts is True:  # the usual case, in which masks would cost most of the time
            self._last_reward = level.copy()
            self.lengths += self._ones
        else:
            np.copyto(self._last_reward, level, where=counts)
            self.lengths += counts
            reward = reward * counts
        self._returns += reward.astype(np.float64)
        for name in _OUTCOMES:
            if name in info:
                if name not in self._once:
                    self._once[name], self._at_end[name] = np.zeros((2, len(own)), bool)
                now = info[name].astype(bool)
                if counts is not True:
                    now = np.where(counts, now, self._at_end[name])
                self._at_end[name] = now
                self._once[name] |= now
        return reward

    def metrics(self) -> Arrays:
        """Success and failure are left out where the task does not define them."""
        return {
            **{f"{name}_once": flags.copy() for name, flags in self._once.items()},
            **{f"{name}_at_end": flags.copy() for name, flags in self._at_end.items()},
            "return": self._returns.copy(),
            "length": self.lengths.copy(),
            "mean_reward": self._returns / np.maximum(self.lengths, 1),
        }

    def _staged(self, info: Arrays) -> np.ndarray:
        if "is_src_obj_grasped" in info:
            grasped, steady = info["is_src_obj_grasped"], info["consecutive_grasp"]
        else:
            grasped = info["is_grasped"]
            self._grasp_steps = (self._grasp_steps + 1) * grasped
            steady = self._grasp_steps >= _STEADY_STEPS
        return (0.1 * grasped + 0.1 * steady + (info["success"] & grasped)).astype(np.float32)
