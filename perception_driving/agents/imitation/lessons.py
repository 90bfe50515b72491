"""Who drives during training: the agent and the expert in turns, as in DAgger (Ross et al., 2011).

The expert labels every frame either way.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import gymnasium
import numpy as np

from interp_e2e_driving.collection.policies import ActionFunction, BatchPolicy, WorkerPolicy
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.replay import FIRST, OBSERVATION, Frames
from perception_driving.agents.imitation.controller import STANDING_MPS

_TURN_S = 5.0  # for which one of the two keeps the wheel
_ASTRAY_M = 2.0  # beside the expert's path; further off, there is little to learn
_STALLED_S = 3.0  # of standing where the expert would go


@dataclass
class _Seat:
    """One simulator's episode."""

    expert: ActionFunction
    experts_turn: bool = False
    left_s: float = 0.0  # of the turn
    stalled_s: float = 0.0


class Lessons:
    """A `BatchPolicy`. The expert also takes over from an agent that strays or stalls.

    Args:
        expert_share: gives the present chance that a turn is the expert's.
        step_s: the seconds that an action lasts.
    """

    def __init__(
        self,
        agent: BatchPolicy,
        expert: WorkerPolicy,
        space: gymnasium.Space,
        expert_share: Callable[[], float],
        step_s: float,
    ) -> None:
        self._agent, self._expert, self._space = agent, expert, copy.deepcopy(space)
        self._expert_share, self._step_s = expert_share, step_s
        self._seats: dict[int, _Seat] = {}

    def seed(self, *numbers: int) -> None:
        self._space.seed(int(np.random.SeedSequence(numbers).generate_state(1)[0]))

    def act(self, workers: np.ndarray, frames: Frames) -> np.ndarray:
        actions = self._agent.act(workers, frames).copy()  # it watches the expert's turns too
        for row, worker in enumerate(workers):
            if frames["step_type"][row] == FIRST or worker not in self._seats:
                self._seats[worker] = _Seat(self._expert.build())
            names = keys.EXPERT_ACTION, keys.EXPERT_PATH, "speed"
            seen = {name: frames[OBSERVATION + name][row] for name in names}
            if self._is_experts(self._seats[worker], seen):
                actions[row] = self._seats[worker].expert(seen, self._space)
        return actions

    def _is_experts(self, seat: _Seat, seen: Frames) -> bool:
        stalls = seen["speed"][0] < STANDING_MPS and seen[keys.EXPERT_ACTION][0] > 0
        seat.stalled_s = seat.stalled_s + self._step_s if stalls else 0.0
        seat.left_s -= self._step_s
        if seat.stalled_s > _STALLED_S or abs(seen[keys.EXPERT_PATH][0, 1]) > _ASTRAY_M:
            seat.experts_turn, seat.left_s = True, _TURN_S / 2
        elif seat.left_s <= 0:
            seat.experts_turn = self._space.np_random.random() < self._expert_share()
            seat.left_s = _TURN_S
        return seat.experts_turn
