"""What an agent is told of its route, and the labels and truth that go with it."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.observations import Frame, Observer
from interp_e2e_driving.environments.driving.route import RouteTracker
from interp_e2e_driving.environments.driving.world import Snapshot
from interp_e2e_driving.environments.leaderboard.planning import FOLLOW_LANE
from interp_e2e_driving.environments.leaderboard.state import Drive
from interp_e2e_driving.utils import boxes

TARGET_REACHED_M = 5.0  # a target point this near gives way to the next
INFO_RANGE_M = 50.0
_STOP_SIGN = 3  # beside the three states of a signal


class Guide:
    """What stays the same along one route."""

    def __init__(self, drive: Drive) -> None:
        self.drive, graph = drive, drive.graph
        self.targets = drive.route.targets(drive.rules.target_spacing_m)
        lines = [line for line in graph.network.stop_lines if line.lane in graph.lines]
        poses = [graph.lines[line.lane].poses(line.distance) for line in lines]
        self.line_poses = np.array(poses).reshape(-1, 3)
        self.line_signals = np.array(
            [-1 if x.signal is None else x.signal for x in lines], np.int64
        )


class RouteFrame(Frame):
    """A frame with the observations of `keys.ROUTE_CHANNELS` too."""

    ask_path: Callable[[int], np.ndarray]  # set by the task, as `ask_expert` is

    def __init__(
        self,
        guide: Guide,
        observer: Observer,
        history: Sequence[Snapshot],
        tracker: RouteTracker,
        odometry: np.ndarray,
        world_steps: int | None = None,
    ) -> None:
        super().__init__(observer, history, tracker, odometry, world_steps)
        self._guide, self._drive = guide, guide.drive

    @property
    def speed(self) -> np.ndarray:
        return np.array([self._speed], np.float32)

    @property
    def target_point(self) -> np.ndarray:
        point = self._drive.route.poses[self._target, :2]
        return boxes.points_to_ego_frame(point, self._ego).astype(np.float32)

    @property
    def command(self) -> np.ndarray:
        """What to do at the target point; or until then, in a junction or a change of lane."""
        commands = self._drive.route.commands
        now = commands[min(int(self._drive.progress + TARGET_REACHED_M), len(commands) - 1)]
        under_way = [c for c in (commands[self._drive.passed], now) if c != FOLLOW_LANE]
        chosen = under_way[-1] if under_way else commands[self._target]
        return np.eye(len(keys.COMMANDS), dtype=np.float32)[chosen]

    @property
    def signal(self) -> np.ndarray:
        label = np.zeros(5, np.float32)
        gap, line = self._drive.next_stop() or (math.inf, None)
        if line is not None and gap < keys.SIGNAL_RANGE_M:
            states = self._history[-1].signal_states
            label[_STOP_SIGN if line.signal is None else states[line.signal]], label[-1] = 1, gap
        return label

    @property
    def expert_path(self) -> np.ndarray:
        _ = self.expert_action  # which may begin a detour
        points = self.ask_path(keys.PATH_STATIONS_M[-1])[list(keys.PATH_STATIONS_M)]
        return boxes.points_to_ego_frame(points, self._ego).astype(np.float32)

    def info(self) -> dict[str, Any]:
        snapshot, guide = self._history[-1], self._guide
        walkers = boxes.to_ego_frame(snapshot.walkers.boxes, self._ego)
        near = np.hypot(walkers[:, 0], walkers[:, 1]) < INFO_RANGE_M
        lines = np.hypot(*(guide.line_poses[:, :2] - self._ego[:2]).T) < INFO_RANGE_M
        poses = guide.line_poses[lines]
        signals = np.empty((len(poses), 4))
        signals[:, :2] = boxes.points_to_ego_frame(poses[:, :2], self._ego)
        signals[:, 2] = boxes.wrap_angle(poses[:, 2] - self._ego[2])
        signals[:, 3] = np.append(snapshot.signal_states, _STOP_SIGN)[guide.line_signals[lines]]
        return super().info() | {
            "walkers": walkers[near],
            "walker_ids": snapshot.walkers.ids[near],
            "signals": signals,
            "signal": self.signal,
        }

    @cached_property
    def _target(self) -> int:
        targets = self._guide.targets
        reached = np.searchsorted(targets, self._drive.progress + TARGET_REACHED_M, "right")
        return int(targets[min(int(reached), len(targets) - 1)])
