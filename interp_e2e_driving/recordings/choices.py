"""What a user may have to say about a log, as keyword arguments and as flags."""

import argparse
import dataclasses
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from interp_e2e_driving.utils.errors import UserError

FROM_LIDAR = "lidar"  # the value of `poses` that asks for lidar odometry
_MOST_LISTED = 30


def _flag(kind: type, metavar: str, about: str) -> Any:
    return dataclasses.field(
        default=None, metadata={"type": kind, "metavar": metavar, "help": about}
    )


@dataclasses.dataclass(frozen=True)
class Choices:
    """None leaves the matter to the log."""

    sequence: str | None = _flag(str, "NAME", "which drive, sequence or scene, of several")
    lidar: str | None = _flag(str, "NAME", "which lidar topic or channel, of several")
    camera: str | None = _flag(str, "NAME", "the main camera (default: the one that faces ahead)")
    poses: str | None = _flag(str, "SOURCE", "an odometry topic, or 'lidar' for lidar odometry")
    calibration: str | None = _flag(str, "DIR", "where KITTI's calibration files are")
    lidar_yaw: float | None = _flag(
        float, "DEGREES", "where the lidar's x axis points, anticlockwise from straight ahead"
    )
    rate: float | None = _flag(float, "HZ", "scans a second, without timestamps (default: 10)")
    point_floats: int | None = _flag(int, "N", "float32 numbers for each point of a .bin scan")

    def __post_init__(self) -> None:
        if self.rate is not None and not 0 < self.rate < math.inf:
            raise UserError(f"--rate must be above 0 scans a second, not {self.rate}.")
        if self.lidar_yaw is not None and not math.isfinite(self.lidar_yaw):
            raise UserError(f"--lidar_yaw must be a number of degrees, not {self.lidar_yaw}.")
        if self.point_floats is not None and self.point_floats < 3:
            raise UserError(f"--point_floats must be at least 3, not {self.point_floats}.")

    @property
    def period(self) -> float:
        """Seconds between scans that have no timestamps."""
        return 1 / (self.rate or 10.0)


def add_log_flags(parser: argparse.ArgumentParser) -> None:
    """Gives a command one flag for each choice."""
    group = parser.add_argument_group("what a log may leave open")
    for field in dataclasses.fields(Choices):
        group.add_argument(f"--{field.name}", **field.metadata)


def log_choices(flags: argparse.Namespace) -> dict[str, Any]:
    """The choices that were made by flag, as keyword arguments of `open_log`."""
    values = {field.name: getattr(flags, field.name) for field in dataclasses.fields(Choices)}
    return {name: value for name, value in values.items() if value is not None}


def choose(names: Sequence[str], wanted: str | None, flag: str, what: str, where: Path) -> str:
    """The only name, or the one that is `wanted`, or else the only one that holds `wanted`."""
    fitting = [name for name in names if wanted is None or wanted in name]
    fitting = [name for name in fitting if name.strip("/") == (wanted or "").strip("/")] or fitting
    if len(fitting) == 1:
        return fitting[0]
    if not names:
        raise UserError(f"{where} holds no {what}. Leave out --{flag}.")
    shown = fitting or names
    listed = "".join(f"\n  --{flag}={name}" for name in shown[:_MOST_LISTED])
    if len(shown) > _MOST_LISTED:
        listed += f"\n  and {len(shown) - _MOST_LISTED} more"
    if not fitting:
        raise UserError(f"None of the {what} in {where} is {wanted!r}. Choose one:{listed}")
    raise UserError(f"{where} holds {len(fitting)} {what}. Choose one:{listed}")
