"""What a scenario is, and how one is made from its entry in a route file."""

import abc
import dataclasses
import math
import typing
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Literal

from interp_e2e_driving.environments.leaderboard.route_files import RouteSpec, ScenarioSpec
from interp_e2e_driving.environments.leaderboard.scenarios.stage import Stage
from interp_e2e_driving.utils import registry
from interp_e2e_driving.utils.errors import UserError

SCENARIOS = registry.Registry("A scenario's type")

Script = Iterator[None]
Side = Literal["left", "right"]
SIGNS = {"left": -1, "right": 1}


class NoRoomError(Exception):
    """The road at the trigger does not suit the scenario, which is then left out."""


@dataclasses.dataclass(frozen=True)
class Scenario(abc.ABC):
    """A subclass is a frozen dataclass. The route file may set its fields: a number, a text or a
    bool as `<distance value="12"/>`, and a pair of numbers as `<gaps from="25" to="50"/>`."""

    early_m: ClassVar[float] = 0.0  # before the trigger at which `play` starts, to set the scene
    ends_on_contact: ClassVar[bool] = True  # soon after the ego touches one of its actors
    timeout_s: ClassVar[float] = math.inf  # after which it is ended, and counted as timed out
    movable: ClassVar[bool] = False  # whether its trigger moves on past what another `reserves`

    def reserves(self, stage: Stage) -> float:
        """The place on the route up to which the ego cannot stop for anything else."""
        return stage.trigger

    @abc.abstractmethod
    def play(self, stage: Stage) -> Script:
        """A generator that sets the stage for one step of the world before each `yield`.

        When it returns, its actors go and its signals are released.
        """


def build_scenario(spec: ScenarioSpec) -> Scenario | None:
    """None if the kind is unknown. Parameters that the kind does not have are ignored."""
    if spec.kind not in SCENARIOS and ":" not in spec.kind:
        return None
    try:
        kind = SCENARIOS.find_subclass(spec.kind, Scenario)
        types = typing.get_type_hints(kind)
        names = {field.name for field in dataclasses.fields(kind)} & spec.parameters.keys()
        values = {name: _value(name, types[name], spec.parameters[name]) for name in sorted(names)}
        return registry.construct(kind, spec.kind, **values)
    except UserError as error:
        raise UserError(f"Scenario {spec.name}: {error}") from None


def check_scenarios(route: RouteSpec) -> None:
    """Refuses a route with a wrong parameter, or with a plug-in that cannot be loaded."""
    try:
        for spec in route.scenarios:
            build_scenario(spec)
    except UserError as error:
        raise UserError(f"Route {route.id}: {error}") from None


def _value(name: str, kind: Any, attributes: Mapping[str, str]) -> Any:
    if type(None) in typing.get_args(kind):
        kind = typing.get_args(kind)[0]
    text, choices = attributes.get("value", "").strip(), typing.get_args(kind)
    if typing.get_origin(kind) is tuple:
        return tuple(_number(name, end, attributes) for end in ("from", "to"))
    if kind is bool:
        if text.lower() not in ("true", "false"):
            raise UserError(f"<{name}> has the value {text!r}. Make it true or false.")
        return text.lower() == "true"
    if kind in (int, float):
        return kind(_number(name, "value", attributes))
    if typing.get_origin(kind) is Literal and text not in choices:
        raise UserError(f"<{name}> has the value {text!r}. Make it {' or '.join(choices)}.")
    return text


def _number(name: str, attribute: str, attributes: Mapping[str, str]) -> float:
    try:
        number = float(attributes[attribute])
    except (KeyError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise UserError(f'<{name}> needs a number as its {attribute}, such as {attribute}="12".')
    return number
