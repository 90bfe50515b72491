"""The scripted driver and the expert, as gin binds them and as workers run them."""

import dataclasses
from typing import Any

import gin

from interp_e2e_driving.collection import WorkerPolicy
from interp_e2e_driving.config.signatures import takes_fields_of
from interp_e2e_driving.environments.driving.expert.policy import EXPERT_FACTORY, ExpertDriver
from interp_e2e_driving.environments.driving.scripted import SCRIPTED_FACTORY, ScriptedDriver
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.varied import VARIED_FACTORY


@gin.configurable(module="interp_e2e_driving.training.scripted")
@takes_fields_of(ScriptedDriver)
def scripted_driver(**fields: Any) -> dict[str, Any]:
    return fields


@gin.configurable
@takes_fields_of(ExpertDriver)
def expert_driver(**fields: Any) -> dict[str, Any]:
    return fields


def scripted_policy(task: DrivingSettings) -> WorkerPolicy:
    driver = ScriptedDriver(**_actions(task) | scripted_driver())
    return WorkerPolicy(SCRIPTED_FACTORY, dataclasses.asdict(driver))


def expert_policy(task: DrivingSettings) -> WorkerPolicy:
    """The task's observations must include `ExpertDriver.observations`."""
    driver = ExpertDriver(**_actions(task) | expert_driver())
    return WorkerPolicy(EXPERT_FACTORY, dataclasses.asdict(driver))


def varied_policy(policy: WorkerPolicy, task: DrivingSettings, share: float) -> WorkerPolicy:
    """That driver, with spells of other actions in this share of the steps."""
    pace = {"step_seconds": task.dt * task.action_repeat, "steers": len(task.discrete_steer)}
    return WorkerPolicy(VARIED_FACTORY, dataclasses.asdict(policy) | {"share": share} | pace)


def _actions(task: DrivingSettings) -> dict[str, Any]:
    return {"discrete_acc": task.discrete_acc, "discrete_steer": task.discrete_steer}
