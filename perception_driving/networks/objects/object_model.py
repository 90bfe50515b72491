"""A sequential latent model whose state is a set of objects."""

from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.rig import Rig
from interp_e2e_driving.networks.latent_model import Loss, Observation, Tensors, Window, where_rows
from interp_e2e_driving.networks.noise import Noise
from interp_e2e_driving.utils.errors import UserError
from perception_driving.networks.frames import recorded
from perception_driving.networks.objects.families import PEOPLE, VEHICLES, unit
from perception_driving.networks.objects.losses import slot_losses
from perception_driving.networks.objects.memory import Memory, Update
from perception_driving.networks.objects.proposals import Proposals, Proposer
from perception_driving.networks.objects.truth import Truth
from perception_driving.networks.perception_model import PerceptionModel, View
from perception_driving.utils.tracker import Tracking

_INPUTS = (keys.HEIGHTS, "odometry", keys.INTERVAL)
_FAMILIES = (VEHICLES, PEOPLE)
_PROPOSED_SHARE = 0.75  # of the slots; the others keep objects that this scan does not show
_JITTER_M, _JITTER_RAD = 0.12, 0.08  # of proposals in training, which on real scans are less exact
_SHORTEST_INTERVAL_S = 0.02
_TYPICAL_OBJECTS = 10  # in a frame; the losses' sums are divided by it


class ObjectModel(PerceptionModel):
    """Detects and tracks vehicles, pedestrians and cyclists from lidar.

    A coarse grid proposes places, a second network looks at each in full detail, and a slot for
    each object weighs that against what it remembers. Most of a scan is never looked at closely,
    which is what lets a processor train it.

    A state holds a table of slots for `vehicle` and for `people`, and the last step's `motion`
    (B, 3) and `interval` (B, 1).

    Args:
        width: channels of the first layers. The others are multiples of it.
        latent_size: the numbers that a slot remembers besides its box and velocity.
        slots: for vehicles, and as many for people. Three in four take new proposals.
        training_slots: the same while it trains. No weight depends on either number.
    """

    classes = keys.CLASSES
    label_names = (keys.OBJECTS,)
    optional_names = (keys.RECORDED,)
    candidate_share = 1.0
    scan_seconds = 0.1  # it learns at any rate, and most lidars turn at this one
    # The best for MOTA in the town's streets, where much that is not a person looks like one.
    tracking = Tracking(start_score=(0.45, 0.65, 0.65), keep_score=(0.25, 0.45, 0.45))

    def __init__(
        self,
        input_names: Sequence[str],
        reconstruct_names: Sequence[str] = (),
        obs_size: int = 384,
        reconstruct_pixor_state: bool = False,
        view: View | None = None,
        *,
        action_size: int = 2,
        width: int = 32,
        latent_size: int = 32,
        slots: int = 64,
        training_slots: int = 40,
        rig: Rig | Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(
            input_names=input_names, reconstruct_names=reconstruct_names, action_size=action_size
        )
        if set(input_names) != set(_INPUTS) or reconstruct_names or reconstruct_pixor_state:
            raise UserError(
                "The object model reads lidar alone, and neither maps nor localizes. Set "
                f"train_eval.input_names to {list(_INPUTS)}, reconstruct_names to [] and "
                "reconstruct_pixor_state to False."
            )
        self.view, self.rig = view or View(), None if rig is None else Rig.from_json(rig)
        self._image = BirdsEye(obs_size, self.view.obs_range, self.view.d_behind)
        self._proposer = Proposer(self._image, width, _FAMILIES)
        self._memories = [Memory(family, self._image, width, latent_size) for family in _FAMILIES]
        self._slots, self._training_slots = slots, training_slots
        most = len(self._proposer.points)
        if not (2 <= slots <= most and 2 <= training_slots <= most):
            raise UserError(
                f"ObjectModel.slots and training_slots must be from 2 to {most} in this window, "
                f"not {slots} and {training_slots}."
            )
        self.activations = training_slots * (20_000 + 600 * width)

    @classmethod
    def decodable(cls, names: Sequence[str]) -> list[str]:
        return []

    def initial_state(self, batch_size: int) -> Tensors:
        return self._blank(batch_size, self._slots)

    def initial_carry(self, batch_size: int) -> Tensors:
        return self._blank(batch_size, self._training_slots)

    def observe(
        self,
        state: Tensors,
        observation: Observation,
        action: tf.Tensor,
        first: tf.Tensor,
        noise: Noise | None = None,
    ) -> Tensors:
        grids = self._proposer(observation[keys.HEIGHTS], tf.float32)
        return self._step(state, observation, first, grids, None, tf.float32)[0]

    def imagine(
        self,
        state: Tensors,
        action: tf.Tensor,
        noise: Noise | None = None,
        odometry: tf.Tensor | None = None,
        interval: tf.Tensor | None = None,
    ) -> Tensors:
        """Objects keep their velocities. So does the ego, whatever the action, without `odometry`.

        The step takes `interval` (B, 1) seconds, or else as long as the last one.
        """
        interval = self._last_interval(state) if interval is None else interval
        motion = self._steady_motion(state, interval) if odometry is None else odometry
        new = {"motion": motion, "interval": interval}
        for memory in self._memories:
            slots = memory.predict(memory.read(state[memory.family.name]), motion, interval)
            new[memory.family.name] = memory.within_window(slots).table
        return new

    def decode(self, state: Tensors) -> Tensors:
        return {}

    def perceive(self, state: Tensors) -> Tensors:
        """One candidate for each slot and class."""
        found = []
        for memory in self._memories:
            slots = memory.read(state[memory.family.name])
            cos, sin = tf.split(unit(slots.yaw) * tf.where(slots.forwards < 0, -1.0, 1.0), 2, -1)
            boxes = tf.concat([slots.centre, tf.atan2(sin, cos), memory.half_size(slots)], -1)
            scores = tf.unstack(slots.used * tf.sigmoid(slots.logits), axis=-1)
            for name, score in zip(memory.family.classes, scores, strict=True):
                index = tf.zeros_like(score, tf.int32) + keys.CLASSES.index(name)
                found.append((score, boxes, slots.velocity, index))
        joined = (tf.concat(part, 1) for part in zip(*found, strict=True))
        names = ("scores", "boxes", "velocities", "classes")
        return dict(zip(names, joined, strict=True)) | {"motion": state["motion"]}

    def loss(
        self, window: Window, noise: Noise, carry: Tensors, dtype: tf.DType = tf.float32
    ) -> Loss:
        """Means over the frames. The window goes on from `carry`, unless its frame is a first."""
        rows, length = window.first.shape
        state, steps, sums = dict(carry), [], dict[str, tf.Tensor]()
        for t in range(length):
            frame = {name: x[:, t] for name, x in window.observation.items()}
            grids = self._proposer(frame[keys.HEIGHTS], dtype)
            state, updates = self._step(state, frame, window.first[:, t], grids, noise, dtype)
            steps.append(state)
            for family, grid, update in zip(_FAMILIES, grids, updates, strict=True):
                truth = Truth.of(frame, family, self._image)
                terms = slot_losses(family, update, truth, frame, self._image)
                if t == 0:  # the next frames are much alike, and would teach the grid little more
                    terms["proposal"] = length * self._proposer.loss(grid, family, truth, frame)
                for name, total in terms.items():
                    name = f"{family.name}_{name}"
                    sums[name] = sums.get(name, 0.0) + total
        terms = {name: x / (rows * length * _TYPICAL_OBJECTS) for name, x in sums.items()}
        return Loss(terms, state, {name: tf.stack([s[name] for s in steps], 1) for name in state})

    def _blank(self, batch_size: int, slots: int) -> Tensors:
        tables = {m.family.name: m.empty(batch_size, slots) for m in self._memories}
        return tables | {"motion": tf.zeros([batch_size, 3]), "interval": tf.zeros([batch_size, 1])}

    def _last_interval(self, state: Tensors) -> tf.Tensor:
        return tf.where(state["interval"] > 0, state["interval"], self.view.step_seconds)

    def _steady_motion(self, state: Tensors, interval: tf.Tensor) -> tf.Tensor:
        return state["motion"] * interval / self._last_interval(state)

    def _step(
        self,
        state: Tensors,
        frame: Observation,
        first: tf.Tensor,
        grids: Sequence[tf.Tensor],
        noise: Noise | None,
        dtype: tf.DType,
    ) -> tuple[Tensors, list[Update]]:
        state = {name: where_rows(first, 0.0, x) for name, x in state.items()}
        interval = tf.maximum(frame[keys.INTERVAL], _SHORTEST_INTERVAL_S)
        motion, measured = frame["odometry"], tf.ones_like(interval)
        if (known := recorded(frame, "odometry")) is not None:
            motion = where_rows(known, motion, self._steady_motion(state, interval))
            measured = where_rows(known, measured, 0 * measured)
        new, updates = {"motion": motion, "interval": interval}, []
        for memory, grid in zip(self._memories, grids, strict=True):
            table = state[memory.family.name]
            proposals = self._proposer.best(
                grid, memory.family, int(_PROPOSED_SHARE * table.shape[1])
            )
            if noise is not None:
                proposals = _jittered(proposals, noise)
            expected = memory.predict(memory.read(table), motion, interval)
            update = memory.correct(
                expected, proposals, frame[keys.HEIGHTS], interval, measured, dtype
            )
            new[memory.family.name] = memory.without_doubles(
                memory.within_window(update.slots)
            ).table
            updates.append(update)
        return new, updates


def _jittered(proposals: Proposals, noise: Noise) -> Proposals:
    return proposals._replace(
        centre=proposals.centre + _JITTER_M * noise.normal(proposals.centre),
        yaw=proposals.yaw + _JITTER_RAD * noise.normal(proposals.yaw),
    )
