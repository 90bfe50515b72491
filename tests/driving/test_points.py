"""From a raw scan to inputs, on made-up streets whose true ground is known, and on real ones."""

import numpy as np
import pytest

from interp_e2e_driving.environments.driving import keys, objects, points
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.rig import FROM_Y_LEFT, Mount, transform
from interp_e2e_driving.environments.driving.world import Actors
from interp_e2e_driving.utils.errors import UserError

VIEW = BirdsEye(64)


def hill(x, y):
    """Level at the ego, then 12% uphill ahead and 10% downhill behind."""
    return 0.12 * np.maximum(x - 8, 0) + 0.1 * np.minimum(x + 10, 0) + 0 * y


def street(rings):
    """Rings of ground that spread with distance, as a lidar's do."""
    radii, angles = np.meshgrid(np.geomspace(3.5, 45, rings), np.linspace(0, 6.28, 500))
    x, y = (radii * np.cos(angles)).ravel(), (radii * np.sin(angles)).ravel()
    return np.column_stack([x, y, hill(x, y) + np.random.default_rng(0).normal(0, 0.02, len(x))])


def block(x, y, heights):
    """Points that fill the spans, with heights over the ground."""
    spans = (np.arange(low, high + 0.01, 0.1) for low, high in (x, y, heights))
    filled = np.stack(np.meshgrid(*spans), axis=-1).reshape(-1, 3)
    filled[:, 2] += hill(*filled[:, :2].T)
    return filled


def seen_from(mount, world):
    return transform(FROM_Y_LEFT @ np.linalg.inv(mount.matrix), world)


@pytest.mark.parametrize("rings", [16, 50])
@pytest.mark.parametrize(
    "height, roll, pitch", [(1.7, 0, 0), (0.5, 3, -4), (3.5, -12, 25), (0, 0, 0)]
)
def test_the_ground_is_found_from_any_height_and_tilt(rings, height, roll, pitch):
    road = street(rings)
    road = road[(np.abs(road[:, 0] - 22) > 2) | (np.abs(road[:, 1] - 4) > 1)]
    car = block((20, 24), (3, 5), (0.5, 1.5))
    mount = Mount(z=height, roll_deg=roll, pitch_deg=pitch)
    sweep = points.level(seen_from(mount, np.vstack([road, car])), axes=FROM_Y_LEFT)
    np.testing.assert_allclose(sweep.mount.matrix, mount.matrix, atol=0.05)
    assert len(sweep.points) == len(road) + len(car)
    assert (np.abs(sweep.points[: len(road), 2]) > 0.25).mean() < 0.02
    over = car[:, 2] - hill(*car[:, :2].T)
    np.testing.assert_allclose(sweep.points[len(road) :, 2], over, atol=0.2)


def test_boxes_and_velocities_go_back_to_the_scans_own_frame():
    true = Mount(1.0, 0.2, 1.8, 2, -4, 180)
    scan = seen_from(true, street(40))
    sweep = points.level(scan, Mount(1.0, 0.2, yaw_deg=180), axes=FROM_Y_LEFT)
    box = np.array([[6.0, 3.0, 0.3, 2.0, 1.0]])
    centre = seen_from(true, [6.0, 3.0, points.BOX_CENTRE_HEIGHT_M])
    back = sweep.boxes_to_scan(box)
    np.testing.assert_allclose(back, [[*centre[:2], np.pi - 0.3, 2, 1]], atol=0.03)
    np.testing.assert_allclose(sweep.boxes_from_scan(back, centre[2:]), box, atol=0.03)
    np.testing.assert_allclose(sweep.vectors_to_scan([[5, 1]]), [[-5, 1]], atol=0.05)


def test_the_egos_returns_go_and_close_neighbours_stay():
    own = [
        block((-1, 0.8), (-0.6, 0.6), (1.5, 1.5)),  # the roof
        block((1.8, 2.6), (-0.7, 0.7), (0.9, 1.0)),  # the bonnet
        block((-0.9, -0.8), (1.1, 1.5), (1.3, 1.4)),  # a bracket
    ]
    neighbours = [
        block((0.3, 0.6), (1.3, 1.6), (1.0, 1.8)),  # a pedestrian, within the bracket's reach
        block((-2, 2.4), (-3.1, -1.3), (1.1, 1.4)),  # the top of a car alongside
        block((-6, -2.6), (-0.9, 0.9), (0.7, 0.9)),  # the bonnet of one just behind
        block((-1, 1), (-1, 1), (3.0, 3.1)),  # a branch overhead
    ]
    world = np.vstack([*own, *neighbours, street(30)])
    sweep = points.level(seen_from(Mount(z=1.8), world), axes=FROM_Y_LEFT)
    assert sweep.kept.tolist() == list(range(sum(map(len, own)), len(world)))


def test_a_sensor_on_the_bumper_keeps_who_stands_before_it():
    world = np.vstack([block((1, 1.3), (-0.2, 0.2), (0.3, 1.2)), street(30)])
    assert len(points.level(world - (0, 0, 0.5)).points) == len(world)


def test_rows_without_a_return_change_nothing():
    scan = street(20) - (0, 0, 1.7)
    junk = [[np.nan] * 3, [0, 0, 0], [np.inf, 1, 1], [1e30, 0, 0]]
    sweep = points.level(np.column_stack([np.vstack([junk, scan]), np.ones(len(scan) + 4)]))
    assert np.array_equal(sweep.points, points.level(scan).points) and sweep.kept[0] == 4
    assert points.level(np.zeros((0, 4))).points.shape == (0, 3)
    with pytest.raises(UserError, match=r"a row for each point.*\(300,\)"):
        points.level(np.zeros(300))


def test_heights_keep_the_highest_point_of_each_slice():
    column = [[5.2, -3.2, z] for z in (-0.4, 0.7, 0.9, 2.0, 9.0)]
    image = points.height_image(np.array([*column, [99, 0, 1]]), VIEW)
    assert image[29, 25].tolist() == [128, 0, 223, 0, 0, 179, 0, 0]
    assert np.count_nonzero(image) == 3


@pytest.mark.parametrize(
    ("path", "columns", "height"),
    [
        ("kitti-tracking/velodyne/0006/000000.bin", 4, 1.73),
        ("nuscenes-sweep/LIDAR_TOP_1532402927647951.pcd.bin", 5, 1.84),
    ],
)
def test_real_scans_give_their_published_mount_and_no_trace_of_the_ego(
    shared_file, path, columns, height
):
    scan = np.fromfile(shared_file(f"real/{path}"), np.float32).reshape(-1, columns)
    sweep = points.level(scan, axes=FROM_Y_LEFT)
    assert sweep.mount.z == pytest.approx(height, abs=0.06)
    assert np.hypot(*scan[:, :2].T).min() < 2 and np.hypot(*sweep.points[:, :2].T).min() > 2.7


def test_small_objects_between_the_cells_are_labelled_and_none_is_lost_silently():
    coarse = BirdsEye(64, 64.0, 32.0)
    boxes = np.array([[3.5, 3.5, 0, 0.2, 0.2], [33, 0, 0, 2.4, 1], [40, 0, 0, 2.4, 1]])
    assert objects.in_window(boxes, coarse).tolist() == [True, True, False]
    truth = Actors(np.array([7, 8, 9]), boxes[::-1], np.array([[1, 1], [2, 0], [np.nan, np.nan]]))
    with pytest.warns(UserWarning, match="more than the 2 objects"):
        table = objects.object_table(truth, [0, 2, 1], np.array([[3.5, 3.5, 1]]), 2, [0, 1, 0])
    assert table[:, keys.VEHICLE_ID].tolist() == [8, 9]
    assert table[:, keys.VEHICLE_VELOCITY.start :].tolist() == [
        [2, 0, 0, 2, 1, 0],
        [0, 0, 1, 1, 0, 1],
    ]
