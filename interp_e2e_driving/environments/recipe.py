"""How to build an environment, as plain data that can travel to any process or machine."""

import os
from dataclasses import dataclass, field
from typing import Any

# A worker sets these before it builds its simulator.
WORKER_INDEX_VARIABLE = "TRAIN_EVAL_WORKER_INDEX"
GPU_VARIABLE = "TRAIN_EVAL_GPU"
VISIBLE_GPUS_VARIABLE = "TRAIN_EVAL_VISIBLE_GPUS"  # CUDA_VISIBLE_DEVICES, before a worker hid them
# A sweep sets it, so that trials which run side by side start their servers on different ports.
FIRST_SERVER_VARIABLE = "TRAIN_EVAL_FIRST_SERVER"
# A key of an episode's last info. What it holds, JSON values and bytes, goes back from the worker.
OUTCOME = "train_eval_outcome"


def worker_index() -> int:
    return int(os.environ.get(WORKER_INDEX_VARIABLE) or 0)


@dataclass(frozen=True)
class EnvRecipe:
    """Resolved settings for one kind of environment. Every value must survive JSON."""

    env_id: str  # for `gymnasium.make`; may be `module:id`
    kwargs: dict[str, Any] = field(default_factory=dict)
    action_repeat: int = 1
    python: str | None = None  # another interpreter to run the simulator in
    per_worker: tuple[dict[str, Any], ...] = ()  # worker i adds per_worker[i % len] to kwargs
    own_process: bool = False  # never built in the trainer's process
    batch_size: int = 1  # environments in each simulator; above 1, `gymnasium.make_vec` builds it
    overridable: bool = False  # whether a built one has `overridden(**kwargs)`
    wrappers: tuple[Any, ...] = ()  # each ['package.module:Name', its keyword arguments]
    plain_shapes: bool = True  # images get their channels last, and actions become vectors
    pixels: int | None = None  # the side of a rendered picture that replaces the observation

    @property
    def needs_child_process(self) -> bool:
        return self.own_process or self.python is not None

    def kwargs_of(self, worker: int) -> dict[str, Any]:
        own = self.per_worker[worker % len(self.per_worker)] if self.per_worker else {}
        return self.kwargs | own
