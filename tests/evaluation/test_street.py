"""The weights that ship as `street`, on scans that they have not learned from."""

import argparse
import dataclasses

import numpy as np

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.town.env import make
from interp_e2e_driving.utils.boxes import rotated_iou
from perception_driving import pretrained
from perception_driving.inference import Perceiver
from perception_driving.tools import real_benchmark


def test_street_is_small_enough_to_ship():
    size = sum(path.stat().st_size for path in (pretrained.STREET / "model").iterdir())
    assert 0 < size <= pretrained.MOST_BYTES


def test_street_finds_the_vehicles_in_real_scans(shared_file):
    parser = argparse.ArgumentParser()
    real_benchmark.add_arguments(parser)
    logs = [
        "real/kitti-raw/2011_09_26/2011_09_26_drive_0005_sync",
        "real/argoverse2/7fab2350-7eaf-3b7e-a39d-6937a4c1bede",
    ]
    args = parser.parse_args(["street", *(str(shared_file(log)) for log in logs)])
    scores = real_benchmark.run(args)["scores"]["all"]
    assert scores["model"]["ap_0.5"] > max(0.7, scores["clustering"]["ap_0.5"])


def test_street_tracks_the_vehicles_in_a_town_that_it_never_saw():
    perceiver = Perceiver.load("street")
    channels = (*perceiver.input_names, keys.OBJECTS)
    task = dataclasses.replace(perceiver.task, obs_channels=channels, number_of_vehicles=5)
    with make(**dataclasses.asdict(task) | {"town": "hillcrest", "streets": True}) as env:
        env.reset(seed=0)
        for _ in range(4):
            frame = env.step(np.zeros(2, np.float32))[0]
            seen = perceiver.step({name: frame[name] for name in perceiver.input_names})
    rows = frame[keys.OBJECTS]
    vehicles = rows[(rows[:, keys.VEHICLE_PRESENT] > 0) & (rows[:, keys.OBJECT_CLASS] == 0)]
    clear = vehicles[:, keys.VEHICLE_LIDAR_HITS] >= 30
    tracked = seen.boxes[seen.tracked & (seen.classes == "vehicle")]
    matches = rotated_iou(vehicles[:, keys.VEHICLE_BOX], tracked) > 0.5
    assert clear.sum() >= 3
    assert matches[clear].any(1).mean() > 0.7 and matches.any(0).mean() > 0.7
