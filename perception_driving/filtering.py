"""Runs a perception model as it is deployed: a frame at a time, for evaluation and `Perceiver`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.networks.latent_model import Tensors
from interp_e2e_driving.utils.boxes import wrap_angle
from perception_driving.networks.perception_model import PerceptionModel
from perception_driving.utils import pixor
from perception_driving.utils.tracker import UNTRACKED, Tracker

Arrays = Mapping[str, np.ndarray]
_EXTRA = "extra/"
_CANDIDATE_SHARE = 0.25  # of a model's cells; vehicles never cover more of the view


@dataclass(frozen=True)
class Perception:
    """One frame, in metres, radians and seconds. What a model does not estimate is None."""

    boxes: np.ndarray  # (N, 5) in the ego frame, surest first: x, y, yaw, half length, half width
    scores: np.ndarray  # (N,)
    track_ids: np.ndarray  # (N,); -1 where a detection is too unsure to be tracked
    velocities: np.ndarray  # (N, 2) over the ground, along the ego's axes
    roadmap: np.ndarray | None  # (S, S, 3) uint8, like the `roadmap` observation
    pose: np.ndarray | None  # x, y, yaw in the world frame of the town that was trained on
    speed: float | None
    relative: bool = False  # the ego's motion is unknown, so `velocities` are relative to it
    extras: dict[str, np.ndarray] = field(default_factory=dict)  # of `train_eval.heads`

    @property
    def tracked(self) -> np.ndarray:
        """(N,) bool: the detections to act on."""
        return self.track_ids != UNTRACKED


class SceneFilter:
    """The model's steps as graphs, for any number of episodes side by side.

    Each thread needs its own: oneDNN gives wrong numbers when one graph runs twice at once.
    """

    def __init__(
        self, model: PerceptionModel, shapes: Mapping[str, Any], rows: int | None = None
    ) -> None:
        """Fixing the number of `rows` makes the graphs a little faster."""
        self.model = model
        state = {k: tf.TensorSpec([rows, *x.shape[1:]]) for k, x in model.initial_state(1).items()}
        sensors = {
            name: tf.TensorSpec(
                [rows, *shapes[name]], tf.uint8 if len(shapes[name]) == 3 else tf.float32
            )
            for name in model.input_names
        }
        action, first = tf.TensorSpec([rows, model.action_size]), tf.TensorSpec([rows], tf.bool)

        def graph(function: Callable[..., Any], *signature: Any) -> Callable[..., Any]:
            return tf.function(function, input_signature=signature, autograph=False)

        def observe(state: Tensors, sensors: Tensors, action: Any, first: Any) -> Any:
            state = model.observe(state, sensors, action, first)
            return state, self._outputs(state)

        self._observe = graph(observe, state, sensors, action, first)
        self._read = graph(self._outputs, state)
        self.image_names = [name for name in model.reconstruct_names if name in keys.IMAGES]
        self.draw = graph(self._draw, state, tf.TensorSpec([None], tf.int32))
        self.imagine = graph(lambda s, a: model.imagine(s, a), state, action)
        self.coast = graph(
            lambda s, a, odometry: model.imagine(s, a, odometry=odometry),
            state,
            action,
            tf.TensorSpec([rows, 3]),
        )

    def observe(
        self, state: Tensors, sensors: Arrays, action: np.ndarray, first: bool
    ) -> tuple[Tensors, list[dict[str, np.ndarray]]]:
        """The next state, and each row's outputs."""
        inputs = {name: sensors[name] for name in self.model.input_names}
        state, outputs = self._observe(state, inputs, action, np.full(len(action), first))
        if "motion" not in outputs and "odometry" in inputs:
            outputs["motion"] = inputs["odometry"]
        return state, _rows(outputs)

    def read(self, state: Tensors) -> list[dict[str, np.ndarray]]:
        """Each row's outputs, for a state from `imagine` or `coast`."""
        return _rows(self._read(state))

    def perception(self, outputs: Arrays, tracker: Tracker | None = None) -> Perception:
        """Suppresses one row's candidates, and advances `tracker` with what is left."""
        likely = (outputs["scores"] >= pixor.SCORE_FLOOR) & np.isfinite(outputs["boxes"]).all(-1)
        boxes, scores = (outputs[name][likely].astype(np.float64) for name in ("boxes", "scores"))
        kept = pixor.suppress(boxes, scores)
        if self.model.merges_boxes:
            found, weights = pixor.merge(kept, boxes, scores)
        else:
            found, weights = boxes[kept], np.equal.outer(kept, np.arange(len(boxes)))
        found[:, 2] = wrap_angle(found[:, 2])
        velocities = weights @ outputs["velocities"][likely] if "velocities" in outputs else None
        tracker = tracker or Tracker(self.model.view.step_seconds)
        ids, velocities = tracker.update(
            found, scores[kept], outputs.get("motion", np.zeros(3)), velocities
        )
        pose = outputs["pose"] if np.isfinite(outputs.get("pose", np.nan)).all() else None
        relative = not {"motion", "velocities"} & outputs.keys()
        speed = float(outputs["speed"]) if "speed" in outputs else None
        extras = {n.removeprefix(_EXTRA): x for n, x in outputs.items() if n.startswith(_EXTRA)}
        return Perception(
            found,
            scores[kept],
            ids,
            velocities,
            outputs.get("roadmap"),
            pose,
            speed,
            relative,
            extras,
        )

    def _draw(self, state: Tensors, rows: tf.Tensor) -> tf.Tensor:
        decoded = self.model.decode({name: tf.gather(x, rows) for name, x in state.items()})
        return _pixels(tf.concat([decoded[name] for name in self.image_names], 2))

    def _outputs(self, state: Tensors) -> Tensors:
        seen = self.model.perceive(state)
        count = int(_CANDIDATE_SHARE * seen["scores"].shape[1])
        seen["scores"], best = tf.math.top_k(seen["scores"], count)
        for name in {"boxes", "velocities"} & seen.keys():
            seen[name] = tf.gather(seen[name], best, batch_dims=1)
        if "roadmap" in seen:
            seen["roadmap"] = _pixels(seen["roadmap"])
        return seen | {_EXTRA + name: x for name, x in self.model.head_outputs(state).items()}


def _pixels(images: tf.Tensor) -> tf.Tensor:
    return tf.saturate_cast(255 * images + 0.5, tf.uint8)


def _rows(outputs: Mapping[str, Any]) -> list[dict[str, np.ndarray]]:
    arrays = {name: np.array(value) for name, value in outputs.items()}
    return [{name: x[row] for name, x in arrays.items()} for row in range(len(arrays["scores"]))]
