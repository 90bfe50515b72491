"""TF-Agents networks for actors and critics, over any mix of image and vector inputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras
from tf_agents.agents.sac.tanh_normal_projection_network import TanhNormalProjectionNetwork
from tf_agents.keras_layers.dynamic_unroll_layer import DynamicUnroll
from tf_agents.networks import network
from tf_agents.networks.categorical_projection_network import CategoricalProjectionNetwork
from tf_agents.networks.normal_projection_network import NormalProjectionNetwork
from tf_agents.specs import tensor_spec
from tf_agents.trajectories import time_step as ts

from interp_e2e_driving.networks.coders import ImageEncoder, to_float
from interp_e2e_driving.networks.layers import asinh

Specs = Mapping[str, tf.TensorSpec]
_Dense = tf_keras.layers.Dense
_LEAST_DEVIATION = 0.01


@dataclass(frozen=True)
class NetworkSize:
    """The size of one network."""

    width: int = 256  # of the inputs' features and of the hidden layer
    lstm_size: int = 40  # 0 is no memory
    standardizes: bool = False  # whether its vector inputs pass through a `Standardizer`

    @property
    def state_spec(self) -> Any:
        return [tf.TensorSpec([self.lstm_size])] * 2 if self.lstm_size else ()


def middle_and_half_range(spec: tensor_spec.BoundedTensorSpec) -> tuple[np.ndarray, np.ndarray]:
    low, high = (
        np.broadcast_to(b, spec.shape).astype("float32") for b in (spec.minimum, spec.maximum)
    )
    return (high + low) / 2, (high - low) / 2


def _samplable(specs: Specs) -> dict[str, tf.TensorSpec]:
    """TF-Agents builds a network on random inputs, and overflows on a scalar uint8 bound of 255."""
    return {
        name: tensor_spec.BoundedTensorSpec(spec.shape, spec.dtype, [0], [1])
        if spec.dtype.is_integer and spec.shape.rank
        else spec
        for name, spec in specs.items()
    }


class Standardizer(tf_keras.layers.Layer):
    """Gives each entry of a vector the mean 0 and the deviation 1, once it is fitted."""

    def __init__(self, source: str, size: int) -> None:
        super().__init__()
        self.source = source  # the observation's name
        self._mean = tf.Variable(tf.zeros([size]), trainable=False, name="mean")
        self._deviation = tf.Variable(tf.ones([size]), trainable=False, name="deviation")

    def fit(self, values: np.ndarray) -> None:
        rows = values.reshape(-1, self._mean.shape[0]).astype(np.float32)
        self._mean.assign(rows.mean(0))
        self._deviation.assign(np.maximum(rows.std(0), _LEAST_DEVIATION))

    def call(self, x: tf.Tensor) -> tf.Tensor:
        # Bounded softly, since an entry that stood still in the sample may move later.
        return asinh((x - self._mean) / self._deviation)


class _Trunk(tf_keras.layers.Layer):
    """Adds the inputs' features, and gives them beside an LSTM's memory of them."""

    def __init__(self, specs: Specs, shape: NetworkSize) -> None:
        super().__init__(autocast=False)
        self._shapes = tuple((name, tuple(specs[name].shape)) for name in sorted(specs))
        self._encoders = [
            ImageEncoder(size, shape.width // 8) if len(size) == 3 else _Dense(shape.width, "relu")
            for _, size in self._shapes
        ]
        self._standardizers = {
            name: Standardizer(name, int(np.prod(size)))
            for name, size in self._shapes
            if shape.standardizes and len(size) != 3
        }
        self._lstm = (
            DynamicUnroll(tf_keras.layers.LSTMCell(shape.lstm_size)) if shape.lstm_size else None
        )

    def call(self, observation: Any, step_type: Any, state: Any) -> tuple[tf.Tensor, Any]:
        """Takes the axes (batch,) or (batch, time) before each input's own."""
        features = []
        for (name, size), encoder in zip(self._shapes, self._encoders, strict=True):
            x = to_float(observation[name])
            outer = tf.shape(x)[: x.shape.rank - len(size)]
            flat = tf.reshape(x, [-1, *size] if len(size) == 3 else [-1, int(np.prod(size))])
            flat = encoder(self._standardizers[name](flat) if name in self._standardizers else flat)
            features.append(tf.reshape(flat, tf.concat([outer, flat.shape[1:]], 0)))
            features[-1].set_shape([*x.shape[: x.shape.rank - len(size)], flat.shape[1]])
        seen = tf.add_n(features)
        if self._lstm is None:
            return seen, ()
        first = tf.equal(step_type, ts.StepType.FIRST)
        timed = seen.shape.rank == 3
        memory, state = self._lstm(
            seen if timed else seen[:, None],
            initial_state=list(state) if state else None,
            reset_mask=first if timed else first[:, None],
        )
        return tf.concat([seen, memory if timed else memory[:, 0]], -1), list(state)


class _Categorical(CategoricalProjectionNetwork):
    """TF-Agents' own constructor turns an array into an int, which NumPy 2 refuses."""

    def __init__(self, spec: tensor_spec.BoundedTensorSpec) -> None:
        shape = tf.TensorShape([int(spec.maximum) + 1])
        output_spec = self._output_distribution_spec(shape, spec, "logits")
        network.DistributionNetwork.__init__(self, None, (), output_spec, "logits")
        self._sample_spec, self._output_shape = spec, shape
        self._projection_layer = _small_dense(shape[0])


class StochasticActor(network.DistributionNetwork):
    """Categorical over discrete actions; else normal, and `squashed` into the range for SAC."""

    def __init__(
        self,
        specs: Specs,
        action_spec: Any,
        shape: NetworkSize,
        squashed: bool,
        name: str = "actor",
    ) -> None:
        if tensor_spec.is_discrete(action_spec):
            projection = _Categorical(action_spec)
        elif squashed:
            projection = TanhNormalProjectionNetwork(action_spec, std_transform=_bounded_scale)
        else:
            half_range = middle_and_half_range(action_spec)[1]
            projection = NormalProjectionNetwork(
                action_spec, std_transform=lambda x: half_range * _bounded_scale(x - 0.7)
            )
        super().__init__(_samplable(specs), shape.state_spec, projection.output_spec, name)
        self._trunk, self._hidden = _Trunk(specs, shape), _Dense(shape.width, "relu")
        self._projection = projection

    def call(
        self, observation: Any, step_type: Any, network_state: Any = (), training: bool = False
    ) -> Any:
        x, state = self._trunk(observation, step_type, network_state)
        return self._projection(self._hidden(x), x.shape.rank - 1)[0], state


def _bounded_scale(log_scale: tf.Tensor) -> tf.Tensor:
    return tf.exp(tf.clip_by_value(log_scale, -10.0, 2.0))


class ValueNetwork(network.Network):
    """Numbers of the given `size` from the observation: Q values, or with `size=()` a value."""

    def __init__(
        self, specs: Specs, size: tuple[int, ...], shape: NetworkSize, name: str = "readout"
    ) -> None:
        super().__init__(_samplable(specs), shape.state_spec, name)
        self._trunk, self._hidden = _Trunk(specs, shape), _Dense(shape.width, "relu")
        self._size, self._output = tuple(size), _small_dense(int(np.prod(size)))

    def call(
        self, observation: Any, step_type: Any, network_state: Any = (), training: bool = False
    ) -> Any:
        x, state = self._trunk(observation, step_type, network_state)
        values = self._output(self._hidden(x))
        return tf.reshape(values, [*tf.unstack(tf.shape(x))[:-1], *self._size]), state


class DeterministicActor(ValueNetwork):
    def __init__(
        self, specs: Specs, action_spec: Any, shape: NetworkSize, name: str = "actor"
    ) -> None:
        super().__init__(specs, tuple(action_spec.shape), shape, name)
        self._middle, self._half_range = middle_and_half_range(action_spec)

    def call(
        self, observation: Any, step_type: Any, network_state: Any = (), training: bool = False
    ) -> Any:
        x, state = super().call(observation, step_type, network_state)
        return self._middle + self._half_range * tf.tanh(x), state


class Critic(network.Network):
    """Q of (observation, action). The action joins after the LSTM, so it stays out of memory."""

    def __init__(
        self, specs: Specs, action_spec: Any, shape: NetworkSize, name: str = "critic"
    ) -> None:
        super().__init__((_samplable(specs), action_spec), shape.state_spec, name)
        self._middle, self._half_range = middle_and_half_range(action_spec)
        self._trunk = _Trunk(specs, shape)
        self._hidden = [_Dense(shape.width, "relu") for _ in range(2)]
        self._output = _small_dense(1)

    def call(
        self, inputs: Any, step_type: Any = (), network_state: Any = (), training: bool = False
    ) -> Any:
        observation, action = inputs
        x, state = self._trunk(observation, step_type, network_state)
        action = (action - self._middle) / self._half_range
        x = tf.concat([x, tf.reshape(action, [-1, *x.shape[1:-1], self._middle.size])], -1)
        for layer in self._hidden:
            x = layer(x)
        return self._output(x)[..., 0], state


def _small_dense(size: int) -> Any:
    return _Dense(size, kernel_initializer=tf_keras.initializers.RandomUniform(-0.003, 0.003))
