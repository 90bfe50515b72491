"""A folder of TensorFlow checkpoints that survives a kill, a full disk and damage."""

import logging
import os
import re
import shutil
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

    def restore(self, step: int | None = None) -> dict[str, Any] | None:
        """Loads the newest sound save, or that of `step`. Returns its notes, or None if empty."""
        sound = self._newest_sound(step)
        if sound is None:
            if self._damaged:
                raise DamagedError(
                    f"No sound checkpoint is left in {self.path}. Restore that folder from a copy."
                )
            return None
        path = str(self.path / sound[0])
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
        return sound[1]

    def save(self, step: int, notes: dict[str, Any] | None = None) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        taken = [int(m[1]) for file in self.path.iterdir() if (m := _NAME.match(file.name))]
        name = f"save{max(taken, default=0) + 1}-step-{step}"
        self._checkpoint.write(str(self.path / name))
        for file in self.path.glob(f"{name}.*"):
            with file.open("rb") as written:
                os.fsync(written.fileno())
        write_record(self.path / f"{name}.json", FORMAT_VERSION, {"notes": notes or {}})
        # For tf.train.latest_checkpoint. Nothing here reads it.
        replace_file(self.path / "checkpoint", f'model_checkpoint_path: "{name}"\n')
        self._delete_all_but(self.names()[-self._kept :])

    def _newest_sound(self, step: int | None) -> tuple[str, dict[str, Any]] | None:
        for name in reversed(self.names()):
            if step not in (None, _step_of(name)):
                continue
            try:
                notes = read_record(self.path / f"{name}.json", FORMAT_VERSION)["notes"]
                reader = tf.train.load_checkpoint(str(self.path / name))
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


def _step_of(name: str) -> int:
    return int(name.rpartition("-")[2])
