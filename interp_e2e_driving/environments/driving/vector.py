"""Lets Gymnasium's vector environments hold driving tasks, whose counts of boxes differ."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

_RAGGED = ("boxes", "box_ids")
_RAGGED_ON_ROUTES = ("walkers", "walker_ids", "signals")
_stack_info = VectorEnv._add_info


def _add_info(self: VectorEnv, stacked: dict[str, Any], info: dict[str, Any], row: int) -> Any:
    if all(key in info for key in _RAGGED):
        for key in info.keys() & {*_RAGGED, *_RAGGED_ON_ROUTES}:
            stacked.setdefault(key, np.full(self.num_envs, None, object))
    return _stack_info(self, stacked, info, row)


def allow_ragged_boxes() -> None:
    """Makes a vector environment's `info["boxes"][i]` the (N, 5) array of environment i.

    Gymnasium stacks the arrays in `info`, and has no setting against that. An entry point of our
    own would not help: the modes "sync" and "async" pass it by. Other infos are stacked as before.
    """
    VectorEnv._add_info = _add_info  # type: ignore[method-assign, assignment]
