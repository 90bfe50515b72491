"""The grid model's forecaster, on scenes whose futures are known."""

import itertools

import gymnasium
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from interp_e2e_driving.agents.optimizers import make_optimizer
from interp_e2e_driving.environments.driving import keys, objects, rules
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.measurements import ego_motion
from interp_e2e_driving.environments.driving.scripted import SCRIPTED_FACTORY, ScriptedDriver
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.varied import VariedDriver
from interp_e2e_driving.environments.town.bicycle import Bicycle
from interp_e2e_driving.networks.latent_model import Head, Window
from interp_e2e_driving.networks.noise import Noise
from interp_e2e_driving.utils.boxes import points_to_ego_frame
from interp_e2e_driving.utils.errors import UserError
from perception_driving.evaluation.what_if import PLANS, fitted
from perception_driving.inference import Perceiver
from perception_driving.networks.forecast import planar
from perception_driving.networks.forecast.forecaster import Forecaster
from perception_driving.networks.forecast.lane import LaneForecast
from perception_driving.networks.forecast.objects import COLUMNS, Objects, followed, listed
from tests.training.conftest import read_lines, run
from tests.training.portable import stepper

TASK, WINDOW = DrivingSettings(), BirdsEye(16)
FRAMES, ROWS = 36, 16


def test_candidates_become_one_object_each_that_faces_the_way_it_moves():
    boxes = [[5, 1, 0, 2, 1], [5.4, 1, 0, 2, 1], [5, 4, np.pi, 2, 1], *[[-9, 9, 0, 2, 1]] * 13]
    seen = {
        "scores": tf.constant([[0.8, 0.8, 0.6] + [0.0] * 13]),
        "boxes": tf.constant([boxes], tf.float32),
        "velocities": tf.constant([[[6.0, 0.0]] * 16]),
    }
    found = Objects.of(listed(seen, 4)[0])
    np.testing.assert_allclose(found.score, [0.8, 0.6, 0, 0])
    np.testing.assert_allclose(found.pose[:2], [[5.2, 1, 0], [5, 4, 0]], atol=1e-5)


def test_a_followed_object_gets_its_speed_over_the_ground_while_the_ego_turns():
    ego, rows = Bicycle(0, 0, 0, 5.0), tf.zeros([1, 2, COLUMNS])
    for t in range(8):
        before, ego = ego, ego.driven(rules.to_control([0, 0.2], TASK), 0.1)
        new = np.zeros((1, 2, COLUMNS), np.float32)
        for slot, place in ((t % 2, [10 + 0.3 * t, 0]), (1 - t % 2, [10, 5])):
            new[0, slot, :4] = 1, *points_to_ego_frame(place, ego.box), -ego.yaw
        motion = tf.constant(ego_motion(before.box, ego.box)[None], tf.float32)
        rows = followed(tf.constant(new), rows, motion, tf.constant([[0.1]]))
    found = Objects.of(rows[0])
    np.testing.assert_allclose(found.age, 0.7, atol=1e-5)
    np.testing.assert_allclose(
        planar.turned(found.rates[1, :, :2], ego.yaw), [[3, 0]] * 3, atol=1e-3
    )
    np.testing.assert_allclose(found.rates[0], 0, atol=1e-3)


def test_an_image_is_read_where_the_ego_frame_says_and_its_edge_goes_on():
    ramp = tf.constant(WINDOW.pixel_centres()[None] @ [1, 10], tf.float32)
    read = planar.read_image(ramp, tf.constant([[[3.3, -2.1], [50.0, 0.0]]]), WINDOW)
    np.testing.assert_allclose(read, [[3.3 - 21, 19]], atol=0.02)


@pytest.mark.parametrize("discrete", [False, True])
def test_the_varied_driver_strays_for_its_share_of_the_steps(discrete):
    space = rules.action_space(DrivingSettings(discrete=discrete))
    space.seed(0)
    seen, driver = (
        {"state": np.array([0, 0, 9, 0])},
        VariedDriver(SCRIPTED_FACTORY, {}, 0.3, 0.1, 3),
    )
    actions = np.array([driver(seen, space) for _ in range(10_000)]).reshape(10_000, -1)
    strays = (actions != ScriptedDriver()(seen, space)).any(1).mean()
    assert strays == pytest.approx(0.2 if discrete else 0.3, abs=0.04)  # a third are its own
    assert space.contains(actions.max(0).reshape(space.shape))
    assert discrete or (actions[:, 0].min(), actions[:, 0].max()) == (-3, 3)


def test_leaving_a_bend_is_foreseen_by_one_who_has_always_kept_to_it():
    def pose(bend, metres):
        return np.column_stack([np.sin(bend * metres), 1 - np.cos(bend * metres)]) / bend[:, None]

    def road(bend):
        x, y = WINDOW.pixel_centres().transpose(2, 0, 1)
        return np.float32(3 - np.abs(y - bend[:, None, None] * x**2 / 2))

    tf.random.set_seed(0)
    lane, rng = LaneForecast(WINDOW), np.random.default_rng(0)
    adam = make_optimizer("adam", tf.Variable(3e-3), [])

    @tf.function(autograph=False)
    def step(roads, poses, left):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(lane.errors(lane.lines(roads), poses, left))
        weights = lane.trainable_variables
        adam.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))

    for _ in range(400):
        bends, left = rng.uniform(-0.03, 0.03, 64), np.float32(rng.normal(0, 0.3, 64))
        step(
            road(bends),
            np.float32(pose(bends, rng.uniform(0, 25, 64)) - np.outer(left, [0, 1])),
            left,
        )
    lines, driven = lane.lines(road(np.full(3, 0.02))), pose(np.array([0.02, 1e-6, 0.04]), 20)
    chances = lane.chance_outside(lines, np.float32(driven), 2.7)
    np.testing.assert_allclose(chances, [0, 1, 1], atol=0.1)


def test_with_discrete_actions_the_steering_plan_still_steers():
    task = DrivingSettings(discrete=True)
    chosen = {name: fitted(x, task, rules.action_space(task)) for name, x in PLANS.items()}
    assert chosen == {"throttle": 7, "coast": 4, "brake": 1, "steer": 5}


def fork(rng):
    """The ego holds an action. A car ahead of it stands still or drives off, at even odds.

    Each step earns the ego's speed, and the episode would end above 9 m/s.
    """
    action, leaves = rng.uniform([-3, -0.05], [3, 0.05]), rng.random() < 0.5
    egos = [Bicycle(0, 0, 0, rng.uniform(0, 8))]
    for _ in range(FRAMES):
        egos.append(egos[-1].driven(rules.to_control(action, TASK), 0.1))
    table = np.zeros((FRAMES, 2, keys.VEHICLE_COLUMNS))
    for t, ego in enumerate(egos[1:]):
        x, y = points_to_ego_frame([12 + leaves * (0.1 * max(t - 3, 0)) ** 2, 4], ego.box)
        if -12 < x < 20:
            table[t, 0, :7] = 1, 7, x, y, -ego.yaw, 2.3, 0.95
    speeds = np.array([ego.speed for ego in egos[1:]])
    odometry = [ego_motion(a.box, b.box) for a, b in itertools.pairwise(egos)]
    return table, np.array(odometry), np.tile(action, (FRAMES, 1)), speeds


def seen_in(table):
    """As a perfect filter would give it, which cannot tell whether the car will leave."""
    rows = tf.concat([table[..., :1, :1], table[..., :1, 2:7]], -1)
    rows = tf.concat([rows, tf.zeros([*rows.shape[:-1], COLUMNS - 6])], -1)
    return {"objects": rows, "road": tf.ones([*table.shape[:-2], WINDOW.size, WINDOW.size])}


def test_a_real_log_teaches_no_action_and_no_object_leaves_where_labels_end():
    model, rng = Forecaster(1, 2, WINDOW), np.random.default_rng(3)
    table, odometry, action, speed = (tf.constant(x[None], tf.float32) for x in fork(rng))

    def terms(**more):
        carry, no = model.initial_carry(1), tf.zeros([1, 4], tf.bool)
        for part, shown in ((slice(4), 1), (slice(4, 8), 0)):  # then the car has no label
            seen = {"vehicles": shown * table[:, part], "odometry": odometry[:, part], **more}
            window = Window(seen, action[:, part], no, speed[:, part], no, no)
            frames = seen_in(table[:, part]) | {"motion": odometry[:, part]}
            found, carry = model.loss(
                window, tf.fill([1, 4, 1], 0.1), None, carry, frames, ~no[:, 0]
            )
        return {name: float(x) for name, x in found.items()}

    assert all(terms().values())
    flags = np.tile(objects.recorded(action=False), (1, 4, 1))
    assert not any(terms(recorded=flags, labelled=tf.zeros([1, 4, 8, 8, 1], tf.uint8)).values())


@pytest.fixture(scope="module")
def taught():
    tf.random.set_seed(0)
    model, rng, rate = Forecaster(1, 2, WINDOW), np.random.default_rng(0), tf.Variable(0.0)
    drives = [np.array(x, np.float32) for x in zip(*(fork(rng) for _ in range(400)), strict=True)]
    adam = make_optimizer("adam", rate, [])

    @tf.function(autograph=False)
    def step(table, odometry, action, speed, first, carry):
        seen, firsts = (
            {"vehicles": table, "odometry": odometry},
            first[:, None] & (np.arange(4) == 0),
        )
        window = Window(seen, action, firsts, speed, speed > 9, speed > 9)
        with tf.GradientTape() as tape:
            undecided = tf.cast(first, tf.float32)[:, None, None, None]  # later it would be known
            frames = seen_in(table * undecided) | {"motion": odometry}
            terms, carry = model.loss(
                window, tf.fill([ROWS, 4, 1], 0.1), None, carry, frames, tf.fill([ROWS], True)
            )
            loss = tf.add_n(list(terms.values()))
        gradients = tape.gradient(loss, model.trainable_variables, unconnected_gradients="zero")
        adam.apply_gradients(zip(gradients, model.trainable_variables, strict=True))
        return carry

    carry, chosen = model.initial_carry(ROWS), np.zeros(ROWS, int)
    for number in range(700):
        rate.assign(8e-3 * min(1, 2 * (1 - number / 700)))
        at = (number + np.arange(ROWS)) % (FRAMES // 4) * 4
        chosen = np.where((at == 0) | (number == 0), rng.integers(400, size=ROWS), chosen)
        carry = step(
            *(x[chosen[:, None], at[:, None] + np.arange(4)] for x in drives), at == 0, carry
        )
    return model


def imagined(model, actions, speed, steps, noise=None):
    table = np.tile(np.float32([1, 7, 11, 4, 0, 2.3, 0.95]), (len(actions), 1, 1))
    state, seconds = model.blank(len(actions)), tf.fill([len(actions), 1], 0.1)
    motion = seconds * [speed, 0, 0]
    for left in (3, 2, 1, 0):  # the car stands, as the ego comes up
        seen = seen_in(table + np.float32([0, 0, 0.1 * left * speed, 0, 0, 0, 0]))
        state = model.observe(state, seen["objects"], seen["road"], motion, seconds)
    step = tf.function(model.imagine, autograph=False)
    for _ in range(steps):
        state = step(state, tf.constant(actions), seconds, noise, None)
    return {name: x.numpy() for name, x in state.items()}


@pytest.mark.slow
def test_it_learns_where_actions_lead_in_3_s_and_what_they_earn(taught):
    actions = [[2.5, 0.0], [0.0, 0.0], [-2.5, 0.0], [0.0, 0.04]]
    state = imagined(taught, actions, 6.0, 30)
    for action, path in zip(actions, state["path"], strict=True):
        real = Bicycle(0, 0, 0, 6.0).driven(rules.to_control(action, TASK), 3.0)
        np.testing.assert_allclose(path[0], real.x, rtol=0.1)
        np.testing.assert_allclose(path[2], real.yaw, atol=0.05)
    np.testing.assert_allclose(state["reward"][1:], [6, 0, 6], atol=1.0)
    np.testing.assert_allclose(state["ending"], [1, 0, 0, 0], atol=0.1)


@pytest.mark.slow
def test_sampled_futures_take_both_ways_where_the_future_is_open(taught):
    state = imagined(taught, [[0.0, 0.0]] * 200, 4.0, 25, Noise((0, 0)))
    travel = state["foreseen"][:, 0, 1] + state["path"][:, 0] - 11
    stays, leaves = np.mean(abs(travel) < 1.5), np.mean(abs(travel - 2.5**2) < 1.5)
    assert min(stays, leaves) > 0.25 and stays + leaves > 0.8, np.sort(travel)[::8]
    likeliest = imagined(taught, [[0.0, 0.0]] * 2, 4.0, 25)["foreseen"][:, 0, 1]
    assert likeliest[0] == likeliest[1]


class Watching(Head):
    """It perceives the loss's states, and gives a `reward` of its own."""

    def predict(self, model, state):
        return {"reward": tf.ones_like(state["global"][:, 0])}

    def loss(self, model, states, window):
        scores = model.perceive({name: x[:, -1] for name, x in states.items()})
        return {"watching": tf.reduce_mean(scores["scores"])}


@pytest.mark.slow
def test_a_run_scores_shows_and_exports_its_imagination(tmp_path):
    bindings = (
        "train_eval.model_network_ctor_type = 'grid'",
        "train_eval.input_names = ['lidar', 'odometry']",
        "GridModel.forecasts = True",
        "train_eval.heads = ['tests.imagination.test_forecaster:Watching']",
        "train_eval.reconstruct_pixor_state = False",
        "PerceptionBuilder.varied_share = 0.9",
        *("train_eval.num_iterations = 3", "train_eval.initial_collect_steps = 100"),
        *("train_eval.num_eval_episodes = 1", "train_eval.export = True"),
        "load_town_env.max_time_episode = 70",
    )
    assert run(tmp_path, *bindings) == 0
    folder = tmp_path / "town-v0" / "run"
    scores = read_lines(folder / "metrics.jsonl")[-1]
    assert scores["AverageEpisodeLengthEvalPolicy"] == 70  # evaluation's driver does not stray
    assert 0 < scores["eval/forecast_1s_path_error_m"] < scores["eval/forecast_3s_path_error_m"]
    with Image.open(folder / "eval" / "3" / "WhatIfVideoEvalPolicy.gif") as gif:
        assert (gif.size, gif.n_frames) == ((4 * 194, 2 * 192), 30)
    assert "One moment under four actions" in (folder / "report.html").read_text()

    perceiver, plans = Perceiver.load(folder), np.tile([[[3.0, 0.0]], [[-3.0, 0.2]]], (1, 5, 1))
    with pytest.raises(UserError, match="Call step"):
        perceiver.imagine(plans)
    with gymnasium.make("interp_e2e_driving.environments:town-v0", display_route=False) as env:
        env.reset(seed=0)
        seen = [env.step([3, 0])[0] for _ in range(9)][-1]
    sensors = {name: seen[name] for name in perceiver.input_names}
    perceiver.step(sensors)
    for wrong in (plans[0], plans * np.nan, "ahead", np.zeros((999, 99, 2))):
        with pytest.raises(UserError, match=r"action|at most"):
            perceiver.imagine(wrong)
    futures = perceiver.imagine(plans)
    np.testing.assert_allclose(perceiver.imagine(plans[1:])[0].path, futures[1].path, atol=1e-5)
    beyond = perceiver.imagine(plans * [1e30, 1])  # the simulator would clip these
    np.testing.assert_allclose(beyond[1].path, futures[1].path, atol=1e-5)
    assert len(perceiver.imagine(plans, seed=1)[1].frames) == 5

    calls = tf.saved_model.load(str(folder / "export")).signatures
    given = {name: tf.constant(x[None]) for name, x in sensors.items()}
    state = calls["initial_state"]()
    out = calls["observe"](**given, action=tf.zeros([1, 2]), first=tf.constant([True]), **state)
    start = {name: out[name].numpy() for name in state}
    state = {name: tf.repeat(x, 2, 0) for name, x in start.items()}
    for t in range(5):
        out = calls["imagine"](action=tf.constant(plans[:, t], tf.float32), **state)
        state = {name: out[name] for name in state}
    for n, future in enumerate(futures):
        np.testing.assert_allclose(out["state_path"][n], future.path[-1], atol=1e-4)
        np.testing.assert_allclose(out["state_reward"][n], future.rewards[-1], atol=1e-4)
        assert out["reward"][n] == 1
    first = calls["imagine"](action=tf.ones([1, 2]), **calls["initial_state"]())
    for form in ("onnx", "tflite"):
        out = stepper(folder, form, "imagine", tmp_path / form)(action=np.ones(2, np.float32))
        for name in ("motion", "ending"):
            np.testing.assert_allclose(out[name], first[name][0], atol=1e-3)
