"""The two ways to choose actions: inside each worker, or batched in the trainer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import gymnasium
import numpy as np

from interp_e2e_driving.replay import Frames
from interp_e2e_driving.utils import registry

ActionFunction = Callable[[dict[str, np.ndarray], gymnasium.Space], Any]


@dataclass(frozen=True)
class WorkerPolicy:
    """A policy without weights, which each worker builds anew for every episode."""

    factory: str  # `module:callable`; factory(**kwargs)(observation, action_space) is an action
    kwargs: dict[str, Any] = field(default_factory=dict)  # must survive JSON

    def build(self) -> ActionFunction:
        return registry.load(self.factory, "WorkerPolicy")(**self.kwargs)


class BatchPolicy(Protocol):
    """A policy in the trainer. It keeps its own state per worker, and resets it on step_type 0."""

    def act(self, workers: np.ndarray, frames: Frames) -> np.ndarray:
        """(n, ...) actions for the (n, ...) frames of these workers. No frame is a last one."""


Policy = WorkerPolicy | BatchPolicy


def choose_actions(policy: BatchPolicy, newest: Mapping[int, Frames]) -> dict[int, np.ndarray]:
    """Asks `policy` once for all the workers in `newest`, which holds their (1, ...) frames."""
    workers = sorted(newest)
    if not workers:
        return {}
    batch = {key: np.concatenate([newest[w][key] for w in workers]) for key in newest[workers[0]]}
    actions = np.asarray(policy.act(np.array(workers), batch))
    return dict(zip(workers, actions, strict=True))


def random_actor() -> ActionFunction:
    # The worker seeds the action space from each episode's seed.
    return lambda observation, action_space: action_space.sample()


RANDOM = WorkerPolicy(f"{__name__}:random_actor")
