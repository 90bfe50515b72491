"""A folder of TensorFlow checkpoints that survives a kill, a full disk and damage."""

import atexit
import functools
import logging
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import tensorflow as tf

from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.records import DamagedError, read_record, replace_file, write_record

FORMAT_VERSION = 1
# The name of a variable that may start anew, as not every stored checkpoint holds it.
MAY_BE_ABSENT = "may_be_absent"
_LOG = logging.getLogger(__name__)
_NAME = re.compile(r"save(\d+)-step-(\d+)")


class CheckpointFolder:
    """Each save gets new files, and counts once its marker, `<name>.json`, is there."""

    def __init__(self, path: Path, kept: int = 1, **parts: Any) -> None:
        """`parts` are the objects to save, as for `tf.train.Checkpoint`."""
        self.path, self._kept = path, kept
        self._checkpoint = tf.train.Checkpoint(**parts)
        self._damaged: set[str] = set()

    def names(self) -> list[str]:
        """The finished saves, oldest first, without those found to be damaged."""
        found = [_NAME.fullmatch(marker.stem) for marker in self.path.glob("save*.json")]
        ordered = sorted(filter(None, found), key=lambda match: int(match[1]))
        return [match[0] for match in ordered if match[0] not in self._damaged]

    def steps(self) -> list[int]:
        return sorted({_step_of(name) for name in self.names()})

    def notes(self) -> dict[str, Any] | None:
        """What was noted with the newest sound save."""
        sound = self._newest_sound(None)
        return None if sound is None else sound[1]

    def find(self, step: int | None = None) -> str | None:
        """Where TensorFlow reads the newest sound save, or that of `step`. None if empty."""
        return self._required(step)[0]

    def restore(self, step: int | None = None) -> dict[str, Any] | None:
        """Loads that save. Returns its notes, or None if empty."""
        path, notes = self._required(step)
        if path is None:
            return None
        try:
            self._checkpoint.read(path).expect_partial()
            _, _, absent = tf.train.CheckpointView(path).diff(self._checkpoint)
            for part in absent:
                if isinstance(part, tf.Variable) and MAY_BE_ABSENT not in part.name:
                    raise ValueError(f"it lacks a variable {part.name} of shape {part.shape}")
        except ValueError as error:
            raise UserError(
                f"The checkpoint in {self.path} is of another model ({str(error)[:200]}). "
                "Use the bindings in its run's operative_config.gin."
            ) from None
        return notes

    def save(self, step: int, notes: dict[str, Any] | None = None, also: int | None = None) -> None:
        """Keeps the newest saves, and the newest one of the step `also`."""
        self.path.mkdir(parents=True, exist_ok=True)
        taken = [int(m[1]) for file in self.path.iterdir() if (m := _NAME.match(file.name))]
        name = f"save{max(taken, default=0) + 1}-step-{step}"
        self._checkpoint.write(str(literal(self.path) / name))
        for file in self.path.glob(f"{name}.*"):
            with file.open("rb") as written:
                os.fsync(written.fileno())
        write_record(self.path / f"{name}.json", FORMAT_VERSION, {"notes": notes or {}})
        names = self._point_to_newest()
        self._delete_all_but(names[-self._kept :] + [n for n in names if _step_of(n) == also][-1:])

    def set_aside_after(self, step: int, folder: Path) -> None:
        """Moves the later saves into `folder`, in place of what it held."""
        if later := [name for name in self.names() if _step_of(name) > step]:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        for name in reversed(later):
            for file in sorted(self.path.glob(f"{name}.*"), key=lambda f: f.suffix != ".json"):
                file.rename(folder / file.name)
        self._point_to_newest()

    def _point_to_newest(self) -> list[str]:
        """For tf.train.latest_checkpoint. Nothing here reads it."""
        names = self.names()
        replace_file(self.path / "checkpoint", f'model_checkpoint_path: "{names[-1]}"\n')
        return names

    def _required(self, step: int | None) -> tuple[str | None, dict[str, Any] | None]:
        if sound := self._newest_sound(step):
            return str(literal(self.path) / sound[0]), sound[1]
        if self._damaged:
            raise DamagedError(
                f"No sound checkpoint is left in {self.path}. Restore that folder from a copy."
            )
        return None, None

    def _newest_sound(self, step: int | None) -> tuple[str, dict[str, Any]] | None:
        for name in reversed(self.names()):
            if step not in (None, _step_of(name)):
                continue
            try:
                notes = read_record(self.path / f"{name}.json", FORMAT_VERSION)["notes"]
                reader = tf.train.load_checkpoint(str(literal(self.path) / name))
                for key in reader.get_variable_to_shape_map():
                    reader.get_tensor(key)  # which verifies its checksum
                return name, notes
            except (DamagedError, tf.errors.OpError, LookupError, RuntimeError):
                _LOG.warning("Skipping the damaged checkpoint %s.", self.path / name)
                self._damaged.add(name)
        return None

    def _delete_all_but(self, kept: list[str]) -> None:
        """Markers go first, so that a kill leaves none without its weights."""
        for file in sorted(self.path.iterdir(), key=lambda file: file.suffix != ".json"):
            match = _NAME.match(file.name)
            if match and match[0] not in kept:
                (shutil.rmtree if file.is_dir() else os.unlink)(file)


def literal(folder: Path) -> Path:
    """The folder by a path in which TensorFlow finds nothing to take for a pattern."""
    return _link_to(folder.absolute()) if re.search(r"[*?[\\]", str(folder)) else folder


@functools.cache
def _link_to(folder: Path) -> Path:
    """It lasts as long as the process, since TensorFlow reads some values only at first use."""
    link = Path(tempfile.mkdtemp()) / "folder"
    atexit.register(shutil.rmtree, link.parent, ignore_errors=True)
    link.symlink_to(folder)
    return link


def _step_of(name: str) -> int:
    return int(name.rpartition("-")[2])
