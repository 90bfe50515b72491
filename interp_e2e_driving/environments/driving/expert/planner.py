"""The expert: from the true state to an acceleration and a steering angle."""

import cmath
import math
from dataclasses import dataclass, replace

import numpy as np

from interp_e2e_driving.environments.driving import rules
from interp_e2e_driving.environments.driving.expert.conflicts import (
    SAME_WAY,
    Conflicts,
    find_conflicts,
)
from interp_e2e_driving.environments.driving.expert.course import Course, Marks, marks_of
from interp_e2e_driving.environments.driving.expert.detours import Detours
from interp_e2e_driving.environments.driving.expert.forecast import (
    STANDING_MPS,
    TIMES_S,
    Forecast,
    Forecaster,
    Paths,
)
from interp_e2e_driving.environments.driving.expert.pace import Halt, Manner, Pace
from interp_e2e_driving.environments.driving.expert.signs import Signs
from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.route import Route
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.world import Snapshot

_TIGHTEST_RADIUS_M = 4.5
_STEERING_RESERVE = 0.92  # the share of the steering that a bend may use up
_UNDER_THE_LIMIT = 0.98  # the default reward punishes any speed over the desired one
_COMFORTABLE_BRAKING_MPS2 = 3.0
_LOOK_AHEAD_M = 45
_FORESIGHT_S = 4.0
_MARGIN_M, _SQUEEZING_MARGIN_M = 0.3, 0.05
_FOLLOWING_GAP_M, _HEADWAY_S = 2.2, 0.4
_SLOW_MPS = 2.0
_FAST_MPS = 12.0  # a gap between vehicles this fast is taken with a run-up
_RUN_UP_M = 8.0
# Where a corner is too tight to take any gap in a flow, it is taken harder after a wait.
_WAITS_S, _HURRIED_CORNERING_MPS2 = (5.0, 25.0), (8.0, 15.0)
_MERGED_M = 11  # past a junction, from where a vehicle behind has to look out for the ego
# Seconds to leave between the ego and another at one place. Less is asked once under way, or the
# ego would start for a gap and think better of it.
_ORDINARY_GAP_S, _SCRIPTED_GAP_S, _FAST_GAP_S, _UNDER_WAY_S = 0.8, 0.5, 0.07, 0.08
# Seconds of standing after which the ego squeezes past, goes round one that is not headed its way,
# and goes round any.
_SQUEEZE_S, _GO_ROUND_S, _OVERTAKE_S = 4.0, 10.0, 100.0


@dataclass(frozen=True, eq=False)
class _Situation:
    """One instant, as the choice of a speed needs it."""

    here: float  # m along the course
    half_length: float
    pace: Pace
    forecast: Forecast
    crossings: Conflicts  # with the actors that the ego does not simply follow
    curvature: np.ndarray  # for each metre ahead
    limits: np.ndarray


class Expert:
    """Drives one episode. It plans anew from each state, so another driver may have reached it."""

    def __init__(
        self,
        graph: LaneGraph,
        route: Route,
        settings: DrivingSettings,
        marks: Marks | None = None,
    ) -> None:
        """A route that changes lane comes with its `marks`."""
        pedals, wheel = settings.continuous_accel_range, settings.continuous_steer_range
        if settings.discrete:
            pedals, wheel = settings.discrete_acc, settings.discrete_steer
        self._lowest, self._highest = (min(pedals), min(wheel)), (max(pedals), max(wheel))
        self._hold_s = settings.dt * settings.action_repeat
        self._full_braking = min(max(-min(pedals), 0.1), rules.FULL_BRAKE_MPS2)
        throttle = min(max(max(pedals), 0.1), rules.FULL_THROTTLE_MPS2)
        cruise = _UNDER_THE_LIMIT * settings.desired_speed
        self._calm = Manner(cruise, min(throttle, 2.5), cornering=3.0)
        self._hurried = Manner(2 * cruise, throttle, _HURRIED_CORNERING_MPS2[0])
        lock = max(min(-min(wheel), max(wheel)), 0.05) * rules.FULL_LOCK_RAD
        tightest = _STEERING_RESERVE * math.tan(lock) / rules.WHEELBASE_M
        marks = marks or marks_of(graph, route)
        self._course = Course(graph, route, marks, min(tightest, 1 / _TIGHTEST_RADIUS_M))
        self._signs, self._detours = Signs(self._course), Detours(self._course, graph.network)
        self._forecaster = Forecaster(graph, settings.expert_brakes_for_scenarios)
        self._moved_at = 0.0  # when the ego last moved, or waited for a signal
        self._squeezing_until = -1.0  # m along the course

    def action(
        self, snapshot: Snapshot, progress: float, time: float, paths: Paths | None = None
    ) -> np.ndarray:
        """(acceleration, steer) float32, `progress` metres along the route and `time` s into it."""
        place = complex(*snapshot.ego_box[:2])
        here = self._course.locate(place, self._course.from_route(progress))
        speed = math.hypot(*snapshot.ego_velocity)
        braking = min(_COMFORTABLE_BRAKING_MPS2, 0.7 * self._full_braking)
        pace = Pace(speed, braking, self._full_braking, self._hold_s)
        count = max(_LOOK_AHEAD_M, int(speed**2 / (2 * braking)) + 25)
        forecast = self._forecaster(snapshot, time, count + 8, paths or {})
        acceleration = self._acceleration(snapshot, forecast, here, count, pace, time)
        steer = self._steer(place, snapshot.ego_box[2], here, speed)
        return np.array([acceleration, steer]).clip(self._lowest, self._highest).astype(np.float32)

    def path(self, snapshot: Snapshot, progress: float, metres: int) -> np.ndarray:
        """(metres + 1, 2): its course in the world, a metre apart from beside the ego."""
        course = self._course
        here = course.locate(complex(*snapshot.ego_box[:2]), course.from_route(progress))
        points = course.ahead(course.points, here, metres + 1)
        return np.column_stack([points.real, points.imag])

    def _steer(self, place: complex, yaw: float, here: float, speed: float) -> float:
        """Follows the course's curvature, and closes in on it without swinging."""
        course, step = self._course, speed * self._hold_s
        heading = course.ahead(course.headings, here, 1)[0]
        aside = ((place - course.ahead(course.points, here, 1)[0]) / heading).imag
        askew = cmath.phase(cmath.rect(1, yaw) / heading)
        settling = max(1.5, 0.4 * speed, 1.5 * step)
        bend = course.ahead(course.curvature, here + min(step, 1) / 2, max(round(step), 1)).mean()
        curvature = bend - 2 * (askew + math.atan(aside / (2 * settling))) / settling
        return -math.atan(curvature * rules.WHEELBASE_M) / rules.FULL_LOCK_RAD

    def _acceleration(
        self,
        snapshot: Snapshot,
        forecast: Forecast,
        here: float,
        count: int,
        pace: Pace,
        time: float,
    ) -> float:
        """`count` is the metres that it looks ahead."""
        course, half_length = self._course, snapshot.ego_box[3]
        halts = self._signs.halts(snapshot, here, count, pace)
        if pace.speed > STANDING_MPS or halts:
            self._moved_at = time
        else:
            cornering = np.interp(time - self._moved_at, _WAITS_S, _HURRIED_CORNERING_MPS2)
            self._hurried = replace(self._hurried, cornering=float(cornering))
        self._detours.review(forecast, here)
        conflicts = self._conflicts(snapshot, forecast, here, count)
        ahead = _in_the_way(conflicts, forecast)
        if len(ahead) and self._get_past(ahead, forecast, snapshot, here, time - self._moved_at):
            conflicts = self._conflicts(snapshot, forecast, here, count)
            ahead = _in_the_way(conflicts, forecast)
        followed = np.zeros(len(forecast.ids), bool)
        followed[ahead.actor] = True
        for row in np.flatnonzero(followed):
            own = ahead[ahead.actor == row]
            gap, speed = own.gap.min(), forecast.speeds[row] * max(own.alignment[0], 0.0)
            # From further back, there is still room to steer round one that stays.
            wish = _FOLLOWING_GAP_M + (0 if own.alignment[0] > SAME_WAY else 1.5)
            halts.append(Halt(gap - wish - _HEADWAY_S * min(speed, pace.speed), gap - 0.3, speed))
            if speed < _SLOW_MPS:
                halts += self._signs.keep_clear(halts[-1], here, half_length, pace)
        situation = _Situation(
            here,
            half_length,
            pace,
            forecast,
            conflicts[~followed[conflicts.actor]],
            course.ahead(course.curvature, here, count),
            course.speed_limit.take(int(here) + np.arange(count), mode="clip"),
        )
        return self._yield_or_go(situation, halts)

    def _conflicts(
        self, snapshot: Snapshot, forecast: Forecast, here: float, count: int
    ) -> Conflicts:
        """Those that the ego has to avoid."""
        course, box = self._course, snapshot.ego_box
        place, heading = complex(*box[:2]), cmath.rect(1, box[2])
        points = course.ahead(course.points, here, count)
        headings = course.ahead(course.headings, here, count)
        # An ego that is off its course takes some metres to get back.
        fading = np.exp(-np.arange(count) / 4)
        points += (place - points[0]) * fading
        headings *= np.exp(1j * cmath.phase(heading / headings[0]) * fading**2)
        margin = _SQUEEZING_MARGIN_M if here < self._squeezing_until else _MARGIN_M
        horizon = _FORESIGHT_S if self._detours.start is None else TIMES_S[-1]
        found = find_conflicts(forecast, points, headings, box[3:], margin, horizon)
        if not len(found):
            return found
        # An ordinary driver stops short of an ego that is already in its way.
        meets = np.full(len(forecast.ids), np.inf)
        np.minimum.at(meets, found.actor[found.place == 0], found.time[found.place == 0])
        behind = ((forecast.points[:, 0] - place) / heading).real < 0
        standing = forecast.speeds <= STANDING_MPS
        until = np.where(forecast.scripted | forecast.walks | (meets == 0), np.inf, meets)
        until[behind & np.isfinite(meets) & (standing | ~forecast.scripted)] = 0
        kept = found.time < until[found.actor]
        fast = (forecast.scripted & (forecast.speeds > _FAST_MPS))[found.actor]
        if fast.any():
            joined = np.isin(found.actor, found.actor[fast & (found.alignment > SAME_WAY)])
            kept &= ~(joined & (found.place > self._merged_in(here)))
        return found[kept]

    def _merged_in(self, here: float) -> float:
        """Metres until the ego is well past the junction that it is at."""
        first = max(int(here) - _MERGED_M, 0)
        inside = self._course.in_junction[first : first + 2 * _LOOK_AHEAD_M]
        exits = np.flatnonzero(inside[:-1] & ~inside[1:])
        return first + exits[0] + 1 + _MERGED_M - here if len(exits) else -1.0

    def _get_past(
        self, ahead: Conflicts, forecast: Forecast, snapshot: Snapshot, here: float, waited: float
    ) -> bool:
        """Looks for a way past the nearest actor, if it stands. Returns whether it has made one."""
        nearest = ahead.gap.argmin()
        row, gap = ahead.actor[nearest], ahead.gap[nearest]
        if forecast.speeds[row] > STANDING_MPS:
            return False
        queues = ahead.alignment[nearest] > SAME_WAY and not forecast.walks[row]
        if waited > _SQUEEZE_S and not queues and here >= self._squeezing_until:
            self._squeezing_until = here + gap + 4 * snapshot.ego_box[3]
            return True
        stuck = waited > (_OVERTAKE_S if queues else _GO_ROUND_S) and gap < 2 * _RUN_UP_M
        if not (stuck or forecast.scripted[row]):
            return False
        return self._detours.plan(forecast, row, here, gap, snapshot.ego_box[3:], stuck)

    def _yield_or_go(self, now: _Situation, halts: list[Halt]) -> float:
        """Drives on if that meets nobody. Otherwise it stops short of the other's path."""
        pace, crossings, forecast = now.pace, now.crossings, now.forecast
        calm = pace.ceiling(self._calm, now.curvature, now.limits)
        if not len(crossings):
            return pace.acceleration(self._calm, calm, halts)
        hurried = pace.ceiling(self._hurried, now.curvature, 2 * now.limits)
        fast = forecast.scripted & (forecast.speeds > _FAST_MPS)
        gaps = np.where(forecast.scripted, _SCRIPTED_GAP_S, _ORDINARY_GAP_S)
        gaps[fast] = _FAST_GAP_S
        gaps += _UNDER_WAY_S * (pace.speed < 0.5)
        rushing = fast[crossings.actor].any() and crossings.place.min() < 2 * _RUN_UP_M
        manner, ceiling = (self._hurried, hurried) if rushing else (self._calm, calm)
        for _ in range(3):  # the place where it waits for one may be in the way of another
            met = _met(crossings, pace.schedule(manner, ceiling, halts), gaps)
            if not len(met):
                return pace.acceleration(manner, ceiling, halts, prompt=rushing)
            row = met.actor[met.place.argmin()]
            room = crossings.gap[crossings.actor == row].min()
            if self._detours.start is not None and self._detours.start > now.here - 1:
                room = min(room, self._detours.start - now.here + 2)
            if not pace.can_stop(room):
                break
            halt = Halt(room - (_RUN_UP_M if fast[row] else 1.5), room - 0.3)
            halts = [*halts, self._signs.off_the_line(halt, now.here, now.half_length, pace)]
            manner, ceiling, rushing = self._calm, calm, False
        else:
            return pace.acceleration(manner, ceiling, halts)
        return self._escape(now, [(self._calm, calm), (self._hurried, hurried)], halts, gaps)

    def _escape(
        self,
        now: _Situation,
        manners: list[tuple[Manner, np.ndarray]],
        halts: list[Halt],
        gaps: np.ndarray,
    ) -> float:
        """It is too late to stop short. Takes the choice that meets somebody last, or never."""
        pace = now.pace
        choices = [
            (pace.schedule(*manner, halts), pace.acceleration(*manner, halts, prompt=True))
            for manner in manners
        ]
        choices.append((pace.emergency_schedule(len(now.limits)), -pace.full_braking))
        for share in (0.5, 0.0):
            times = [
                _met(now.crossings, schedule, share * gaps).time.min(initial=np.inf)
                for schedule, _ in choices
            ]
            if math.isinf(max(times)):
                break
        return choices[int(np.argmax(times))][1]


def _in_the_way(conflicts: Conflicts, forecast: Forecast) -> Conflicts:
    """The present places of the actors that stand on the course, or drive along it."""
    standing = forecast.speeds[conflicts.actor] <= STANDING_MPS
    return conflicts[(conflicts.time == 0) & (standing | (conflicts.alignment > SAME_WAY))]


def _met(conflicts: Conflicts, schedule: np.ndarray, gaps: np.ndarray) -> Conflicts:
    """The conflicts that come about on a schedule, or that it misses by less than `gaps` s."""
    slack = gaps[conflicts.actor]
    arrives, leaves = schedule[conflicts.place], schedule[conflicts.place + 1]
    return conflicts[(conflicts.time >= arrives - slack) & (conflicts.time <= leaves + slack)]
