"""Checks the arguments of a batch's `reset`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from interp_e2e_driving.environments.robots import view
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError, unknown_name

_OPTIONS = ("reset_mask", "env_idx", "episode_id")
_MAX_SEED = 2**32 - 1


def read(
    size: int, seed: Any, options: Mapping[str, Any]
) -> tuple[np.ndarray, list[int | None], np.ndarray | None]:
    """The rows to reset in rising order, each one's seed if it has one, and their episode ids."""
    for name in options:
        if name not in _OPTIONS:
            raise unknown_name("reset option", name, _OPTIONS)
    rows, ids = _rows(size, options), None
    if options.get("episode_id") is not None:
        ids = _numbers("episode_id", options["episode_id"], _MAX_SEED)
        if len(ids) != len(rows):
            raise UserError(f"Give an episode_id for each of the {len(rows)} environment(s).")
        ids = ids[np.argsort(rows)]
    rows = np.sort(rows)
    if not isinstance(seed, list | tuple | np.ndarray):
        seeds = [seed, *[None] * (len(rows) - 1)]
    elif len(seed) == size:
        seeds = [seed[row] for row in rows]
    else:
        raise UserError(f"A list of seeds needs {size} entries, one for each environment.")
    return rows, [s if s is None else checks.whole("seed", s, 0, _MAX_SEED) for s in seeds], ids


def _rows(size: int, options: Mapping[str, Any]) -> np.ndarray:
    if "reset_mask" in options:
        mask = view(options["reset_mask"])
        if mask.shape != (size,) or mask.dtype != bool or not mask.any():
            raise UserError(f"reset_mask must be {size} booleans, of which one or more are True.")
        return np.flatnonzero(mask)
    if "env_idx" not in options:
        return np.arange(size)
    rows = _numbers("env_idx", options["env_idx"], size - 1)
    if len(set(rows)) < len(rows):
        raise UserError(f"env_idx must name each environment only once, unlike {rows.tolist()}.")
    return rows


def _numbers(name: str, value: Any, highest: int) -> np.ndarray:
    entries = checks.items(name, np.atleast_1d(view(value)).tolist())
    return np.array([checks.whole(f"Each entry of {name}", x, 0, highest) for x in entries])
