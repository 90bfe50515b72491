"""Three classes, in a wide window, seen by a bound rig."""

import numpy as np
import pytest

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.town.env import make
from interp_e2e_driving.utils.errors import UserError
from tests.sensors.balls import RIG


def test_every_class_is_labelled_and_seen_in_a_wide_window():
    window = {"obs_range": 96, "d_behind": 48, "lidar_bin": 0.8, "pixor_size": 60}
    traffic = {"number_of_vehicles": 60, "number_of_cyclists": 70, "number_of_walkers": 150}
    channels = [*keys.CHANNELS, "camera_left"]
    with make(rig=RIG, obs_channels=channels, action_repeat=2, **window, **traffic) as env:
        env.reset(seed=0)
        seen, *_, info = env.step([0, 0])
        assert seen in env.observation_space and env.world.vehicles_in_town == 130
        camera_panel = env.render()[:, 512:]
    assert camera_panel[128].all(axis=-1).any() and not camera_panel[:80].any()
    assert seen["interval"] == pytest.approx(0.2) and seen["labelled"].all()
    assert seen["recorded"].all()
    rows = seen["objects"][seen["objects"][:, keys.VEHICLE_PRESENT] > 0]
    vehicles, pedestrians, cyclists = (rows[rows[:, keys.OBJECT_CLASS] == i] for i in range(3))
    assert set(info["box_ids"]) <= {*vehicles[:, 1], *cyclists[:, 1]}
    for group, longest in ((vehicles, 4), (pedestrians, 0.4), (cyclists, 1)):
        assert group[:, keys.VEHICLE_BOX][:, 3].max() < longest
        x, y = group[group[:, keys.VEHICLE_LIDAR_HITS].argmax(), 2:4]
        row, column = int((48 - x) / 0.8), int((y + 48) / 0.8)
        assert seen["heights"][
            max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3, 2:5
        ].any()
    assert 1 < np.hypot(*cyclists[:, keys.VEHICLE_VELOCITY].T).max() <= 5.5 + 1e-3


def test_a_sensor_in_the_ground_is_refused():
    with pytest.raises(UserError, match="lidar is at z = 0 m"):
        make(rig={"lidar": {"mount": {"x": 1}}})
