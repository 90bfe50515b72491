"""The scripted driver as a TF-Agents actor network."""

from typing import Any

import tensorflow as tf
from tf_agents.networks import network
from tf_agents.specs import tensor_spec

from interp_e2e_driving.environments.driving.scripted import ScriptedDriver


class StateBasedHeuristicActorNetwork(network.Network):
    """Maps the `state` observation to the action that `ScriptedDriver` takes in the workers.

    `options` are that driver's other fields.
    """

    def __init__(
        self,
        state_spec: tf.TensorSpec,
        action_spec: tf.TensorSpec,
        desired_speed: float = 9.0,
        name: str = "StateBasedHeuristicActorNetwork",
        **options: Any,
    ) -> None:
        super().__init__(input_tensor_spec=state_spec, state_spec=(), name=name)
        self._action_spec = tensor_spec.from_spec(action_spec)
        self._driver = ScriptedDriver(desired_speed, **options)

    def call(
        self, state: Any, step_type: Any = (), network_state: Any = (), training: bool = False
    ) -> tuple[tf.Tensor, Any]:
        driver, spec = self._driver, self._action_spec
        state = state["state"] if isinstance(state, dict) else state
        offset, heading_error, speed, ahead = tf.unstack(tf.cast(state, tf.float32), 4, axis=-1)
        turn_speed = driver.desired_speed - driver.turn_slowdown * tf.abs(heading_error)
        target = tf.minimum(driver.desired_speed, tf.maximum(turn_speed, driver.min_turn_speed))
        acceleration = tf.where(ahead > 0.5, -1e4, target - speed)
        steer = -driver.offset_gain * offset - driver.heading_gain * heading_error
        if tensor_spec.is_discrete(spec):
            row = _nearest(driver.discrete_acc, acceleration)
            action = row * len(driver.discrete_steer) + _nearest(driver.discrete_steer, steer)
        else:
            action = tf.clip_by_value(
                tf.stack([acceleration, steer], -1), spec.minimum, spec.maximum
            )
        return tf.cast(action, spec.dtype), network_state


def _nearest(choices: tuple[float, ...], wish: tf.Tensor) -> tf.Tensor:
    return tf.argmin(tf.abs(wish[..., None] - tf.constant(choices, tf.float32)), -1)
