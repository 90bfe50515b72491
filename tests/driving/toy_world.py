"""Small maps and a world with a bicycle for an ego, to test the task without a simulator."""

import math

import numpy as np

from interp_e2e_driving.environments.driving.env import DrivingEnv
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.world import (
    Actors,
    Lane,
    RoadNetwork,
    Snapshot,
    SpawnBlockedError,
)
from interp_e2e_driving.utils import boxes

EGO_HALF = (2.4, 1.0)
WHEELBASE_M = 2.8


def line(*points):
    return np.array(points, float)


def arc(centre, radius, start_deg, end_deg):
    angles = np.radians(np.linspace(start_deg, end_deg, 40))
    return np.array(centre) + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def straight_road(length=2000.0, yaw=0.0):
    """One lane, with a centre line on its left and pavement on its right."""

    def shifted(right):
        return boxes.rotate(line((0, right), (length, right)), yaw)

    lane = Lane(shifted(0), 4.0, left_marking="centre")
    return RoadNetwork("straight", (lane, Lane(shifted(3), 2.0, kind="pavement")))


def circuit_with_dead_end():
    """Lanes 0 and 1 make a circle; lane 2 leaves it and ends."""
    lanes = (
        Lane(arc((0, 0), 80, 0, 180), 3.5, successors=(1, 2)),
        Lane(arc((0, 0), 80, 180, 360), 3.5, successors=(0,)),
        Lane(line((-80, 0), (-80, -300)), 3.5),
    )
    return RoadNetwork("circuit", lanes)


def roundabout():
    """Lanes 0 to 3 make a ring of 20 m, 4 to 7 lead into it, and 8 to 11 lead out."""
    ring, entries, exits = [], [], []
    for k in range(4):
        turn = -k * math.pi / 2
        after = ((k + 1) % 4, 8 + (k + 1) % 4)
        ring.append(Lane(arc((0, 0), 20, -90 * k, -90 * (k + 1)), 3.5, successors=after))
        entries.append(Lane(boxes.rotate(line((20, 90), (20, 0)), turn), 3.5, successors=(k,)))
        exits.append(Lane(boxes.rotate(line((20, 0), (20, -90)), turn), 3.5))
    return RoadNetwork("ring", (*ring, *entries, *exits))


def grid(side, block=60.0):
    """Two-way streets between `side` by `side` crossings, with no U-turns."""
    nodes = [(i, j) for i in range(side) for j in range(side)]
    steps = ((0, 1), (1, 0), (0, -1), (-1, 0))
    links = [(a, (a[0] + di, a[1] + dj)) for a in nodes for di, dj in steps]
    index = {
        link: n for n, link in enumerate(k for k in links if 0 <= min(k[1]) <= max(k[1]) < side)
    }
    lanes = []
    for a, b in index:
        onward = [(b, (b[0] + di, b[1] + dj)) for di, dj in steps]
        successors = tuple(index[k] for k in onward if k in index and k[1] != a)
        lanes.append(Lane(block * line(a, b), 3.5, successors=successors, left_marking="broken"))
    return RoadNetwork("grid", tuple(lanes))


def actors(world_boxes, velocity=(0.0, 0.0)):
    world_boxes = boxes.as_boxes(world_boxes)
    count = len(world_boxes)
    return Actors(np.arange(count) + 7, world_boxes, np.tile(velocity, (count, 1)))


class ToyWorld:
    """`vehicles` and `walkers` are boxes in the frame of the ego's start, and stand still."""

    def __init__(self, network, settings, vehicles=(), walkers=(), points=(), blocked_spawns=0):
        self.network, self.settings = network, settings
        self._placed = vehicles, walkers
        self.points = np.array(points, np.float32).reshape(-1, 3)
        self.blocked_spawns = blocked_spawns
        self.controls, self.sensor_reads, self.closed = [], [], False

    def reset(self, seed, start, route):
        if self.blocked_spawns:
            self.blocked_spawns -= 1
            raise SpawnBlockedError
        self.seed, self.start, self.route = seed, start, route
        self.pose, self.speed = np.array(start), 0.0
        self.vehicles, self.walkers = (actors(boxes.to_world_frame(b, start)) for b in self._placed)
        return self._snapshot()

    def step(self, control):
        self.controls.append(control)
        dt = self.settings.dt
        self.speed = max(self.speed + (3 * control.throttle - 8 * control.brake) * dt, 0.0)
        turn = -self.speed * dt * math.tan(math.radians(70) * control.steer) / WHEELBASE_M
        self.pose = self.pose + np.array([*(self._heading() * self.speed * dt), turn])
        return self._snapshot()

    def camera(self):
        self.sensor_reads.append("camera")
        return np.full((self.settings.image_size,) * 2 + (3,), self.seed % 256, np.uint8)

    def lidar(self):
        self.sensor_reads.append("lidar")
        return self.points

    def close(self):
        self.closed = True

    def _heading(self):
        return np.array([math.cos(self.pose[2]), math.sin(self.pose[2])])

    def _snapshot(self):
        ego = np.array([*self.pose, *EGO_HALF])
        collided = bool(boxes.rotated_iou(ego, self.vehicles.boxes).any())
        return Snapshot(ego, self._heading() * self.speed, self.vehicles, self.walkers, collided)


def toy_env(network=None, world=None, render_mode=None, **settings):
    """The task on `network`; `world` holds further arguments of `ToyWorld`."""
    checked = DrivingSettings.from_mapping(settings)
    toy = ToyWorld(network or straight_road(), checked, **(world or {}))
    return DrivingEnv(toy, checked, render_mode)


def drive(env, policy, seed=0):
    """One episode, as the list of its `step` results."""
    observation, _ = env.reset(seed=seed)
    steps = []
    while not steps or not (steps[-1][2] or steps[-1][3]):
        steps.append(env.step(policy(observation, env.action_space)))
        observation = steps[-1][0]
    return steps
