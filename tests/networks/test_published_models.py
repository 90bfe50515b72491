import math

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_probability as tfp
import tf_keras

from interp_e2e_driving.networks.noise import Noise
from interp_e2e_driving.networks.sequential_latent_network import (
    Gaussian,
    SequentialLatentModelHierarchical,
    SequentialLatentModelNonHierarchical,
)
from perception_driving.filtering import SceneFilter
from perception_driving.networks.sequential_latent_pixor_network import (
    PixorSLMHierarchical,
    focal_loss,
    smooth_l1,
)
from perception_driving.utils import pixor
from tests.networks.windows import frame_of, window_from

SENSORS = ["camera", "lidar"]


def test_the_published_size_is_10_4_million_parameters():
    model = PixorSLMHierarchical(SENSORS, [*SENSORS, "roadmap"], 64, 64, True, 1.0)
    count = sum(v.shape.num_elements() for v in model.trainable_variables)
    assert count == pytest.approx(10.4e6, abs=0.06e6)


@pytest.mark.parametrize(("obs_size", "pixor_size"), [(64, 64), (128, 64), (256, 128)])
def test_the_filter_and_its_heads_work_at_every_size(obs_size, pixor_size):
    model = PixorSLMHierarchical(SENSORS, ["roadmap"], obs_size, pixor_size, base_depth=2)
    images = {name: np.zeros((2, obs_size, obs_size, 3), np.uint8) for name in SENSORS}
    latent = model.filter(images, model.first_filter(images), np.zeros((2, 2)))
    assert latent.shape == (2, 288)
    assert model.reconstruct(latent)["roadmap"].shape == (2, obs_size, obs_size, 3)
    shapes = {name: tuple(x.shape[1:]) for name, x in model.reconstruct_pixor(latent).items()}
    cells = (pixor_size, pixor_size)
    assert shapes == {"vh_clas": (*cells, 1), "vh_regr": (*cells, 6), "pixor_state": (5,)}


def test_the_kl_term_agrees_with_tensorflow_probability():
    q, p = (Gaussian(tf.random.normal([3, 5]), tf.random.uniform([3, 5], 0.2, 2)) for _ in "qp")
    expected = tfp.distributions.kl_divergence(*(tfp.distributions.Normal(*g) for g in (q, p)))
    np.testing.assert_allclose(q.divergence_from(p), tf.reduce_sum(expected, -1), rtol=1e-4)


def test_the_heads_losses_on_paper():
    logits, labels = tf.constant([0.0, 0.0, math.log(3)]), tf.constant([1.0, 0.0, 1.0])
    expected = [0.25 * 0.25 * math.log(2), 0.75 * 0.25 * math.log(2), 0.25 / 16 * math.log(4 / 3)]
    np.testing.assert_allclose(focal_loss(logits, labels), expected, rtol=1e-5)
    np.testing.assert_allclose(smooth_l1(tf.constant([0.5, -3.0])), [0.125, 2.5])


@pytest.mark.parametrize(
    "kind", [SequentialLatentModelHierarchical, SequentialLatentModelNonHierarchical]
)
def test_a_first_frame_inside_a_window_restarts_the_chain(kind, busy_episode):
    model = kind(["lidar", "odometry"], ["roadmap"], base_depth=2, shapes={"odometry": [3]})

    def loss(frames):
        return sum(model.loss(window_from(busy_episode, [frames]), None, {})[0].values())

    # The loss is a sum over time, so with a restart it is the two parts' sum.
    np.testing.assert_allclose(loss([30, 31, 0, 1]), loss([30, 31]) + loss([0, 1]), rtol=1e-6)
    assert abs(loss([30, 31, 2, 3]) - loss([30, 31]) - loss([2, 3])) > 0.5


def test_the_loss_is_the_likelihood_of_the_filter_as_deployed(busy_episode):
    model = PixorSLMHierarchical(SENSORS, ["roadmap"], perception_weight=0.5, base_depth=2)
    window = window_from(busy_episode, [[10, 11], [20, 21]])
    terms, _ = model.loss(window, None, {})
    first = model.first_filter(frame_of(window, 0))
    latents = [first, model.filter(frame_of(window, 1), first, window.action[:, 1])]
    likelihood = pose = 0.0
    for t, latent in enumerate(latents):
        truth = frame_of(window, t)
        image = tfp.distributions.Normal(model.reconstruct(latent)["roadmap"], math.sqrt(0.1))
        likelihood += tf.reduce_sum(image.log_prob(truth["roadmap"].numpy() / np.float32(255)))
        error = model.reconstruct_pixor(latent)["pixor_state"] - truth["pixor_state"]
        pose += tf.reduce_sum(smooth_l1(error))
    np.testing.assert_allclose(terms["roadmap_nll"], -likelihood / 2, rtol=1e-3)
    np.testing.assert_allclose(terms["pose"], 0.5 * 32 * pose / 2, rtol=1e-4)


def test_the_published_model_overfits_a_few_frames(busy_episode):
    tf.random.set_seed(0)
    model = PixorSLMHierarchical(["lidar"], [], reconstruct_pixor_state=False, base_depth=8)
    window = window_from(busy_episode, [[10, 11], [50, 51]])
    optimizer = tf_keras.optimizers.legacy.Adam(1e-3)

    @tf.function(autograph=False)
    def step(number):
        with tf.GradientTape() as tape:
            loss = sum(model.loss(window, Noise(tf.stack([0, number])), {})[0].values())
        gradients, _ = tf.clip_by_global_norm(tape.gradient(loss, model.trainable_variables), 100)
        optimizer.apply_gradients(zip(gradients, model.trainable_variables, strict=True))

    scene_filter = SceneFilter(model, {"lidar": (64, 64, 3)})

    def ap():
        state, score = model.initial_state(2), pixor.DetectionScore()
        for t in range(2):
            frame = frame_of(window, t)
            state, rows = scene_filter.observe(state, frame, window.action[:, t], t == 0)
            for row, vehicles in zip(rows, frame["vehicles"].numpy(), strict=True):
                seen = scene_filter.perception(row)
                score.add(vehicles[vehicles[:, 0] > 0, 2:7], seen.boxes, seen.scores)
        return score.ap(0.5)

    assert ap() == 0
    for number in range(1, 901):
        step(tf.constant(number - 1))
        if number % 50 == 0 and ap() > 0.85:
            break
    assert ap() > 0.85
