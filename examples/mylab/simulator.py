"""A driving world of your own: train_eval.env_name = 'mylab.simulator:ring-v0'."""

import numpy as np

from interp_e2e_driving.environments import register_simulator
from interp_e2e_driving.environments.driving.env import DrivingEnv
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.world import Actors, Lane, RoadNetwork, Snapshot
from interp_e2e_driving.utils import boxes

TURNS = np.linspace(0, 2 * np.pi, 201)
CIRCLE = np.column_stack([np.cos(TURNS), np.sin(TURNS)])
NOBODY = Actors(np.zeros(0, int), np.zeros((0, 5)), np.zeros((0, 2)))


class RingWorld:
    """A ring road of 60 m radius, with cars parked beside it. The task adds routes and labels."""

    network = RoadNetwork("ring", (Lane(60 * CIRCLE, width=4.0, successors=(0,)),))

    def __init__(self, settings):
        self.dt, self.image_size = settings.dt, settings.image_size

    def reset(self, seed, start, route):
        self.ego, self.speed = np.array([*start, 2.4, 1.0]), 0.0  # x, y, yaw and half sizes
        places = np.random.default_rng(seed).choice(np.arange(0, 200, 4), 20, replace=False)
        parked = [[*64 * CIRCLE[i], TURNS[i] + np.pi / 2, 2.2, 0.9] for i in places]
        self.cars = Actors(np.arange(20), np.array(parked), np.zeros((20, 2)))
        return Snapshot(self.ego, np.zeros(2), self.cars, NOBODY, collided=False)

    def step(self, control):
        self.speed = max(0.0, self.speed + (3 * control.throttle - 8 * control.brake) * self.dt)
        velocity = self.speed * np.array([np.cos(self.ego[2]), np.sin(self.ego[2])])
        yaw_rate = -0.4 * control.steer * self.speed  # steer is left positive, yaw clockwise
        self.ego = self.ego + self.dt * np.array([*velocity, yaw_rate, 0, 0])
        collided = boxes.rotated_iou(self.ego, self.cars.boxes).any()
        return Snapshot(self.ego, velocity, self.cars, NOBODY, collided)

    def camera(self):
        return np.zeros((self.image_size, self.image_size, 3), np.uint8)  # a dark night

    def lidar(self):
        """A hit 1 m above the ground at each corner of each car."""
        corners = boxes.corners(boxes.to_ego_frame(self.cars.boxes, self.ego[:3])).reshape(-1, 2)
        return np.column_stack([corners, np.ones(len(corners))]).astype(np.float32)

    def close(self):
        """There is nothing to free."""


def make(**settings):
    return DrivingEnv.make(RingWorld, **settings)


register_simulator("ring-v0", make, settings=DrivingSettings)
