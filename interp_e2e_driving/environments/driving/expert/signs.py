"""What signals, stop signs and junctions ask of the ego."""

import bisect

import numpy as np

from interp_e2e_driving.environments.driving.expert.course import Course
from interp_e2e_driving.environments.driving.expert.pace import Halt, Pace
from interp_e2e_driving.environments.driving.world import AMBER, GREEN, Snapshot

_SHORT_OF_LINE_M = 1.0
_BRAKING_FOR_AMBER_MPS2 = 4.5
_HALTED_MPS = 0.05
_HALT_WITHIN_M = 3.0  # from the front bumper to a stop sign's line
_TAIL_M = 1.5  # a signal binds until the rear bumper is this far past its line
_LONGEST_JUNCTION_M = 45


class Signs:
    def __init__(self, course: Course) -> None:
        self._course = course
        self._places = [at for at, _ in course.stops]
        self._honoured: set[int] = set()  # the stop signs at which the ego has stood

    def halts(self, snapshot: Snapshot, here: float, reach: float, pace: Pace) -> list[Halt]:
        """The first line within `reach` at which the ego has to stop, if there is one."""
        half_length = snapshot.ego_box[3]
        for index in self._between(here, here + reach):
            at, line = self._course.stops[index]
            room = at - here - half_length
            if line.signal is None:
                if pace.speed < _HALTED_MPS and room < _HALT_WITHIN_M:
                    self._honoured.add(index)
                stops = index not in self._honoured
            elif (state := snapshot.signal_states[line.signal]) == AMBER:
                stops = pace.can_stop(room + half_length / 2, _BRAKING_FOR_AMBER_MPS2)
            else:  # a bonnet over the line is better than the whole car
                stops = state != GREEN and pace.can_stop(room + half_length)
            if stops:
                return [Halt(room - _SHORT_OF_LINE_M, room)]
        return []

    def off_the_line(self, halt: Halt, here: float, half_length: float, pace: Pace) -> Halt:
        """Moves a halt back from where the ego would stand across a signal's line.

        The signal might turn red there, and the ego could then neither go on nor stay.
        """
        stands = here + halt.wish
        for index in self._between(stands - half_length - _TAIL_M, stands + half_length):
            at, line = self._course.stops[index]
            room = at - here - half_length
            if line.signal is not None and pace.can_stop(room, 1.5 * pace.braking):
                return Halt(min(room - _SHORT_OF_LINE_M, halt.wish), halt.limit)
        return halt

    def keep_clear(self, queue: Halt, here: float, half_length: float, pace: Pace) -> list[Halt]:
        """A halt before the junction in which the ego would stand if it joined a queue."""
        inside, stands = self._course.in_junction, int(here + queue.wish)
        tail = max(int(stands - half_length), 0)
        covered = np.flatnonzero(inside[tail : int(stands + half_length)])
        if not len(covered):
            return []
        first = max(tail - _LONGEST_JUNCTION_M, 0)
        outside = np.flatnonzero(~inside[first : tail + covered[0]])
        if not len(outside):
            return []
        room = first + outside[-1] - here - half_length
        if not pace.can_stop(room + 1.0, 1.5 * pace.braking):
            return []
        return [Halt(room - _SHORT_OF_LINE_M, room + 1.0)]

    def _between(self, start: float, end: float) -> range:
        return range(bisect.bisect(self._places, start), bisect.bisect(self._places, end))
