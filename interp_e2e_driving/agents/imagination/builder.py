"""The imagination agent's bindings, and what a run does with it besides its update."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

import gin
import tensorflow as tf
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.actor import PolicyActor
from interp_e2e_driving.agents.imagination.agent import ImaginationAgent, Learning
from interp_e2e_driving.agents.inputs import chosen_names, input_specs
from interp_e2e_driving.agents.job import AGENTS, Context, Evaluation
from interp_e2e_driving.agents.reconstructions import Reconstructions
from interp_e2e_driving.agents.reinforcement import (
    FOR_MODELS,
    OffPolicyBuilder,
    ReinforcementJob,
    Width,
    require_actions,
)
from interp_e2e_driving.collection import Episode
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.networks.compact_model import CompactModel
from interp_e2e_driving.networks.latent_actors import Critics, make_actor
from interp_e2e_driving.networks.latent_model import Tensors
from interp_e2e_driving.outputs.export import Exported, Signature
from interp_e2e_driving.policies.planning_policy import Search
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.fields import Rate, Share, Weight, Within

_IMAGE_HISTORY = 3


@AGENTS.register("imagination")
@gin.configurable(denylist=["lstm_size", "standardize", "critic_learning_rate"])
@dataclass(frozen=True)
class ImaginationBuilder(OffPolicyBuilder):
    width: Width = 128  # of the networks' layers
    tau: Share = 0.02  # how far the slow critics move at each step
    learning_rate: Rate = 1e-3  # of every network; a number or a schedule
    latent_size: Width = 64  # numbers in the model's state
    depth: Width = 32  # channels of the images' coders
    # Blurs each image to this many cells a side. That shows motion well, and detail not at all.
    thumbnail: Annotated[int | None, Within(2, 32)] = None
    # Frames that the model reads. None is 3 if an input is an image, and otherwise 1.
    history: Annotated[int | None, Within(1, 32)] = None
    horizon: Annotated[int, Within(1, 32)] = 3  # steps that are imagined, in learning and planning
    plans: Annotated[int, Within(2, 4096, multiple_of=2)] = 64  # tried in each round of a search
    rounds: Annotated[int, Within(0, 16)] = 2  # of a search; with 0, the actor acts alone
    critics: Annotated[int, Within(1, 16)] = 1  # their values are averaged
    # In each iteration. More suit a simulator whose steps are dear.
    updates: Annotated[int, Within(1, 64)] = 1
    trace: Share = 0.5  # λ: how far a return follows the real steps, and not the critics
    dynamics_weight: Weight = 10.0  # of the error in the predicted latent
    decoding_weight: Weight = 1.0  # of the error in each decoded vector
    image_weight: Weight = 10.0  # of the error in each decoded image
    decodes_inputs: bool = True  # False decodes only the masks, which suits a speckled input

    ignores: ClassVar[Sequence[str]] = (
        *(name for name in FOR_MODELS if name != "mask_names"),
        "sequence_length",
    )

    def channels(self, settings: RunSettings) -> Sequence[str]:
        return [*super().channels(settings), *settings.observations.mask_names]

    def build(self, context: Context) -> "ImaginationJob":
        require_actions(context, discrete=None)
        inputs, masks = input_specs(context), chosen_names(context, "mask_names", ())
        if both := [name for name in masks if name in inputs]:
            raise UserError(
                f"A mask is never an input. Take {both[0]!r} out of one of those lists."
            )
        specs = {name: context.observation_spec[name] for name in (*inputs, *masks)}
        shapes = {name: spec.shape.as_list() for name, spec in specs.items()}
        sees = any(len(shapes[name]) == 3 for name in inputs)
        history = self.history or (_IMAGE_HISTORY if sees else 1)
        actor = make_actor(self.latent_size, self.width, context.action_spec)
        sizes = self.width, self.latent_size, history, self.depth, self.thumbnail
        decoded = list(specs if self.decodes_inputs else masks)
        model = CompactModel(list(inputs), decoded, shapes, actor.action_range, *sizes)
        critic = self.latent_size + actor.size, self.width, self.critics
        weights = {
            f"{name}_error": self.image_weight if len(shape) == 3 else self.decoding_weight
            for name, shape in shapes.items()
        }
        agent = ImaginationAgent(
            ts.time_step_spec(specs),
            context.action_spec,
            model,
            actor,
            (Critics(*critic), Critics(*critic)),
            Search(self.horizon, self.plans, self.rounds, self.gamma),
            Learning(
                weights | {"dynamics": self.dynamics_weight},
                self.reward_scale,
                self.trace,
                self.tau,
                context.settings.learning.gradient_clipping,
                context.seed,
            ),
            context.rates.follow("learning_rate", self.learning_rate),
        )
        return ImaginationJob(context, agent, self, masks)


class ImaginationJob(ReinforcementJob):
    agent: ImaginationAgent

    def __init__(
        self,
        context: Context,
        agent: ImaginationAgent,
        builder: ImaginationBuilder,
        masks: Sequence[str],
    ) -> None:
        super().__init__(context, agent, builder.size, builder.first_policy(context), compiled=True)
        self._masks, self._reward_scale = masks, builder.reward_scale
        self.collect_policy = PolicyActor.of(agent.collect_policy, compiled=True)
        self._greedy = PolicyActor.of(agent.policy, compiled=True)
        shape = {
            name: getattr(builder, name)
            for name in ("latent_size", "depth", "critics", "thumbnail", "decodes_inputs")
        }
        self.identity |= shape | {"history": agent.model.history, "mask_names": list(masks)}
        self._reconstructions = Reconstructions(context, agent.model, predicts=True)
        self._updates = builder.updates
        self._iterations = tf.Variable(0, dtype=tf.int64, trainable=False)

    @property
    def step(self) -> tf.Variable:
        """Iterations. The agent's own counter holds the gradient steps."""
        return self._iterations

    def train(self) -> Mapping[str, tf.Tensor]:
        for _ in range(self._updates):
            terms = self._batches.feed(self._update, self.gradient_steps)
        self._iterations.assign_add(1)
        return terms

    def exported(self) -> Exported:
        """Beside `act`, there are `imagine` and `decode`, on the state that `act` returns."""
        policy, model = super().exported(), self.agent.model
        names = sorted(
            self.agent.policy.policy_state_spec
        )  # the policy's state is numbered in this order

        def named(state: Tensors) -> Tensors:
            return {name: state[str(i)] for i, name in enumerate(names)}

        def imagine(state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
            new = model.imagine(named(state), inputs["action"])
            told = {"reward": new["reward"] / (self._reward_scale or 1), "ending": new["ending"]}
            return {str(i): new[name] for i, name in enumerate(names)}, told

        def decode(state: Tensors, _: Tensors) -> tuple[Tensors, Tensors]:
            own = policy.about["observations"]
            return {}, {own.get(name, name): x for name, x in model.decode(named(state)).items()}

        signatures = {
            "imagine": Signature(imagine, {"action": tf.TensorSpec([model.action_size])}),
            "decode": Signature(decode, {}),
        }
        return dataclasses.replace(policy, signatures={**policy.signatures, **signatures})

    def _train_on(self, experience: Trajectory) -> Mapping[str, tf.Tensor]:
        info = self.agent.train(experience)
        return {"loss": info.loss, **info.extra}

    def _assess(self, episodes: Sequence[Episode]) -> Evaluation:
        drawn = max(1, self._context.settings.output.num_images_per_summary)
        decoded = self._reconstructions(episodes[:drawn], self._masks)
        played = super()._assess(episodes)
        return Evaluation(played.scalars | decoded.scalars, {**played.videos, **decoded.videos})
