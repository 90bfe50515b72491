"""What the trainer and a worker say to each other.

A message is JSON followed by plain buffers. Pickles would not load across NumPy versions.
"""

import json
import struct
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from gymnasium import spaces

from interp_e2e_driving.collection.policies import WorkerPolicy
from interp_e2e_driving.replay import FIRST, Frames, PackedFrames
from interp_e2e_driving.replay.frames import spec_from_json, spec_to_json
from interp_e2e_driving.utils.errors import UserError

Message = dict[str, Any]

_LENGTH = struct.Struct("<Q")
_BUFFER = "__buffer__"


def encode(message: Message) -> bytes:
    """Serializes JSON values, bytes and NumPy arrays, nested in any way."""
    buffers: list[bytes] = []
    size = 0

    def set_aside(value: Any) -> Any:
        nonlocal size
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            data, layout = value.tobytes(), [value.dtype.str, value.shape]
        elif isinstance(value, bytes):
            data, layout = value, None
        else:
            raise UserError(
                f"{value!r} cannot be sent to a worker. Settings of environments and policies "
                "must be numbers, strings, lists or dicts."
            )
        buffers.append(data)
        size += len(data)
        return {_BUFFER: [size - len(data), size, layout]}

    text = json.dumps(message, default=set_aside).encode()
    return b"".join([_LENGTH.pack(len(text)), text, *buffers])


def decode(data: bytes) -> Message:
    text_end = _LENGTH.size + _LENGTH.unpack_from(data)[0]
    buffers = memoryview(data)[text_end:]

    def put_back(value: dict[str, Any]) -> Any:
        if _BUFFER not in value:
            return value
        start, end, layout = value[_BUFFER]
        if layout is None:
            return bytes(buffers[start:end])
        return np.frombuffer(buffers[start:end], layout[0]).reshape(layout[1]).copy()

    return json.loads(data[_LENGTH.size : text_end], object_hook=put_back)


def reset_request(seed: int) -> Message:
    return {"call": "reset", "seed": int(seed)}


def step_request(action: np.ndarray) -> Message:
    return {"call": "step", "action": np.asarray(action)}


def play_request(policy: WorkerPolicy, seed: int | None) -> Message:
    """Asks for the next piece of an episode. A seed starts a new episode."""
    return {"call": "play", "policy": asdict(policy), "seed": None if seed is None else int(seed)}


def calls_for(requests: Mapping[int, Message], unread: Collection[str]) -> list[Message]:
    """What a worker is told, one after the other, to answer these requests of its rows.

    Resets and steps never share a call, since each has a time limit of its own.
    """
    seeds = {row: r["seed"] for row, r in requests.items() if r.get("seed") is not None}
    running = [row for row in requests if row not in seeds]
    policy = next(iter(requests.values())).get("policy")
    reset = {"call": "reset", "rows": list(seeds), "seeds": list(seeds.values()), "policy": policy}
    calls: list[Message] = [reset | {"unread": list(unread)}] if seeds else []
    if policy is not None:
        calls.append({"call": "play", "rows": list(requests)})
    elif running:  # first, so that the rows that start are not moved before they have an action
        actions = [requests[row]["action"] for row in running]
        calls.insert(0, {"call": "step", "rows": running, "actions": actions})
    calls[0]["running"] = running
    return calls


@dataclass(frozen=True)
class EpisodeSummary:
    episode_return: float
    length: int  # in steps, which is one less than its frames
    metrics: dict[str, float]  # the simulator's own, from its last info["episode_metrics"]


@dataclass(frozen=True)
class Piece:
    """The next frames of a worker's episode: its answer to a reset, step or play request."""

    frames: PackedFrames | None = None
    newest: Frames | None = None  # for a policy in the trainer: the same frame, not compressed
    summary: EpisodeSummary | None = None  # if the episode ends with these frames
    cut_off: bool = False  # if the episode broke after these frames
    outcome: Message | None = None  # the simulator's last info[OUTCOME], which no replay keeps

    @classmethod
    def from_message(cls, message: Message) -> "Piece":
        frames, summary = message.get("frames"), message.get("summary")
        packed = None
        if frames is not None:
            packed = PackedFrames(spec_from_json(frames["spec"]), frames["columns"])
        return cls(
            packed,
            message.get("newest"),
            None if summary is None else EpisodeSummary(**summary),
            message.get("cut_off", False),
            message.get("outcome"),
        )

    def to_message(self) -> Message:
        frames = None
        if self.frames is not None:
            frames = {"spec": spec_to_json(self.frames.spec), "columns": self.frames.columns}
        summary = None if self.summary is None else asdict(self.summary)
        return {
            "frames": frames,
            "newest": self.newest,
            "summary": summary,
            "cut_off": self.cut_off,
            "outcome": self.outcome,
        }

    @property
    def ends_episode(self) -> bool:
        return self.cut_off or self.summary is not None

    @property
    def steps(self) -> int:
        if self.frames is None:
            return 0
        return len(self.frames) - int(self.frames.columns["step_type"][0] == FIRST)


def joined(parts: Sequence[Piece]) -> Piece:
    """Consecutive pieces of one episode, as one."""
    if len(parts) == 1:
        return parts[0]
    kept = [part.frames for part in parts if part.frames is not None]
    return replace(parts[-1], frames=PackedFrames.join(kept) if kept else None)


def space_to_message(space: spaces.Space) -> Message:
    if isinstance(space, spaces.Dict):
        return {"Dict": {key: space_to_message(inner) for key, inner in space.spaces.items()}}
    if isinstance(space, spaces.Box):
        return {"Box": [space.low, space.high]}
    if isinstance(space, spaces.Discrete):
        return {"Discrete": [space.n, space.start]}
    raise UserError(
        f"Actions of type {type(space).__name__} are not supported. "
        "Wrap the environment so that it takes a Box or a Discrete."
    )


def space_from_message(message: Message) -> Any:
    ((kind, value),) = message.items()
    if kind == "Dict":
        return spaces.Dict({key: space_from_message(inner) for key, inner in value.items()})
    if kind == "Box":
        return spaces.Box(value[0], value[1], value[0].shape, value[0].dtype)
    return spaces.Discrete(value[0], start=value[1])
