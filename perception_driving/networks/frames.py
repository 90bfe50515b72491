"""Reads from a model's observations what each frame really has, and which labels count."""

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.latent_model import Observation, merge_time
from perception_driving.utils.labels import as_objects, taught_cells

_FLAGS = {"birdeye": "roadmap", "pixor_state": "pose"} | {
    name: name for name in ("roadmap", "odometry", "action")
}


def recorded(observation: Observation, name: str) -> tf.Tensor | None:
    """Bool, with the leading axes: which frames really have an observation. None if all do."""
    flag = "camera" if keys.is_camera(name) else _FLAGS.get(name)
    if flag is None or keys.RECORDED not in observation:
        return None
    return tf.cast(observation[keys.RECORDED][..., keys.RECORDED_FLAGS.index(flag)], tf.bool)


def only_where(rows: tf.Tensor | None, x: tf.Tensor) -> tf.Tensor:
    """`x` with zeros in place of the rows that are not among `rows`, which `recorded` gives."""
    if rows is None:
        return x
    mask = tf.reshape(rows, [-1] + [1] * (x.shape.rank - 1))
    return tf.where(mask, x, tf.zeros([], x.dtype))


def object_labels(window: Observation, cells: BirdsEye) -> tuple[tf.Tensor, tf.Tensor | None]:
    """A (B, T, ...) window's table of objects (B·T, K, columns), and its `taught_cells`.

    The latter are None if the window has no observation that could leave a cell out.
    """
    table = merge_time(window[keys.OBJECTS if keys.OBJECTS in window else keys.VEHICLES])
    if keys.OBJECTS not in window and keys.LABELLED not in window:
        return table, None

    def count(table: np.ndarray, labelled: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
        objects = as_objects(table, labelled, cells)
        return objects, taught_cells(objects, labelled, cells)

    given = [table, merge_time(window[keys.LABELLED])] if keys.LABELLED in window else [table]
    objects, taught = tf.numpy_function(count, given, [tf.float32, tf.float32], False)
    return (
        tf.ensure_shape(objects, [*table.shape[:2], keys.OBJECT_COLUMNS]),
        tf.ensure_shape(taught, [table.shape[0], cells.size, cells.size, 1]),
    )
