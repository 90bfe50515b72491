import math

import gymnasium
import numpy as np
import pytest
import tensorflow as tf

from interp_e2e_driving.collection import WorkerPolicy
from interp_e2e_driving.environments.driving import keys, measurements
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.expert.policy import EXPERT_FACTORY
from interp_e2e_driving.environments.driving.world import Control
from interp_e2e_driving.environments.town.bicycle import Bicycle
from interp_e2e_driving.replay import FIRST, MID, OBSERVATION
from interp_e2e_driving.utils import boxes
from perception_driving.agents.imitation import controller
from perception_driving.agents.imitation.lessons import Lessons
from perception_driving.networks.pilot import speeds
from perception_driving.networks.pilot.head import Plan
from perception_driving.networks.pilot.senses import Corridor

STATIONS = np.array(keys.PATH_STATIONS_M, np.float32)


def belief(shares):
    """Logits from {m/s: share}."""
    return tf.math.log([[shares.get(k, 1e-9) for k in range(len(speeds.CLASSES_MPS))]])


def column(value):
    return tf.constant([[value]], tf.float32)


@pytest.mark.parametrize(
    ("speed", "wish", "right", "wrong"),
    [(0, 2.5, 8, 0), (4, 2.5, 8, 4), (4, 2.5, 5, 12), (8, -8, 0, 6), (0, -3, 0, 1), (5, 0, 5, 6)],
)
def test_a_saturated_pedal_only_bounds_the_target_speed(speed, wish, right, wrong):
    def loss(chosen):
        return speeds.speed_loss(belief({chosen: 1.0}), column(speed), column(wish), 8.0)[0]

    assert loss(right) < 1e-3
    assert loss(wrong) > 10


def test_a_doubtful_agent_stands_until_it_is_impatient():
    def pedal(impatience, shares):
        pedals = controller.acceleration(belief(shares), column(0), column(impatience), 0.5)
        return float(pedals[0, 0])

    assert pedal(0.0, {0: 0.8, 8: 0.2}) < 0 < pedal(1.5, {0: 0.8, 8: 0.2})
    assert pedal(1.5, {0: 0.99, 8: 0.01}) < 0 < pedal(0.0, {0: 0.3, 8: 0.7})


def test_a_cautious_agent_brakes_on_a_suspicion():
    def pedal(caution):
        doubt = belief({0: 0.4, 8: 0.6})
        return float(controller.acceleration(doubt, column(7), column(0), caution)[0, 0])

    assert pedal(0.75) < -8 and pedal(0.5) > 0


def test_impatience_grows_slowly_at_a_red_light_and_wears_off_under_way():
    def after(signal, speed):
        plan = Plan(None, None, 20 * tf.one_hot([signal], 5), None)
        return float(controller.waited(column(10), plan, column(speed), 1.0)[0, 0])

    assert after(2, 8.0) < 1 < 10 < after(0, 0.0) < 10.5 < after(2, 0.0)


@pytest.mark.parametrize("radius", [8.0, -8.0])
def test_the_steering_closes_in_on_a_bend_and_keeps_it(radius):
    car = Bicycle(0.0, 1.0, 0.0, 4.0)
    centre = complex(0, radius)
    for _ in range(30):
        spoke = complex(car.x, car.y) - centre
        points = centre + abs(radius) * spoke / abs(spoke) * np.exp(1j * STATIONS / radius)
        path = boxes.points_to_ego_frame(np.stack([points.real, points.imag], -1), car.box)
        steer = controller.steering(tf.constant(path[None], tf.float32), column(car.speed))
        car = car.driven(Control(throttle=0.0, brake=0.0, steer=float(steer[0, 0])), 0.2)
    assert math.dist((car.x, car.y), (0, radius)) == pytest.approx(abs(radius), abs=0.15)


def test_the_corridor_sees_what_stands_on_the_path_and_from_where():
    image = BirdsEye(96, 96, 24)
    corridor = Corridor(image)
    path = tf.constant(np.stack([0.6 * STATIONS, 0.8 * STATIONS], -1)[None], tf.float32)

    def first_metre(*place):
        lidar = measurements.lidar_image(np.array([[*place, 1.0]]), image)[None]
        found = corridor(tf.constant(lidar), path).numpy().reshape(-1, 8).any(1)
        return STATIONS[0] + found.argmax() if found.any() else None

    assert first_metre(9.0, 12.0) == pytest.approx(15, abs=1)
    assert first_metre(9.0, -12.0) is None


class Idler:
    def act(self, workers, frames):
        return np.zeros((len(workers), 2), np.float32)


@pytest.mark.parametrize(
    ("share", "speed", "aside", "first", "later"),
    [(0, 5, 0, 0, 0), (1, 5, 0, 1, 1), (0, 5, 3, 1, 1), (0, 0, 0, 0, 1)],
)
def test_the_expert_drives_in_its_turns_and_when_the_agent_strays_or_stalls(
    share, speed, aside, first, later
):
    space = gymnasium.spaces.Box(-3, 3, (2,))
    lessons = Lessons(Idler(), WorkerPolicy(EXPERT_FACTORY), space, lambda: share, 0.5)
    seen = {"speed": [speed], keys.EXPERT_ACTION: [1, 0], keys.EXPERT_PATH: [[2, aside]]}
    frames = {OBSERVATION + name: np.array([x], np.float32) for name, x in seen.items()}
    pedals = [
        lessons.act(np.array([0]), frames | {"step_type": np.array([kind])})[0, 0]
        for kind in (FIRST, *[MID] * 7)
    ]
    assert (pedals[0], pedals[-1]) == (first, later)
