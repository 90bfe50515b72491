"""A short description of the way ahead, read from the grid model's route and vehicles."""

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.latent_model import LatentModel, Tensors
from interp_e2e_driving.networks.layers import asinh
from interp_e2e_driving.utils.errors import UserError
from perception_driving.networks.grid.grid_model import GridModel

STATIONS_M = np.array([1.5, 3, 4.5, 6, 8, 10, 12, 14, 16, 18], np.float32)  # from the ego
HORIZONS_S = (0.0, 1.0, 2.0)
_STATION_DEPTH_M = 0.75
_FAINT = 0.25  # a decoded route this weak is the decoder's noise
_LANE_REACH_M = 1.2
_SPEED_MARKS_MPS = np.arange(0.5, 12, dtype=np.float32)
_TYPICAL_SPEED_MPS = 5.0
_TYPICAL_TURN_RATE = 0.4  # rad/s


def route_features(model: LatentModel, state: Tensors) -> tf.Tensor:
    """Each station's bearing and traffic, then the ego's own motion. It has no weights."""
    if not (isinstance(model, GridModel) and model.shows_route):
        raise UserError(
            "LatentSacBuilder.readout = 'route' needs the 'grid' model, decoding lidar or "
            "birdeye. Use that model, or the readout 'state'."
        )
    route, seen, view = model.route(state), model.perceive(state), model.view
    places = stations(route, BirdsEye(route.shape[1], view.obs_range, view.d_behind))
    forward, right = tf.unstack(places / STATIONS_M[:, None], axis=-1)
    speed, _, turn = tf.split(seen["motion"] / view.step_seconds, 3, -1)
    parts = [
        forward,
        asinh(8 * right),  # small bearings decide the steering, so they get most of the range
        *traffic(places, model.box_points, seen["scores"], seen["velocities"]),
        tf.tanh(speed - _SPEED_MARKS_MPS),  # soft steps, on which a critic can place a speed limit
        turn / _TYPICAL_TURN_RATE,
    ]
    return tf.concat(parts, -1)


def stations(route: tf.Tensor, image: BirdsEye) -> tf.Tensor:
    """(B, K, 2): where a (B, S, S) route crosses each circle around the ego, or straight ahead."""
    pixels = image.pixel_centres().reshape(-1, 1, 2)
    off_circle = (np.linalg.norm(pixels, axis=-1) - STATIONS_M) / _STATION_DEPTH_M
    areas = np.exp(-(off_circle**2) / 2)[..., None] * image.step**2
    moments = np.concatenate([areas * pixels, areas], -1).reshape(len(pixels), -1)
    weights = tf.reshape(tf.nn.relu(route - _FAINT), [-1, len(pixels)])
    sums = tf.reshape(weights @ moments.astype(np.float32), [-1, len(STATIONS_M), 3])
    ahead, doubt = STATIONS_M[:, None] * np.array([1, 0], np.float32), 0.01
    return (sums[..., :2] + doubt * ahead) / (sums[..., 2:] + doubt)


def traffic(
    places: tf.Tensor, points: np.ndarray, scores: tf.Tensor, velocities: tf.Tensor
) -> list[tf.Tensor]:
    """(B, K) each: how surely a vehicle is at a place at each horizon, if it keeps its velocity;
    then the forward and right velocity of the one that is there now.

    `scores` (B, N) and `velocities` (B, N, 2) are those at the (N, 2) `points`.
    """

    def nearness(seconds: float) -> tf.Tensor:
        gaps = (points + seconds * velocities)[:, None] - places[:, :, None]
        squares = tf.add_n([tf.square(gap) for gap in tf.unstack(gaps, axis=-1)])
        return scores[:, None] * tf.exp(-squares / (2 * _LANE_REACH_M**2))

    near = [nearness(seconds) for seconds in HORIZONS_S]
    shares = near[0] / (tf.reduce_sum(near[0], -1, keepdims=True) + 0.3)
    velocity = shares @ velocities / _TYPICAL_SPEED_MPS
    return [*(2 * tf.reduce_max(x, -1) for x in near), *tf.unstack(velocity, axis=-1)]
