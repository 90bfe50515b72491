"""`maniskill-v0` as a Gymnasium vector environment: many episodes in one simulator."""

import contextlib
import copy
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from interp_e2e_driving.environments.maniskill import reset_options, trees, video
from interp_e2e_driving.environments.maniskill.cache import CACHING, ResetCache
from interp_e2e_driving.environments.maniskill.episodes import Episodes
from interp_e2e_driving.environments.maniskill.seeds import Seeds
from interp_e2e_driving.environments.maniskill.settings import (
    BUILDING,
    SHAPING,
    ManiSkillSettings,
)
from interp_e2e_driving.environments.maniskill.simulator import Simulator, Snapshot
from interp_e2e_driving.environments.maniskill.trees import Arrays
from interp_e2e_driving.environments.robots import one_of
from interp_e2e_driving.utils.errors import UserError

Info = dict[str, Any]


class ManiSkillBatch(VectorEnv):
    """Takes the fields of `ManiSkillSettings`. It gives NumPy arrays, and never changes them."""

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        checked = ManiSkillSettings.from_mapping(settings)
        if render_mode is not None:
            one_of("render_mode", render_mode, ("rgb_array",))
        self.num_envs, self.render_mode = checked.num_envs, render_mode
        self._episodes = Episodes(self.num_envs)
        self._seeds = Seeds(checked)
        self._caches: dict[str, tuple[ResetCache, Any]] = {}
        self._snapshot: Snapshot | None = None
        self.settings = checked  # those in force
        self._built = checked  # what the simulator is made from
        self._simulator: Simulator | None = None
        self._offloaded = False
        try:
            self._configure(checked)
        except BaseException:
            self.close()
            raise
        self.single_observation_space = self.simulator.reader.space
        self.single_action_space = self._episodes.actions.space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def simulator(self) -> Simulator:
        if self._simulator is None:
            state = "closed. Make a new one" if self.closed else "offloaded. Call reload() first"
            raise UserError(f"The simulator is {state}.")
        return self._simulator

    @property
    def episode_metrics(self) -> Arrays:
        """Of each environment's episode so far."""
        return self._episodes.scores.metrics()

    @property
    def episode_ids(self) -> np.ndarray | None:
        return self._seeds.episode_ids.copy() if self.settings.fixed_resets else None

    def redraw_episode_ids(self) -> None:
        """The new ones hold from each environment's next reset."""
        if not self.settings.fixed_resets:
            raise UserError("There are no episode ids to redraw. Set fixed_resets=True.")
        self._seeds.redraw_episode_ids()

    def save_reset_states(self, path: str | Path) -> None:
        """Writes the cache as an .npz file for `reset_states`."""
        cache = self._cache_for(self.settings)
        if cache is None:
            raise UserError("There are no cached resets to save. Set num_resets.")
        cache.save(path)

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Arrays, Info]:
        """`options` may hold `reset_mask` or `env_idx`, and an `episode_id` for each of those."""
        simulator, episodes = self.simulator, self._episodes
        rows, given, ids = reset_options.read(self.num_envs, seed, options or {})
        seeds = self._seeds.complete(given)
        if ids is None and self.settings.fixed_resets:
            ids = self._seeds.episode_ids[rows]
        elif ids is None and self.settings.seed_as_episode_id:
            ids = np.array(seeds)
        episodes.running[rows] = False
        alone = not episodes.running.any()
        if len(rows) < self.num_envs and alone and self._must_reset_all:
            self._reset_all_for(rows, seeds, ids)
        else:
            episodes.reset(simulator, rows, seeds, ids)
        if alone:
            episodes.begin_video(simulator, self._seeds.stream.seed)
        assert episodes.newest is not None
        return episodes.newest[0], self._info(episodes.newest[1])

    def step(self, actions: Any) -> tuple[Arrays, np.ndarray, np.ndarray, np.ndarray, Info]:
        step = self._episodes.step(self.simulator, actions)
        observation, reward, terminated, truncated, facts, any_ended = step
        info = self._info(facts)
        if any_ended:
            ended = terminated | truncated
            metrics = {"episode_metrics": self.episode_metrics, "_episode_metrics": ended}
            info |= metrics
            if self.settings.auto_reset is not False:
                final = np.full(self.num_envs, None, object)
                final[ended] = [trees.take(observation, row) for row in np.flatnonzero(ended)]
                last = {"final_obs": final, "final_info": info}
                observation, info = self.reset(options={"reset_mask": ended})
                info |= metrics | last | {"_final_obs": ended, "_final_info": ended}
        return observation, reward, terminated, truncated, info

    def abandon(self, mask: np.ndarray) -> None:
        """Says that these episodes are of no more interest, so their end ends no other."""
        self._episodes.running[mask] = False

    def render(self) -> Any:
        """The first `video_max_envs` environments, tiled into one picture."""
        return video.tiled(self.simulator.pictures(self.settings.video_max_envs))

    def offload(self) -> None:
        """Frees the simulator, and keeps what `reload` needs to go on."""
        if self._simulator is not None:
            self._snapshot = self._episodes.newest and self._simulator.snapshot()
            self._free()
            self._offloaded = True

    def reload(self) -> None:
        if self._offloaded and not self.closed:
            self._configure(self.settings)

    @contextlib.contextmanager
    def overridden(self, **changes: Any) -> Iterator[None]:
        """Other settings for a while. The old ones come back, with the seeds' place, in any case.

        A change that takes a new simulator or a new cache ends the running episodes. A simulator
        that is offloaded meanwhile stays so.
        """
        before, seeds = self.settings, self._seeds
        settings = ManiSkillSettings.from_mapping(vars(before) | changes)
        for name in ("num_envs", *SHAPING):
            if getattr(settings, name) != getattr(before, name):
                raise UserError(f"{name} cannot be overridden, since it shapes the spaces.")
        self.simulator  # noqa: B018  (raises while offloaded)
        try:
            self._seeds = Seeds(settings) if "seed" in changes else copy.deepcopy(seeds)
            self._configure(settings)
            self._require_same_spaces(changes)
            yield
        finally:
            self._seeds, self.settings = seeds, before
            if not (self.closed or self._offloaded):
                self._configure(before)

    def close_extras(self, **kwargs: Any) -> None:
        self._free()

    @property
    def _must_reset_all(self) -> bool:
        in_parts = self.settings.partial_reset and not self.simulator.task.reconfiguration_freq
        return self._episodes.newest is None or not in_parts

    def _reset_all_for(self, rows: np.ndarray, seeds: list[int], ids: np.ndarray | None) -> None:
        """Resets every row, of which only `rows` were asked for and count as running."""
        places = np.zeros(self.num_envs, int)
        places[rows] = np.arange(len(rows))
        all_seeds = [seeds[place] for place in places]
        all_ids = None if ids is None else ids[places]
        self._episodes.reset(self.simulator, np.arange(self.num_envs), all_seeds, all_ids)
        self.abandon(np.isin(np.arange(self.num_envs), rows, invert=True))

    def _configure(self, settings: ManiSkillSettings) -> None:
        if settings.values(*BUILDING) != self._built.values(*BUILDING):
            self._free()
            self._episodes.forget()
            self._built, self._snapshot = settings, None
        if self._simulator is None:
            self._simulator = Simulator(self._built)
            if self._snapshot is not None:
                self._simulator.resume(self._snapshot)
        self.settings, self._offloaded = settings, False
        self._episodes.configure(self.simulator, settings, self._cache_for(settings))
        mode = AutoresetMode.DISABLED if settings.auto_reset is False else AutoresetMode.SAME_STEP
        fps = self.simulator.task.control_freq / (settings.action_chunk * settings.action_repeat)
        self.metadata = {"autoreset_mode": mode, "render_modes": ["rgb_array"], "render_fps": fps}

    def _cache_for(self, settings: ManiSkillSettings) -> ResetCache | None:
        """Each is kept, so that taking turns with evaluation fills none twice."""
        given = settings.reset_states
        if not settings.num_resets and given is None:
            return None
        source = id(given) if isinstance(given, Mapping) else given
        key = repr((settings.values(*BUILDING, *CACHING), source))
        if key not in self._caches:
            self._episodes.forget()
            self._caches[key] = ResetCache(self.simulator, settings), given  # keeps its id taken
        return self._caches[key][0]

    def _require_same_spaces(self, changes: Mapping[str, Any]) -> None:
        observations, actions = self.simulator.reader.space, self._episodes.actions.space
        if observations != self.single_observation_space or actions != self.single_action_space:
            raise UserError(
                f"Overriding {', '.join(changes)} changes the observations' sizes or the actions. "
                "Keep to settings that one model can work with."
            )

    def _info(self, facts: Arrays) -> Info:
        instructions = self._episodes.instructions
        return dict(facts) if instructions is None else {**facts, "instruction": instructions}

    def _free(self) -> None:
        self._episodes.videos.finish()
        simulator, self._simulator = self._simulator, None
        if simulator is not None:
            simulator.close()
