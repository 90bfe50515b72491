"""Runs a perception model as it is deployed: a frame at a time, for evaluation and `Perceiver`."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys, objects
from interp_e2e_driving.networks.latent_model import Tensors, where_rows
from interp_e2e_driving.utils.boxes import wrap_angle
from perception_driving.networks.perception_model import PerceptionModel
from perception_driving.utils import pixor
from perception_driving.utils.tracker import UNTRACKED, Tracker

Arrays = Mapping[str, np.ndarray]
_EXTRA = "extra/"
_LEAST_HALF_SIZE_M = 0.4  # smaller boxes are suppressed as if this large, or doubles would stay
_LONGEST_GAP_S = 2.0  # after a longer one, a memory starts anew
_MOST_STEPS = 20  # into which one interval is divided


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
    classes: np.ndarray = field(default_factory=lambda: np.zeros(0, str))  # (N,) of `keys.CLASSES`

    def __post_init__(self) -> None:
        if len(self.classes) != len(self.boxes):
            object.__setattr__(self, "classes", np.full(len(self.boxes), keys.CLASSES[0]))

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
        if keys.RECORDED in model.optional_names:
            sensors[keys.RECORDED] = tf.TensorSpec([rows, len(keys.RECORDED_FLAGS)], tf.uint8)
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
        # A model that reads `interval` takes a step of any length. Others take their own, as often
        # as fits.
        self._paced = keys.INTERVAL in model.input_names and _takes_interval(model)
        self._timed_step = tf.function(model.imagine, autograph=False, reduce_retracing=True)

    def observe(
        self, state: Tensors, sensors: Arrays, action: np.ndarray, first: bool
    ) -> tuple[Tensors, list[dict[str, np.ndarray]]]:
        """The next state, and each row's outputs.

        Besides the model's inputs, `sensors` may hold `interval` and `recorded`.
        """
        inputs = {name: sensors[name] for name in self.model.input_names}
        flags = sensors.get(keys.RECORDED, np.tile(objects.recorded(), (len(action), 1)))
        if keys.RECORDED in self.model.optional_names:
            inputs[keys.RECORDED] = flags
        measured = flags[:, keys.RECORDED_FLAGS.index("odometry"), None] > 0
        restart, interval = np.full(len(action), first), sensors.get(keys.INTERVAL)
        steps = np.ones(len(action), int)
        if interval is not None and not first:
            restart = interval[:, 0] > max(_LONGEST_GAP_S, 2 * self.model.view.step_seconds)
            steps = np.where(restart, 1, self._steps(interval))
        if steps.max() > 1:
            if (odometry := inputs.get("odometry")) is not None:
                odometry = inputs["odometry"] = _divided(odometry, steps)
                odometry = np.where(measured, odometry, state.get("motion", odometry))
            state = self._repeat(state, action, odometry, steps - 1)
        state, outputs = self._observe(state, inputs, action, restart)
        outputs = {name: np.array(x) for name, x in outputs.items()}
        if "motion" in outputs:
            outputs["motion"] *= steps[:, None]
            if "speed" in outputs and interval is not None and not self._paced:
                outputs["speed"] = np.hypot(*outputs["motion"][:, :2].T) / interval[:, 0]
        if "odometry" in inputs:
            outputs["motion"] = np.where(measured, sensors["odometry"], outputs.get("motion", 0))
            outputs["unmeasured"] = ~measured[:, 0]
        if interval is not None:
            outputs["interval"] = interval[:, 0]
        return state, _rows(outputs)

    def predict(
        self, state: Tensors, action: np.ndarray, odometry: np.ndarray | None, interval: np.ndarray
    ) -> Tensors:
        """The state `interval` (B, 1) seconds on, with no sensor but perhaps the odometry."""
        if self._paced:
            return self._timed_step(state, action, odometry=odometry, interval=interval)
        steps = self._steps(interval)
        return self._repeat(
            state, action, None if odometry is None else _divided(odometry, steps), steps
        )

    def read(self, state: Tensors) -> list[dict[str, np.ndarray]]:
        """Each row's outputs, for a state from `imagine` or `coast`."""
        return _rows(self._read(state))

    def perception(self, outputs: Arrays, tracker: Tracker | None = None) -> Perception:
        """Suppresses one row's candidates, and advances `tracker` with what is left."""
        likely = (outputs["scores"] >= pixor.SCORE_FLOOR) & np.isfinite(outputs["boxes"]).all(-1)
        boxes, scores = (outputs[name][likely].astype(np.float64) for name in ("boxes", "scores"))
        classes = outputs.get("classes", np.zeros(len(likely), int))[likely]
        kept, found, weights = self._suppress(boxes, scores, classes)
        found[:, 2] = wrap_angle(found[:, 2])
        velocities = weights @ outputs["velocities"][likely] if "velocities" in outputs else None
        tracker = tracker or Tracker(self.model.view.step_seconds, self.model.tracking)
        motion, interval = outputs.get("motion", np.zeros(3)), None
        if "interval" in outputs:
            interval = float(outputs["interval"])
        ids, velocities = tracker.update(
            found, scores[kept], motion, velocities, classes[kept], interval
        )
        pose = outputs["pose"] if np.isfinite(outputs.get("pose", np.nan)).all() else None
        relative = not {"motion", "velocities"} & outputs.keys() or bool(outputs.get("unmeasured"))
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
            classes=np.array(keys.CLASSES)[classes[kept]],
        )

    def _suppress(
        self, boxes: np.ndarray, scores: np.ndarray, classes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of each class by itself: the kept indices (K,), their boxes, and weights (K, N)."""
        kept, found, weights = [np.zeros(0, int)], [np.zeros((0, 5))], [np.zeros((0, len(boxes)))]
        for index in np.unique(classes):
            rows = np.flatnonzero(classes == index)
            outlines = boxes[rows]
            if keys.CLASSES[index] != "vehicle":
                outlines[:, 3:] = np.maximum(outlines[:, 3:], _LEAST_HALF_SIZE_M)
            best = pixor.suppress(outlines, scores[rows])
            merged, shares = boxes[rows[best]], np.equal.outer(best, np.arange(len(rows)))
            if self.model.merges_boxes:
                merged, shares = pixor.merge(best, boxes[rows], scores[rows])
            kept.append(rows[best])
            found.append(merged)
            weights.append(np.zeros((len(best), len(boxes))))
            weights[-1][:, rows] = shares
        order = np.argsort(-scores[np.concatenate(kept)], kind="stable")
        return np.concatenate(kept)[order], np.vstack(found)[order], np.vstack(weights)[order]

    def _steps(self, interval: np.ndarray) -> np.ndarray:
        """(B,): how many of the model's steps make up each interval."""
        most = 1 if self._paced or not self.model.has_dynamics else _MOST_STEPS
        return np.clip(np.rint(interval[:, 0] / self.model.view.step_seconds), 1, most).astype(int)

    def _repeat(
        self, state: Tensors, action: np.ndarray, odometry: np.ndarray | None, steps: np.ndarray
    ) -> Tensors:
        """Each row's state after its number of `steps` without camera and lidar."""
        for done in range(steps.max()):
            new = (
                self.imagine(state, action)
                if odometry is None
                else self.coast(state, action, odometry)
            )
            if (resting := steps <= done).any():
                new = {name: where_rows(resting, state[name], x) for name, x in new.items()}
            state = new
        return state

    def _draw(self, state: Tensors, rows: tf.Tensor) -> tf.Tensor:
        decoded = self.model.decode({name: tf.gather(x, rows) for name, x in state.items()})
        return _pixels(tf.concat([decoded[name] for name in self.image_names], 2))

    def _outputs(self, state: Tensors) -> Tensors:
        seen = self.model.perceive(state)
        count = int(self.model.candidate_share * seen["scores"].shape[1])
        seen["scores"], best = tf.math.top_k(seen["scores"], count)
        for name in {"boxes", "velocities", "classes"} & seen.keys():
            seen[name] = tf.gather(seen[name], best, batch_dims=1)
        if "roadmap" in seen:
            seen["roadmap"] = _pixels(seen["roadmap"])
        return seen | {_EXTRA + name: x for name, x in self.model.head_outputs(state).items()}


def advanced(poses: np.ndarray, motions: np.ndarray) -> np.ndarray:
    """The (B, 3) poses after (B, 3) steps of the ego."""
    shift = (motions[:, 0] + 1j * motions[:, 1]) * np.exp(1j * poses[:, 2])
    return poses + np.column_stack([shift.real, shift.imag, motions[:, 2]])


def _takes_interval(model: PerceptionModel) -> bool:
    return "interval" in inspect.signature(model.imagine).parameters


def _divided(motion: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The (B, 3) motion that, made `steps` (B,) times, adds up to `motion`."""
    turn = motion[:, 2] / steps
    count = np.arange(steps.max())
    reach = np.sum(np.exp(1j * turn[:, None] * count) * (count < steps[:, None]), 1)
    shift = (motion[:, 0] + 1j * motion[:, 1]) / reach
    return np.column_stack([shift.real, shift.imag, turn]).astype(np.float32)


def _pixels(images: tf.Tensor) -> tf.Tensor:
    return tf.saturate_cast(255 * images + 0.5, tf.uint8)


def _rows(outputs: Mapping[str, Any]) -> list[dict[str, np.ndarray]]:
    arrays = {name: np.array(value) for name, value in outputs.items()}
    return [{name: x[row] for name, x in arrays.items()} for row in range(len(arrays["scores"]))]
