"""Brings a gin file's job to its first training step, for the benchmarks that time those."""

import contextlib
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import gin
import tensorflow as tf

from interp_e2e_driving.agents import Context, make_builder
from interp_e2e_driving.config import gin_files
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.replay import ReplayStore
from interp_e2e_driving.training import train_eval
from interp_e2e_driving.training.experience import decoding
from interp_e2e_driving.utils.errors import UserError

_FRAMES = 600
_ONLY_COLLECTING = [
    f"train_eval.{binding}"
    for binding in (f"initial_collect_steps={_FRAMES}", "num_iterations=0", "num_eval_episodes=0")
]


class Ready(NamedTuple):
    settings: RunSettings
    job: Any  # it has a `trainer`
    store: ReplayStore
    building_s: float


@contextlib.contextmanager
def ready_to_learn(gin_file: str, bindings: list[str]) -> Iterator[Ready]:
    """Its replay is small, so the cache is cut to hold the share of it that it would in a run."""
    gin_files.load([gin_file], bindings)
    planned = RunSettings.from_bindings(gin.get_bindings(train_eval)).data
    cache_mb = planned.replay_cache_mb * _FRAMES // max(planned.initial_collect_steps, _FRAMES)
    gin.parse_config([*_ONLY_COLLECTING, f"train_eval.replay_cache_mb = {cache_mb}"])
    settings = RunSettings.from_bindings(gin.get_bindings(train_eval))
    with tempfile.TemporaryDirectory() as folder:
        job, building_s = _collect(settings, folder)
        if not hasattr(job, "trainer"):
            raise UserError(f"This times an agent that only learns a model. {gin_file}'s does not.")
        replay = next(Path(folder).rglob("replay_buffer"))
        store = ReplayStore(replay, None, read_only=True, **decoding(settings))
        job.start(store)
        try:
            yield Ready(settings, job, store, building_s)
        finally:
            job.stop()


def timed(work: Any) -> float:
    started = time.perf_counter()
    for result in tf.nest.flatten(work()):
        result.numpy()  # waits for a GPU
    return time.perf_counter() - started


def _collect(settings: RunSettings, folder: str) -> tuple[Any, float]:
    """An ordinary run that takes no step. Returns its job, and the seconds of building that."""
    kind, built = type(make_builder(settings.experiment.agent_name)), []
    original = kind.build

    def build(builder: Any, context: Context) -> Any:
        started = time.perf_counter()
        built.append((original(builder, context), time.perf_counter() - started))
        return built[0][0]

    with mock.patch.object(kind, "build", build), contextlib.redirect_stdout(None):
        train_eval(folder)
    return built[0]
