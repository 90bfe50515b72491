"""What the grid model and the single-frame detector share: the encoder, heads and losses."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys, palette
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.rig import Rig
from interp_e2e_driving.networks.coders import to_float
from interp_e2e_driving.networks.latent_model import (
    Observation,
    Tensors,
    Window,
    merge_time,
    split_time,
)
from interp_e2e_driving.networks.layers import Conv, Dense, from_blocks, to_blocks
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError, unknown_name
from perception_driving.networks.frames import object_labels, only_where, recorded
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
        rig: the cameras' calibration. None is the default rig.
        classes: what is detected: 'vehicle', and any of 'pedestrian' and 'cyclist'.
    """

    label_names: tuple[str, ...] = (keys.VEHICLES,)
    optional_names = (keys.RECORDED,)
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
        classes: Sequence[str] = ("vehicle",),
        rig: Rig | Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__()
        _check(input_names, reconstruct_names, obs_size, pixor_size)
        self.input_names, self.reconstruct_names = tuple(input_names), tuple(reconstruct_names)
        self.view, self.action_size, self._weight = view or View(), action_size, perception_weight
        self._route_weight, self.classes = route_weight, _checked_classes(classes)
        self.rig = None if rig is None else Rig.from_json(rig)
        # The first of the decoded images, in the order of how plainly they show the route.
        self._route_image = next((n for n in BIRDS_EYE_IMAGES if n in reconstruct_names), None)
        self._grid = BirdsEye(pixor_size // 4, self.view.obs_range, self.view.d_behind)
        self._cells = BirdsEye(pixor_size, self.view.obs_range, self.view.d_behind)
        self._image = BirdsEye(obs_size, self.view.obs_range, self.view.d_behind)
        self._width, self._patch = width, obs_size // self._grid.size
        self.activations = 16 * width * self._grid.size**2
        self._encoder = Encoder(input_names, obs_size, self._grid, width, blocks, self.rig)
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
        if small := self.classes[1:]:  # heads of their own, so that adding one reshapes no weight
            self._small_boxes = {name: BoxHead(width, self._grid, name) for name in small}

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
        return np.tile(self._boxes.points, (len(self.classes), 1))

    def route(self, state: Tensors) -> tf.Tensor:
        """(B, S, S): 1 on the decoded route, and 0 or less elsewhere. It needs `shows_route`."""
        name = self._route_image
        assert name is not None
        return _route(name, self._paint(name, self._head_features(state["grid"])))

    def perceive(self, state: Tensors) -> Tensors:
        features = self._head_features(state["grid"])
        seen = self._candidates(features)
        if "roadmap" in self.reconstruct_names:
            seen["roadmap"] = self._decode(features, state["road"])["roadmap"]
        if self._places is not None:
            seen["pose"] = self._places.estimate(state)
        return seen

    def targets(self, observation: Observation) -> Tensors:
        labels, length = observation, next(iter(observation.values())).shape[1]
        if len(self.classes) > 1 and keys.OBJECTS not in labels:
            raise UserError(
                "Pedestrians and cyclists are learned from 'objects'. Add it to extra_names."
            )
        table, taught = object_labels(labels, self._cells)
        targets = {} if taught is None else {"taught": self._boxes.taught_points(taught)}
        for prefix, head in self._box_heads.items():
            targets[f"{prefix}box_points"], targets[f"{prefix}box_values"] = head.targets(table)
        targets = {name: split_time(x, length) for name, x in targets.items()}
        if "roadmap" in self.reconstruct_names:
            road = tf.numpy_function(palette.road_mask, [labels["roadmap"]], tf.bool, False)
            targets["road"] = tf.ensure_shape(road, labels["roadmap"].shape[:-1])
        return targets

    def noted(self, window: Window, learning: bool = True) -> Window:
        if self._places is None:
            return window
        labels = window.observation
        if learning:
            poses = {
                k: merge_time(labels[k]) for k in ("pixor_state", keys.RECORDED) if k in labels
            }
            self._places.visit(poses["pixor_state"], recorded(poses, "pixor_state"))
        points = self._places.points_of(labels["pixor_state"])
        return window._replace(observation=labels | {"place": points})

    def shortcoming(self) -> str | None:
        if self._places is not None and self._places.full:
            binding = f"{type(self).__name__}.place_count"
            return f"All places are in use, so some streets stay unknown. Raise {binding}."
        return None

    @property
    def _box_heads(self) -> dict[str, BoxHead]:
        """By what starts the names of their targets and terms."""
        small = {f"{name}_": self._small_boxes[name] for name in self.classes[1:]}
        return {"": self._boxes, **small}

    def _candidates(self, features: tf.Tensor) -> Tensors:
        heads = self._box_heads.values()
        found = [head(features) for head in heads]
        seen = {name: tf.concat([one[name] for one in found], 1) for name in found[0]}
        if len(found) > 1:
            indices = np.repeat([head.class_index for head in heads], len(self._boxes.points))
            seen["classes"] = tf.zeros_like(seen["scores"], tf.int32) + indices.astype(np.int32)
        return seen

    def _encode(self, window: Window, dtype: tf.DType) -> tuple[tf.Tensor, tf.Tensor]:
        """The encoder's results for all (B·T) frames. It is shown no label."""
        names = [n for n in (*self.input_names, *self.optional_names) if n in window.observation]
        return self._encoder({name: merge_time(window.observation[name]) for name in names}, dtype)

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
        self, features: tf.Tensor, roads: tf.Tensor, summaries: tf.Tensor, window: Window
    ) -> Tensors:
        """Means over the frames, from (B·T, ...) states and their `_head_features`."""
        length = window.first.shape[1]
        frames = {name: merge_time(x) for name, x in window.observation.items()}
        sums = {}
        for prefix, head in self._box_heads.items():
            targets = frames[f"{prefix}box_points"], frames[f"{prefix}box_values"]
            for term, total in head.loss(features, *targets, frames.get("taught")).items():
                sums[prefix + term] = total
        if self._places is not None:
            known = recorded(frames, "pixor_state")
            sums["place"] = _PLACE_WEIGHT * self._places.loss(summaries, frames["place"], known)
        count = tf.cast(tf.size(window.first), tf.float32)
        terms = {name: self._weight * total / count for name, total in sums.items()}
        if "road" in frames:
            entropy = tf.nn.softplus(roads) - roads * tf.cast(frames["road"], tf.float32)
            entropy = only_where(recorded(frames, "roadmap"), entropy)
            terms["road"] = _ROAD_WEIGHT * tf.reduce_mean(entropy)
        if self._route_weight and (name := self._route_image):
            error = _route(name, self._paint(name, features) - to_float(frames[name]))
            error = only_where(recorded(frames, name), error)
            terms["route"] = self._route_weight * tf.reduce_mean(tf.square(error))
        # Colours are learned from each window's last frame alone, at a fraction of the cost.
        last = split_time(features, length)[:, -1]
        truth = {name: x[:, -1] for name, x in window.observation.items()}
        for name in self.reconstruct_names:
            error = self._paint(name, last) - to_float(truth[name])
            error = only_where(recorded(truth, name), error)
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


def _checked_classes(classes: Sequence[str]) -> tuple[str, ...]:
    """In the order of `keys.CLASSES`."""
    for name in checks.items("classes", classes):
        if name not in keys.CLASSES:
            raise unknown_name("class", name, keys.CLASSES)
    if "vehicle" not in classes:
        raise UserError(f"A model's classes must include 'vehicle'. Add it to {list(classes)}.")
    return tuple(name for name in keys.CLASSES if name in classes)


def _check(inputs: Sequence[str], decoded: Sequence[str], obs_size: int, pixor_size: int) -> None:
    if pixor_size % 8 or obs_size % (pixor_size // 4):
        cells = max(8, pixor_size - pixor_size % 8)
        raise UserError(
            "The bird's-eye models need a pixor_size that is a multiple of 8, and an obs_size that "
            f"is a multiple of a quarter of it, not {pixor_size} and {obs_size}. For example, set "
            f"both to {cells}."
        )
    if not any(name in ("lidar", keys.HEIGHTS) or keys.is_camera(name) for name in inputs):
        raise UserError(
            "The bird's-eye models need 'camera', 'lidar' or 'heights' among input_names."
        )
    if others := [name for name in decoded if name not in BIRDS_EYE_IMAGES]:
        raise UserError(
            f"The bird's-eye models reconstruct only {', '.join(BIRDS_EYE_IMAGES)}. "
            f"Remove {others[0]!r} from train_eval.reconstruct_names."
        )
