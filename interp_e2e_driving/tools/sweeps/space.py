"""What `--sweep` says, and the variants that a grid or a random search makes of it."""

import hashlib
import itertools
import math
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError, unknown_name
from interp_e2e_driving.utils.gin_text import read_bindings

MAX_TRIALS = 10_000
_DISTRIBUTIONS = ("uniform", "loguniform", "randint")
_DRAWS_PER_SAMPLE = 50  # a small space has fewer variants than were asked for
_MAX_NAME = 80


@dataclass(frozen=True)
class Axis:
    """One swept binding: a list of values, or a distribution and its two ends."""

    binding: str
    values: Sequence[Any]
    distribution: str | None = None

    def draw(self, generator: random.Random) -> Any:
        if self.distribution is None:
            return generator.choice(self.values)
        low, high = self.values
        if self.distribution == "randint":
            return generator.randint(low, high)
        if self.distribution == "uniform":
            value = generator.uniform(low, high)
        else:
            value = math.exp(generator.uniform(math.log(low), math.log(high)))
        # Few digits read well, and a narrow range needs more of them.
        digits = 4 + max(0, round(math.log10(max(abs(low), abs(high)) / (high - low))))
        return float(min(max(float(f"{value:.{digits}g}"), low), high))


@dataclass(frozen=True, eq=False)
class Variant:
    """One value for each swept binding. It is run once for each seed."""

    values: dict[str, Any]

    @property
    def bindings(self) -> list[str]:
        return [f"{name}={value!r}" for name, value in self.values.items()]

    @property
    def label(self) -> str:
        return ", ".join(self.bindings) or "the given settings"

    @property
    def name(self) -> str:
        """For folders. It depends on the values alone, so a sweep can be widened later."""
        bindings = sorted(self.bindings)
        words = ",".join(re.sub(r"^[^=]*\.", "", binding) for binding in bindings)
        words = re.sub(r"[^\w.,=+-]+", "_", words.replace("'", ""), flags=re.ASCII)
        digest = hashlib.sha256("\n".join(bindings).encode()).hexdigest()[:8]
        return f"{words[:_MAX_NAME]}-{digest}" if bindings else "run"


def parse_axes(flags: Sequence[str]) -> list[Axis]:
    axes = [_parse_axis(flag) for flag in flags]
    names = [axis.binding for axis in axes]
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"--sweep names {twice[0]} twice. Put all its values in one list.")
    return axes


def grid(axes: Sequence[Axis]) -> list[Variant]:
    for axis in axes:
        if axis.distribution:
            raise UserError(
                f"{axis.binding} is drawn from {axis.distribution}(), so say how often: "
                "--samples=20. For a grid, list its values."
            )
    require_few(math.prod(len(axis.values) for axis in axes))
    names, lists = [axis.binding for axis in axes], [axis.values for axis in axes]
    return [Variant(dict(zip(names, row, strict=True))) for row in itertools.product(*lists)]


def sample(axes: Sequence[Axis], count: int, seed: int) -> list[Variant]:
    """Different variants, drawn at random. A larger `count` begins with the same ones."""
    checks.whole("--samples", count, 1, MAX_TRIALS)
    generators = {axis.binding: random.Random(f"{seed} {axis.binding}") for axis in axes}
    found: dict[str, Variant] = {}
    for _ in range(_DRAWS_PER_SAMPLE * count):
        variant = Variant({axis.binding: axis.draw(generators[axis.binding]) for axis in axes})
        found.setdefault(variant.name, variant)
        if len(found) == count:
            break
    return list(found.values())


def require_few(trials: int) -> None:
    if trials > MAX_TRIALS:
        raise UserError(
            f"That makes {trials:,} trials, and a sweep holds at most {MAX_TRIALS:,}. "
            "List fewer values, or draw from them with --samples."
        )


def _parse_axis(flag: str) -> Axis:
    name, _, text = (part.strip() for part in flag.partition("="))
    call = re.fullmatch(r"(\w+)\s*\((.*)\)", text, re.DOTALL)
    if call and call[1] not in _DISTRIBUTIONS:
        raise unknown_name(f"distribution in --sweep={flag}:", call[1], _DISTRIBUTIONS)
    try:
        read = read_bindings(f"{name} = {f'[{call[2]}]' if call else text}")
    except ValueError:
        read = {}
    values = read.get(name) if len(read) == 1 else None
    if not isinstance(values, list | tuple) or not values:
        raise UserError(
            f"--sweep={flag} is not a binding with a list of values in gin's syntax, where strings "
            "need quotes. Write it like --sweep=\"train_eval.agent_name=['sac', 'td3']\"."
        )
    if not call:
        return Axis(name, list({repr(value): value for value in values}.values()))
    ends = f"The range of {call[1]}() for {name}"
    low, _ = checks.interval(ends, values)
    if call[1] == "loguniform" and low <= 0:
        raise UserError(f"{ends} must lie above 0.")
    if call[1] == "randint":
        if any(end != int(end) for end in values):
            raise UserError(f"{ends} must be two whole numbers. For fractions, use uniform().")
        values = [int(end) for end in values]
    return Axis(name, values, call[1])
