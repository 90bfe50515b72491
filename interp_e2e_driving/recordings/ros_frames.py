"""The tree of frames that /tf and /tf_static describe, over the last few seconds."""

import bisect
import collections

import numpy as np

from interp_e2e_driving.recordings import geometry
from interp_e2e_driving.recordings.calibration import SAME_MOMENT

_KEPT_SECONDS = 10.0
_LONGEST_GAP = 2.0  # s without a pose that is still bridged


class Trajectory:
    """A moving frame's latest poses."""

    def __init__(self) -> None:
        self._times: collections.deque[float] = collections.deque()
        self._poses: collections.deque[np.ndarray] = collections.deque()
        self.moves = False

    def add(self, time: float, pose: np.ndarray) -> None:
        self.moves = self.moves or bool(self._poses and not np.array_equal(pose, self._poses[-1]))
        at = bisect.bisect(self._times, time)
        self._times.insert(at, time)
        self._poses.insert(at, pose)
        while len(self._times) > 2 and self._times[1] < self._times[-1] - _KEPT_SECONDS:
            self._times.popleft()
            self._poses.popleft()

    def at(self, time: float | None) -> np.ndarray | None:
        """Interpolated; None if no pose is near that time. With no time, the latest."""
        times, poses = self._times, self._poses
        if not times:
            return None
        if time is None:
            return poses[-1]
        after = bisect.bisect(times, time)
        if 0 < after < len(times) and (gap := times[after] - times[after - 1]) <= _LONGEST_GAP:
            return geometry.between(poses[after - 1], poses[after], (time - times[after - 1]) / gap)
        near = min(
            {max(after - 1, 0), min(after, len(times) - 1)}, key=lambda i: abs(times[i] - time)
        )
        return poses[near] if abs(times[near] - time) <= SAME_MOMENT else None


class Frames:
    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._static: dict[str, np.ndarray] = {}
        self._moving: dict[str, Trajectory] = collections.defaultdict(Trajectory)

    def add(self, parent: str, child: str, pose: np.ndarray, time: float | None) -> None:
        """With no time, it holds for ever."""
        self._parents[child] = parent
        if time is None:
            self._static[child] = pose
        else:
            self._moving[child].add(time, pose)

    def chain(self, frame: str) -> list[str]:
        """The frame, its parent, and so on to the root."""
        chain = [frame]
        while (parent := self._parents.get(chain[-1])) and parent not in chain:
            chain.append(parent)
        return chain

    def is_static(self, child: str) -> bool:
        return child in self._static

    def moves(self, child: str) -> bool:
        return child in self._moving and self._moving[child].moves

    def pose(self, target: str, source: str, time: float | None = None) -> np.ndarray | None:
        """(4, 4) target from source; None if they are not linked, or not at that time."""
        chains = self.chain(target), self.chain(source)
        shared = next((frame for frame in chains[1] if frame in chains[0]), None)
        if shared is None:
            return None
        poses = [np.eye(4), np.eye(4)]
        for side, chain in enumerate(chains):
            for child in chain[: chain.index(shared)]:
                step = (
                    self._static[child] if self.is_static(child) else self._moving[child].at(time)
                )
                if step is None:
                    return None
                poses[side] = step @ poses[side]
        return np.linalg.inv(poses[0]) @ poses[1]
