"""Finds the episode state that a task keeps in its own attributes, outside the physics."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from interp_e2e_driving.environments.robots import view

_OUTPUTS = {"_init_raw_obs", "_last_obs"}  # they may share memory with the physics


def written_by(action: Callable[[], object], task: Any) -> list[str]:
    """The attributes whose numbers, arrays, tensors or poses `action` changes or replaces."""
    held = {name: list(_values(value)) for name, value in vars(task).items()}  # keeps ids taken
    before = {name: list(map(_mark, values)) for name, values in held.items()}
    action()
    after = {name: list(map(_mark, _values(value))) for name, value in vars(task).items()}
    return sorted(name for name in after.keys() - _OUTPUTS if after[name] != before.get(name, []))


def _values(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _values(inner)
    elif isinstance(value, int | float | np.generic | np.ndarray) or hasattr(value, "numpy"):
        yield value
    elif hasattr(value, "raw_pose"):
        yield value.raw_pose


def _mark(value: Any) -> object:
    if np.isscalar(value):
        return repr(value)
    # A tensor's version counts its writes, also those that leave it as it was.
    counted = hasattr(value, "is_inference") and not value.is_inference()
    return id(value), counted and value._version, view(value).tobytes()
