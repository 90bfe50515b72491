import argparse
import dataclasses

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from interp_e2e_driving.environments.driving import palette
from interp_e2e_driving.environments.driving.world import CAMERA_AHEAD_M, CAMERA_FOV_DEG, Actors
from interp_e2e_driving.environments.town.built_in import TOWNS
from interp_e2e_driving.environments.town.sensors import TownSensors
from interp_e2e_driving.tools.benchmarks import driver as driver_benchmark
from interp_e2e_driving.tools.benchmarks import town as town_benchmark
from interp_e2e_driving.utils import boxes
from tests.town.support import drive, straight_road, write


def run_benchmark(module, *arguments):
    parser = argparse.ArgumentParser()
    module.add_arguments(parser)
    return module.run(parser.parse_args(arguments))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_gymnasiums_checker_passes(town):
    env = town(obs_channels=None, number_of_vehicles=20)
    check_env(env, skip_render_check=True)
    assert env.observation_space.contains(env.reset(seed=0)[0])


def test_a_seed_fixes_the_episode_whatever_came_before_or_runs_beside_it(town):
    used, fresh = (town(obs_channels=None, number_of_walkers=30) for _ in range(2))
    other_seed = [observation for observation, _ in drive(used, 1, 40)]
    for (first, info), (second, twin) in zip(
        drive(used, 2, 100), drive(fresh, 2, 100), strict=True
    ):
        for key in first:
            np.testing.assert_array_equal(first[key], second[key], key)
        np.testing.assert_array_equal(info["box_ids"], twin["box_ids"])
        np.testing.assert_array_equal(
            used.world.scene.walkers.boxes, fresh.world.scene.walkers.boxes
        )
        np.testing.assert_array_equal(
            used.world.scene.vehicles.boxes, fresh.world.scene.vehicles.boxes
        )
    assert (next(drive(used, 2))[0]["camera"] != other_seed[0]["camera"]).any()


@pytest.mark.parametrize("name", ["Town01", "Town02", "Town03", "fabriksgatan", "soderleden"])
def test_every_public_map_can_be_driven(town, shared_file, name):
    path = str(shared_file(f"maps/{name}.xodr"))
    env = town(town=path, number_of_vehicles=30, number_of_walkers=5, max_time_episode=200)
    *_, (_, info) = drive(env, 0)
    assert info["episode_metrics"]["distance_m"] > 40
    assert not info["episode_metrics"]["lane_departure"]
    assert not info["episode_metrics"]["collision"]


def test_without_a_loop_the_episode_ends_with_the_road(town, tmp_path):
    path = write(tmp_path / "left.xodr", straight_road(length=150, rule="LHT"))
    env = town(town=path, number_of_vehicles=4)
    frames = list(drive(env, 0))
    x, y, yaw = env.world.scene.ego_pose
    assert len(frames) < 400
    assert abs(x - (150 if np.cos(yaw) > 0 else 0)) < 10
    assert y * np.cos(yaw) == pytest.approx(-1.75, abs=0.1)
    assert not frames[-1][1]["episode_metrics"]["collision"]


@pytest.mark.parametrize("name", TOWNS)
def test_the_roundabout_task_can_be_finished(town, name):
    *_, (_, info) = drive(town(town=name, task_mode="roundabout", number_of_vehicles=30), 0)
    assert info["episode_metrics"]["success"] == 1


def turning_frames(env):
    """Frames in which the ego turns and has a vehicle in plain view, with that vehicle's box."""
    for seed in range(3):
        for observation, info in drive(env, seed, 250):
            x, y = info["boxes"][:, :2].T
            ahead = (x > 4) & (x < 16) & (np.abs(y) < x)
            if abs(observation["odometry"][2]) > 0.02 and ahead.sum() == 1:
                yield info["boxes"][ahead][0], info["box_ids"][ahead][0]


def test_boxes_lidar_road_map_and_camera_agree_in_a_turn(town):
    env = town(obs_channels=["state", "odometry"], render_mode="rgb_array", display_size=128,
               lidar_bin=0.25, display_route=False, number_of_vehicles=200)  # fmt: skip
    world, count = env.world, 0
    sensors = TownSensors(world.network, world.map.signals, 128, 0.1)
    for box, number in turning_frames(env):
        count += 1
        birdeye, lidar, camera = np.split(env.render(), 3, axis=1)
        rows, columns = np.indices((128, 128)) + 0.5
        ground = np.stack([20 - rows / 4, columns / 4 - 16], axis=-1)
        outside = (np.abs(boxes.points_to_ego_frame(ground, box)) - box[3:]).max(axis=-1)
        assert (birdeye[outside < -0.2] == palette.VEHICLE).all()
        tall = lidar[..., 1] > 0
        assert tall[outside < 0.25].sum() >= 3
        # Whatever the lidar finds standing on the road is a vehicle.
        near_vehicle = shifted_union((birdeye == palette.VEHICLE).all(axis=-1))
        on_road = ~shifted_union((birdeye != palette.ROAD).any(axis=-1))
        assert not (tall & on_road & ~near_vehicle)[8:-8, 8:-8].any()

        scene = world.scene
        keep = scene.vehicles.ids != number
        rest = Actors(*(column[keep] for column in dataclasses.astuple(scene.vehicles)))
        without = dataclasses.replace(
            scene, vehicles=rest, vehicle_styles=scene.vehicle_styles[keep]
        )
        seen, unseen = (sensors.camera(each, 0).astype(int) for each in (scene, without))
        # Above the horizon's neighbourhood there is no ground, and so no shadow.
        changed = np.flatnonzero(np.abs(seen - unseen)[:69].max(axis=(0, 2)) > 8)
        x, y = boxes.corners(box)[0].T
        edges = 64 + 64 / np.tan(np.radians(CAMERA_FOV_DEG / 2)) * y / (x - CAMERA_AHEAD_M)
        assert edges.min() - 2 < changed.min() < changed.max() < edges.max() + 1
        np.testing.assert_array_equal(camera, world.camera())
        if count == 12:
            break
    assert count == 12


def shifted_union(mask):
    """`mask` grown by two pixels."""
    shifts = [(down, right) for down in range(-2, 3) for right in range(-2, 3)]
    return np.any([np.roll(mask, shift, axis=(0, 1)) for shift in shifts], axis=0)


def test_the_driver_benchmark_tells_a_good_driver_from_a_bad_one():
    arguments = ("--episodes=1", "--vehicles=10", "--towns", "hillcrest")
    good = run_benchmark(driver_benchmark, *arguments)["hillcrest"]
    bad = run_benchmark(driver_benchmark, *arguments, "--heading_gain=20")["hillcrest"]
    assert (good["in_lane_share"], good["collision_share"]) == (1, 0)
    assert good["mean_speed_mps"] > 3
    assert bad["mean_distance_m"] < good["mean_distance_m"]


def test_the_speed_benchmark_counts_the_traffic_process(tmp_path):
    path = write(tmp_path / "a.xodr", straight_road())
    figures = run_benchmark(town_benchmark, "--episodes=1", "--vehicles=10", f"--town={path}")
    assert figures["steps"] > 100
    assert 0 < figures["traffic_cpu_ms_per_step"] < 1000 / figures["steps_per_cpu_s"]
    assert 0 < figures["share_of_frames_with_a_vehicle"] <= min(figures["vehicles_per_frame"], 1)
