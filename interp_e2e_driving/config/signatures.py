"""Makes a dataclass's fields the gin bindings of a function, so that each is declared once."""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable
from typing import Any, TypeVar

from interp_e2e_driving.utils import checks

Result = TypeVar("Result")


def takes_fields_of(*groups: Any) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Declares the groups' fields, with their defaults, in place of a function's `**kwargs`.

    The function receives only those that were given. `1e4` becomes an int where one is due.
    """
    fields = [field for group in groups for field in dataclasses.fields(group)]
    types = {name: kind for g in groups for name, kind in typing.get_type_hints(g).items()}

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        def tidy(name: str, value: Any) -> Any:
            kinds = typing.get_args(types.get(name)) or (types.get(name),)
            if int in kinds and isinstance(value, float) and value.is_integer():
                return int(value)
            if kinds == (bool,):
                return checks.flag(f"{function.__name__}.{name}", value)
            return value

        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Result:
            return function(*args, **{name: tidy(name, value) for name, value in kwargs.items()})

        parameters = inspect.signature(function).parameters.values()
        own = [p for p in parameters if p.kind is not p.VAR_KEYWORD]
        # gin reads the defaults of positional parameters only.
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        added = [inspect.Parameter(field.name, kind, default=field.default) for field in fields]
        wrapper.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        wrapper.groups = groups  # type: ignore[attr-defined]  # for the list of bindings
        del wrapper.__wrapped__  # or gin would look through it, and accept any name
        return wrapper

    return decorate
