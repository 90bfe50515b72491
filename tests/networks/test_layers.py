import numpy as np
import pytest
import tensorflow as tf

from interp_e2e_driving.agents.optimizers import make_optimizer, orthogonalize
from interp_e2e_driving.networks.layers import Conv, Dense, UpConv, convolve
from interp_e2e_driving.networks.noise import Noise


def test_the_block_form_is_a_5x5_convolution_of_stride_2():
    layer, x = Conv(3, 4, 5, 2), tf.random.normal([2, 16, 16, 3])
    layer.bias.assign(tf.random.normal([4]))
    expected = tf.nn.conv2d(x, layer.kernel, 2, "SAME") + layer.bias
    np.testing.assert_allclose(layer(x), expected, atol=1e-5)


@pytest.mark.parametrize(("size", "stride"), [(3, 1), (3, 2), (5, 1), (5, 2)])
def test_a_lone_image_is_convolved_as_two_halves_with_the_same_result(size, stride):
    kernel, x = tf.random.normal([size, size, 3, 4]), tf.random.normal([3, 8, 12, 3])
    expected = tf.nn.conv2d(x, kernel, stride, "SAME")
    graph = tf.function(lambda x: convolve(x, kernel, stride))
    lone = graph.get_concrete_function(x[:1])
    convolutions = [op for op in lone.graph.get_operations() if op.type == "Conv2D"]
    assert [op.inputs[0].shape[0] for op in convolutions] == [2]
    np.testing.assert_allclose(lone(x[:1]), expected[:1], atol=1e-4)
    any_batch = graph.get_concrete_function(tf.TensorSpec([None, 8, 12, 3]))
    np.testing.assert_allclose(any_batch(x), expected, atol=1e-4)


@pytest.mark.parametrize("size", [3, 5])
def test_up_convolutions_are_transposed_convolutions(size):
    layer, x = UpConv(4, 3, size, bias=[1.0, 2.0, 3.0]), tf.random.normal([2, 8, 8, 4])
    expected = tf.nn.conv2d_transpose(x, layer.kernel, [2, 16, 16, 3], 2, "SAME") + layer.bias
    np.testing.assert_allclose(layer(x), expected, atol=1e-5)


def test_noise_repeats_by_seed_and_differs_by_draw_and_step():
    like = tf.zeros([100])
    noise = Noise((1, 2))
    first, second = noise.normal(like), noise.normal(like)
    np.testing.assert_array_equal(first, Noise((1, 2)).normal(like))
    assert not np.allclose(first, second)
    assert not np.allclose(first, Noise((1, 3)).normal(like))


@pytest.mark.parametrize("shape", [(200, 16), (16, 200)])
def test_orthogonalizing_evens_out_singular_values_and_keeps_directions(shape):
    u, _, v = np.linalg.svd(np.random.default_rng(0).normal(size=shape), full_matrices=False)
    result = orthogonalize([tf.constant(u * np.geomspace(1, 20, 16) @ v, tf.float32)])[0].numpy()
    inner = u.T @ result @ v.T
    assert 0.6 < np.diag(inner).min() <= np.diag(inner).max() < 1.3
    np.testing.assert_allclose(inner, np.diag(np.diag(inner)), atol=1e-3)


@pytest.mark.parametrize("name", ["adam", "muon"])
def test_optimizers_fit_a_line_and_follow_their_rate(name):
    tf.random.set_seed(0)
    layer, x, rate = Dense(16, 16), tf.random.normal([64, 16]), tf.Variable(0.03)
    optimizer = make_optimizer(name, rate, layer.trainable_variables)

    @tf.function
    def step():
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(layer(x) - (x + 1)))
        variables = layer.trainable_variables
        optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables, strict=True))
        return loss

    losses = [float(step()) for _ in range(150)]
    assert losses[-1] < 0.02 * losses[0]
    rate.assign(0.0)
    assert float(step()) == float(step())
