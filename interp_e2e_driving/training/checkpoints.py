"""Saves the learner together with the collector's and the replay's place, as one checkpoint."""

import json
from pathlib import Path
from typing import Any

import tensorflow as tf
from tf_agents.agents import TFAgent
from tf_agents.utils import common

from interp_e2e_driving.utils.errors import RunError

KEPT = 3


class Checkpoints:
    """`train/` is all that a run resumes from; `policy/` holds the policy alone."""

    def __init__(self, folder: Path, agent: TFAgent, step: tf.Variable) -> None:
        """Restores the newest checkpoint, if there is one."""
        self._step = step
        self._notes = tf.Variable("{}", trainable=False)
        self._folder, self._agent = folder, agent
        self._policy: tf.train.CheckpointManager | None = None
        try:
            self._train = common.Checkpointer(
                str(folder / "train"), KEPT, agent=agent, global_step=self._step, notes=self._notes
            )
            if self._train.checkpoint_exists:
                self._train.initialize_or_restore().expect_partial()
        except (tf.errors.OpError, ValueError) as error:
            raise RunError(
                f"The newest checkpoint in {folder / 'train'} cannot be loaded: "
                f"{str(error).splitlines()[0]}"
            ) from None

    @property
    def exists(self) -> bool:
        return self._train.checkpoint_exists

    @property
    def notes(self) -> dict[str, Any]:
        """The JSON that was saved with the weights."""
        return json.loads(self._notes.numpy())

    def save(self, notes: dict[str, Any]) -> None:
        self._notes.assign(json.dumps(notes))
        self._train.save(self._step)

    def save_policy(self) -> None:
        # A Checkpointer would load its folder's newest weights over the ones restored above.
        if self._policy is None:
            checkpoint = tf.train.Checkpoint(policy=self._agent.policy, global_step=self._step)
            self._policy = tf.train.CheckpointManager(checkpoint, self._folder / "policy", KEPT)
        self._policy.save(self._step)
