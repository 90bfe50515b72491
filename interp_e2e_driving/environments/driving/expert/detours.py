"""Ways round something that stands on the ego's course and is not waiting in a queue."""

import numpy as np

from interp_e2e_driving.environments.driving.expert.course import Course
from interp_e2e_driving.environments.driving.expert.forecast import STANDING_MPS, Forecast
from interp_e2e_driving.environments.driving.world import RoadNetwork
from interp_e2e_driving.utils import boxes

RAMP_M = 11.0  # in which the ego moves out, and back
_SHORTEST_RAMP_M = 2.0
_CLEARANCE_M = 0.6
_PARKED_ASIDE_M = 0.9  # a vehicle that waits in a queue stands nearer to its lane's middle
_NUDGE_M = 1.2  # a detour this small stays on the road on either side


class Detours:
    """Bends the course round one obstacle at a time."""

    def __init__(self, course: Course, network: RoadNetwork) -> None:
        self._course, self._network = course, network
        self.start: float | None = None  # m along the course at which the present detour begins
        self._end, self._obstacle = 0.0, 0

    def review(self, forecast: Forecast, here: float) -> None:
        """Ends the detour once it is driven, or if its reason has gone before it began."""
        if self.start is None:
            return
        stands = (forecast.speeds[forecast.ids == self._obstacle] <= STANDING_MPS).any()
        if here > self._end or (here < self.start + 1 and not stands):
            self.start = None
            self._course.swerve()

    def plan(
        self, forecast: Forecast, row: int, here: float, gap: float, ego: np.ndarray, stuck: bool
    ) -> bool:
        """Plans a way round an actor `gap` metres ahead if it is parked, or if the ego is `stuck`.

        `ego` is the ego's half length and half width. Returns whether the course has changed.
        """
        course, centre = self._course, forecast.points[row, 0]
        at = course.locate(centre, here + gap + ego[0] + forecast.sizes[row, 0])
        index = round(at)
        lane = self._network.lanes[course.lane_at[index]]
        box = (centre.real, centre.imag, np.angle(forecast.headings[row, 0]), *forecast.sizes[row])
        outline = (boxes.corners(box)[0] @ (1, 1j) - course.centre[index]) / course.across[index]
        aside, along = outline.real, -outline.imag
        parked = forecast.scripted[row] and not forecast.walks[row]
        if not (stuck or (parked and abs(aside.mean()) > _PARKED_ASIDE_M)):
            return False
        left, right = aside.min() - ego[1] - _CLEARANCE_M, aside.max() + ego[1] + _CLEARANCE_M
        ways = [  # by whether the road is there, and then by how far it is
            (shift, neighbour)
            for shift, neighbour, marking in (
                (left, lane.left, lane.left_marking),
                (right, lane.right, lane.right_marking),
            )
            if neighbour is not None or marking == "centre" or abs(shift) < _NUDGE_M
        ]
        shift, neighbour = min(ways or [(left, None), (right, None)], key=lambda way: abs(way[0]))
        if neighbour is not None and abs(shift) > _NUDGE_M:  # a proper change of lane
            across = (lane.width + self._network.lanes[neighbour].width) / 2
            shift = np.copysign(max(abs(shift), across), shift)
        beside, past = index + along.min() - ego[0], index + along.max() + ego[0]
        if self.start is not None and forecast.ids[row] == self._obstacle:
            return False
        self.start = min(max(beside - RAMP_M, here), beside - _SHORTEST_RAMP_M)
        self._end, self._obstacle = past + RAMP_M, forecast.ids[row]
        course.swerve((self.start, beside, past, self._end), shift)
        return True
