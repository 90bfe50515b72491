import numpy as np
import pytest
import tensorflow as tf
import tf_keras

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.points import height_image
from interp_e2e_driving.networks.latent_model import Window
from interp_e2e_driving.networks.noise import Noise
from interp_e2e_driving.utils.errors import UserError
from perception_driving.networks import ObjectModel
from perception_driving.networks.objects.closeups import Closeup
from perception_driving.networks.objects.families import PEOPLE, VEHICLES, unit
from perception_driving.networks.objects.memory import Memory
from perception_driving.networks.objects.proposals import Proposals
from perception_driving.networks.objects.truth import Truth
from perception_driving.networks.perception_model import View

IMAGE = BirdsEye(96, 16.0, 8.0)
INPUTS = ["heights", "odometry", "interval"]


def floats(values):
    return tf.constant(values, tf.float32)


def small_model(**options):
    tf.random.set_seed(0)
    options = {"width": 8, "latent_size": 4, "slots": 8, "training_slots": 4} | options
    return ObjectModel(INPUTS, obs_size=96, view=View(16.0, 8.0, 0.2), **options)


def table(*rows):
    """From (x, y, yaw, half length, half width, class, hits, ignore)."""
    objects = np.zeros((1, 8, keys.OBJECT_COLUMNS), np.float32)
    for row, (*box, name, hits, ignore) in zip(objects[0], rows, strict=False):
        row[keys.VEHICLE_PRESENT], row[keys.VEHICLE_BOX] = 1, box
        row[keys.OBJECT_CLASS], row[keys.OBJECT_IGNORE] = keys.CLASSES.index(name), ignore
        row[keys.VEHICLE_LIDAR_HITS] = hits
    return objects


def slots_at(memory, centres, logits, count=4):
    slots, rest = memory.read(memory.empty(1, count)), count - len(centres)
    return slots._replace(
        used=floats([[[1.0]] * len(centres) + [[0.0]] * rest]),
        centre=floats([[*centres, *[(0, 0)] * rest]]),
        logits=floats([[*logits, *[0] * rest]])[..., None],
    )


def test_a_crop_is_turned_to_its_object_and_is_empty_beyond_the_window():
    # The point is 1.9 m ahead of an object that faces right, and 0.9 m to that object's right.
    heights = height_image(np.array([[6.1, 2.9, 1.2], [7.95, 7.95, 1.2]]), IMAGE)[None]
    crop = Closeup(VEHICLES, IMAGE, 8).crops(
        tf.constant(heights), floats([[[7, 1]]]), unit(floats([[[np.pi / 2]]])), tf.ones([1, 1, 2])
    )
    pixels = crop.numpy().reshape(12, 8, 4, 4, 8).transpose(0, 2, 1, 3, 4).reshape(48, 32, 8)
    assert np.argwhere(pixels).tolist() == [[24 + 11, 16 + 5, 3]]


def test_a_mirrored_scan_gives_the_mirrored_sighting():
    tf.random.set_seed(0)
    closeup, rng = Closeup(VEHICLES, IMAGE, 8), np.random.default_rng(0)
    heights = (rng.random((1, 96, 96, 8)) < 0.1).astype(np.uint8) * 200
    centre, yaw, mirror = floats([[[3.013, -2.107]]]), floats([[[0.4]]]), np.array([1, -1])
    one = closeup(tf.constant(heights), centre, yaw, tf.float32)
    other = closeup(tf.constant(heights[:, :, ::-1]), centre * mirror, -yaw, tf.float32)
    assert np.abs(one.centre - centre).min() > 1e-3
    for name in ("centre", "axis", "front"):
        np.testing.assert_allclose(getattr(other, name), getattr(one, name) * mirror, atol=1e-4)
    np.testing.assert_allclose(other.logits, one.logits, atol=1e-4)


def test_a_slot_moves_with_its_velocity_and_against_the_ego():
    memory = Memory(VEHICLES, IMAGE, 8, 4)
    slots = slots_at(memory, [(5, 0)], [3], 1)
    slots = slots._replace(drift=floats([[[2, 0]]]), moving=floats([[[3]]]))
    moved = memory.predict(slots, floats([[1, 0, np.pi / 2]]), floats([[0.5]]))
    np.testing.assert_allclose(moved.centre, [[[0, -5]]], atol=1e-5)
    np.testing.assert_allclose(moved.velocity, [[[0, -2]]], atol=1e-5)
    np.testing.assert_allclose(moved.yaw, [[[-np.pi / 2]]])
    parked = memory.predict(slots._replace(moving=-slots.moving), tf.zeros([1, 3]), tf.ones([1, 1]))
    assert parked.centre.numpy().tolist() == [[[5, 0]]]


def test_a_proposal_continues_its_own_slot_and_the_surest_hidden_object_is_kept():
    memory = Memory(VEHICLES, IMAGE, 8, 4)
    expected = slots_at(memory, [(4, 4), (-4, 4), (-4, -4)], [2, 1, 3])
    centres = floats([[(4.3, 4), (5.5, 4), (4, -4)]])
    proposals = Proposals(centres, tf.zeros([1, 3, 1]), tf.zeros([1, 3, 1]))
    heights, one = tf.zeros([1, 96, 96, 8], tf.uint8), tf.ones([1, 1])
    update = memory.correct(expected, proposals, heights, 0.1 * one, one, tf.float32)
    assert update.remembered[0, :, 0].numpy().tolist() == [1, 0, 0, 1]
    assert update.looked_at[0, 3].numpy().tolist() == [-4, -4]


def test_of_two_slots_on_one_object_the_surer_stays():
    memory = Memory(VEHICLES, IMAGE, 8, 4)
    slots = slots_at(memory, [(0, 0), (1, 0), (0, 2), (0, 2)], [1, 2, 0, 0])
    assert memory.without_doubles(slots).used[0, :, 0].numpy().tolist() == [0, 1, 1, 0]


def test_a_slot_is_forgotten_once_its_whole_box_has_left_the_window():
    model = small_model()
    memory = Memory(VEHICLES, IMAGE, 8, 4)
    slots = slots_at(memory, [(-8.5, 0), (-9.5, 0), (0, 8.5), (0, -9.5)], [5] * 4, 8)
    state = model.initial_state(1) | {"vehicle": slots.table}
    later = model.imagine(state, tf.zeros([1, 2]), odometry=floats([[1, 0, 0]]))
    assert (model.perceive(later)["scores"][0, :4] > 0).numpy().tolist() == [1, 0, 1, 0]


def test_labels_count_only_in_their_family_and_where_the_log_is_labelled():
    objects = table(
        (5, 0, 0, 2, 1, "vehicle", 50, 0),
        (5, 5, 0, 2, 1, "vehicle", 0, 0),
        (-5, 0, 0, 2, 1, "vehicle", 50, 0),
        (5, -5, 0, 0.3, 0.3, "pedestrian", 50, 1),
        (2, -3, 0, 0.9, 0.3, "cyclist", 50, 0),
    )
    ahead = np.zeros((1, 8, 8, 1), np.uint8)
    ahead[:, :4] = 1
    frame = {"objects": tf.constant(objects), "labelled": tf.constant(ahead)}
    places = floats(objects[:, :5, 2:4])
    cars = Truth.of(frame, VEHICLES, IMAGE).under(places, 0.5)
    assert cars.counted[0, :, 0].numpy().tolist() == [1, 1, 0, 0, 0]
    assert cars.ignored[0, :, 0].numpy().tolist() == [0, 0, 1, 1, 0]
    assert cars.visible[0, :2, 0].numpy().tolist() == [1, 0]
    people = Truth.of(frame, PEOPLE, IMAGE).under(places, 0.4)
    assert (people.counted * people.classes)[0].numpy().tolist() == [[0, 0]] * 4 + [[0, 1]]


def test_a_box_is_worth_less_as_its_iou_falls_and_no_less_when_reversed():
    frame = {"objects": tf.constant(table((0, 0, 0, 2.15, 0.9, "vehicle", 50, 0)))}
    centres = floats([[(0, 0), (0, 0), (4.3 / 3, 0), (0, 1.8)]])
    truth = Truth.of(frame, VEHICLES, IMAGE).under(0 * centres, 0.5)
    yaws = floats([[[0], [np.pi], [0], [0]]])
    _, worth = truth.misfit(VEHICLES, centres, yaws, tf.zeros([1, 4, 2]))
    np.testing.assert_allclose(worth[0, :, 0], [1, 1, 0.5, 0], atol=1e-4)


def scans(rng, rows):
    """One frame in each row, with a box of points of a car's size somewhere in it."""
    centres = rng.uniform(-5, 5, (rows, 2))
    clouds = rng.uniform([-2, -0.9, 0.3], [2, 0.9, 1.5], (rows, 400, 3))
    clouds[..., :2] += centres[:, None]
    return {
        "heights": np.stack([height_image(cloud, IMAGE) for cloud in clouds]),
        "objects": np.concatenate([table((*c, 0, 2, 0.9, "vehicle", 400, 0)) for c in centres]),
        "odometry": np.zeros((rows, 3), np.float32),
        "interval": np.full((rows, 1), 0.2, np.float32),
    }


def test_the_model_learns_to_find_a_car_and_a_first_frame_forgets_the_last():
    model, rng = small_model(), np.random.default_rng(0)
    optimizer, variables = tf_keras.optimizers.legacy.Adam(1e-2), model.trainable_variables

    @tf.function(autograph=False)
    def train(frame):
        frames = {name: x[:, None] for name, x in frame.items()}
        window = Window(frames, tf.zeros([4, 1, 2]), tf.ones([4, 1], tf.bool))
        with tf.GradientTape() as tape:
            loss = sum(model.loss(window, Noise((0, 0)), model.initial_carry(4)).terms.values())
        optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables, strict=True))

    for _ in range(150):
        train(scans(rng, 4))
    frame = {name: tf.constant(x) for name, x in scans(rng, 4).items()}
    action, first = tf.zeros([4, 2]), tf.ones([4], tf.bool)
    state = model.observe(model.initial_state(4), frame, action, first)
    seen = model.perceive(state)
    surest = np.argmax(seen["scores"], 1)
    found = seen["boxes"].numpy()[range(4), surest, :2]
    assert np.abs(found - frame["objects"][:, 0, 2:4]).max() < 0.6
    assert not seen["classes"].numpy()[range(4), surest].any()
    again = model.observe(state, frame, action, first)
    np.testing.assert_array_equal(again["vehicle"], state["vehicle"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"input_names": ["camera", "lidar"]}, "reads lidar alone"),
        ({"reconstruct_names": ["roadmap"]}, "reconstruct_names to"),
        ({"obs_size": 100}, "multiple of 12"),
        ({"slots": 1}, "from 2 to 256"),
    ],
)
def test_settings_that_it_cannot_take_are_refused(arguments, message):
    with pytest.raises(UserError, match=message):
        ObjectModel(**{"input_names": INPUTS, "obs_size": 96, "view": View(16.0, 8.0)} | arguments)
