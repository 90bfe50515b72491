"""The perception agent's bindings, and which job they make for which environment."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import gin

from interp_e2e_driving.agents.actor import PolicyActor
from interp_e2e_driving.agents.inputs import chosen_names, input_specs
from interp_e2e_driving.agents.job import Context
from interp_e2e_driving.collection import RANDOM, Policy, WorkerPolicy
from interp_e2e_driving.config.loaders import drives
from interp_e2e_driving.config.scripted import scripted_policy
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError, unknown_name
from perception_driving.agents.latent_models import model_spec
from perception_driving.agents.perception.jobs import DrivingJob, ModelJob, Plan
from perception_driving.evaluation import evaluator
from perception_driving.networks.catalogue import KINDS, StoredModel
from perception_driving.networks.state_based_heuristic_actor_network import (
    StateBasedHeuristicActorNetwork,
)

_LOG = logging.getLogger(__name__)


@gin.configurable
@dataclass(frozen=True)
class PerceptionBuilder:
    optimizer: str = "adam"  # or "muon"
    # A model that carries its state (the grid model) trains on this many windows in a row.
    windows_per_stretch: int = 16
    # Each window or stretch is the one with the most vehicles among this many, since many frames
    # show none. It applies to the bird's-eye models, and only to training.
    busiest_of: int = 1
    # What acts: "random", a finished RL run's folder, or "module:factory". None is the scripted
    # driver when driving, and otherwise random.
    policy: str | None = None

    @property
    def collect_steps_per_iteration(self) -> int:
        return 0

    @property
    def ignores(self) -> Sequence[str]:
        return "mask_names", "batch_size", "initial_model_train_steps"

    def channels(self, settings: RunSettings) -> Sequence[str]:
        what, seen = settings.what, settings.observations
        if what.model_network_ctor_type not in KINDS:
            raise unknown_name("model_network_ctor_type", what.model_network_ctor_type, KINDS)
        checks.whole("PerceptionBuilder.windows_per_stretch", self.windows_per_stretch, 1, 256)
        checks.whole("PerceptionBuilder.busiest_of", self.busiest_of, 1, 16)
        if not drives(what.env_name, what.env_kwargs):
            return [*seen.input_names, *seen.reconstruct_names]
        for name, value in vars(seen).items():
            for key in value if name.endswith("_names") else ():
                if key not in keys.CHANNELS:
                    raise unknown_name(f"observation in train_eval.{name}:", key, keys.CHANNELS)
        if labels := [name for name in seen.input_names if name not in keys.SENSORS]:
            raise UserError(
                f"{labels[0]!r} holds the truth, so it cannot be in train_eval.input_names. "
                f"The sensors are {', '.join(keys.SENSORS)}."
            )
        learned = (*seen.input_names, *seen.reconstruct_names, *_labels(settings))
        return [*learned, *seen.extra_names, "state", *evaluator.CHANNELS]

    def build(self, context: Context) -> ModelJob:
        seen, inputs = context.settings.observations, list(input_specs(context))
        decoded = chosen_names(context, "reconstruct_names", inputs)
        if context.task is None:
            stored = StoredModel(model_spec(context, inputs, decoded or inputs, heads=False))
            return ModelJob(context, Plan(stored, self._policy(context, RANDOM), self.optimizer))
        if context.task.display_route and "lidar" in inputs:
            _LOG.warning(
                "The true route is drawn into these lidar images. It gives the road away, so the "
                "model's scores will flatter it, and it will fail on real scans. For perception, "
                "collect with display_route = False on the simulator's loader."
            )
        driver, state_spec = scripted_policy(context.task), context.observation_spec["state"]
        plan = Plan(
            StoredModel(model_spec(context, inputs, decoded, True, seen.reconstruct_pixor_state)),
            self._policy(context, driver),
            self.optimizer,
            StateBasedHeuristicActorNetwork(state_spec, context.action_spec, **driver.kwargs),
            (*_labels(context.settings), "state"),
            self.windows_per_stretch,
            self.busiest_of,
        )
        return DrivingJob(context, plan)

    def _policy(self, context: Context, default: Policy) -> Policy:
        if self.policy is None:
            return default
        folder = Path(checks.text("PerceptionBuilder.policy", self.policy)).expanduser()
        if self.policy == "random":
            return RANDOM
        if ":" in self.policy and not folder.exists():
            return WorkerPolicy(self.policy)
        return PolicyActor.load(folder, context.observation_spec, context.action_spec)


def _labels(settings: RunSettings) -> tuple[str, ...]:
    """What the model's heads learn from."""
    labels = KINDS[settings.what.model_network_ctor_type].model.label_names
    seen = settings.observations
    needed = [*labels, *(["pixor_state"] if seen.reconstruct_pixor_state else [])]
    if missing := [n for n in needed if n in keys.PIXOR_LABELS and n not in seen.pixor_names]:
        raise UserError(
            f"This model's heads learn from {missing[0]!r}. Add it to train_eval.pixor_names."
        )
    return tuple(needed)
