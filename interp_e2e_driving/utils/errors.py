"""Failures that the command line reports as one message, without a traceback."""

import difflib
from collections.abc import Collection


class UserError(ValueError):
    """The user's input is wrong (exit status 2). The message names the cause and the fix."""


class RunError(RuntimeError):
    """The run cannot go on for a known reason that is not its input (exit status 1)."""


class DivergedError(RunError):
    """The weights can no longer be trusted, and must not be saved."""


def unknown_name(what: str, name: object, valid: Collection[str]) -> UserError:
    """The error for a name that is not among `valid`, with the likeliest one suggested."""
    close = difflib.get_close_matches(str(name), list(valid), n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return UserError(f"Unknown {what} {name!r}.{hint} Valid ones: {', '.join(sorted(valid))}.")
