"""Holds the learner's GPUs in the Ray cluster, and says which ones they are."""

import contextlib
import os
from collections.abc import Iterator

from interp_e2e_driving.collection.settings import PoolSettings
from interp_e2e_driving.utils.errors import UserError


@contextlib.contextmanager
def reserved_for_learner(settings: PoolSettings) -> Iterator[list[int] | None]:
    """Gives their places among the GPUs that this process sees. None leaves the choice to it."""
    if not (settings.num_workers and settings.learner_gpus):
        yield None
        return
    from interp_e2e_driving.collection.ray_cluster import open_cluster  # Ray is slow to import

    cluster = open_cluster(settings)
    try:
        yield _places(cluster.learner_gpu_ids)
    finally:
        cluster.release()


def _places(ids: list[str]) -> list[int]:
    """Ray's ids are entries of its node's CUDA_VISIBLE_DEVICES, or CUDA's numbers without one."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None and all(map(str.isdecimal, ids)):
        return sorted(map(int, ids))
    entries = [entry.strip() for entry in (visible or "").split(",")]
    if not set(ids) <= set(entries):
        raise UserError(
            f"Ray has reserved GPU {', '.join(ids)} for the learner, but CUDA_VISIBLE_DEVICES is "
            f"{visible!r} here. Give the trainer the value that `ray start` had on this machine."
        )
    return sorted(map(entries.index, ids))
