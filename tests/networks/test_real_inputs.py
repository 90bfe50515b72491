"""What real drives ask of the models: rigs, classes, gaps in the labels, any pace and window."""

import numpy as np
import pytest
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys, labels, objects
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.rig import Camera, Mount, Rig
from interp_e2e_driving.networks.latent_model import Window
from interp_e2e_driving.networks.noise import Noise
from interp_e2e_driving.utils.errors import UserError
from perception_driving.networks.grid import geometry
from perception_driving.networks.grid.box_head import BoxHead
from perception_driving.networks.grid.cameras import lift_camera
from perception_driving.networks.grid.grid_model import GridModel
from perception_driving.networks.grid.single_frame import SingleFrameModel
from perception_driving.networks.sequential_latent_pixor_network import PixorSLMHierarchical
from tests.networks.windows import frame_of

SIZE = 32
WIDE = Camera.with_fov("front", 50, 15, 90)
LEFT = Camera.with_fov(
    "left", 20, 30, 80, distortion=(-0.2, 0, 0, 0), mount=Mount(z=2, yaw_deg=-90)
)
RIG = Rig((WIDE, LEFT))
CAR, WALKER, CYCLIST = [8, 4, 0.3, 2.2, 0.9], [3, -5, 1, 0.3, 0.3], [-6, 6, 2, 0.9, 0.3]


def table(*rows):
    """`objects` from (box, class, ignored, velocity unknown)."""
    made = np.zeros((8, keys.OBJECT_COLUMNS), np.float32)
    for number, (box, *flags) in enumerate(rows):
        made[number] = [1, number, *box, 2, 1, 50, *flags]
    return made


def window(size=SIZE, **given):
    """One row of two frames, with random sensors."""
    rng = np.random.default_rng(0)
    shapes = dict.fromkeys(("camera", "lidar", "roadmap"), (size, size, 3))
    frame = {name: rng.integers(1, 256, shape, np.uint8) for name, shape in shapes.items()}
    frame |= {
        "heights": rng.integers(0, 256, (size, size, keys.HEIGHT_CHANNELS), np.uint8),
        "camera_left": rng.integers(1, 256, (30, 20, 3), np.uint8),
        "odometry": np.float32([0.8, 0, 0.02]),
        "interval": np.float32([0.1]),
        "pixor_state": np.float32([30, 40, 1, 0, 8]),
        "objects": table((CAR, 0, 0, 0), (WALKER, 1, 0, 0), (CYCLIST, 2, 0, 0)),
        "labelled": np.ones((size, size, 1), np.uint8),
        "recorded": objects.recorded(),
    } | given
    rows = frame["objects"]
    vehicles = rows[(rows[:, 0] > 0) & (rows[:, keys.OBJECT_CLASS] == 0), keys.VEHICLE_BOX]
    frame["vh_clas"], frame["vh_regr"] = labels.pixor_maps(vehicles, BirdsEye(size))
    observation = {name: tf.constant(np.stack([x, x])[None]) for name, x in frame.items()}
    return Window(observation, tf.ones([1, 2, 2]), tf.constant([[True, False]]))


def grid_model(inputs=("camera", "lidar", "odometry"), **options):
    return GridModel(inputs, ["roadmap"], SIZE, SIZE, width=4, place_count=8, **options)


def published(**options):
    names, sizes = ["camera", "lidar"], {"latent1_size": 2, "latent2_size": 2}
    return PixorSLMHierarchical(names, ["roadmap"], SIZE, SIZE, base_depth=1, **sizes, **options)


def observed(model, frames, action=1.0):
    state = model.initial_state(1)
    for t in range(2):
        state = model.observe(
            state, frame_of(frames, t), tf.fill([1, 2], action), frames.first[:, t]
        )
    return state


def terms(model, frames):
    found, _ = model.loss(model.prepare(frames), Noise((0, 0)), model.initial_carry(1))
    return {name: float(value) for name, value in found.items()}


def same(one, other):
    return all(np.array_equal(one[name], other[name]) for name in one)


@pytest.mark.parametrize(
    "make", [grid_model, lambda **options: grid_model(["lidar"], **options), published]
)
def test_the_action_reaches_the_scene_only_if_it_is_asked_to(make):
    for reads in (True, False):
        model = make(reads_action=reads)
        state = observed(model, window())
        assert same(state, observed(model, window(), action=-3.0)) != reads
        odometry = tf.constant([[0.5, 0.0, 0.0]])
        coasted = [model.imagine(state, tf.fill([1, 2], a), odometry=odometry) for a in (1.0, -3.0)]
        assert same(*coasted) != reads


def test_in_a_forecast_the_action_only_predicts_the_motion():
    model = grid_model(reads_action=False)
    state = observed(model, window())
    braking, going = (model.imagine(state, tf.fill([1, 2], a)) for a in (-3.0, 1.0))
    assert not np.array_equal(braking["motion"], going["motion"])
    assert same(braking, model.imagine(state, tf.ones([1, 2]), odometry=braking["motion"]))


@pytest.mark.parametrize("size", [18, 24])
def test_tiles_move_a_large_grid_as_one_product_does(size, monkeypatch):
    features, grid = tf.random.normal([4, size, size, 2]), BirdsEye(size, 64.0, 32.0)
    motion = tf.constant([[0, 0, 0], [1.3, -0.2, 0.79], [-25, 30, 2.4], [500, 0, 0]], tf.float32)
    tiled = geometry.move_features(features, motion, grid)
    monkeypatch.setattr(geometry, "_WHOLE_GRID", size)
    np.testing.assert_allclose(tiled, geometry.move_features(features, motion, grid), atol=1e-4)


def test_any_camera_is_lifted_by_its_calibration():
    grid, image = BirdsEye(16), tf.random.uniform([2, 16, 16, 3])
    lifted, _ = lift_camera(image, Rig.default(64).cameras[0], grid, 1.0, stride=4)
    np.testing.assert_allclose(lifted, geometry.lift(image, grid, 1.0), atol=1e-5)

    pixels = np.moveaxis(np.indices((30, 20), np.float32)[::-1], 0, -1)
    lifted, seen = lift_camera(tf.constant(pixels[None]), LEFT, grid, 0.0)
    row, column = grid.to_pixels(np.array([3.0, -7.0])).astype(int)
    flat = np.array([3, 2]) / 7  # ahead is to this camera's right, and the ground is 2 m below
    expected = flat * (1 - 0.2 * flat @ flat) * LEFT.intrinsics[0] + (9.5, 14.5)
    np.testing.assert_allclose(lifted[0, row, column], expected, atol=1e-3)
    assert not seen[:, 8:].any() and not lifted.numpy()[0][~seen].any()


@pytest.mark.parametrize("make", [grid_model, published])
def test_a_missing_picture_is_not_a_dark_one(make):
    model, dark = make(), np.ones((SIZE, SIZE, 3), np.uint8)
    missing = objects.recorded(camera=False)
    state = observed(model, window(camera=dark, recorded=missing))
    assert same(state, observed(model, window(recorded=missing)))
    assert not same(state, observed(model, window(camera=dark)))


def test_each_of_a_rigs_cameras_is_read_where_it_looks():
    model = SingleFrameModel(["camera", "camera_left"], [], SIZE, SIZE, width=4, rig=RIG.to_json())
    picture = np.full((15, 50, 3), 90, np.uint8)

    def lifted(**given):
        frame = frame_of(window(**{"camera": picture} | given), 0)
        return np.abs(model._encoder._any_cameras(frame, tf.float32)[0][0]).sum(-1) > 0

    ahead, left, behind = (1, 4), (5, 1), (7, 4)
    both, one = lifted(), lifted(camera_left=np.zeros((30, 20, 3), np.uint8))
    assert (both[ahead], both[left], both[behind]) == (True, True, False)
    assert (one[ahead], one[left]) == (True, False)


@pytest.mark.parametrize("make", [grid_model, published])
def test_a_label_that_a_frame_lacks_teaches_nothing(make):
    model = make()
    behind = np.ones((SIZE, SIZE, 1), np.uint8)
    behind[: SIZE // 2] = 0  # nothing is labelled from 4 m ahead on
    lacking = {"recorded": objects.recorded(roadmap=False, pose=False), "labelled": behind}
    other = {
        "roadmap": np.zeros((SIZE, SIZE, 3), np.uint8),
        "pixor_state": np.float32([-500, 0, 0, 1, 0]),
        "objects": table(([15, -9, 1, 2, 1], 0, 0, 0)),
    }
    assert terms(model, window(**lacking)) == terms(model, window(**lacking | other))
    one, two = terms(model, window()), terms(model, window(**other))
    assert sum(one[name] != two[name] for name in one) >= 4


def test_ignored_objects_and_unknown_velocities_teach_nothing_and_classes_are_apart():
    model = grid_model(classes=keys.CLASSES)

    def loss(*rows, **given):
        return terms(model, window(objects=table(*rows), **given))

    empty, ignored = loss(), loss((CAR, 0, 1, 0))
    assert ignored["box"] == 0 and 0.9 * empty["score"] < ignored["score"] < empty["score"]
    assert loss((CAR, 0, 0, 1))["velocity"] == 0 < loss((CAR, 0, 0, 0))["velocity"]
    walker = loss((WALKER, 1, 0, 0))
    assert walker["box"] == walker["cyclist_box"] == 0 < walker["pedestrian_box"]
    nothing = loss(
        labelled=np.zeros((SIZE, SIZE, 1), np.uint8), recorded=objects.recorded(odometry=False)
    )
    assert nothing["score"] == nothing["pedestrian_score"] == nothing["motion"] == 0


def test_every_small_object_gets_a_point_near_it_in_any_window():
    head, rng = BoxHead(4, BirdsEye(24, 64.0, 32.0), "pedestrian"), np.random.default_rng(0)
    places = rng.uniform(-32, 32, (200, 2))
    tables = np.stack([table(([x, y, 0, 0.2, 0.2], 1, 0, 0)) for x, y in places])
    indices, values = (x.numpy() for x in head.targets(tf.constant(tables)))
    np.testing.assert_allclose(head.points[indices[:, 0]] + values[:, 0, :2], places, atol=1e-4)
    assert np.abs(values[:, 0, :2]).max() <= 32 / 48 + 1e-4


def test_every_weight_learns_from_heights_in_an_odd_window_and_intervals_count():
    inputs = ["heights", "odometry", "interval"]
    model = GridModel(inputs, [], 72, 72, False, width=4, classes=keys.CLASSES, blackout_rate=0.0)
    slow = window(72, interval=np.float32([0.2]))
    with tf.GradientTape() as tape:
        found, _ = model.loss(model.prepare(slow), Noise((0, 0)), model.initial_carry(1))
        loss = sum(found.values())
    unused = {id(x) for part in (model._road_news, model._road_kept) for x in part.variables}
    gradients = tape.gradient(loss, model.trainable_variables, unconnected_gradients="zero")
    for variable, gradient in zip(model.trainable_variables, gradients, strict=True):
        assert id(variable) in unused or 0 < np.abs(tf.convert_to_tensor(gradient)).max() < np.inf
    state = observed(model, slow)
    assert model.perceive(state)["classes"].numpy().sum() == 36**2 * (0 + 1 + 2)
    # At 4 m/s the ego goes 0.8 m in another such step, and 0.2 m in a quarter of it.
    for interval, travel in ((None, 0.8), (tf.constant([[0.05]]), 0.2)):
        motion = model.imagine(state, tf.zeros([1, 2]), interval=interval)["motion"]
        assert float(motion[0, 0]) == pytest.approx(travel, rel=0.15)
    with pytest.raises(UserError, match="set both to 72"):
        GridModel(inputs, [], 64, 72)


def test_a_town_models_weights_all_fit_one_for_real_drives(tmp_path):
    def shapes(model, name):
        path = tf.train.Checkpoint(model=model).write(str(tmp_path / name))
        return {(key, tuple(shape)) for key, shape in tf.train.list_variables(path)}

    inputs = ["camera", "camera_left", "lidar", "heights", "odometry", "interval"]
    assert shapes(grid_model(), "town") < shapes(
        grid_model(inputs, classes=keys.CLASSES, rig=RIG, reads_action=False), "real"
    )
