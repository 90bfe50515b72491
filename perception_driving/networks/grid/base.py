"""What the grid model and the single-frame detector share: the encoder, heads and losses."""

from collections.abc import Mapping, Sequence

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys, palette
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.coders import check_image_size, to_float
from interp_e2e_driving.networks.latent_model import Tensors, Window, merge_time, split_time
from interp_e2e_driving.networks.layers import Conv, Dense, from_blocks, to_blocks
from interp_e2e_driving.utils.errors import UserError
from perception_driving.networks.grid.box_head import BoxHead
from perception_driving.networks.grid.encoder import SUMMARY_SIZE, Encoder
from perception_driving.networks.grid.places import Places
from perception_driving.networks.perception_model import PerceptionModel, View

_ROAD_WEIGHT = 5.0
_IMAGE_WEIGHT = 3.0
_PLACE_WEIGHT = 0.15
BIRDS_EYE_IMAGES = ("lidar", "roadmap", "birdeye")


class BirdsEyeModel(PerceptionModel):
    """A state holds `grid` (B, G, G, width) and `road` (B, S, S) logits, with G = pixor_size / 4.

    Args:
        width: channels in each cell.
        blocks: residual blocks in the encoder.
        place_count: how many places can be learned.
        place_spacing: the metres between them.
        route_weight: of a loss on the decoded route alone. The route covers so few pixels that the
            images' own loss leaves it vague in turns, where an agent needs it most.
    """

    label_names: tuple[str, ...] = (keys.VEHICLES,)
    merges_boxes = True

    def __init__(
        self,
        input_names: Sequence[str],
        reconstruct_names: Sequence[str],
        obs_size: int = 64,
        pixor_size: int = 64,
        reconstruct_pixor_state: bool = True,
        perception_weight: float = 1.0,
        view: View | None = None,
        *,
        shapes: Mapping[str, Sequence[int]] | None = None,
        action_size: int = 2,
        width: int = 64,
        blocks: int = 1,
        place_count: int = 4096,
        place_spacing: float = 4.0,
        route_weight: float = 0.0,
    ) -> None:
        super().__init__()
        _check(input_names, reconstruct_names, obs_size, pixor_size)
        self.input_names, self.reconstruct_names = tuple(input_names), tuple(reconstruct_names)
        self.view, self.action_size, self._weight = view or View(), action_size, perception_weight
        self._route_weight = route_weight
        # The first of the decoded images, in the order of how plainly they show the route.
        self._route_image = next((n for n in BIRDS_EYE_IMAGES if n in reconstruct_names), None)
        self._grid = BirdsEye(pixor_size // 4, self.view.obs_range, self.view.d_behind)
        self._image = BirdsEye(obs_size, self.view.obs_range, self.view.d_behind)
        self._width, self._patch = width, obs_size // self._grid.size
        self.activations = 16 * width * self._grid.size**2
        self._encoder = Encoder(input_names, obs_size, self._grid, width, blocks)
        self._trunk = Conv(width, width, gain=1.4)
        self._boxes = BoxHead(width, self._grid)
        self._images = {name: Dense(width, 3 * self._patch**2, 0.1) for name in reconstruct_names}
        # What every frame shows in the same place: the ego, or the lidar's rings.
        self._backdrops = {
            name: tf.Variable(tf.zeros([obs_size, obs_size, 3]), name="backdrop")
            for name in reconstruct_names
        }
        self._places = (
            Places(SUMMARY_SIZE, place_count, place_spacing) if reconstruct_pixor_state else None
        )

    @classmethod
    def decodable(cls, names: Sequence[str]) -> list[str]:
        return [name for name in names if name in BIRDS_EYE_IMAGES]

    def decode(self, state: Tensors) -> Tensors:
        return self._decode(self._head_features(state["grid"]), state["road"])

    def features(self, state: Tensors) -> tf.Tensor:
        """For each cell: its vehicle score, and how much of it is route, and road.

        The whole grid would be too wide for an actor and two critics. These readings also keep
        their meaning while the model learns.
        """
        size, hidden = self._grid.size, self._head_features(state["grid"])
        maps = [tf.reduce_max(tf.reshape(self._boxes(hidden)["scores"], [-1, size, size, 4]), -1)]
        images = []
        if name := self._route_image:
            images.append(tf.nn.relu(_route(name, self._paint(name, hidden))))
        if "roadmap" in self.reconstruct_names:
            images.append(tf.sigmoid(state["road"]))
        maps += [tf.reduce_mean(to_blocks(x[..., None], self._patch), -1) for x in images]
        return tf.concat([tf.reshape(x, [-1, size**2]) for x in maps], -1)

    @property
    def shows_route(self) -> bool:
        return self._route_image is not None

    @property
    def box_points(self) -> np.ndarray:
        """(N, 2): where in the ego's frame each of `perceive`'s boxes is seen from."""
        return self._boxes.points

    def route(self, state: Tensors) -> tf.Tensor:
        """(B, S, S): 1 on the decoded route, and 0 or less elsewhere. It needs `shows_route`."""
        name = self._route_image
        assert name is not None
        return _route(name, self._paint(name, self._head_features(state["grid"])))

    def perceive(self, state: Tensors) -> Tensors:
        features = self._head_features(state["grid"])
        seen = self._boxes(features)
        if "roadmap" in self.reconstruct_names:
            seen["roadmap"] = self._decode(features, state["road"])["roadmap"]
        if self._places is not None:
            seen["pose"] = self._places.estimate(state)
        return seen

    def prepare(self, window: Window, learning: bool = True) -> Window:
        labels, length = window.observation, window.first.shape[1]
        indices, values = self._boxes.targets(merge_time(labels[keys.VEHICLES]))
        targets = {
            "box_points": split_time(indices, length),
            "box_values": split_time(values, length),
        }
        if "roadmap" in self.reconstruct_names:
            road = tf.numpy_function(palette.road_mask, [labels["roadmap"]], tf.bool, False)
            targets["road"] = tf.ensure_shape(road, labels["roadmap"].shape[:-1])
        if self._places is not None:
            if learning:
                self._places.visit(merge_time(labels["pixor_state"]))
            targets["place"] = self._places.points_of(labels["pixor_state"])
        return window._replace(observation=labels | targets)

    def shortcoming(self) -> str | None:
        if self._places is not None and self._places.full:
            binding = f"{type(self).__name__}.place_count"
            return f"All places are in use, so some streets stay unknown. Raise {binding}."
        return None

    def _initial_belief(self, batch_size: int) -> Tensors:
        return {} if self._places is None else self._places.initial_belief(batch_size)

    def _head_features(self, grid: tf.Tensor) -> tf.Tensor:
        return tf.nn.relu(self._trunk(grid))

    def _to_image(self, patches: tf.Tensor) -> tf.Tensor:
        return from_blocks(tf.cast(patches, tf.float32), self._patch)

    def _paint(self, name: str, features: tf.Tensor) -> tf.Tensor:
        return self._to_image(self._images[name](features)) + self._backdrops[name]

    def _decode(self, features: tf.Tensor, road: tf.Tensor) -> Tensors:
        images = {name: self._paint(name, features) for name in self.reconstruct_names}
        if "roadmap" in images:
            images["roadmap"] = _snap_to_palette(images["roadmap"], road > 0)
        return images

    def _head_losses(
        self, grids: tf.Tensor, roads: tf.Tensor, summaries: tf.Tensor, window: Window
    ) -> Tensors:
        """Means over the frames, from (B·T, ...) states."""
        length = window.first.shape[1]
        frames = {name: merge_time(x) for name, x in window.observation.items()}
        features = self._head_features(grids)
        sums = self._boxes.loss(features, frames["box_points"], frames["box_values"])
        if self._places is not None:
            sums["place"] = _PLACE_WEIGHT * self._places.loss(summaries, frames["place"])
        count = tf.cast(tf.size(window.first), tf.float32)
        terms = {name: self._weight * total / count for name, total in sums.items()}
        if "road" in frames:
            entropy = tf.nn.softplus(roads) - roads * tf.cast(frames["road"], tf.float32)
            terms["road"] = _ROAD_WEIGHT * tf.reduce_mean(entropy)
        if self._route_weight and (name := self._route_image):
            error = _route(name, self._paint(name, features) - to_float(frames[name]))
            terms["route"] = self._route_weight * tf.reduce_mean(tf.square(error))
        # Colours are learned from each window's last frame alone, at a fraction of the cost.
        last = split_time(features, length)[:, -1]
        for name in self.reconstruct_names:
            truth = to_float(window.observation[name][:, -1])
            error = self._paint(name, last) - truth
            terms[f"{name}_error"] = _IMAGE_WEIGHT * tf.reduce_mean(tf.square(error))
        return terms


def _route(name: str, image: tf.Tensor) -> tf.Tensor:
    """1 on the route, and 0 or less elsewhere."""
    return image[..., 2] if name == "lidar" else image[..., 2] - image[..., 0]


def _snap_to_palette(image: tf.Tensor, road: tf.Tensor) -> tf.Tensor:
    """The nearest road colour where the model believes in road, and the nearest other elsewhere."""
    colours = np.array([*palette.ON_ROAD, *palette.OFF_ROAD], np.float32) / 255
    on_road = np.arange(len(colours)) < len(palette.ON_ROAD)
    closeness = tf.tensordot(image, 2 * colours.T, 1) - np.sum(colours**2, -1)
    allowed = tf.where(road[..., None] == on_road, closeness, -1e9)
    return tf.gather(colours, tf.argmax(allowed, -1))


def _check(inputs: Sequence[str], decoded: Sequence[str], obs_size: int, pixor_size: int) -> None:
    check_image_size("obs_size", obs_size)
    if pixor_size not in (64, 128) or obs_size < pixor_size // 2:
        raise UserError(
            "The bird's-eye models take a pixor_size of 64 or 128, and an obs_size of at least "
            f"half that, not {pixor_size} and {obs_size}."
        )
    if not {"camera", "lidar"} & set(inputs):
        raise UserError("The bird's-eye models need 'camera' or 'lidar' among input_names.")
    if others := [name for name in decoded if name not in BIRDS_EYE_IMAGES]:
        raise UserError(
            f"The bird's-eye models reconstruct only {', '.join(BIRDS_EYE_IMAGES)}. "
            f"Remove {others[0]!r} from train_eval.reconstruct_names."
        )
