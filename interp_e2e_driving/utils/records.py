"""Small files that are replaced whole, and JSON records that carry a format version."""

import contextlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from interp_e2e_driving.utils.errors import UserError


class DamagedError(UserError):
    """A stored file is missing, torn or altered."""


def replace_file(path: Path, content: str | bytes) -> None:
    """Writes so that a kill at any moment leaves the old file or the new one."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_steps(path: Path) -> list[dict[str, Any]]:
    """The lines of a file such as metrics.jsonl, if it exists. Torn ones are passed over."""
    lines = []
    for text in path.read_bytes().splitlines() if path.exists() else ():
        with contextlib.suppress(ValueError, AttributeError, TypeError):
            line = json.loads(text)
            lines.append(line | {"step": int(line.get("step", 0))})
    return lines


def write_record(path: Path, version: int, record: Mapping[str, Any]) -> None:
    replace_file(path, json.dumps({"format_version": version, **record}, indent=2) + "\n")


def read_record(path: Path, newest_version: int) -> dict[str, Any]:
    try:
        record = json.loads(path.read_bytes())
        version = int(record["format_version"])
    except (OSError, ValueError, KeyError, TypeError):
        raise DamagedError(f"{path} is damaged or unreadable. Restore it from a copy.") from None
    if version > newest_version:
        raise UserError(
            f"{path} has format version {version}, and this release reads up to "
            f"{newest_version}. Upgrade interp-e2e-driving."
        )
    return record
