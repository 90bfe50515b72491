"""Drives whole routes with an agent, inside a pool's worker."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.factory import make_env
from interp_e2e_driving.environments.leaderboard.agent_process import AgentError, AgentProcess
from interp_e2e_driving.environments.leaderboard.recording import Recording
from interp_e2e_driving.environments.recipe import OUTCOME, EnvRecipe, worker_index
from interp_e2e_driving.utils.errors import UserError

_SLICE_S = 0.25  # of driving for each of the pool's steps, so that it can tell a hung simulator


class RouteRunner(gymnasium.Env):
    """To the pool, an episode is one of `trials`, and its seed is that trial's number.

    A trial is a route's id and a seed for the task, which `recipe` builds. `agent` holds the
    arguments of `AgentProcess`. The pool's actions mean nothing. The last step's
    `info[OUTCOME]` has the trial's `record`, and what `Recording.finish` gives.
    """

    observation_space = gymnasium.spaces.Box(0, 100, (1,))  # the route's completion
    action_space = gymnasium.spaces.Discrete(1)

    def __init__(
        self,
        recipe: Mapping[str, Any],
        agent: Mapping[str, Any],
        trials: Sequence[tuple[str, int]],
        logs: str,
    ) -> None:
        self._trials = trials
        self._agent = AgentProcess(**agent, log=Path(logs, f"agent{worker_index()}.log"))
        settings = dict(recipe["kwargs"])
        settings["obs_channels"] = settings.get("obs_channels") or self._agent.observations
        try:
            self._env = make_env(EnvRecipe(**{**recipe, "kwargs": settings}), worker_index())
        except BaseException:
            self._agent.close()
            raise
        self._task: Any = self._env.unwrapped

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        route, task_seed = self._trials[seed or 0]
        self._observation, _ = self._env.reset(seed=task_seed, options={"route": route})
        self._recording, self._read = Recording(self._task.drive), set(self._observation)
        self._started, self._actions, self._in_traffic = time.monotonic(), 0, 0
        self._failure: tuple[str, str] | None = None  # the leaderboard's words, and the details
        self._advice = ""  # for an agent that has asked for what this world cannot give
        try:
            self._agent.begin(task_seed, self._env.action_space)
        except AgentError as error:
            self._failure = "Agent couldn't be set up", f"The agent {error}"
        return np.zeros(1, np.float32), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        deadline, over = time.monotonic() + _SLICE_S, self._failure is not None
        info: dict[str, Any] = {}
        while not over and time.monotonic() < deadline:
            try:
                chosen = self._agent.act(self._observation, self._look_up)
            except AgentError as error:
                self._failure, over = ("Agent crashed", f"The agent {error}{self._advice}"), True
                break
            self._observation, _, terminated, truncated, info = self._env.step(chosen)
            if info.get("cut_off"):
                return np.zeros(1, np.float32), 0.0, False, True, {"cut_off": True}
            self._recording.watch()
            self._actions += 1
            self._in_traffic += len(info["boxes"]) > 0
            over = terminated or truncated
        completion = np.array([self._task.referee.completion], np.float32)
        return completion, 0.0, over, False, {OUTCOME: self._outcome()} if over else {}

    def close(self) -> None:
        self._agent.close()
        self._env.close()

    def _look_up(self, key: str) -> np.ndarray | None:
        if key not in self._task.settings.possible_channels:
            return None
        frame = self._task.frame
        try:
            value = frame.picture(key) if keys.is_camera(key) else getattr(frame, key)
        except UserError:  # a server has only the sensors that were mounted at the start
            self._advice = f" No sensor is mounted for {key!r}: add it to factory.observations."
            return None
        self._read.add(key)
        return value

    def _outcome(self) -> dict[str, Any]:
        cause, details = self._failure or (None, None)
        drive, referee = self._task.drive, self._task.referee
        record = referee.record(cause or (None if referee.over else "A wrapper ended the episode"))
        allowed = [key for key in self._read if keys.is_sensor(key) or key in keys.GUIDANCE]
        played = self._task.director.played
        record["meta"] |= {
            "duration_system": round(time.monotonic() - self._started, 3),
            "frames": self._actions,
            "frames_with_a_vehicle": self._in_traffic,
            "scenarios": len(drive.spec.scenarios),
            "skipped_scenarios": list(drive.skipped_scenarios),
            "unplaced_scenarios": list(drive.unplaced_scenarios),
            "played_scenarios": [each.spec.kind for each in played],
            "collided_scenarios": [each.spec.kind for each in played if each.touched],
            "other_observations": sorted(self._read.difference(allowed)),
            **({"error": details} if details else {}),
        }
        return {"record": record, **self._recording.finish()}
