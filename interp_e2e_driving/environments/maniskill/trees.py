"""Nested dicts of arrays or tensors, as ManiSkill's states and observations are."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

Arrays = dict[str, np.ndarray]  # each with a row for each environment


def apply(function: Callable[..., Any], tree: Any, *others: Any) -> Any:
    """Calls `function` on each leaf, together with the same leaf of the other trees."""
    if isinstance(tree, Mapping):
        return {key: apply(function, tree[key], *(o[key] for o in others)) for key in tree}
    return function(tree, *others)


def leaves(tree: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each leaf in order, with its keys joined by slashes."""
    if not isinstance(tree, Mapping):
        yield path, tree
        return
    for key, inner in tree.items():
        yield from leaves(inner, f"{path}/{key}" if path else key)


def take(tree: Any, rows: Any) -> Any:
    return apply(lambda leaf: leaf[rows], tree)


def with_rows(old: Arrays, rows: np.ndarray, new: Arrays) -> Arrays:
    """A copy of `old` in which `rows` hold `new`. Whoever holds `old` sees no change."""
    merged = {key: value.copy() for key, value in old.items()}
    for key in merged.keys() & new.keys():
        merged[key][rows] = new[key]
    return merged
