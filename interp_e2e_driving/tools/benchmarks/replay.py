"""Replay on real driving frames: size on disk, sampling time, and memory as it grows tenfold."""

import argparse
import gc
import itertools
import json
import multiprocessing
import statistics
import tempfile
import timeit
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from interp_e2e_driving.collection import Collector, PoolSettings, open_pool
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.replay import OBSERVATION, PackedFrames, ReplayStore
from interp_e2e_driving.replay.frames import is_large, value_bytes
from interp_e2e_driving.tools.benchmarks.collect import SCRIPTED

_LEARNER_IMAGES = [OBSERVATION + name for name in ("camera", "lidar", "roadmap")]
_PUBLISHED = [*_LEARNER_IMAGES, *(OBSERVATION + name for name in ("vh_clas", "vh_regr", "state"))]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--env_kwargs", type=json.loads, default={}, help="town-v0's settings, as a JSON object")
    add("--steps", type=int, default=3000, help="to drive; larger stores repeat these frames")
    add("--frames", type=int, default=20_000, help="in the store before it grows tenfold")


def run(args: argparse.Namespace) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        driven, grown = Path(scratch, "driven"), Path(scratch, "grown")
        store = ReplayStore(driven, None)
        with open_pool(EnvRecipe("town-v0", args.env_kwargs), PoolSettings()) as pool:
            Collector(pool, store, seed=0).collect(args.steps, SCRIPTED)
        store.close()
        on_disk = sum(file.stat().st_size for file in driven.iterdir())
        # A new process, so that the simulator's memory cannot hide the store's.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            growth = process.submit(_grow, driven, grown, args.frames).result()
        feeding = _feeding(driven)
    return {
        "raw_kb_per_frame": sum(value_bytes(*value) for value in store.spec.values()) / 1e3,
        "disk_kb_per_frame": on_disk / store.num_frames / 1e3,
        "published_batch": feeding,
        **growth,
    }


def growing(source: Path, folder: Path, frames: int) -> Iterator[ReplayStore]:
    """A store that repeats the episodes in `source`: with `frames`, then with ten times as many."""
    stored = ReplayStore(source, None, read_only=True)
    supply = enumerate(itertools.cycle([PackedFrames.pack(each) for each in stored.episodes()]))
    store = ReplayStore(folder, None)
    for goal in (frames, 10 * frames):
        while store.num_frames < goal:
            number, episode = next(supply)
            store.append(number % 2, episode)
        store.flush()
        yield store


def _feeding(folder: Path) -> dict[str, float]:
    """32 windows of 12 frames, with the keys that the published model learns from."""
    options = {
        "one_thread": {},
        "two_threads": {"threads": 2},
        "cached": {"frame_cache_mb": 2000, "threads": 2},
    }
    stores = {n: ReplayStore(folder, None, read_only=True, **x) for n, x in options.items()}
    keys = [key for key in stores["cached"].spec if key in _PUBLISHED or OBSERVATION not in key]
    rng, times = np.random.default_rng(0), defaultdict(list)
    for _ in range(stores["cached"].num_frames // 20):  # until it has met nearly every frame
        stores["cached"].sample(32, 12, rng, keys)
    for _ in range(8):  # in turns, so that all meet the same machine
        for name, store in stores.items():
            times[f"{name}_ms"].append(1e3 * _seconds(5, store.sample, 32, 12, rng, keys))
    figures = {name: round(statistics.median(x), 1) for name, x in times.items()}
    return figures | {"speed_up": round(figures["one_thread_ms"] / figures["two_threads_ms"], 2)}


def _grow(source: Path, folder: Path, frames: int) -> dict[str, Any]:
    figures, rng = {}, np.random.default_rng(0)
    names = ("small_store", "tenfold_store")
    for name, store in zip(names, growing(source, folder, frames), strict=True):
        small_keys = [key for key, value in store.spec.items() if not is_large(*value)]
        learner_keys = [key for key in _LEARNER_IMAGES if key in store.spec] + small_keys
        figures[name] = {
            "frames": store.num_frames,
            "batch_32x11_all_keys_ms": 1e3 * _seconds(60, store.sample, 32, 11, rng),
            "batch_8x6_learner_keys_ms": 1e3 * _seconds(500, store.sample, 8, 6, rng, learner_keys),
            "resident_mb": psutil.Process().memory_info().rss / 1e6,
            "reopen_s": _seconds(
                1, lambda: ReplayStore(folder, None, read_only=True).sample(8, 6, rng)
            ),
        }
    return figures


def _seconds(repeats: int, work: Callable[..., object], *arguments: Any) -> float:
    """The median."""
    times = timeit.repeat(lambda: work(*arguments), gc.enable, number=1, repeat=repeats)
    return statistics.median(times)
