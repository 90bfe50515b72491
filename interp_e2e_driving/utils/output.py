"""Quotes what a child process has printed to a file."""

import os
from typing import IO

_TAIL_BYTES = 3000


def output_tail(output: IO[bytes]) -> str:
    output.seek(max(0, output.seek(0, os.SEEK_END) - _TAIL_BYTES))
    return output.read().decode(errors="replace").strip()


def last_output(output: IO[bytes] | None) -> str:
    """A sentence to append to a message, or nothing if nothing was printed."""
    tail = "" if output is None else output_tail(output)
    return f" Its last output:\n{tail}" if tail else ""
