"""Resets and steps a simulator's environments, under one set of settings."""

from typing import Any, NamedTuple

import numpy as np

from interp_e2e_driving.environments.maniskill import trees, video
from interp_e2e_driving.environments.maniskill.actions import Actions
from interp_e2e_driving.environments.maniskill.cache import ResetCache
from interp_e2e_driving.environments.maniskill.scores import Scores, check_reward
from interp_e2e_driving.environments.maniskill.settings import ManiSkillSettings
from interp_e2e_driving.environments.maniskill.simulator import Simulator, Start
from interp_e2e_driving.environments.maniskill.trees import Arrays
from interp_e2e_driving.utils.errors import UserError

_MAX_VIDEO_FRAMES = 2000  # a batch whose episodes end apart never ends as a whole


class Step(NamedTuple):
    observation: Arrays
    reward: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    info: Arrays
    any_ended: bool


class Episodes:
    """The running episodes. It outlives the simulator, which each call is therefore given."""

    settings: ManiSkillSettings
    actions: Actions
    cache: ResetCache | None

    def __init__(self, size: int) -> None:
        self.scores = Scores(size)
        self.running = np.zeros(size, bool)  # reset, and neither ended nor abandoned since
        self.newest: Start | None = None  # of all rows; None until they are reset
        self.instructions: np.ndarray | None = None
        self.videos = video.VideoFiles()
        self._video_seed = self._video_frames = 0
        self._limit = np.inf

    def configure(
        self, simulator: Simulator, settings: ManiSkillSettings, cache: ResetCache | None
    ) -> None:
        check_reward(settings, simulator.task, simulator.info_keys)
        if settings.fixed_resets or settings.seed_as_episode_id:
            simulator.check_ids()
        self.actions = Actions(settings, simulator.task.single_action_space)
        self.settings, self.cache = settings, cache
        self._limit = settings.max_time_episode or simulator.time_limit or np.inf
        self.videos.finish()

    def forget(self) -> None:
        """The simulator no longer holds these episodes."""
        self.running[:], self.newest = False, None

    def reset(
        self, simulator: Simulator, rows: np.ndarray, seeds: list[int], ids: np.ndarray | None
    ) -> Start:
        """Returns the whole batch, in which the other rows are as they were."""
        if ids is not None:
            start = simulator.reset_to_ids(rows, ids)
        elif self.cache is not None:
            start = self.cache.reset(simulator, rows, seeds)
        else:
            start = simulator.reset(rows, seeds)
        if self.newest is not None and len(rows) < simulator.size:
            (observation, info), (fresh, fresh_info) = self.newest, start
            observation = trees.with_rows(observation, rows, fresh)
            start = observation, trees.with_rows(info, rows, fresh_info)
        self.newest, self.running[rows] = start, True
        self.scores.clear(rows)
        self.instructions = simulator.instructions()
        return start

    def begin_video(self, simulator: Simulator, seed: int) -> None:
        self.videos.finish()
        self._video_seed, self._video_frames = seed, 0
        if self.settings.video_dir is not None and self.newest is not None:
            self._record(simulator, self.newest[1])

    def step(self, simulator: Simulator, actions: Any) -> Step:
        """Steps through a chunk. An episode that ends keeps what it had at that moment."""
        if self.newest is None:
            raise UserError("The environment has no running episode. Call reset() first.")
        first, *rest = self.actions.commands(actions)
        step = self._step_once(simulator, first, True)
        for command in rest:
            going = ~(step.terminated | step.truncated)
            if not going.any():
                break
            step = _followed_by(step, self._step_once(simulator, command, going), going)
        self.newest = step.observation, step.info
        return step

    def _step_once(
        self, simulator: Simulator, command: np.ndarray, counts: np.ndarray | bool
    ) -> Step:
        settings = self.settings
        observation, reward, terminated, info = simulator.step(command)
        reward = self.scores.add(settings, reward, info, counts)
        truncated = self.scores.lengths >= self._limit
        if settings.ignore_terminations:
            terminated[:] = False
        if settings.video_dir is not None:
            self._record(simulator, {"reward": reward, **info})
        any_ended = bool(np.count_nonzero(terminated) or np.count_nonzero(truncated))
        if any_ended and ((terminated | truncated) & self.running).any():
            if not settings.partial_reset:
                truncated |= ~terminated
            self.running[terminated | truncated] = False
            if not self.running.any():
                self.videos.finish()
        return Step(observation, reward, terminated, truncated, info, any_ended)

    def _record(self, simulator: Simulator, facts: Arrays) -> None:
        settings = self.settings
        assert settings.video_dir is not None
        pictures = simulator.pictures(settings.video_max_envs)
        if settings.video_info:
            video.write_on(pictures, facts)
        fps = simulator.task.control_freq
        self.videos.add(video.tiled(pictures), settings.video_dir, self._video_seed, fps)
        self._video_frames += 1
        if self._video_frames % _MAX_VIDEO_FRAMES == 0:
            self.videos.finish()


def _followed_by(before: Step, after: Step, going: np.ndarray) -> Step:
    rows = np.flatnonzero(going)
    return Step(
        trees.with_rows(before.observation, rows, trees.take(after.observation, rows)),
        before.reward + after.reward,
        np.where(going, after.terminated, before.terminated),
        np.where(going, after.truncated, before.truncated),
        trees.with_rows(before.info, rows, trees.take(after.info, rows)),
        before.any_ended or after.any_ended,
    )
