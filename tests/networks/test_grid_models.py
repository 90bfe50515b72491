import numpy as np
import pytest
import tensorflow as tf

from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.noise import Noise
from interp_e2e_driving.utils.boxes import points_to_ego_frame, wrap_angle
from perception_driving.networks.grid.box_head import BoxHead
from perception_driving.networks.grid.geometry import lift, move_features, move_image
from perception_driving.networks.grid.grid_model import GridModel
from perception_driving.networks.grid.places import Places
from perception_driving.networks.grid.single_frame import SingleFrameModel
from tests.networks.windows import frame_of, window_from

ALL = ["camera", "lidar", "odometry"]


def filtered(model, window):
    state = model.initial_state(len(window.first))
    for t in range(window.first.shape[1]):
        state = model.observe(state, frame_of(window, t), window.action[:, t], window.first[:, t])
    return state


@pytest.mark.parametrize("size", [16, 64])
def test_what_stands_still_moves_against_the_ego(size):
    grid, motion, spot = BirdsEye(size), [1.7, -0.4, 0.25], np.array([8.0, 5.0])
    centres = grid.pixel_centres()
    blob = np.exp(-np.sum((centres - spot) ** 2, -1) / 10).astype(np.float32)[None]
    if size == 16:
        moved = move_features(tf.constant(blob[..., None]), tf.constant([motion]), grid)[0, ..., 0]
    else:
        moved = move_image(tf.constant(blob), tf.constant([motion]), grid)[0]
    middle = np.average(centres.reshape(-1, 2), 0, moved.numpy().ravel())
    np.testing.assert_allclose(middle, points_to_ego_frame(spot, motion), atol=0.05)


@pytest.mark.parametrize("height", [0.0, 1.0])
def test_a_cell_reads_the_pixel_that_sees_it(height):
    grid, focal = BirdsEye(16), 32 / np.tan(np.radians(55))
    rows_and_columns = np.moveaxis(np.indices((64, 64)), 0, -1) + 0.5
    lifted = lift(tf.constant(rows_and_columns[None], tf.float32), grid, height)[0].numpy()
    row, column = grid.to_pixels(np.array([9.0, 3.0])).astype(int)
    expected = [32 + focal * (1.7 - height) / 8.2, 32 + focal * 3 / 8.2]
    np.testing.assert_allclose(lifted[row, column], expected, atol=1e-3)
    assert not lifted[10:].any()  # behind the camera
    assert not lifted[8, 0].any()  # beside its field of view


def test_box_targets_decode_to_the_boxes_they_came_from(busy_episode, monkeypatch):
    vehicles = busy_episode.frames["observation/vehicles"][::6]
    head = BoxHead(4, BirdsEye(16))
    indices, values = (x.numpy() for x in head.targets(tf.constant(vehicles)))
    frames, slots = np.nonzero(values[..., -1])
    dense = np.zeros((len(vehicles), 1024, 10), np.float32)
    dense[frames, indices[frames, slots]] = values[frames, slots, :-1]
    monkeypatch.setattr(head, "_outputs", lambda _: (tf.zeros(dense.shape[:2]), tf.constant(dense)))
    seen = head(None)
    decoded = np.concatenate([seen["boxes"], seen["velocities"]], -1)
    assert vehicles[..., 0].sum() > 10
    np.testing.assert_allclose(values[..., -1].sum(1), vehicles[..., 0].sum(1), atol=1e-4)
    for frame, point in zip(frames, indices[frames, slots], strict=True):
        errors = vehicles[frame, :, 2:9] - decoded[frame, point]
        errors[:, 2] = wrap_angle(errors[:, 2])
        assert np.abs(errors).max(1).min() < 1e-3


def test_odometry_settles_a_place_that_no_single_frame_can():
    """Two streets look alike place by place, but in another order."""
    count, places = 40, Places(20, 64, 3.9)
    along = 4.0 * (np.arange(count) % 20)
    poses = np.column_stack(
        [1e5 + along, 50.0 * (np.arange(count) >= 20), *np.eye(3)[[0] * count].T]
    )
    places.visit(tf.constant(poses, tf.float32))
    looks = np.concatenate([np.random.default_rng(0).permutation(20), np.arange(20)])
    places._classifier.kernel.assign(np.pad(8 * np.eye(20)[looks].T, [(0, 0), (0, 24)]))
    belief, motion = places.initial_belief(1), tf.constant([[0.8, 0.0, 0.0]])
    for x in np.arange(10.0, 60.0, 0.8):
        summary = tf.one_hot([looks[20 + round(x / 4)]], 20)
        belief = places.correct(places.move(belief, motion), summary, motion)
    np.testing.assert_allclose(places.estimate(belief)[0], [1e5 + x, 50, 0], atol=2.0)


@pytest.mark.parametrize(
    ("kind", "inputs", "obs_size"),
    [
        (GridModel, ["camera"], 64),
        (GridModel, ["lidar", "odometry"], 128),
        (SingleFrameModel, ALL, 64),
    ],
)
def test_every_weight_learns_from_any_set_of_sensors(kind, inputs, obs_size, busy_episode):
    model = kind(inputs, ["roadmap"], obs_size, width=8, place_count=32)
    window = window_from(busy_episode, [[10, 11], [40, 41]])
    for name in ("camera", "lidar", "roadmap"):
        image = window.observation[name]
        window.observation[name] = tf.repeat(tf.repeat(image, obs_size // 64, 2), obs_size // 64, 3)
    with tf.GradientTape() as tape:
        terms, _ = model.loss(model.prepare(window), Noise((0, 0)), model.initial_carry(2))
        loss = sum(terms.values())
    for gradient in tape.gradient(loss, model.trainable_variables):
        assert 0 < np.abs(tf.convert_to_tensor(gradient)).max() < np.inf


@pytest.fixture(scope="module")
def model():
    tf.random.set_seed(0)
    return GridModel(ALL, ["roadmap"], width=8, place_count=32, blackout_rate=0.0)


def test_no_label_reaches_the_state(model, busy_episode):
    window = window_from(busy_episode, [[0, 1, 2]])
    sensors = window._replace(observation={name: window.observation[name] for name in ALL})
    tf.nest.map_structure(
        np.testing.assert_array_equal, filtered(model, window), filtered(model, sensors)
    )


def test_the_state_remembers_until_an_episode_starts(model, busy_episode):
    def grid(frames):
        return filtered(model, window_from(busy_episode, [frames]))["grid"].numpy()

    np.testing.assert_array_equal(grid([40, 41, 0, 1]), grid([0, 1]))
    assert np.abs(grid([40, 41, 1]) - grid([0, 1])).max() > 0.01


def test_the_prior_is_random_and_its_mean_is_not(model, busy_episode):
    state, action = filtered(model, window_from(busy_episode, [[0, 1]])), tf.ones([1, 2])
    one, other = (model.imagine(state, action, Noise((0, n)))["grid"] for n in (1, 2))
    assert np.std(one - other) > 0.05
    np.testing.assert_array_equal(*(model.imagine(state, action)["grid"] for _ in range(2)))


def test_training_carries_the_state_that_deployment_has(model, busy_episode):
    class Silent(Noise):
        def normal(self, like):
            return tf.zeros_like(like)

    carry = model.initial_carry(1)
    for frames in ([0, 1], [2, 3]):
        window = model.prepare(window_from(busy_episode, [frames]))
        terms, carry = model.loss(window, Silent((0, 0)), carry)
    deployed = filtered(model, window_from(busy_episode, [[0, 1, 2, 3]]))
    assert terms["kl"] > 0
    for name in ("grid", "road", "global"):
        np.testing.assert_allclose(carry[name], deployed[name], atol=1e-4)


def test_the_route_has_a_loss_of_its_own_and_reaches_the_features(busy_episode):
    model = GridModel(ALL, ["lidar"], reconstruct_pixor_state=False, width=8, route_weight=2.0)
    for weight in model._images["lidar"].variables:
        weight.assign(0 * weight)
    model._backdrops["lidar"].assign(np.tile(np.float32([0.9, 0.9, 0.5]), (64, 64, 1)))
    window = model.prepare(window_from(busy_episode, [[0, 1]]))  # no route is drawn in it
    terms, _ = model.loss(window, Noise((0, 0)), model.initial_carry(1))
    assert float(terms["route"]) == pytest.approx(2.0 * 0.5**2)
    np.testing.assert_allclose(model.features(filtered(model, window))[0, 256:512], 0.5)
