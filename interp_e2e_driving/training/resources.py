"""Refuses a run that cannot fit in memory or on disk, and explains a shortage met later."""

import contextlib
import errno
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import psutil
import tensorflow as tf

from interp_e2e_driving.config import gin_files
from interp_e2e_driving.replay import ReplayStore
from interp_e2e_driving.utils.errors import RunError, UserError

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_WEIGHT_COPIES = 4  # a weight, its gradient, and the optimizer's two moments


def check_memory(step_bytes: dict[str, int]) -> None:
    """`step_bytes` holds the least that a training step needs, by the binding that sets it."""
    if tf.config.get_visible_devices("GPU"):  # whose shortage TensorFlow reports at the first step
        return
    there = _memory()
    for binding, needed in step_bytes.items():
        if needed > there:
            raise UserError(
                f"Training needs over {needed / 1e9:.0f} GB of memory, and this machine "
                f"has {there / 1e9:.0f} GB. {_smaller_step(binding)}"
            )


@contextlib.contextmanager
def bounding_weights() -> Iterator[None]:
    """Refuses networks that cannot be trained in this machine's memory, as they are being built."""
    room = _memory() / _WEIGHT_COPIES

    def too_large() -> UserError:
        return UserError(
            f"The networks are too large for this machine's {_memory() / 1e9:.0f} GB of memory. "
            f"Lower {gin_files.largest_size() or 'their width'}."
        )

    def counting(create: Callable[..., tf.Variable], **options: Any) -> tf.Variable:
        nonlocal room
        variable = create(**options)
        room -= (variable.shape.num_elements() or 0) * variable.dtype.size
        if room < 0:
            raise too_large()
        return variable

    try:
        with tf.variable_creator_scope(counting):
            yield
    except tf.errors.ResourceExhaustedError:
        raise too_large() from None


def check_disk(store: ReplayStore, frames: int, binding: str) -> None:
    """Whether `frames` frames will fit, going by the size of those that are stored."""
    if not 0 < store.num_frames < frames:
        return
    each, free = store.bytes_per_frame(), shutil.disk_usage(store.path).free
    if (frames - store.num_frames) * each > free:
        raise UserError(
            f"The replay's {frames} frames need {frames * each / 1e9:.3g} GB, and the disk of "
            f"{store.path} has {free / 1e9:.3g} GB free. Lower train_eval.{binding}, or pass "
            "another --root_dir."
        )


@contextlib.contextmanager
def explaining_shortage(folder: Path) -> Iterator[None]:
    """Turns a full disk, or memory that has run out, into one message."""
    full = RunError(
        f"The disk of {folder} is full. The last checkpoint is whole: free some space, and the "
        "same command resumes."
    )
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise full from None
    except tf.errors.OpError as error:
        if "No space left" in error.message or "quota exceeded" in error.message:
            raise full from None
        if not isinstance(error, tf.errors.ResourceExhaustedError):
            raise
        sizes = "train_eval.model_batch_size or batch_size"
        raise RunError(f"Memory has run out. {_smaller_step(sizes)}") from None


def _smaller_step(binding: str) -> str:
    size = gin_files.largest_size()
    others = "train_eval.sequence_length or obs_size"
    return f"Lower {binding}, or else {size + ', ' if size else ''}{others}."


def _memory() -> int:
    there = psutil.virtual_memory().total
    for path in _CGROUP_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            there = min(there, int(Path(path).read_text()))
    return there
