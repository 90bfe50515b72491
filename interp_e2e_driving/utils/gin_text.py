"""Reads gin's syntax as plain values, without binding or calling anything."""

import tokenize
from dataclasses import dataclass
from typing import Any

from gin import config_parser


@dataclass(frozen=True)
class Reference:
    """A `@Configurable()` or a `%MACRO`. Like every other value here, its repr is gin's syntax."""

    text: str

    def __repr__(self) -> str:
        return self.text


class _KeepReferences(config_parser.ParserDelegate):
    def configurable_reference(self, scoped_configurable_name: str, evaluate: bool) -> Reference:
        return Reference(f"@{scoped_configurable_name}{'()' if evaluate else ''}")

    def macro(self, macro_name: str) -> Reference:
        return Reference(f"%{macro_name}")


def read_statements(text: str) -> list[Any]:
    return list(config_parser.ConfigParser(text, _KeepReferences()))


def read_bindings(text: str) -> dict[str, Any]:
    """Values by their binding's name, as written. Raises ValueError if it is not gin's syntax."""
    try:
        statements = read_statements(text)
    except (SyntaxError, TypeError, tokenize.TokenError) as error:
        raise ValueError(str(error)) from None
    return {
        f"{s.scope}/{s.selector}.{s.arg_name}".strip("/."): s.value
        for s in statements
        if isinstance(s, config_parser.BindingStatement)
    }


def same_value(first: Any, second: Any) -> bool:
    """Whether two values set the same thing, as a list and a tuple do."""
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(same_value, first, second))
    return bool(first == second)
