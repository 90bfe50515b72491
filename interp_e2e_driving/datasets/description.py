"""dataset.json: what a folder of chunks holds, so that it can be used with no simulator."""

import dataclasses
import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.records import read_record, write_record

FORMAT_VERSION = 1
FILE_NAME = "dataset.json"

# A stored town of None is its world's default. What that is belongs to the format, so it stands
# here and does not follow the simulators.
_DEFAULT = "the default"
_DEFAULT_TOWNS = {"town-v0": "riverside", "carla-v0": "Town03"}
_CARLA_MAP = re.compile(r"(?:.*/)?(Town\d+(?:HD)?)(?:_Opt)?")  # _Opt: the same town, in layers


@dataclass(frozen=True)
class Town:
    name: str  # what the user calls it: a built-in name, or a map file's stem
    identity: str  # equal for one world frame; a map file counts by its content

    @classmethod
    def of(cls, town: str | None) -> "Town":
        if town is None or not Path(town).is_file():
            return cls(town or "default", town or _DEFAULT)
        digest = hashlib.sha256(Path(town).read_bytes()).hexdigest()[:12]
        return cls(Path(town).stem, f"the map with SHA-256 {digest}")

    def resolved(self, env_name: str) -> "Town":
        """Under the one identity that all ways of naming this town share. Compare only these."""
        if self.identity == _DEFAULT:
            name = _DEFAULT_TOWNS.get(env_name.rpartition(":")[2])
            return Town(name, name) if name else self
        carla_map = _CARLA_MAP.fullmatch(self.identity)
        return Town(carla_map[1], carla_map[1]) if carla_map else self


def with_towns_resolved(identity: Mapping[str, Any], env_name: str) -> dict[str, Any]:
    """A run's stored identity, in which earlier releases had towns as they were named."""
    now = dict(identity)
    for key in {"town", "towns of the workers"} & set(now):
        now[key] = [Town(town, town).resolved(env_name).identity for town in now[key]]
    return now | ({"town": sorted(set(now["town"]))} if "town" in now else {})


@dataclass(frozen=True)
class Description:
    """Every field is JSON."""

    env_name: str
    observations: dict[str, list[Any]]  # each one's shape and NumPy type
    action: dict[str, Any]
    task: dict[str, Any] | None  # the driving task's settings
    stream_towns: list[list[str]]  # stream i holds entry i, round and round
    blank: list[str] = field(default_factory=list)  # observations that were not recorded

    @classmethod
    def of(
        cls,
        env_name: str,
        observations: spaces.Dict,
        action: spaces.Space,
        task: DrivingSettings | None,
        towns: Sequence[Town],
    ) -> "Description":
        shapes = {name: [box.shape, np.dtype(box.dtype).name] for name, box in observations.items()}
        names = [f.name for f in dataclasses.fields(DrivingSettings)]
        settings = task and {k: v for k, v in dataclasses.asdict(task).items() if k in names}
        values = [env_name, shapes, _action_to_json(action), settings]
        return cls(*json.loads(json.dumps([*values, [[t.name, t.identity] for t in towns]])))

    @classmethod
    def read(cls, folder: Path) -> "Description":
        record = read_record(folder / FILE_NAME, FORMAT_VERSION)
        return cls(**{f.name: record[f.name] for f in dataclasses.fields(cls)})

    def write(self, folder: Path) -> None:
        write_record(folder / FILE_NAME, FORMAT_VERSION, dataclasses.asdict(self))

    @property
    def towns(self) -> list[Town]:
        return [Town(*town).resolved(self.env_name) for town in self.stream_towns]

    def driving_task(self) -> DrivingSettings | None:
        return None if self.task is None else DrivingSettings(**self.task)

    def observation_space(self) -> spaces.Dict:
        return spaces.Dict({name: _widest(*about) for name, about in self.observations.items()})

    def action_space(self) -> spaces.Space:
        if "count" in self.action:
            return spaces.Discrete(self.action["count"], start=self.action["start"])
        low, high = (np.array(self.action[end], self.action["dtype"]) for end in ("low", "high"))
        return spaces.Box(low, high, low.shape, self.action["dtype"])

    def keeping(self, names: Sequence[str], learned: Sequence[str] = ()) -> "Description":
        """With only these observations. Of the `learned` ones, at least one was recorded."""
        held = ", ".join(name for name in self.observations if name not in self.blank)
        for name in names:
            if name not in self.observations:
                raise UserError(
                    f"This run needs the observation {name!r}, and the data set holds only "
                    f"{held}. Collect it again, with {name!r} in train_eval.extra_names."
                )
        if learned and set(learned) <= set(self.blank):
            raise UserError(
                f"This run learns from {', '.join(learned)}, and the data set holds only {held}. "
                "Name a sensor that it has in train_eval.input_names."
            )
        return dataclasses.replace(self, observations={n: self.observations[n] for n in names})


def _action_to_json(space: spaces.Space) -> dict[str, Any]:
    if isinstance(space, spaces.Discrete):
        return {"count": int(space.n), "start": int(space.start)}
    if isinstance(space, spaces.Box):
        return {"low": space.low.tolist(), "high": space.high.tolist(), "dtype": space.dtype.name}
    raise UserError(f"action is a {type(space).__name__} space. Wrap it as a Box or a Discrete.")


def _widest(shape: Sequence[int], dtype: Any) -> spaces.Box:
    kind = np.dtype(dtype).kind
    if kind in "iu":
        return spaces.Box(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
    low, high = (0, 1) if kind == "b" else (-np.inf, np.inf)
    return spaces.Box(low, high, shape, dtype)
