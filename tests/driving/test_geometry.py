"""Pixels and label cells against geometry worked out by other means."""

import math

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from interp_e2e_driving.environments.driving import labels, measurements, palette
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.raster import Polygons
from interp_e2e_driving.environments.driving.roadmap import RoadPainter
from interp_e2e_driving.utils import boxes
from tests.driving.toy_world import actors, straight_road, toy_env

VIEW = BirdsEye(64)
seeds = st.integers(0, 2**32 - 1)
views = st.builds(BirdsEye, st.sampled_from([16, 33, 64]), st.just(40.0), st.floats(0, 40))


def is_colour(image, colour):
    return (image == colour).all(axis=-1)


def test_the_mapping_between_pixels_and_metres():
    assert VIEW.pixel_centres()[0, 0].tolist() == [19.75, -15.75]
    assert VIEW.cell_points()[-1, 0].tolist() == [-12, -16]
    assert VIEW.cell_points()[63 - 24, 32].tolist() == [0, 0]
    assert VIEW.to_pixels([0, 0]).tolist() == [40, 32]
    assert VIEW.to_pixels(VIEW.pixel_centres())[5, 9].tolist() == [5.5, 9.5]


@given(seeds, views)
def test_a_polygon_paints_the_pixels_whose_centres_it_holds(seed, view):
    rng = np.random.default_rng(seed)
    pose = rng.uniform(-100, 100, 3)
    angles = np.linspace(0, 2 * np.pi, rng.integers(3, 40), endpoint=False)
    star = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(1, 20, (len(angles), 1))
    star += pose[:2] + rng.uniform(-25, 25, 2)
    image = np.zeros((view.size, view.size, 3), np.uint8)
    Polygons.of_outlines([star]).paint(image, view, pose, palette.ROAD)
    centres = boxes.rotate(view.pixel_centres(), pose[2]) + pose[:2]
    expected = shapely.contains_xy(shapely.Polygon(star), centres[..., 0], centres[..., 1])
    assert np.array_equal(is_colour(image, palette.ROAD), expected)


@given(seeds, views)
def test_label_cells_hold_their_boxes(seed, view):
    rng = np.random.default_rng(seed)
    scene = rng.uniform([-45, -25, -3, 0.5, 0.2], [45, 25, 3, 4, 1.3], (30, 5))
    truth = labels.scoring_truth(actors(scene), (0, 0, 0), view)
    inside, regression = labels.pixor_maps(truth.boxes, view)
    cells = view.cell_points()
    covers = np.array(
        [shapely.contains_xy(shapely.Polygon(c), *cells.T).T for c in boxes.corners(scene)]
    )
    assert np.array_equal(truth.ids - 7, np.flatnonzero(covers.any(axis=(1, 2))))
    assert np.array_equal(inside[..., 0], covers.any(axis=0))
    assert not regression[inside[..., 0] == 0].any()
    for row, column in np.argwhere(inside[..., 0]):
        cos, sin, dx, dy, log_width, log_length = regression[row, column]
        centre = cells[row, column] + np.array([dx, dy]) * view.step
        decoded = [*centre, math.atan2(sin, cos), *np.exp([log_length, log_width]) * view.step]
        options = scene[covers[:, row, column]]
        nearest = options[np.linalg.norm(options[:, :2] - cells[row, column], axis=1).argmin()]
        assert np.abs(decoded - nearest).max() < 1e-4


def test_lidar_points_light_the_pixel_that_they_fall_in():
    ground, tall, too_high = [10.2, -3.1, 0.24], [-0.1, 0.1, 3.0], [5, 5, 3.2]
    outside = [[20.1, 0, 0], [-12.1, 0, 0], [0, -16.1, 1], [0, 16.1, 1], [np.nan, 0, 0]]
    image = measurements.lidar_image(np.array([ground, tall, too_high, *outside]), VIEW)
    assert np.argwhere(image).tolist() == [[19, 25, 0], [40, 32, 1]] and image.max() == 255


def test_the_vehicle_table_is_in_the_ego_frame():
    world = actors([[97, 60, math.pi, 2, 1], [500, 0, 0, 2, 1]], velocity=(-4.0, 0.0))
    truth = labels.scoring_truth(world, (100, 50, math.pi / 2), VIEW)
    points = np.array([[8.9, 3, 1], [10, 4.9, 0.5], [10, 3, 0.1], [8.7, 3, 1]])
    table = labels.vehicle_table(truth, points, labels.vehicle_rows(32))
    np.testing.assert_allclose(table[0], [1, 7, 10, 3, math.pi / 2, 2, 1, 0, 4, 2], atol=1e-5)
    assert table.shape == (64, 10) and not table[1:].any() and labels.vehicle_rows(64) == 256


def test_odometry_has_two_percent_noise_around_the_true_motion():
    before, after = (5, 5, math.pi), (3, 4.5, -math.pi + 0.1)
    rng = np.random.default_rng(0)
    readings = np.array([measurements.odometry(before, after, rng) for _ in range(1000)])
    np.testing.assert_allclose(readings.mean(axis=0), [2, 0.5, 0.1], rtol=0.005)
    np.testing.assert_allclose(readings.std(axis=0), [0.042, 0.012, 0.0022], rtol=0.1)


@pytest.mark.parametrize("yaw", [0.0, 2.0])
def test_every_picture_puts_things_in_the_same_place(yaw):
    placed = {"vehicles": [[10, -6, 0, 2.1, 1.1]], "walkers": [[-5, 3, 0, 0.2, 0.2]]}
    env = toy_env(straight_road(yaw=yaw), {**placed, "points": [[8.1, -6.1, 1]]})
    seen = env.reset(seed=0)[0]
    expected = np.zeros((64, 64, 3), np.uint8)
    expected[:, 28:36], expected[:, 36:40] = palette.ROAD, palette.PAVEMENT
    expected[35:45, 30:34] = palette.EGO
    unmarked = np.r_[0:27, 29:64]  # the centre line is at y = -2, between two columns
    assert np.array_equal(seen["roadmap"][40:, unmarked], expected[40:, unmarked])
    assert is_colour(seen["roadmap"][:, 27:29], palette.CENTRE_LINE).any(axis=1).all()
    assert is_colour(seen["roadmap"][:35, 31:33], palette.ROUTE).all()
    assert seen["lidar"][:40, 31:33, 2].all() and not seen["lidar"][40:, :, 2].any()
    vehicle = np.argwhere(is_colour(seen["birdeye"], palette.VEHICLE))
    assert (vehicle.min(axis=0).tolist(), vehicle.max(axis=0).tolist()) == ([16, 18], [23, 21])
    cells = np.argwhere(seen["vh_clas"][..., 0])
    assert (cells.min(axis=0).tolist(), cells.max(axis=0).tolist()) == ([15, 18], [23, 22])
    assert np.argwhere(seen["lidar"][..., 1]).tolist() == [[23, 19]]
    assert is_colour(seen["birdeye"][49:51, 37:39], palette.WALKER).all()
    assert not is_colour(seen["roadmap"], palette.VEHICLE).any()


def test_the_route_can_be_hidden():
    seen = toy_env(display_route=False).reset(seed=0)[0]
    assert not any(is_colour(seen[k], palette.ROUTE).any() for k in ("lidar", "roadmap", "birdeye"))


def test_the_road_mask_reads_sharp_and_blurred_maps():
    assert palette.road_mask(np.array(palette.ON_ROAD, np.uint8)).all()
    assert not palette.road_mask(np.array(palette.OFF_ROAD, float)).any()
    sharp = RoadPainter(straight_road(), BirdsEye(128)).paint((50, 0, 0.4))
    blurred, truth = cv2.GaussianBlur(sharp, (0, 0), 0.8), palette.road_mask(sharp)
    read = palette.road_mask(blurred)
    assert (read & truth).sum() / (read | truth).sum() > 0.88
    edge_of_pavement = (np.linspace(0, 1, 20)[:, None] * palette.PAVEMENT).astype(np.uint8)
    assert not palette.road_mask(edge_of_pavement).any()
