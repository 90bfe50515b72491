"""The kinds of object that share a network, and the plane geometry of their boxes."""

from dataclasses import dataclass

import numpy as np
import tensorflow as tf


@dataclass(frozen=True)
class Family:
    """Classes of about one size. Lengths are in metres."""

    name: str
    classes: tuple[str, ...]
    half_size: tuple[float, float]  # a typical half length and half width
    crop: tuple[int, int]  # the pixels that are looked at, along and across
    spread: float  # how far from an object's centre a proposal is still wanted
    crowding: float  # what a proposal's logit loses beside a surer one
    margin: float  # a place this near a box is on it
    top_speed: float  # m/s; it widens the search for an object whose speed is not known yet
    by_overlap: bool  # whether a box is judged by its IoU, or else by its centre


VEHICLES = Family("vehicle", ("vehicle",), (2.15, 0.9), (48, 32), 0.7, 20.0, 0.5, 8.0, True)
PEOPLE = Family(
    "people", ("pedestrian", "cyclist"), (0.45, 0.3), (24, 24), 0.4, 2.0, 0.4, 3.0, False
)


def unit(yaw: tf.Tensor) -> tf.Tensor:
    """(..., 2) headings from (..., 1) yaws."""
    return tf.concat([tf.cos(yaw), tf.sin(yaw)], -1)


def to_axes(vectors: tf.Tensor, heading: tf.Tensor) -> tf.Tensor:
    """(..., 2) vectors as their parts along a unit `heading`, and to its right."""
    (x, y), (cos, sin) = tf.unstack(vectors, axis=-1), tf.unstack(heading, axis=-1)
    return tf.stack([x * cos + y * sin, y * cos - x * sin], -1)


def from_axes(vectors: tf.Tensor, heading: tf.Tensor) -> tf.Tensor:
    """The inverse of `to_axes`."""
    return to_axes(vectors, heading * [1.0, -1.0])


def half_turn(angle: tf.Tensor) -> tf.Tensor:
    """The angle in -π/2..π/2 that gives a box the same axis."""
    return angle - np.pi * tf.stop_gradient(tf.round(angle / np.pi))


def reach(places: tf.Tensor, centres: tf.Tensor, yaws: tf.Tensor, halves: tf.Tensor) -> tf.Tensor:
    """(B, N, K): how far out each of N places lies in each of K boxes, with 1 on the outline."""
    cos, sin = tf.cos(yaws[:, None, :, 0]), tf.sin(yaws[:, None, :, 0])
    dx, dy = (places[:, :, None, i] - centres[:, None, :, i] for i in range(2))
    along = tf.abs(dx * cos + dy * sin) / halves[:, None, :, 0]
    return tf.maximum(along, tf.abs(dy * cos - dx * sin) / halves[:, None, :, 1])


def pick(table: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """(B, N, C): the (B, N) `rows` of a (B, K, C) table."""
    flat = rows + table.shape[1] * tf.range(tf.shape(rows)[0])[:, None]
    return tf.gather(tf.reshape(table, [-1, table.shape[2]]), flat)
