"""The scripted driver, as gin binds it and as workers run it."""

import dataclasses
from typing import Any

import gin

from interp_e2e_driving.collection import WorkerPolicy
from interp_e2e_driving.config.signatures import takes_fields_of
from interp_e2e_driving.environments.driving.scripted import SCRIPTED_FACTORY, ScriptedDriver
from interp_e2e_driving.environments.driving.settings import DrivingSettings


@gin.configurable(module="interp_e2e_driving.training.scripted")
@takes_fields_of(ScriptedDriver)
def scripted_driver(**fields: Any) -> dict[str, Any]:
    return fields


def scripted_policy(task: DrivingSettings) -> WorkerPolicy:
    actions = {"discrete_acc": task.discrete_acc, "discrete_steer": task.discrete_steer}
    driver = ScriptedDriver(**actions | scripted_driver())
    return WorkerPolicy(SCRIPTED_FACTORY, dataclasses.asdict(driver))
