"""The perception agent's bindings, and which job they make for which model."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

import gin
import numpy as np
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents import AGENTS, Builder, Context, Within, WorldModelTrainer
from interp_e2e_driving.agents.actor import PolicyActor
from interp_e2e_driving.agents.inputs import chosen_names, input_specs
from interp_e2e_driving.agents.models import choose_model
from interp_e2e_driving.collection import RANDOM, Policy, WorkerPolicy
from interp_e2e_driving.config.loaders import run_drives
from interp_e2e_driving.config.scripted import expert_policy, scripted_policy, varied_policy
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.networks import LatentModel
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError, unknown_name
from interp_e2e_driving.utils.fields import Share
from perception_driving.agents.perception.augmentation import Augmentation, Augmenter
from perception_driving.agents.perception.jobs import DrivingJob, ModelJob
from perception_driving.evaluation import evaluator
from perception_driving.networks import PerceptionModel
from perception_driving.networks.state_based_heuristic_actor_network import (
    StateBasedHeuristicActorNetwork,
)

_LOG = logging.getLogger(__name__)


@AGENTS.register("perception")
@gin.configurable
@dataclass(frozen=True)
class PerceptionBuilder(Builder):
    optimizer: str = "adam"  # or "muon"
    # A model that carries its state (the grid model) trains on this many windows in a row.
    windows_per_stretch: Annotated[int, Within(1, 256)] = 16
    # Each window or stretch is the one with the most vehicles among this many, since many frames
    # show none. It applies to the bird's-eye models, and only to training.
    busiest_of: Annotated[int, Within(1, 16)] = 1
    # What acts: "random", "expert", a finished RL run's folder, or "module:factory". None is the
    # scripted driver when driving, and otherwise random.
    policy: str | None = None
    # In this share of the training steps, the driver holds a random pedal or steering angle, so
    # that the model learns what those do. Evaluation has none, and nor has an RL run's policy.
    varied_share: Share = 0.0
    # Evaluation shows the model zeros for these inputs, such as ['odometry'], to measure what they
    # are worth. 'action' takes the actions from the forecast, which alone is shown them.
    eval_zeroed: Sequence[str] = ()
    # Evaluation also shows the model the actions for detection and blackouts. They give away what
    # the driver saw, so this only measures how much that flatters a model that reads them.
    eval_with_action: bool = False

    collect_steps_per_iteration: ClassVar[int] = 0
    ignores: ClassVar[Sequence[str]] = ("mask_names", "batch_size", "initial_model_train_steps")

    def channels(self, settings: RunSettings) -> Sequence[str]:
        Augmentation()  # checks its bindings before any simulator starts
        seen, labels = settings.observations, choose_model(settings, perceives=True).labels
        learned = [*seen.input_names, *seen.reconstruct_names, *labels]
        if not run_drives(settings):
            return learned
        known = (*keys.CHANNELS, *keys.DRIVING_LABELS)
        if truths := [n for n in seen.input_names if n in known and n not in keys.SENSORS]:
            raise UserError(
                f"{truths[0]!r} holds the truth, so it cannot be in train_eval.input_names. "
                f"The sensors are {', '.join(keys.SENSORS)}."
            )
        if missing := [n for n in labels if n in keys.PIXOR_LABELS and n not in seen.pixor_names]:
            raise UserError(
                f"This model's heads learn from {missing[0]!r}. Add it to train_eval.pixor_names."
            )
        for name in checks.items("PerceptionBuilder.eval_zeroed", self.eval_zeroed or ["action"]):
            if name not in (
                valid := [n for n in (*seen.input_names, "action") if n != keys.INTERVAL]
            ):
                raise unknown_name("input in PerceptionBuilder.eval_zeroed:", name, valid)
        scored = list(evaluator.CHANNELS)
        if keys.HEIGHTS in seen.input_names:  # a lidar-only run need not render pictures for videos
            scored.remove("camera")
            if not seen.reconstruct_names and not seen.reconstruct_pixor_state:
                scored.remove("roadmap")
        if settings.data.dataset_dir is not None:
            scored += keys.OF_ANY_RECORDING
        read = [keys.EXPERT_ACTION] if self.policy == "expert" else []
        return [*learned, *seen.extra_names, "state", *scored, *read]

    def build(self, context: Context) -> ModelJob:
        choice, inputs = choose_model(context.settings, perceives=True), list(input_specs(context))
        decoded, labels = chosen_names(context, "reconstruct_names", inputs), choice.labels
        perceives = issubclass(choice.model_class, PerceptionModel)
        stored = choice.build(context, inputs, decoded if decoded or perceives else inputs)
        if context.task and context.task.display_route and "lidar" in inputs:
            _LOG.warning(
                "The true route is drawn into these lidar images. It gives the road away, so the "
                "model's scores will flatter it, and it will fail on real scans. For perception, "
                "collect with display_route = False on the simulator's loader."
            )
        driver, actor = RANDOM, None
        if context.task is not None:
            driver, state_spec = scripted_policy(context.task), context.observation_spec["state"]
            actor = StateBasedHeuristicActorNetwork(
                state_spec, context.action_spec, **driver.kwargs
            )
            labels.append("state")
            labels += [n for n in keys.OF_ANY_RECORDING if n in context.observation_spec]
        best_of = self.busiest_of if keys.VEHICLES in labels else 1
        augment = _augmenter(context, stored.model, labels)
        trainer = WorldModelTrainer(
            context,
            stored,
            labels,
            self.optimizer,
            self.windows_per_stretch,
            (best_of, _traffic),
            augment,
        )
        policy = self._policy(context, driver)
        job = (DrivingJob if perceives else ModelJob)(context, trainer, policy, actor)
        if isinstance(job, DrivingJob):
            job.ablation = evaluator.Ablation(tuple(self.eval_zeroed), self.eval_with_action)
        if self.varied_share and context.task and isinstance(policy, WorkerPolicy):
            varied = varied_policy(policy, context.task, self.varied_share)
            job.initial_policy = job.collect_policy = varied
        return job

    def _policy(self, context: Context, default: Policy) -> Policy:
        if self.policy is None:
            return default
        folder = Path(self.policy).expanduser()
        if self.policy == "random":
            return RANDOM
        if self.policy == "expert":
            if context.task is None:
                raise UserError(
                    "PerceptionBuilder.policy = 'expert' needs the driving task, such as town-v0."
                )
            return expert_policy(context.task)
        if ":" in self.policy and not folder.exists():
            return WorkerPolicy(self.policy)
        return PolicyActor.load(folder, context.observation_spec, context.action_spec)


def _augmenter(context: Context, model: LatentModel, labels: list[str]) -> Augmenter | None:
    """It may add to `labels`."""
    settings = Augmentation()
    if not (settings.changes_anything and context.settings.trains):
        return None
    if context.task is None:
        _LOG.warning("Augmentation is left out, since it knows only the driving task.")
        return None
    if {"vh_clas", "vh_regr"} & set(labels):  # they are drawn anew from the changed boxes
        labels.append(keys.VEHICLES)
    names = [*model.input_names, *model.reconstruct_names, *labels]
    return Augmenter(settings, context.task, names, model.input_names)


def _traffic(windows: Trajectory) -> np.ndarray:
    if keys.OBJECTS not in windows.observation:
        return windows.observation[keys.VEHICLES][..., keys.VEHICLE_PRESENT].sum((1, 2))
    rows = windows.observation[keys.OBJECTS]
    return (rows[..., keys.VEHICLE_PRESENT] * (1 - rows[..., keys.OBJECT_IGNORE])).sum((1, 2))
