"""Reads `--gin_param` without gin's registry, which would take TensorFlow's time to load."""

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from interp_e2e_driving.utils.errors import UserError, unknown_name
from interp_e2e_driving.utils.gin_text import Reference, read_bindings


class Bindings:
    """The user's values by configurable. Each is taken by what it concerns; none may be left."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._given: dict[str, dict[str, Any]] = defaultdict(dict)
        self._offered: list[str] = []
        for text in texts:
            try:
                found = read_bindings(text.strip())
            except ValueError:
                found = {}
            if not found or any(isinstance(value, Reference) for value in found.values()):
                raise UserError(
                    f"--gin_param={text} is not a binding of a plain value. Write it as "
                    "load_town_env.number_of_vehicles=20, with any text in quotes."
                )
            for name, value in found.items():
                # All driving here is evaluation, so that scope changes nothing.
                owner, _, parameter = name.removeprefix("eval/").rpartition(".")
                whole = isinstance(value, float) and value.is_integer() and parameter != "rules"
                self._given[owner.rpartition(".")[2]][parameter] = int(value) if whole else value

    def take(self, owner: str, names: Collection[str]) -> dict[str, Any]:
        self._offered += [f"{owner}.{name}" for name in names]
        return {name: self._given[owner].pop(name) for name in names if name in self._given[owner]}

    def take_fields(self, owner: str, kind: Any) -> dict[str, Any]:
        """Those that are fields of the dataclass `kind`."""
        return self.take(owner, [field.name for field in dataclasses.fields(kind)])

    def refuse_the_rest(self) -> None:
        for owner, values in self._given.items():
            for parameter in values:
                error = unknown_name("binding", f"{owner}.{parameter}", self._offered)
                raise UserError(
                    f"{str(error).partition(' Valid ones')[0]} With this agent and simulator, "
                    "docs/benchmark.md lists those that apply."
                )
