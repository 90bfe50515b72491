"""Checks on single settings. Each returns the value in its plain form, or raises `UserError`."""

import math
import numbers
import os
from collections.abc import Mapping, Sequence

import numpy as np

from interp_e2e_driving.utils.errors import UserError, unknown_name


def whole(name: str, value: object, low: int, high: int) -> int:
    """An integer from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise UserError(f"{name} must be a whole number from {low} to {high}, not {value!r}.")
    if not low <= int(value) <= high:
        raise UserError(f"{name} must be from {low} to {high}, not {value}.")
    return int(value)


def real(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise UserError(f"{name} must be a finite number, not {value!r}.")
    if not low <= float(value) <= high:
        raise UserError(f"{name} must be from {low:g} to {high:g}, not {value}.")
    return float(value)


def flag(name: str, value: object) -> bool:
    """True or False."""
    if not isinstance(value, bool | np.bool_):
        raise UserError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def text(name: str, value: object) -> str:
    """A string that is not empty. A path becomes a string."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not isinstance(value, str) or not value:
        raise UserError(f"{name} must be a string that is not empty, not {value!r}.")
    return value


def items(name: str, value: object) -> tuple[object, ...]:
    """A list with at least one entry."""
    if isinstance(value, np.ndarray) and value.ndim == 1:
        value = value.tolist()
    if isinstance(value, str) or not isinstance(value, Sequence) or not value:
        raise UserError(f"{name} must be a list with at least one entry, not {value!r}.")
    return tuple(value)


def mix(name: str, value: object, noun: str, known: Sequence[str]) -> tuple[tuple[str, float], ...]:
    """(name, weight) pairs, from a name, a list of names or of such pairs, or a dict of weights."""
    if isinstance(value, Mapping):
        value = list(value.items())
    pairs = []
    for entry in items(name, [value] if isinstance(value, str) else value):
        pair = (entry, 1.0) if isinstance(entry, str) else entry
        if not (isinstance(pair, Sequence) and len(pair) == 2 and isinstance(pair[0], str)):
            example = {known[0]: 3, known[-1]: 1}
            raise UserError(
                f"{name} must list names, or be a dict such as {example}, but it holds {entry!r}."
            )
        if pair[0] not in known:
            raise unknown_name(noun, pair[0], known)
        pairs.append((pair[0], real(f"The weight of {pair[0]} in {name}", pair[1], 0, 1e9)))
    if not any(weight for _, weight in pairs):
        raise UserError(f"Every weight in {name} is 0. Raise at least one.")
    return tuple(pairs)


def reals(
    name: str, value: object, low: float = -math.inf, high: float = math.inf
) -> tuple[float, ...]:
    """A list of numbers, each from `low` to `high`."""
    return tuple(real(f"Each entry of {name}", item, low, high) for item in items(name, value))


def interval(
    name: str, value: object, low: float = -math.inf, high: float = math.inf
) -> tuple[float, ...]:
    """A rising pair of numbers, each from `low` to `high`."""
    pair = reals(name, value, low, high)
    if len(pair) != 2 or pair[0] >= pair[1]:
        raise UserError(f"{name} must be [lowest, highest], not {value!r}.")
    return pair
