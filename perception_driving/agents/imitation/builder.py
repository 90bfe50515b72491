"""The imitation agent's bindings, and its job."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

import gin
import gymnasium
import numpy as np
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents import AGENTS, Builder, Context, Evaluation, WorldModelTrainer
from interp_e2e_driving.agents.actor import PolicyActor, exported_policy
from interp_e2e_driving.agents.inputs import input_specs
from interp_e2e_driving.agents.models import HEADS, ModelChoice, StoredModel, choose_model
from interp_e2e_driving.agents.reconstructions import observation_videos
from interp_e2e_driving.collection import WorkerPolicy
from interp_e2e_driving.config.loaders import run_drives
from interp_e2e_driving.config.scripted import expert_policy
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.networks.precision import compute_dtype
from interp_e2e_driving.outputs.export import Exported
from interp_e2e_driving.outputs.metrics import episode_scalars
from interp_e2e_driving.replay import Windows
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.fields import Share, Within
from perception_driving.agents.imitation.controller import STANDING_MPS
from perception_driving.agents.imitation.lessons import Lessons
from perception_driving.agents.imitation.policy import PilotPolicy
from perception_driving.agents.perception.jobs import ModelJob
from perception_driving.agents.perception.perception_agent import PerceptionAgent
from perception_driving.networks import GridModel
from perception_driving.networks.pilot.head import SENSED, Pilot

_PILOT = "pilot"
HEADS[_PILOT] = Pilot
_SURPRISE_MPS2 = 2.0
_FAST_MPS = 12.0


@AGENTS.register("imitation")
@gin.configurable
@dataclass(frozen=True)
class ImitationBuilder(Builder):
    width: Annotated[int, Within(8, 2048, multiple_of=4)] = 192  # of the pilot's hidden layers
    optimizer: str = "muon"  # or "adam"
    windows_per_stretch: Annotated[int, Within(1, 256)] = 8  # that the model is shown in a row
    # Each stretch is the most eventful among this many, since many only show a wait or a cruise.
    eventful_of: Annotated[int, Within(1, 16)] = 3
    # The share of the turns at the wheel that are the expert's falls from 1 to this.
    final_expert_share: Share = 0.15
    handover_share: Annotated[float, Within(0, 1, above=True)] = 0.35  # of the run, for that fall
    # How sure the agent must be that a speed is not too high. At 0.5 it drives at the median.
    caution: Annotated[float, Within(0.05, 0.95)] = 0.75
    # Seconds of standing, over which the belief that the agent needs to start falls e-fold.
    patience_s: Annotated[float, Within(0, above=True)] = 60.0

    collect_steps_per_iteration: ClassVar[int] = 8
    ignores: ClassVar[Sequence[str]] = (
        *("mask_names", "pixor_names", "reconstruct_pixor_state"),
        *("batch_size", "initial_model_train_steps"),
    )

    def channels(self, settings: RunSettings) -> Sequence[str]:
        seen = settings.observations
        if not run_drives(settings):
            raise UserError("The imitation agent needs the driving task: town-v0 or carla-v0.")
        for name in seen.input_names:
            if not (keys.is_sensor(name) or name in keys.GUIDANCE):
                raise UserError(
                    f"The imitation agent sees only sensors and {', '.join(keys.GUIDANCE)}. Remove "
                    f"{name!r} from train_eval.input_names."
                )
        if missing := [name for name in SENSED if name not in seen.input_names]:
            raise UserError(
                f"The imitation agent needs {missing[0]!r}. Add it to train_eval.input_names."
            )
        labels = [*Pilot.label_names, *_model_choice(settings).labels]
        return [*seen.input_names, *seen.reconstruct_names, *labels]

    def build(self, context: Context) -> "ImitationJob":
        task, specs, settings = context.task, context.observation_spec, context.settings
        assert task is not None
        if task.discrete:
            raise UserError("The imitation agent steers freely. Set the loader's discrete = False.")
        choice = _model_choice(settings)
        sensors = [name for name in input_specs(context) if name not in keys.GUIDANCE]
        spec = choice.build(context, sensors, settings.observations.reconstruct_names).spec
        own = {"camera": specs["camera"].shape.as_list(), "cruise": task.desired_speed}
        heads = spec.heads | {_PILOT: own | {"width": self.width}}
        stored = StoredModel(dataclasses.replace(spec, heads=heads))
        model, pilot = stored.model, stored.model.extra_heads[-1]
        assert isinstance(model, GridModel) and isinstance(pilot, Pilot)
        pilot.training_dtype = compute_dtype(settings.device.precision)
        trainer = WorldModelTrainer(
            context,
            stored,
            [*choice.labels, *Pilot.label_names],
            self.optimizer,
            self.windows_per_stretch,
            (self.eventful_of, eventfulness),
        )
        seen = ts.time_step_spec({name: specs[name] for name in (*sensors, *keys.GUIDANCE)})
        policy = PilotPolicy(seen, context.action_spec, model, pilot, self.patience_s, self.caution)
        return ImitationJob(context, trainer, policy, expert_policy(task), self)

    def expert_share(self, step: int, progress: float) -> float:
        """A schedule: by the share of the run, so that it fits any time limit."""
        return max(1 - progress / self.handover_share, self.final_expert_share)


class ImitationJob(ModelJob):
    def __init__(
        self,
        context: Context,
        trainer: WorldModelTrainer,
        policy: PilotPolicy,
        expert: WorkerPolicy,
        builder: ImitationBuilder,
    ) -> None:
        super().__init__(context, trainer, expert, None)
        actions = context.action_spec
        self.identity = self.identity | {"ImitationBuilder.width": builder.width}
        self.agent = PerceptionAgent(
            policy.time_step_spec, actions, None, trainer.model, trainer.learner, policy=policy
        )
        share = context.rates.follow("expert_share", builder.expert_share)
        space = gymnasium.spaces.Box(actions.minimum, actions.maximum, tuple(actions.shape))
        self._examinee = PolicyActor.of(policy)  # evaluation leaves the lessons' states alone
        self.collect_policy = self._lessons = Lessons(
            PolicyActor.of(policy), expert, space, share.numpy, 1 / context.fps
        )

    def start(self, windows: Windows) -> None:
        super().start(windows)
        self._lessons.seed(self._context.seed, int(self.step))

    def evaluate(self, folder: Path) -> Evaluation:
        count = self._context.settings.output.num_eval_episodes
        episodes = self._context.play(range(count), self._examinee)
        scalars = episode_scalars([episode.summary for episode in episodes], evaluation=True)
        return Evaluation(scalars, observation_videos(self._context, episodes))

    def score(self, scalars: Mapping[str, float]) -> float:
        """As the driving score, with metres in place of the completion."""
        metres, penalty = (f"eval/{name}" for name in ("distance_m", "infraction_penalty"))
        return scalars.get(metres, math.nan) * scalars.get(penalty, math.nan)

    def exported(self) -> Exported:
        return exported_policy(self.agent.policy)


def eventfulness(windows: Trajectory) -> np.ndarray:
    """(B,): most for frames in which the driver and the expert differ, or fast traffic is near."""
    seen = windows.observation
    wish = seen[keys.EXPERT_ACTION][..., 0]
    under_way = (seen["speed"][..., 0] > STANDING_MPS) | (wish > 0)
    differs = np.abs(wish - windows.action[..., 0]) > _SURPRISE_MPS2
    velocities = seen[keys.VEHICLES][..., keys.VEHICLE_VELOCITY]
    fast = (np.linalg.norm(velocities, axis=-1) > _FAST_MPS).any(-1)
    return (under_way * (1 + (np.abs(wish) > 1) + differs * 2) + 3 * fast).sum(1)


def _model_choice(settings: RunSettings) -> ModelChoice:
    choice = choose_model(settings)
    if not issubclass(choice.model_class, GridModel):
        raise UserError(
            f"The imitation agent reads a bird's-eye state, which the model {choice.kind!r} lacks. "
            "Set train_eval.model_network_ctor_type = 'grid'."
        )
    return choice
