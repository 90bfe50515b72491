"""What the robot simulators share: the common settings, and the choice of observations."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError, unknown_name

CAMERA, DEPTH, STATE = "camera", "depth", "state"
DATA_SETTINGS = (  # those that make one replay's frames alike, besides the observations' shapes
    *("task", "action_repeat", "control_mode", "cameras", "reward", "relative_reward"),
    *("action_scale", "action_form", "scene", "robots", "camera"),
)

_Settings = TypeVar("_Settings", bound="RobotSettings")
_Source = TypeVar("_Source")


@dataclass(frozen=True)
class RobotSettings:
    """Values survive JSON: a list is accepted wherever a tuple is shown."""

    obs_channels: tuple[str, ...] | None = None  # the only observations to make
    max_time_episode: int | None = None  # steps of the simulator, so before action repeat
    action_repeat: int = 1  # steps of the simulator for each action

    def __post_init__(self) -> None:
        self._check_optional("obs_channels", names)
        self._check_optional("max_time_episode", checks.whole, 1, 10**9)
        self._check("action_repeat", checks.whole, 1, 1000)

    @classmethod
    def from_mapping(cls: type[_Settings], values: Mapping[str, Any]) -> _Settings:
        known = {field.name for field in dataclasses.fields(cls)}
        if unknown := sorted(values.keys() - known):
            raise unknown_name("setting", unknown[0], known)
        return cls(**values)

    def chosen(self, offered: Mapping[str, _Source]) -> dict[str, _Source]:
        """Those of the offered observations that are wanted."""
        for name in self.obs_channels or ():
            if name not in offered:
                raise unknown_name("observation", name, offered)
        return {name: offered[name] for name in self.obs_channels or offered}

    def _check(self, name: str, check: Callable[..., object], *limits: Any) -> None:
        object.__setattr__(self, name, check(name, getattr(self, name), *limits))

    def _check_optional(self, name: str, check: Callable[..., object], *limits: Any) -> None:
        if getattr(self, name) is not None:
            self._check(name, check, *limits)


def names(name: str, value: object) -> tuple[str, ...]:
    """A list of strings, without repeats."""
    entries = (checks.text(f"Each entry of {name}", entry) for entry in checks.items(name, value))
    return tuple(dict.fromkeys(entries))


def mapping(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise UserError(f"{name} must be a dict, not {value!r}.")
    return dict(value)


def one_of(name: str, value: object, valid: tuple[str, ...]) -> object:
    if value not in valid:
        raise unknown_name(name, value, valid)
    return value


def view(value: Any) -> np.ndarray:
    """A tensor as an array. On the CPU the two share their memory, which simulators reuse."""
    return value.numpy(force=True) if hasattr(value, "numpy") else np.asarray(value)
