"""The rules of the road. Each watches a drive, and is checked after every step of the world."""

import dataclasses
import math

import numpy as np

from interp_e2e_driving.environments.driving.world import FIRST_SCRIPTED_ID, RED, Collision
from interp_e2e_driving.environments.leaderboard.state import Drive

AT_REST_MPS = 0.1
BLOCKED_S = 180.0
OFF_ROUTE_M = 30.0  # half as far also ends a route, once that has gone on for...
_FAR_SHARE = 0.3  # ...this share of its length
_SAME_ACTOR_S = 5.0
_FORGET_COLLISION_M = 5.0
_WRONG_WAY_COS = math.cos(math.radians(120))
_LANE_SEARCH_M = 6.0
_TAIL_SHARE = 0.8  # of the half length: the point of the ego that counts at a stop line
_TAIL_OVERHANG_M = 1.0
_USUAL_LIMIT_MPS = 30 / 3.6
_PACE_SECTIONS = 4
_TRAFFIC_RANGE_M = 100.0


class Collisions:
    """Counts a crash once, though the contact lasts for many steps."""

    def __init__(self, drive: Drive) -> None:
        self._drive = drive
        self._places: list[np.ndarray] = []
        self._actor: Collision | None = None
        self._actor_time = self._speed_before = 0.0

    def check(self) -> None:
        drive, rules = self._drive, self._drive.rules
        place = drive.snapshot.ego_box[:2]
        # The impact itself may have stopped the ego.
        moving = max(drive.speed, self._speed_before) >= AT_REST_MPS
        self._speed_before = drive.speed
        self._places = [p for p in self._places if math.dist(p, place) <= _FORGET_COLLISION_M]
        if drive.time - self._actor_time > _SAME_ACTOR_S:
            self._actor = None
        for hit in drive.snapshot.collisions if moving or rules.collides_at_rest else ():
            same_place = any(math.dist(p, place) <= rules.same_collision_m for p in self._places)
            if same_place or hit == self._actor:
                continue
            what = "the scenery" if hit.actor is None else f"the {hit.kind} with id {hit.actor}"
            drive.charge(f"collisions_{hit.kind}", f"Collided with {what}")
            self._places.append(place)
            if hit.actor is not None:
                self._actor, self._actor_time = hit, drive.time


class StopLines:
    """Red lights and stop signs, in any lane. A line is crossed when the ego's tail is over it."""

    def __init__(self, drive: Drive) -> None:
        self._drive, graph = drive, drive.graph
        self._lines = [line for line in graph.network.stop_lines if line.lane in graph.lines]
        poses = [graph.lines[line.lane].poses(line.distance) for line in self._lines]
        x, y, yaw = np.array(poses).reshape(-1, 3).T
        self._places, self._headings = x + 1j * y, np.exp(1j * yaw)
        self._half_widths = np.array([graph.network.lanes[x.lane].width / 2 for x in self._lines])
        self._tails = self._from_lines(-_TAIL_SHARE)
        self._last_signal: int | None = None
        self._halt: np.ndarray | None = self._from_lines(1.0)  # a route starts at rest

    def check(self) -> None:
        drive, ego = self._drive, self._drive.snapshot.ego_box
        if drive.speed < AT_REST_MPS:
            self._halt = self._from_lines(1.0)
        before, self._tails = self._tails, self._from_lines(-_TAIL_SHARE)
        past, crossing = self._tails.real, before.real < 0
        on_line = past <= (1 - _TAIL_SHARE) * ego[3] + _TAIL_OVERHANG_M
        in_lane = np.abs(self._tails.imag) <= self._half_widths
        for n in np.flatnonzero((past >= 0) & (crossing | on_line) & in_lane).tolist():
            if math.cos(ego[2] - np.angle(self._headings[n])) <= 0:
                continue
            signal = self._lines[n].signal
            if signal is None:
                if crossing[n]:
                    self._pass_stop_sign(n)
                    return
            elif drive.snapshot.signal_states[signal] == RED and signal != self._last_signal:
                self._last_signal = signal
                drive.charge("red_light", f"Ran the red light of signal {signal}")

    def _pass_stop_sign(self, line: int) -> None:
        drive, halt, self._halt = self._drive, self._halt, None
        bumper = math.inf if halt is None else halt[line]
        over = 0 <= bumper.real <= 2 * drive.snapshot.ego_box[3]
        if abs(bumper.imag if over else bumper) > drive.rules.stop_reach_m:
            drive.charge("stop_infraction", "Did not halt at a stop sign")

    def _from_lines(self, half_lengths: float) -> np.ndarray:
        """A point of the ego's axis, as metres past each line + 1j × metres to its right."""
        x, y, yaw, half_length, _ = self._drive.snapshot.ego_box.tolist()
        point = complex(x, y) + half_lengths * half_length * complex(math.cos(yaw), math.sin(yaw))
        return (point - self._places) / self._headings


class Lanes:
    """Measures how much of the route is covered off the road, or against the traffic."""

    def __init__(self, drive: Drive) -> None:
        self._drive = drive
        self.outside = False
        self._passed = self.outside_m = 0
        self._entry: int | None = None  # where the one infraction stands among the drive's

    def check(self) -> None:
        drive = self._drive
        self.outside = self._is_outside()
        gained, self._passed = drive.passed - self._passed, drive.passed
        self.outside_m += gained * self.outside
        if not (gained and self.outside_m):
            return
        if self._entry is None:
            self._entry = len(drive.infractions)
            drive.charge("outside_route_lanes", "")
        first, share = drive.infractions[self._entry], self.outside_m / drive.passed
        # The leaderboard's own scripts take the metres from the ninth word.
        message = (
            f"Was outside the lanes of its route for {self.outside_m} meters ({share:.2%} of the "
            f"way covered), first at (x={first.x:.1f}, y={first.y:.1f})"
        )
        drive.infractions[self._entry] = dataclasses.replace(first, message=message, share=share)

    def _is_outside(self) -> bool:
        drive, index = self._drive, self._drive.index
        ego, planned = drive.snapshot.ego_box, drive.route.poses[drive.passed]
        if math.dist(ego[:2], planned[:2]) < 1.4 and math.cos(ego[2] - planned[2]) > 0:
            return False  # nearly always, and much quicker than a search
        rows, _ = index.near(ego[:2], _LANE_SEARCH_M)
        if not len(rows):
            return True
        x, y, yaw = index.poses[rows].T
        offsets = (complex(*ego[:2]) - (x + 1j * y)) * np.exp(-1j * yaw)
        gaps = np.hypot(np.maximum(np.abs(offsets.real) - 1, 0), offsets.imag)
        beyond = gaps - index.half_width[rows]
        if beyond.min() > drive.rules.lane_margin_m:
            return True
        under = beyond <= max(beyond.min(), 0)
        rightly = index.in_junction[rows] | (np.cos(yaw - ego[2]) > _WRONG_WAY_COS)
        return not (drive.opposite_lane_allowed or rightly[under].any())


class Deviation:
    """Ends a route that the ego has left."""

    def __init__(self, drive: Drive) -> None:
        self._drive = drive
        self._nearest = self._far_m = 0

    def check(self) -> None:
        drive = self._drive
        window = 6 + math.ceil(drive.speed * drive.dt)
        ahead = drive.route.poses[self._nearest : self._nearest + window, :2]
        gaps = np.hypot(*(ahead - drive.snapshot.ego_box[:2]).T)
        gained, gap = int(gaps.argmin()), gaps.min()
        self._nearest += gained
        self._far_m += gained if gap >= OFF_ROUTE_M / 2 else 0
        if gap >= OFF_ROUTE_M or self._far_m > _FAR_SHARE * drive.route.length:
            drive.charge("route_dev", "Left the route")


class Clock:
    """Ends a route on which the ego stands, or takes too long."""

    def __init__(self, drive: Drive) -> None:
        self._drive, rules = drive, drive.rules
        self._moved_at = 0.0
        lanes, metres = drive.graph.network.lanes, drive.route.lane_at.tolist()
        limits = np.array([lanes[lane].speed_limit or _USUAL_LIMIT_MPS for lane in metres])
        earned = 1 / (rules.slowest_share * limits) if rules.slowest_share else 0 * limits
        start = int(rules.start_s + rules.seconds_per_m * drive.route.length)
        self._deadlines = start + np.cumsum(earned) - earned[0]

    def check(self) -> None:
        drive = self._drive
        if drive.speed >= AT_REST_MPS:
            self._moved_at = drive.time
        if drive.time - self._moved_at > BLOCKED_S:
            drive.charge("vehicle_blocked", f"Stood still for {BLOCKED_S:g} s")
        elif drive.time > self._deadlines[drive.passed]:
            drive.charge("route_timeout", "Ran out of time")


class Pace:
    """Compares the ego's mean speed with the traffic's, over each quarter of the route."""

    def __init__(self, drive: Drive) -> None:
        self._drive = drive
        self._start = 0
        self._own = self._traffic = 0.0  # sums of speeds

    def check(self) -> None:
        drive, vehicles = self._drive, self._drive.snapshot.vehicles
        if "min_speed_infractions" not in drive.rules.penalties:
            return
        if drive.passed - self._start > drive.route.length / _PACE_SECTIONS:
            self.close_section()
        near = np.hypot(*(vehicles.boxes[:, :2] - drive.snapshot.ego_box[:2]).T) < _TRAFFIC_RANGE_M
        velocities = vehicles.velocities[near & (vehicles.ids < FIRST_SCRIPTED_ID)]
        if len(velocities):
            self._own += drive.speed
            self._traffic += float(np.hypot(*velocities.T).mean())

    def close_section(self) -> None:
        if self._own < self._traffic:
            share = self._own / self._traffic
            what = f"Averaged {share:.2%} of the traffic's speed in the section that ends"
            self._drive.charge("min_speed_infractions", what, 1 - share)
        self._start, self._own, self._traffic = self._drive.passed, 0.0, 0.0
