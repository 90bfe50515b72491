"""The line that the expert drives: its route, rounded so that a car can follow it."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from scipy import linalg

from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.route import Route
from interp_e2e_driving.environments.driving.world import StopLine

# The lane at each of a route's poses, and its stop lines with their metres along it.
Marks = tuple[np.ndarray, Sequence[tuple[float, StopLine]]]

_RUN_OUT_M = 10  # straight on past the route's end, so that the car can reach that end
_STIFFNESS = 1.5  # m⁴; rounds a polyline's corners over about a metre
_FIRMNESS = 500.0  # m⁴; how much too tight a bend counts against a line, beside its offset
_PINNED = 1e5  # the weight of the first two points, as the ego starts on them
_WIDENING_ROUNDS = 30
_CROWDING_M = 0.03  # by which one step between two points may differ from the next
_SEARCH_M = 6


def marks_of(graph: LaneGraph, route: Route) -> Marks:
    """For a route that never changes lane."""
    lines = [graph.lines[lane] for lane in route.lanes]
    spans = [
        line.length + math.dist(line.points[-1], after.points[0])
        for line, after in itertools.pairwise(lines)
    ]
    starts = np.cumsum([-lines[0].project(route.poses[0, :2])[0], *spans])
    order = starts.searchsorted(np.arange(len(route.poses)), side="right") - 1
    by_lane: dict[int, list[StopLine]] = {}
    for stop in graph.network.stop_lines:
        by_lane.setdefault(stop.lane, []).append(stop)
    stops = [
        (start + stop.distance, stop)
        for lane, start in zip(route.lanes, starts, strict=True)
        for stop in by_lane.get(lane, ())
    ]
    return np.array(route.lanes)[order.clip(0)], stops


class Course:
    """Arrays with an entry for each metre. Distances are along this line, not along the route."""

    def __init__(self, graph: LaneGraph, route: Route, marks: Marks, max_curvature: float) -> None:
        x, y, yaw = route.poses.T
        run_out = x[-1] + 1j * y[-1] + np.exp(1j * yaw[-1]) * np.arange(1, _RUN_OUT_M + 1)
        points = _widened(_smoothed(np.r_[x + 1j * y, run_out]), max_curvature)
        self._metres = np.r_[0, np.cumsum(np.abs(np.diff(points)))]  # at each pose of the route
        grid = np.arange(int(self._metres[-1]) + 1)
        self.centre = np.interp(grid, self._metres, points)
        self.lane_at = np.asarray(marks[0]).take(self._metres.searchsorted(grid), mode="clip")
        lanes = [graph.network.lanes[lane] for lane in self.lane_at]
        self.in_junction = np.array([lane.in_junction for lane in lanes])
        self.speed_limit = np.array([lane.speed_limit or math.inf for lane in lanes])
        self.stops = sorted(
            ((self.from_route(at), stop) for at, stop in marks[1] if at >= 0), key=lambda s: s[0]
        )
        self.across = 1j * headings(self.centre)
        self.swerve()

    def from_route(self, metres: float) -> float:
        """The place on this line that lies beside a place on the route."""
        index = min(max(int(metres), 0), len(self._metres) - 2)
        before, after = self._metres[index : index + 2]
        return float(before + (after - before) * (metres - index))

    def swerve(self, corners: Sequence[float] = (0, 1, 2, 3), right: float = 0.0) -> None:
        """Moves the line `right` metres aside: out between the first two corners, and back between
        the last two. Without arguments, it goes back to the centre."""
        share = np.interp(np.arange(len(self.centre)), corners, (0, 1, 1, 0))
        self.points = self.centre + self.across * right * (1 - np.cos(np.pi * share)) / 2
        self.headings = headings(self.points)
        self.curvature = curvatures(self.points)

    def locate(self, point: complex, near: float) -> float:
        """Metres along the line of its nearest place to `point`, close to `near`."""
        first = min(max(int(near) - _SEARCH_M, 0), len(self.points) - 1)
        index = first + int(np.abs(self.points[first : first + 2 * _SEARCH_M] - point).argmin())
        beyond = ((point - self.points[index]) / self.headings[index]).real
        return min(max(index + min(max(beyond, -1.0), 1.0), 0.0), len(self.points) - 1.0)

    def ahead(self, values: np.ndarray, start: float, count: int) -> np.ndarray:
        """One of this line's arrays at `count` places a metre apart. Its last entry repeats."""
        index, share = divmod(start, 1)
        part = values.take(np.arange(int(index), int(index) + count + 1), mode="clip")
        return part[:-1] + share * (part[1:] - part[:-1])


def headings(points: np.ndarray) -> np.ndarray:
    """The unit vector along a line at each of its points."""
    return np.exp(1j * np.angle(np.gradient(points)))


def curvatures(points: np.ndarray) -> np.ndarray:
    """1/m at each point of a line, positive in a bend to the right."""
    steps = np.diff(points)
    lengths = np.maximum(np.abs(steps[1:]) + np.abs(steps[:-1]), 1e-6) / 2
    return np.pad(np.angle(steps[1:] * steps[:-1].conj()) / lengths, 1)


def _smoothed(points: np.ndarray) -> np.ndarray:
    return _nearest(points, np.zeros(len(points) - 2), _STIFFNESS)


def _widened(points: np.ndarray, max_curvature: float) -> np.ndarray:
    """Swings out before and after a bend that is too tight for the steering, and cuts its apex.

    It is the nearest line that keeps to `max_curvature`, by the method of multipliers (ADMM).
    """
    if np.abs(curvatures(points)).max() < max_curvature:
        return points
    moved, owed = points, np.zeros(len(points) - 2, complex)
    for _ in range(_WIDENING_ROUNDS):
        steps = (moved[2:] - moved[:-2]) / 2
        wanted = np.diff(moved, 2) + owed
        along, lengths = np.exp(1j * np.angle(steps)), np.abs(steps)
        own, most = wanted / along, max_curvature * lengths**2
        # Points that could crowd together would still make a sharp corner.
        allowed = along * (
            own.real.clip(-_CROWDING_M, _CROWDING_M) + 1j * own.imag.clip(-most, most)
        )
        owed = wanted - allowed
        moved = _nearest(points, allowed - owed, _FIRMNESS)
    return moved


def _nearest(points: np.ndarray, bends: np.ndarray, weight: float) -> np.ndarray:
    """The line with the least |line - points|² + weight · |its second differences - bends|²."""
    taps, ones = np.array([1.0, -2.0, 1.0]), np.ones(len(bends))
    bands = np.zeros((3, len(points)))
    for band in range(3):
        bands[band, : len(points) - band] = weight * np.convolve(
            ones, taps[band:] * taps[: 3 - band]
        )
    pulls = np.r_[_PINNED, _PINNED, ones]
    bands[0] += pulls
    return linalg.solveh_banded(
        bands, pulls * points + weight * np.convolve(bends, taps), lower=True
    )
