"""Which workers train and which evaluate."""

import contextlib
from collections.abc import Callable, Sequence

from interp_e2e_driving.collection import (
    Episode,
    Policy,
    Pool,
    PoolSettings,
    open_pool,
    run_episodes,
)
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.environments.simulators import find_simulator
from interp_e2e_driving.utils.errors import UserError


class Simulators:
    """Evaluation gets workers of its own only where training episodes run on and that is possible.

    Otherwise it borrows the training pool, whose running episodes are then marked as cut off: a
    CARLA server holds one episode, and a GPU's shares or its memory cannot be had twice.
    """

    def __init__(
        self, training: EnvRecipe, evaluation: EnvRecipe, workers: PoolSettings, continual: bool
    ) -> None:
        for recipe in (training, evaluation):
            if len(recipe.per_worker) > workers.size:
                raise UserError(
                    f"The list of {' and '.join(recipe.per_worker[0])} needs "
                    f"{len(recipe.per_worker)} workers, one for each entry, and this run has "
                    f"{workers.size}. Raise train_eval.num_envs or train_eval.num_workers."
                )
        on_gpu = workers.envs_per_gpu is not None or training.batch_size > 1
        scarce = on_gpu or find_simulator(training.env_id).exclusive
        self._training, self._evaluation, self._workers = training, evaluation, workers
        self._borrows = scarce or not continual
        self._own_pool: Pool | None = None
        with contextlib.ExitStack() as stack:
            # Evaluation's recipe goes first, so that a fault in either is found now.
            self.pool = stack.enter_context(open_pool(evaluation, workers))
            self.pool.rebuild(training)
            self._stack = stack.pop_all()

    def play(
        self, seeds: Sequence[int], policy: Policy, should_stop: Callable[[], bool]
    ) -> list[Episode]:
        """Evaluation episodes. After `should_stop`, only the finished ones."""
        if not self._borrows:
            if self._own_pool is None:
                pool = open_pool(self._evaluation, self._workers)
                self._own_pool = self._stack.enter_context(pool)
            return run_episodes(self._own_pool, seeds, policy, should_stop)
        self.pool.rebuild(self._evaluation)
        try:
            episodes = run_episodes(self.pool, seeds, policy, should_stop)
        except Exception:
            self._give_back(should_stop)
            raise
        self._give_back(should_stop)
        return episodes

    def close(self) -> None:
        self._stack.close()

    def _give_back(self, should_stop: Callable[[], bool]) -> None:
        if self.pool.working and not should_stop():
            self.pool.rebuild(self._training)
