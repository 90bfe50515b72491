"""Finds the rig that a setting names."""

import json
import os
from pathlib import Path

from interp_e2e_driving.environments.driving.rig import Rig
from interp_e2e_driving.utils.errors import UserError

# Where a data set, a run, an export and a model's own folder keep their descriptions.
_RECORDS = ("dataset.json", "model/model.json", "model.json", "run.json", "rig.json")
_LARGEST_FILE = 64_000_000


def load_rig(source: object) -> Rig | None:
    """From a `Rig`, a dict, a JSON file, or the folder of a data set or a run.

    None stands for the default rig, which is also what a folder made without a rig holds.
    """
    if source is None:
        return None
    if not isinstance(source, str | os.PathLike):
        return Rig.from_json(source)
    path = Path(source).expanduser()
    if path.is_dir():
        found = [path / name for name in _RECORDS if (path / name).is_file()]
        if not found:
            raise UserError(
                f"The rig's folder {path} is neither a data set nor a run: it holds none of "
                f"{', '.join(_RECORDS)}."
            )
        path = found[0]
    value = _read(path)
    if isinstance(value, dict) and "format_version" in value:
        holders = (value, value.get("task"), value.get("arguments"), value.get("identity"))
        value = next((h["rig"] for h in holders if isinstance(h, dict) and h.get("rig")), None)
        if value is None:
            return None
    try:
        return Rig.from_json(value)
    except UserError as error:
        raise UserError(f"In {path}, {error}") from None


def _read(path: Path) -> object:
    try:
        if not path.is_file() or path.stat().st_size > _LARGEST_FILE:
            raise UserError(
                f"The rig {str(path)!r} does not exist, or is not a small file. Give a JSON file, "
                "the folder of a data set or a run, or a dict."
            )
        return json.loads(path.read_bytes())
    except OSError as error:
        raise UserError(f"The rig {path} cannot be read: {error.strerror}.") from None
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UserError(f"The rig {path} is not JSON: {error}. Mend it there.") from None
