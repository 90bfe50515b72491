"""PPO: each iteration collects a fresh rollout, learns from it, and drops it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import gin
import numpy as np
import tensorflow as tf
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.inputs import input_specs
from interp_e2e_driving.agents.job import AGENTS, Builder, Context
from interp_e2e_driving.agents.reinforcement import (
    FOR_MODELS,
    OffPolicyBuilder,
    ReinforcementJob,
    Width,
    require_actions,
)
from interp_e2e_driving.agents.time_limits import BootstrappingPPOAgent
from interp_e2e_driving.networks.actor_critic import NetworkSize, StochasticActor, ValueNetwork
from interp_e2e_driving.replay import FIRST, LAST, Frames, ReplayStore, Span
from interp_e2e_driving.utils.errors import RunError, UserError
from interp_e2e_driving.utils.fields import Count, Rate, Share, Weight


@AGENTS.register("ppo")
@gin.configurable(module="interp_e2e_driving.training.reinforcement.ppo")
@dataclass(frozen=True)
class PpoBuilder(Builder):
    gamma: Share = 0.99  # the discount for each action
    reward_scale: Weight = 1.0  # for learning; reported returns are not scaled
    width: Width = 256  # of the networks' layers
    lstm_size: Count = 40  # 0 is no memory
    learning_rate: Rate = 3e-4  # a number or a schedule
    epochs: Count = 4  # gradient steps on each rollout
    clipping: Weight = 0.2  # how far from 1 the ratio of new to old probability may go
    gae_lambda: Share = 0.95  # of generalized advantage estimation
    entropy_weight: Weight = 0.0  # of the bonus for random actions

    collect_steps_per_iteration: ClassVar[int] = 256
    ignores: ClassVar[Sequence[str]] = (*FOR_MODELS, "batch_size", "sequence_length")

    optimizer: ClassVar[Any] = OffPolicyBuilder.optimizer

    def build(self, context: Context) -> ReinforcementJob:
        require_actions(context, discrete=None)
        specs, shape = input_specs(context), NetworkSize(self.width, self.lstm_size)
        agent = BootstrappingPPOAgent(
            ts.time_step_spec(specs),
            context.action_spec,
            self.optimizer(context, "learning_rate"),
            StochasticActor(specs, context.action_spec, shape, squashed=False),
            ValueNetwork(specs, (), shape),
            importance_ratio_clipping=self.clipping,
            lambda_value=self.gae_lambda,
            discount_factor=self.gamma,
            entropy_regularization=self.entropy_weight,
            num_epochs=max(self.epochs, 1),
            use_gae=True,
            use_td_lambda_return=True,
            normalize_rewards=False,  # it would also rescale the value that is bootstrapped
            normalize_observations=False,
            gradient_clipping=context.settings.learning.gradient_clipping,
            train_step_counter=tf.Variable(0, dtype=tf.int64, trainable=False),
        )
        agent.initialize()
        return _PpoJob(context, agent, shape, self.reward_scale)


class _Row(NamedTuple):
    """Frames in a row from one simulator, and the networks' memories before the first of them."""

    frames: Frames  # each (T, ...)
    memories: Any  # the actor's and the value network's


class _PpoJob(ReinforcementJob):
    """Learns from each simulator's rollout whole and in order.

    The networks start it with the memory that they had there. So the old probabilities are those
    that the policy acted with, and an advantage reaches to the episode's or the rollout's end.
    """

    def __init__(
        self, context: Context, agent: Any, size: NetworkSize, reward_scale: float
    ) -> None:
        super().__init__(context, agent, size, first_policy=None, length=2)
        data = context.settings.data
        self._rollout = data.collect_steps_per_iteration or 0
        needed = 2 * self.window_frames * context.settings.workers.size
        if self._rollout < needed or data.overlap_collection:
            raise UserError(
                "ppo learns from what its present policy has just collected. It needs "
                f"collect_steps_per_iteration of {needed} or more, and no overlap_collection."
            )
        self._reward_scale = reward_scale
        self._iterations = tf.Variable(0, dtype=tf.int64, trainable=False)
        self._blank = [[tf.zeros([1, *spec.shape]) for spec in size.state_spec]] * 2
        self._endings: dict[int, _Row] = {}  # each stream's newest frame, not yet acted on

        def graph(function: Any, spec: Any) -> Any:
            """Rollouts vary in length, and one trace must serve them all."""
            timed = tf.nest.map_structure(
                lambda s: tf.TensorSpec([None, None, *s.shape], s.dtype), spec
            )
            memories = tf.nest.map_structure(
                lambda x: tf.TensorSpec([None, x.shape[1]]), self._blank
            )
            return tf.function(function, input_signature=[timed, memories], autograph=False)

        spec = agent.training_data_spec._replace(policy_info=())
        self._update, self._remember = graph(self._learn, spec), graph(self._memories_after, spec)

    @property
    def step(self) -> tf.Variable:
        """Rollouts. The agent's own counter holds the gradient steps."""
        return self._iterations

    def start(self, windows: Any) -> None:
        super().start(windows)
        self._store: ReplayStore = windows

    def train(self) -> Mapping[str, tf.Tensor]:
        rows = [(span.stream, self._read(span)) for span in self._store.runs()]
        for stream, row in rows:  # before the update, as the policy did while it acted
            memories = row.memories
            if len(row.frames["reward"]) > 1 and tf.nest.flatten(memories):
                memories = self._remember(self._trajectory([row], repeat=0), memories)
            self._endings[stream] = _Row({k: x[-1:] for k, x in row.frames.items()}, memories)
        learned = [row for _, row in rows if len(row.frames["reward"]) > 1]
        memories = tf.nest.map_structure(lambda *x: tf.concat(x, 0), *(r.memories for r in learned))
        scalars = self._update(self._trajectory(learned, repeat=1), memories)
        self._store.clear()
        self._iterations.assign_add(1)
        return scalars

    def step_bytes(self) -> dict[str, int]:
        return {"train_eval.collect_steps_per_iteration": self._rollout * self._frame_bytes}

    def _read(self, span: Span) -> _Row:
        """Of a long first collection, only the episodes that hold the last rollout's worth."""
        kinds = self._stored(span, ["step_type"])["step_type"]
        skipped = int(max(np.flatnonzero(kinds[: -self._rollout] == FIRST), default=0))
        frames = self._stored(Span(span.stream, span.start + skipped, span.length - skipped))
        before = self._endings.pop(span.stream, None)
        if before is None or kinds[skipped] == FIRST:
            return _Row(frames, self._blank)
        return _Row(
            {k: np.concatenate([before.frames[k], x]) for k, x in frames.items()}, before.memories
        )

    def _stored(self, span: Span, keys: Sequence[str] | None = None) -> Frames:
        if (frames := self._store.read(span, keys or self._buffer.keys)) is None:
            raise RunError(f"The rollout in {self._store.path} is damaged. Run the command again.")
        return frames

    def _trajectory(self, rows: Sequence[_Row], repeat: int) -> Trajectory:
        """Rows padded to one length, and by `repeat` more, with copies of their newest frames.

        From that frame on, a row looks as if it had reached a time limit. Its value is then
        bootstrapped, and nothing after it is learned from.
        """
        lengths = np.array([len(row.frames["reward"]) for row in rows])
        times = np.minimum(np.arange(lengths.max() + repeat), lengths[:, None] - 1)
        frames = {
            key: np.stack([row.frames[key][at] for row, at in zip(rows, times, strict=True)])
            for key in rows[0].frames
        }
        frames["step_type"][times == lengths[:, None] - 1] = LAST
        return self._buffer.trajectory(frames)

    def _memories_after(self, steps: Trajectory, memories: Any) -> Any:
        networks = self.agent.actor_net, self.agent._value_net
        pairs = zip(networks, memories, strict=True)
        return [net(steps.observation, steps.step_type, memory)[1] for net, memory in pairs]

    def _learn(self, steps: Trajectory, memories: Any) -> Mapping[str, tf.Tensor]:
        # TF-Agents asks the policy for blank memories wherever it runs a network over a batch.
        policy = self.agent.collect_policy
        policy.get_initial_value_state = lambda batch_size: memories[1] or ()
        policy.get_initial_state = lambda batch_size: (
            {"actor_network_state": memories[0]} if memories[0] else ()
        )
        try:
            # The policy has not changed since it acted, so what it thought then need not be stored.
            seen = ts.TimeStep(steps.step_type, steps.reward, steps.discount, steps.observation)
            then = policy.distribution(seen, policy.get_initial_state(None)).info
            reward = self._reward_scale * steps.reward
            return self._train_on(steps._replace(policy_info=then, reward=reward))
        finally:
            del policy.get_initial_state, policy.get_initial_value_state
