import numpy as np
import pytest

from interp_e2e_driving.environments.carla.settings import CarlaSettings
from interp_e2e_driving.environments.driving.world import Control
from interp_e2e_driving.utils.errors import UserError
from tests.town.support import headings, straight_road, write


def test_in_a_jam_vehicles_stand_on_an_open_road_and_later_drive_on(town, tmp_path):
    road = write(tmp_path / "a.xodr", straight_road())
    world = town(town=road, number_of_vehicles=12, jam_rate=1.0, dt=0.5).world
    east = next(
        index
        for index, lane in enumerate(world.network.lanes)
        if lane.kind == "driving" and abs(headings(lane.centre)[0]) < 0.1
    )

    def oncoming_after(seconds):
        for _ in range(2 * seconds):
            seen = world.step(Control(0, 1, 0)).vehicles
        rows = np.flatnonzero(seen.boxes[:, 1] < 0)
        return set(seen.ids[rows]), set(seen.ids[rows[np.hypot(*seen.velocities[rows].T) < 0.1]])

    world.reset(0, (20, 1.75, 0), [east])
    _, standing = oncoming_after(10)
    assert len(standing) >= 4
    assert world.vehicles_in_town <= 12
    assert not standing & oncoming_after(165)[0]


def test_a_jam_rate_is_a_share_and_not_for_carla(town):
    with pytest.raises(UserError, match="jam_rate"):
        town(jam_rate=1.5)
    with pytest.raises(UserError, match="jam_rate is for town-v0"):
        CarlaSettings(jam_rate=0.5)
