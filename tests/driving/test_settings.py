import dataclasses
import json
from pathlib import Path

import pytest

from interp_e2e_driving.environments.carla.settings import CarlaSettings
from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.utils.errors import UserError

DOCS = Path(__file__).resolve().parents[2] / "docs"


@pytest.mark.parametrize(
    "settings",
    [
        DrivingSettings(obs_channels=["lidar"], town=Path("a.xodr")),
        CarlaSettings(),
        ScriptedDriver(),
    ],
)
def test_settings_survive_json(settings):
    assert type(settings)(**json.loads(json.dumps(dataclasses.asdict(settings)))) == settings


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"numbr_of_vehicles": 1}, "Did you mean 'number_of_vehicles'"),
        ({"number_of_vehicles": -1}, "number_of_vehicles must be from 0"),
        ({"max_time_episode": 1.5}, "whole number"),
        ({"action_repeat": True}, "whole number"),
        ({"dt": float("nan")}, "finite"),
        ({"dt": "0.1"}, "finite"),
        ({"discrete": "False"}, "True or False"),
        ({"task_mode": "circle"}, "random, roundabout"),
        ({"lidar_bin": 0.3}, "set lidar_bin to 0.5"),
        ({"lidar_bin": 0.01}, "3200 pixels"),
        ({"d_behind": 40}, "d_behind must be from 0 to 32"),
        ({"continuous_accel_range": [3, -3]}, "lowest, highest"),
        ({"discrete_steer": []}, "at least one"),
        ({"discrete_steer": [2]}, "from -1 to 1"),
        ({"obs_channels": "lidar"}, "must be a list"),
        ({"obs_channels": ["radar"]}, "Valid ones: birdeye, camera"),
        ({"obs_channels": ["vh_clas"], "pixor": False}, "needs pixor=True"),
    ],
)
def test_bad_settings_are_named(values, message):
    with pytest.raises(UserError, match=message):
        DrivingSettings.from_mapping(values)


def test_the_image_size_is_safe_from_rounding():
    assert DrivingSettings(obs_range=30, lidar_bin=30 / 127).image_size == 127


def test_every_setting_is_documented():
    text = (DOCS / "driving-task.md").read_text() + (DOCS / "carla.md").read_text()
    fields = (*dataclasses.fields(CarlaSettings), *dataclasses.fields(ScriptedDriver))
    assert [field.name for field in fields if f"`{field.name}`" not in text] == []
