"""Seeds for the resets that bring none, and the fixed episode ids."""

import secrets

import numpy as np

from interp_e2e_driving.environments.maniskill.settings import ManiSkillSettings
from interp_e2e_driving.environments.recipe import worker_index

HALF = 2**30  # training's seeds lie below, and evaluation's from here up
RESETS, EPISODE_IDS, CACHED_RESETS = range(3)  # separate streams of random numbers


class SeedStream:
    """Seeds that follow from one, and stay on its side of `HALF`."""

    def __init__(self, seed: int, purpose: int = RESETS) -> None:
        self.seed = seed
        self._purpose = purpose
        self._rng: np.random.Generator | None = None

    def draw(self, count: int) -> np.ndarray:
        self._rng = self._rng or np.random.default_rng([self.seed, self._purpose])
        return (self.seed & HALF) + self._rng.integers(HALF, size=count)


class Seeds:
    """ManiSkill's unseeded resets would give every worker the same episodes, or unrepeatable ones.

    So each reset gets seeds from here, which are set once from the run's and the worker's index.
    """

    def __init__(self, settings: ManiSkillSettings) -> None:
        given = secrets.randbelow(HALF) if settings.seed is None else settings.seed
        own = (given & HALF) + (given + worker_index()) % HALF
        self.stream = SeedStream(own)
        self._id_stream = SeedStream(own, EPISODE_IDS)
        self.episode_ids = self._id_stream.draw(settings.num_envs)

    def redraw_episode_ids(self) -> None:
        self.episode_ids = self._id_stream.draw(len(self.episode_ids))

    def complete(self, given: list[int | None]) -> list[int]:
        """Fills the gaps. The first seed that is given restarts the stream."""
        first = next((seed for seed in given if seed is not None), None)
        if first is not None:
            self.stream = SeedStream(first)
        missing = given.count(None)
        drawn = iter(self.stream.draw(missing).tolist() if missing else ())
        return [next(drawn) if seed is None else seed for seed in given]
