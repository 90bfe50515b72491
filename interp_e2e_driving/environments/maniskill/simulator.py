"""One built ManiSkill task. Tensors and shared buffers stay inside; arrays of our own come out."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from interp_e2e_driving.environments.maniskill import attributes, library, trees
from interp_e2e_driving.environments.maniskill.observations import ObservationReader, scaled
from interp_e2e_driving.environments.maniskill.settings import ManiSkillSettings
from interp_e2e_driving.environments.maniskill.trees import Arrays
from interp_e2e_driving.environments.robots import view
from interp_e2e_driving.utils.errors import UserError

Start = tuple[Arrays, Arrays]  # the observation and the info, of the rows that were reset


@dataclass(frozen=True)
class Snapshot:
    """What a new simulator needs to go on with the running episodes. It holds no GPU memory."""

    seeds: list[int]
    states: Any
    counters: list[np.ndarray]


class Simulator:
    def __init__(self, settings: ManiSkillSettings) -> None:
        self._torch = library.load()
        self.task, self.time_limit = library.make_task(settings)
        self.size = settings.num_envs
        self._video_size = settings.video_size
        self._seeds = [0] * self.size  # of the last whole reset, which may have chosen the objects
        self._is_bridge = hasattr(self.task, "_settle")
        self._takes_ids_singly = self.size > 1 and not self._is_bridge
        try:
            self.reader = ObservationReader(settings, self.task._init_raw_obs)
            self.info_keys = set(self._info(self.task.get_info()))
        except UserError:
            self.close()
            raise

    def step(self, commands: np.ndarray) -> tuple[Arrays, np.ndarray, np.ndarray, Arrays]:
        """The observation, reward, termination and info."""
        raw, reward, terminated, _, info = self.task.step(self._by_robot(self.tensor(commands)))
        rewards = view(reward).astype(np.float32)
        return self.reader.read(raw), rewards, view(terminated).copy(), self._info(info)

    def reset(self, rows: np.ndarray, seeds: Sequence[int], **options: Any) -> Start:
        """New episodes. ManiSkill draws those that start together mostly from the first seed."""
        if len(rows) == self.size:
            self._seeds = list(seeds)
            return self._start(rows, *self._reset_task(rows, options, list(seeds)))
        # A seed given to a partial reset would also reseed the episodes that go on.
        with self._others_unmoved(rows), self._torch.random.fork_rng():
            self._torch.manual_seed(seeds[0])
            return self._start(rows, *self._reset_task(rows, options))

    def check_ids(self) -> None:
        if self._takes_ids_singly and self.task.reconfiguration_freq:
            raise UserError(
                "fixed_resets and episode ids reset a batch's environments one by one, which a "
                "task that rebuilds its scene at resets cannot do. Go without them, or set "
                "make_kwargs={'reconfiguration_freq': 0}."
            )

    def reset_to_ids(self, rows: np.ndarray, ids: np.ndarray) -> Start:
        """An id gives the same start wherever it is used. Most tasks read it as a seed."""
        self.check_ids()
        if not self._takes_ids_singly:
            return self.reset(rows, ids.tolist(), episode_id=self.tensor(ids))
        for place, seed in enumerate(ids.tolist()):
            one = slice(place, place + 1)
            options = {"episode_id": self.tensor(ids[one])}
            raw, info = self._reset_task(rows[one], options, [seed] * self.size)
        return self._start(rows, raw, info)

    def reset_to_states(self, rows: np.ndarray, states: Any, observation: Arrays | None) -> Start:
        """Skips the task's initialization, and also rendering if `observation` is given."""
        given = {"env_states": trees.apply(self.tensor, states)}
        if observation is not None:
            # ManiSkill writes the observation that it is given over its last one. Both are empty.
            given["obs"], self.task._last_obs = {}, {}
        raw, info = self._reset_task(rows, {"reset_to_env_states": given})
        if observation is None:
            return self._start(rows, raw, info)
        return observation, trees.take(self._info(info), rows)

    def episode_attributes(self) -> list[str]:
        """What initialization sets and `reset_to_states` would not. It ends all episodes."""
        if self._is_bridge:  # every reset here clears its counters
            return []
        # After a step, a counter differs from the value that it starts at.
        self.step(np.zeros((self.size, spaces.flatdim(self.task.single_action_space)), np.float32))
        everyone = self.tensor(np.arange(self.size))
        return attributes.written_by(lambda: self.task._initialize_episode(everyone, {}), self.task)

    def states(self) -> Any:
        """Copies of every environment's physical state."""
        return trees.apply(lambda leaf: view(leaf).copy(), self.task.get_state_dict())

    def snapshot(self) -> Snapshot:
        return Snapshot(self._seeds, self.states(), [view(c).copy() for c in self._counters()])

    def resume(self, snapshot: Snapshot) -> None:
        self.reset(np.arange(self.size), snapshot.seeds)
        states = trees.apply(self.tensor, snapshot.states)
        self.task.set_state_dict(states)
        if "controller" in states:
            self.task.agent.set_controller_state(states["controller"])
        for counter, saved in zip(self._counters(), snapshot.counters, strict=True):
            counter[:] = self.tensor(saved)

    def instructions(self) -> np.ndarray | None:
        texts = getattr(self.task, "get_language_instruction", lambda: None)()
        if texts is None:
            return None
        return np.array([texts] * self.size if isinstance(texts, str) else texts, object)

    def pictures(self, count: int) -> np.ndarray:
        """The first `count` environments, as an onlooker sees them."""
        images = self.task.render_rgb_array()
        if images is None:
            raise UserError("This task has no camera for videos. Set video_dir to None.")
        return scaled(view(images[:count]), self._video_size)

    def tensor(self, value: Any, device: Any = None) -> Any:
        return self._torch.as_tensor(value, device=device or self.task.device)

    def close(self) -> None:
        self.task.close()
        self.task = None
        if self._torch.cuda.is_available():
            self._torch.cuda.empty_cache()

    def _by_robot(self, commands: Any) -> Any:
        """A task with several robots takes a dict, with each one's columns."""
        robots = self.task.single_action_space
        if not isinstance(robots, spaces.Dict):
            return commands
        sizes = [spaces.flatdim(box) for box in robots.values()]
        return dict(zip(robots, commands.split(sizes, dim=1), strict=True))

    def _reset_task(
        self, rows: np.ndarray, options: dict[str, Any], seeds: list[int] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if len(rows) == self.size:
            raw, info = self.task.reset(seed=seeds, options=options)
        elif self.task.reconfiguration_freq:
            raise UserError(
                "A task that rebuilds its scene at resets cannot reset part of a batch. Set "
                "make_kwargs={'reconfiguration_freq': 0}. Or set partial_reset=False, and with "
                "the trainer also eval/load_maniskill_env.num_envs = 1."
            )
        else:
            options = options | {"env_idx": self.tensor(rows)}
            with self._others_remembered(rows):
                raw, info = self.task.reset(seed=seeds, options=options)
        # The reset has counted the last episode's contacts. `info` holds these same tensors.
        for counter in self._grasp_counters():
            counter[self.tensor(rows)] = 0
        return raw, info

    def _start(self, rows: np.ndarray, raw: Any, info: dict[str, Any]) -> Start:
        observation, facts = self.reader.read(raw), self._info(info)
        if len(rows) == self.size:
            return observation, facts
        return trees.take(observation, rows), trees.take(facts, rows)

    def _info(self, info: dict[str, Any]) -> Arrays:
        """Copies of the entries that have a value for each environment."""
        return {
            key: array.copy()
            for key, value in info.items()
            if hasattr(value, "ndim") and (array := view(value)).shape[:1] == (self.size,)
        }

    def _grasp_counters(self) -> list[Any]:
        if not self._is_bridge:
            return []
        return [self.task.consecutive_grasp, *self.task.episode_stats.values()]

    def _counters(self) -> list[Any]:
        return [self.task.elapsed_steps, *self._grasp_counters()]

    def _others(self, rows: np.ndarray) -> Any:
        return self.tensor(np.setdiff1d(np.arange(self.size), rows))

    @contextlib.contextmanager
    def _others_remembered(self, rows: np.ndarray) -> Iterator[None]:
        """Any reset sets every row's controller targets anew, and counts every row's grasp."""

        def live() -> list[Any]:
            targets = trees.leaves(self.task.agent.get_controller_state())
            return [*(target for _, target in targets), *self._grasp_counters()]

        others = self._others(rows)
        before = [tensor[others] for tensor in live()]
        yield
        for tensor, saved in zip(live(), before, strict=True):
            tensor[others] = saved

    @contextlib.contextmanager
    def _others_unmoved(self, rows: np.ndarray) -> Iterator[None]:
        """A Bridge task lets its objects settle, which advances the whole batch."""
        before = self.task.get_state_dict() if self._is_bridge else None
        yield
        if before is not None:
            others = self._others(rows)
            self.task.set_state_dict(trees.take(before, others), others)
