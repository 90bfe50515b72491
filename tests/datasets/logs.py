"""A log held in memory: a straight drive past a parked car, behind a moving one."""

import dataclasses
from pathlib import Path

import numpy as np

from interp_e2e_driving.datasets import Dataset, import_log
from interp_e2e_driving.environments.driving.rig import Lidar, Mount, Rig
from interp_e2e_driving.recordings import Label, Log, Scan

SPEED, LEAD_SPEED, HEIGHT = 5.0, 7.0, 1.7
CAR = (4.0, 2.0, 1.5)


class Drive(Log):
    """`change(scan)` gives the fields that differ from the usual scan's."""

    path, format, pose_source, has_labels = Path("/no/such/log"), "made up", "truth", True
    rig = Rig(lidar=Lidar(Mount(z=HEIGHT)))

    def __init__(self, times=None, name="drive", change=lambda scan: {}, **facts):
        self.times = np.arange(20) * 0.1 if times is None else times
        self.name, self.change, self.read = name, change, []
        vars(self).update(facts)

    def __len__(self):
        return len(self.times)

    def scans(self, start=0, cameras=None):
        for index in range(start, len(self)):
            self.read.append(index)
            scan = self._scan(index, self.times[index])
            yield dataclasses.replace(scan, **self.change(scan))

    def _scan(self, index, time):
        random = np.random.default_rng([index, *self.name.encode()])
        pose = np.eye(4)
        pose[:2, 3] = 500_000 + SPEED * time, -4_000_000  # as large as UTM's
        places = (9 + (LEAD_SPEED - SPEED) * time, 0.0), (14 - SPEED * time, 5.0)
        labels = tuple(
            Label("vehicle", (*place, 0.85 - HEIGHT), CAR, 0.0, i) for i, place in enumerate(places)
        )
        ground = np.column_stack([random.uniform(-25, 25, (1500, 2)), np.full(1500, -HEIGHT)])
        cars = [label.centre + random.uniform(-0.45, 0.45, (60, 3)) * CAR for label in labels]
        points = np.pad(np.concatenate([ground, *cars]) * (1, -1, 1), [(0, 0), (0, 1)])
        labels = labels if self.has_labels else None
        return Scan(index, 1e9 + time, points.astype(np.float32), pose=pose, labels=labels)


def imported(folder, *logs):
    for log in logs:
        import_log(log, folder)
    return folder


def observations(folder, task=None):
    """Of every frame, by name, with `step_type`."""
    dataset = Dataset(folder, task)
    parts = [dataset.read(episode).frames for episode in dataset.episodes]
    return {key.split("/")[-1]: np.concatenate([part[key] for part in parts]) for key in parts[0]}
