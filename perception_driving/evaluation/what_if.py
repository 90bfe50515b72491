"""One moment under several actions: what the simulator does, and what the model imagines."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from interp_e2e_driving.collection import Episode, Policy, WorkerPolicy
from interp_e2e_driving.environments.driving import keys, rules
from interp_e2e_driving.environments.driving.scripted import fit_action
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.varied import REPLAY_FACTORY
from perception_driving.evaluation.drives import FORECAST_SECONDS, SPANS, Drive
from perception_driving.filtering import SceneFilter
from perception_driving.imagining import Future, Imagination

# Acceleration in m/s² and steering, which are then fitted into the task's ranges.
PLANS = {
    "throttle": (np.inf, 0.0),
    "coast": (0.0, 0.0),
    "brake": (-np.inf, 0.0),
    "steer": (0.0, 0.02),
}
_OFF_THE_ROAD = (np.inf, 1.0)  # after a plan, so that its episode soon ends
_MOMENTS_S = (3.0, 12.0)  # late enough to be under way, and early enough to reach quickly


class Branch(NamedTuple):
    """An episode in which one plan was followed from the frame `start` on."""

    plan: str
    start: int
    episode: Episode


def play_branches(
    episode: Episode, task: DrivingSettings, play: Callable[[Policy], Episode]
) -> list[Branch]:
    """Repeats an episode up to a lively moment, once for each plan. Empty if it is too short."""
    frames = episode.packed.unpack(["action", "observation/vehicles", "observation/pixor_state"])
    step_s = task.dt * task.action_repeat
    first, last = (round(seconds / step_s) for seconds in _MOMENTS_S)
    traffic = frames["observation/vehicles"][first:last, :, keys.VEHICLE_PRESENT].sum(1)[:-1]
    if not len(traffic):
        return []
    moving = frames["observation/pixor_state"][first : first + len(traffic), 4] > 3
    start = first + int(np.argmax(moving * (1 + traffic)))
    space, played = rules.action_space(task), []
    for name, wish in PLANS.items():
        held, end = (fitted(x, task, space).tolist() for x in (wish, _OFF_THE_ROAD))
        actions = [*frames["action"][1 : start + 1].tolist(), *[held] * plan_frames(step_s), end]
        played.append(Branch(name, start, play(WorkerPolicy(REPLAY_FACTORY, {"actions": actions}))))
    return [branch for branch in played if len(branch.episode.packed) > start + 1]


def plan_frames(step_seconds: float) -> int:
    return max(1, round(max(SPANS) * FORECAST_SECONDS / step_seconds))


def fitted(wish: Sequence[float], task: DrivingSettings, space: spaces.Space) -> np.ndarray:
    finite = np.clip(wish, -rules.FULL_BRAKE_MPS2, rules.FULL_BRAKE_MPS2)
    turns = [steer for steer in task.discrete_steer if steer * finite[1] > 0]
    if task.discrete and turns:  # or a slight turn would become none
        finite[1] = min(turns, key=lambda steer: abs(steer - finite[1]))
    return fit_action(finite, space, task.discrete_acc, task.discrete_steer)


def imagine_branch(
    scene_filter: SceneFilter, imagination: Imagination, drive: Drive, start: int
) -> Future:
    """Filters the drive up to `start`, and holds the action that followed for the whole plan."""
    model = scene_filter.model
    state, unknown = model.initial_state(1), np.zeros_like(drive.action[:1])
    for t in range(start + 1):
        sensors = {name: drive.observation[name][t : t + 1] for name in model.input_names}
        state, _ = scene_filter.observe(state, sensors, unknown, t == 0)
    held = np.tile(drive.action[start + 1], (1, plan_frames(drive.step_seconds), 1))
    return imagination(state, held, None)[0]
