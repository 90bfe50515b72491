import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from interp_e2e_driving.environments.driving.world import Control
from interp_e2e_driving.environments.town.bicycle import WHEELBASE_M, Bicycle


def test_full_throttle_is_three_metres_a_second_squared():
    moved = Bicycle(0, 0, math.pi / 2).driven(Control(1, 0, 0), 2.0)
    assert (moved.x, moved.y, moved.speed) == pytest.approx((0, 6, 6))


def test_full_brake_stops_in_the_textbook_distance_and_never_reverses():
    stopped = Bicycle(0, 0, 0, speed=8).driven(Control(0, 1, 0), 5.0)
    assert (stopped.x, stopped.speed) == pytest.approx((4, 0))


@given(st.floats(0.05, 1.0), st.floats(0.1, 5.0))
def test_positive_steer_circles_to_the_left_with_the_wheelbases_radius(steer, seconds):
    radius = WHEELBASE_M / math.tan(math.radians(70 * steer))
    pivot = (0, -radius)
    moved = Bicycle(0, 0, 0, speed=5).driven(Control(0, 0, steer), seconds)
    assert math.dist((moved.x, moved.y), pivot) == pytest.approx(math.hypot(*pivot))
    assert math.sin(moved.yaw) == pytest.approx(math.sin(-5 * seconds / math.hypot(*pivot)))
