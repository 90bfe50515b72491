"""A user's reward function and wrappers: how they are named, found and applied."""

import functools
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium

from interp_e2e_driving.utils import registry
from interp_e2e_driving.utils.errors import UserError


def split(entry: Any, binding: str) -> tuple[Any, dict[str, Any]]:
    """A plug-in as its name, class or function, and its keyword arguments."""
    match entry:
        case functools.partial(args=()):
            return entry.func, dict(entry.keywords)
        case [part, dict(arguments)] if isinstance(part, str) or callable(part):
            return part, arguments
        case _ if isinstance(entry, str) or callable(entry):
            return entry, {}
    raise UserError(
        f"{binding} takes 'package.module:Name', or ('package.module:Name', {{'argument': 1}}), "
        f"not {entry!r}."
    )


def path_of(part: Any) -> str:
    """'package.module:Name', for a class or a function."""
    named = hasattr(part, "__qualname__")
    return f"{part.__module__}:{part.__qualname__}" if named else str(part)


def caller(entry: Any, binding: str) -> tuple[str, Callable[[Any], Any]]:
    """The plug-in's name, and a function that calls it and reports its failure as the user's."""
    part, arguments = split(entry, binding)
    function = registry.load(part, binding) if isinstance(part, str) else part

    def call(argument: Any) -> Any:
        try:
            return function(argument, **arguments)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise UserError(
                f"{binding} names {path_of(part)!r}, which raised {error!r} at {place.filename}, "
                f"line {place.lineno}. Correct it, or its arguments."
            ) from error

    return path_of(part), call


def wrap(env: Any, wrappers: Sequence[Any]) -> Any:
    """Applies the wrappers to an environment or a batch, the first innermost."""
    kind = gymnasium.Env if isinstance(env, gymnasium.Env) else gymnasium.vector.VectorEnv
    for entry in wrappers:
        name, wrapper = caller(entry, "wrappers")
        if not isinstance(env := wrapper(env), kind):
            raise UserError(
                f"The wrapper {name!r} gave {env!r}, which is no Gymnasium {kind.__name__}. Derive "
                "it from gymnasium.Wrapper, or for a batch from gymnasium.vector.VectorWrapper."
            )
    return env
