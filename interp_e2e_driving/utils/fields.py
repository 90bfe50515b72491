"""Checks a dataclass of settings by what each field declares: its type, and its `Within`."""

import dataclasses
import inspect
import math
import types
import typing
from typing import Annotated, Any, Literal

from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError, unknown_name
from interp_e2e_driving.utils.schedules import Schedule

MAX_COUNT = 10**12


@dataclasses.dataclass(frozen=True)
class Within:
    """The limits of a number, as in `gamma: Annotated[float, Within(0, 1)] = 0.99`."""

    low: float = -math.inf
    high: float = math.inf
    above: bool = False  # `low` itself is refused
    multiple_of: int | None = None


Count = Annotated[int, Within(0)]
Interval = Annotated[int, Within(1)]
Share = Annotated[float, Within(0, 1)]
Weight = Annotated[float, Within(0)]
Rate = Annotated[float | Schedule, Within(0)]


def check_fields(settings: Any, owner: str) -> None:
    """Numbers, flags, strings and `Literal` choices are checked. Other types pass as they are."""
    for field in dataclasses.fields(settings):
        if (value := getattr(settings, field.name, field.default)) is not field.default:
            value = _checked(f"{owner}.{field.name}", value, _hint(type(settings), field))
            object.__setattr__(settings, field.name, value)


def _hint(cls: type, field: dataclasses.Field) -> Any:
    """A postponed annotation may name a type that is imported only for type checkers."""
    home = next(base for base in cls.__mro__ if field.name in inspect.get_annotations(base))
    alone = type("Alone", (), {"__annotations__": {"x": field.type}, "__module__": home.__module__})
    try:
        return typing.get_type_hints(alone, include_extras=True)["x"]
    except NameError:
        return Any


def _parts(hint: Any) -> tuple[list[Any], list[Any]]:
    """The types that a hint allows, and its annotations. `Rate | None` nests the two."""
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        kinds, notes = _parts(inner[0])
        return kinds, [*inner[1:], *notes]
    if origin in (typing.Union, types.UnionType):
        parts = [_parts(one) for one in inner]
        return [k for kinds, _ in parts for k in kinds], [n for _, notes in parts for n in notes]
    return [hint], []


def _checked(name: str, value: Any, hint: Any) -> Any:
    kinds, notes = _parts(hint)
    if Schedule in kinds and isinstance(value, type):
        raise UserError(f"{name} needs brackets after the schedule: @{value.__name__}().")
    if (Schedule in kinds and callable(value)) or (types.NoneType in kinds and value is None):
        return value
    kind, *others = [k for k in kinds if k not in (types.NoneType, Schedule)] or [Any]
    if others:
        return value
    if typing.get_origin(kind) is Literal and value not in typing.get_args(kind):
        raise unknown_name(name, value, [str(choice) for choice in typing.get_args(kind)])
    if kind in (int, float):
        return _number(name, value, kind, next((n for n in notes if isinstance(n, Within)), None))
    if kind in (bool, str):
        return (checks.flag if kind is bool else checks.text)(name, value)
    return value


def _number(name: str, value: Any, kind: type, limits: Within | None) -> float:
    low, high, above, multiple_of = dataclasses.astuple(limits or Within())
    if kind is float:
        value = checks.real(name, value, low, high)
    else:
        value = int(value) if isinstance(value, float) and value.is_integer() else value  # 1e4
        value = checks.whole(name, value, max(low, -MAX_COUNT), min(high, MAX_COUNT))
    if above and value == low:
        raise UserError(f"{name} must be above {low}.")
    if multiple_of and value % multiple_of:
        raise UserError(f"{name} must be a multiple of {multiple_of}, not {value}.")
    return value
