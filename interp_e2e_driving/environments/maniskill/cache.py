"""Start states that are made once, and restored in place of the task's own reset."""

import logging
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from interp_e2e_driving.environments.maniskill import trees
from interp_e2e_driving.environments.maniskill.seeds import CACHED_RESETS, SeedStream
from interp_e2e_driving.environments.maniskill.settings import ManiSkillSettings
from interp_e2e_driving.environments.maniskill.simulator import Simulator, Start
from interp_e2e_driving.environments.robots import view
from interp_e2e_driving.utils.errors import UserError

logger = logging.getLogger(__name__)

CACHING = ("num_resets", "cache_seed", "cache_device", "cache_observations")
_MAX_REPEATS = 200  # start states in a row that are known already, after which no more are sought


class ResetCache:
    def __init__(self, simulator: Simulator, settings: ManiSkillSettings) -> None:
        """Making it ends every running episode."""
        if simulator.task.reconfiguration_freq:
            raise UserError(
                f"{settings.task} rebuilds its scene at resets, so a cached state would not fit "
                "it. Set make_kwargs={'reconfiguration_freq': 0}, or use no cache."
            )
        if kept := simulator.episode_attributes():
            raise UserError(
                f"{settings.task} keeps part of each episode outside the physics, in "
                f"{', '.join(kept)}, which a cached reset would not restore. Remove num_resets "
                "and reset_states."
            )
        observations: trees.Arrays | None
        if settings.reset_states is None:
            states, observations = _generate(simulator, settings)
        else:
            states, observations = _adopt(simulator, settings.reset_states)
        self._count = len(next(trees.leaves(states))[1])
        self._observations = observations if settings.cache_observations else None
        try:
            self._states = trees.apply(lambda x: simulator.tensor(x, settings.cache_device), states)
        except (RuntimeError, AssertionError) as error:
            raise UserError(
                f"torch cannot use cache_device={settings.cache_device!r}. Try 'cpu'."
            ) from error

    def reset(self, simulator: Simulator, rows: np.ndarray, seeds: Sequence[int]) -> Start:
        """Each row's seed alone picks its state."""
        picks = [int(np.random.SeedSequence(s).generate_state(1)[0]) % self._count for s in seeds]
        observation = self._observations and trees.take(self._observations, picks)
        return simulator.reset_to_states(rows, trees.take(self._states, picks), observation)

    def save(self, path: str | Path) -> None:
        content = {"env_states": self._states, "obs": self._observations or {}}
        arrays: dict[str, Any] = {key: view(leaf) for key, leaf in trees.leaves(content)}
        with Path(path).expanduser().open("wb") as file:
            np.savez_compressed(file, **arrays)


def _generate(simulator: Simulator, settings: ManiSkillSettings) -> tuple[Any, trees.Arrays]:
    stream, everyone = SeedStream(settings.cache_seed, CACHED_RESETS), np.arange(simulator.size)
    found: dict[bytes, Any] = {}
    repeats = 0
    while len(found) < settings.num_resets and repeats < _MAX_REPEATS:
        observation, _ = simulator.reset(everyone, stream.draw(simulator.size).tolist())
        states = simulator.states()
        for row in everyone:
            start = trees.take({"states": states, "observation": observation}, [row])
            key = b"".join(leaf.tobytes() for _, leaf in trees.leaves(start["states"]))
            repeats = repeats + 1 if key in found else 0
            found.setdefault(key, start)
    if len(found) < settings.num_resets:
        logger.warning(
            "%s has only %d different start states; all are cached.", settings.task, len(found)
        )
    kept = list(found.values())[: settings.num_resets]
    joined = trees.apply(lambda *parts: np.concatenate(parts), *kept)
    return joined["states"], joined["observation"]


def _adopt(simulator: Simulator, given: Any) -> tuple[Any, trees.Arrays | None]:
    content = given if isinstance(given, Mapping) else _read(given)
    if "env_states" not in content or set(content) - {"env_states", "obs"}:
        raise UserError(
            f"reset_states must hold 'env_states' and may hold 'obs', not {sorted(content)}."
        )
    states = trees.apply(lambda leaf: view(leaf).astype(np.float32), content["env_states"])
    own = simulator.states()
    if not isinstance(states, Mapping):  # as `get_state` gives them
        own = np.concatenate([x.reshape(len(x), -1) for _, x in trees.leaves(own)], axis=1)
    count = _rows("env_states", states, {key: x.shape[1:] for key, x in trees.leaves(own)})
    if content.get("obs") is None:
        return states, None
    boxes, observations = simulator.reader.space, content["obs"]
    if not isinstance(observations, Mapping) or "sensor_data" in observations:  # ManiSkill's form
        try:
            observations = simulator.reader.read(observations)
        except (KeyError, IndexError) as error:
            raise UserError(f"The obs in reset_states lack {error}. Leave them out.") from error
    observations = trees.apply(view, observations)
    if _rows("obs", observations, {name: box.shape for name, box in boxes.items()}) != count:
        raise UserError(f"reset_states needs one of obs for each of its {count} env_states.")
    return states, {name: observations[name].astype(box.dtype) for name, box in boxes.items()}


def _rows(name: str, tree: Any, shapes: Mapping[str, Any]) -> int:
    """How many entries `tree` has, each of which must have these shapes."""
    found = {key: leaf.shape for key, leaf in trees.leaves(tree)}
    counts = {shape[0] if shape else 0 for shape in found.values()}
    if {key: shape[1:] for key, shape in found.items()} != shapes or len(counts) > 1 or 0 in counts:
        raise UserError(
            f"The {name} in reset_states have the shapes {found}, but this task needs one or more "
            f"rows of {dict(shapes)}. Make them with the same task and settings."
        )
    return counts.pop()


def _read(path: str) -> dict[str, Any]:
    content: dict[str, Any] = {}
    try:
        with np.load(Path(path).expanduser(), allow_pickle=False) as file:
            for name in file.files:
                # Only the controller's state lies deeper, and an actor's name may hold a slash.
                *parents, last = name.split("/", -1 if "/controller/" in name else 2)
                branch = content
                for parent in parents:
                    branch = branch.setdefault(parent, {})
                branch[last] = file[name]
    except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise UserError(
            f"reset_states={path!r} cannot be read as an .npz file. "
            "Write one with save_reset_states()."
        ) from error
    return content
