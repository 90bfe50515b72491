"""A rig bound from gin reaches the workers, and is part of what a run must keep."""

import json

import gin
import pytest

from interp_e2e_driving.config import gin_files
from interp_e2e_driving.config.loaders import data_identity, load_environments
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.environments.driving.rig import Rig
from interp_e2e_driving.utils.errors import UserError
from tests.sensors.balls import RIG


def environments(*bindings):
    gin_files.load(["smoke.gin"], bindings)
    settings = RunSettings.from_bindings(gin.get_bindings("train_eval"))
    return load_environments(settings, ["camera", "camera_left"])


def test_a_bound_rig_travels_whole_also_under_a_wrapper():
    wrapper = "load_town_env.wrappers = ['gymnasium.wrappers:OrderEnforcing']"
    training, _ = environments(f"load_town_env.rig = {RIG.to_json()}", wrapper)
    with training:
        assert training.observation_spec()["camera_left"].shape == (90, 60, 3)
    identity = data_identity(training)
    assert json.loads(json.dumps(identity)) == identity and Rig.from_json(identity["rig"]) == RIG


def test_evaluation_cannot_have_another_rig():
    other = Rig(RIG.cameras).to_json()
    with pytest.raises(UserError, match=r"Remove eval/load_town_env\.rig"):
        environments(f"load_town_env.rig = {RIG.to_json()}", f"eval/load_town_env.rig = {other}")
