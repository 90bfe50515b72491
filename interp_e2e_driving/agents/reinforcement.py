"""What all reinforcement-learning agents share: acting, evaluation and batches."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import tensorflow as tf
from tf_agents.agents import TFAgent
from tf_agents.agents.sac.sac_agent import SacAgent
from tf_agents.policies.greedy_policy import GreedyPolicy
from tf_agents.specs import tensor_spec
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.actor import PolicyActor, exported_policy
from interp_e2e_driving.agents.job import Builder, Context, Evaluation, Job
from interp_e2e_driving.agents.optimizers import make_optimizer
from interp_e2e_driving.agents.prefetch import Prefetcher
from interp_e2e_driving.agents.reconstructions import observation_videos
from interp_e2e_driving.agents.replay_buffer import ChunkReplayBuffer, Draw
from interp_e2e_driving.agents.time_limits import BoundaryMask
from interp_e2e_driving.collection import RANDOM, Episode, Policy
from interp_e2e_driving.config.loaders import FIXED_SETTINGS, run_drives
from interp_e2e_driving.config.scripted import expert_policy, scripted_policy
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.wrappers import MAX_ACTION
from interp_e2e_driving.networks.actor_critic import Critic, NetworkSize, Specs, Standardizer
from interp_e2e_driving.networks.coders import to_float
from interp_e2e_driving.outputs.export import Exported
from interp_e2e_driving.outputs.metrics import episode_scalars
from interp_e2e_driving.replay import Windows
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.fields import Count, Rate, Share, Weight, Within

GIN_MODULE = "interp_e2e_driving.training.reinforcement.model_free"  # of the builders' selectors
Width = Annotated[int, Within(8, multiple_of=8)]
_LOG = logging.getLogger(__name__)
_FITTING_WINDOWS = 1000
FOR_PERCEPTION = ("reconstruct_names", "pixor_names", "reconstruct_pixor_state")
FOR_MODELS = (
    *FOR_PERCEPTION,
    *("model_network_ctor_type", "heads", "mask_names", "model_batch_size", "model_learning_rate"),
    *("perception_weight", "initial_model_train_steps", "precision", "xla"),
    *("summarize_grads_and_vars", "debug_summaries"),
)


@dataclass(frozen=True)
class OffPolicyBuilder(Builder):
    """The bindings of any agent that learns from a replay. A subclass adds its own, and `build`."""

    gamma: Share = 0.99  # the discount for each action
    reward_scale: Weight = 1.0  # for learning; reported returns are not scaled
    width: Width = 256  # of the networks' layers
    tau: Share = 0.005  # how far the target networks move at each step
    critic_learning_rate: Rate = 3e-4  # a number or a schedule
    # The first collection is by the scripted driver (True) or by the 'expert', not at random.
    scripted_start: Literal[False, True, "expert"] = False
    lstm_size: Count = 40  # 0 is no memory
    standardize: bool = False  # scales vector inputs by the first collection's mean and deviation

    ignores: ClassVar[Sequence[str]] = FOR_MODELS

    @property
    def size(self) -> NetworkSize:
        return NetworkSize(self.width, self.lstm_size, self.standardize)

    def channels(self, settings: RunSettings) -> Sequence[str]:
        scripted = self.scripted_start and run_drives(settings)
        read = keys.EXPERT_ACTION if self.scripted_start == "expert" else "state"
        return [*super().channels(settings), *([read] if scripted else [])]

    def optimizer(self, context: Context, binding: str) -> Any:
        """Adam, following the rate or schedule in the field of this name."""
        return make_optimizer("adam", context.rates.follow(binding, getattr(self, binding)), [])

    def first_policy(self, context: Context) -> Policy:
        if not self.scripted_start:
            return RANDOM
        if context.task is None:
            raise UserError(
                f"{type(self).__name__}.scripted_start needs the driving task, such as town-v0."
            )
        return (expert_policy if self.scripted_start == "expert" else scripted_policy)(context.task)

    def agent_arguments(self, context: Context, specs: Specs) -> dict[str, Any]:
        """What each of TF-Agents' off-policy agents takes, for observations with these specs."""
        return {
            "time_step_spec": ts.time_step_spec(specs),
            "action_spec": context.action_spec,
            "gamma": self.gamma,
            "reward_scale_factor": self.reward_scale,
            "target_update_tau": self.tau,
            "gradient_clipping": context.settings.learning.gradient_clipping,
            "train_step_counter": tf.Variable(0, dtype=tf.int64, trainable=False),
        }

    def actor_critic_arguments(
        self, context: Context, specs: Specs, mask: BoundaryMask
    ) -> dict[str, Any]:
        """Those and a critic, for a builder that also has `actor_learning_rate`."""
        require_actions(context, discrete=False)
        return self.agent_arguments(context, specs) | {
            "critic_network": Critic(specs, context.action_spec, self.size),
            "actor_optimizer": self.optimizer(context, "actor_learning_rate"),
            "critic_optimizer": self.optimizer(context, "critic_learning_rate"),
            "td_errors_loss_fn": mask.loss,
        }

    shape, _arguments = size, agent_arguments  # their names in the first release


def require_actions(context: Context, discrete: bool | None) -> None:
    """Refuses an action space that the agent cannot act in. None takes either kind."""
    spec, agent = context.action_spec, context.settings.experiment.agent_name
    found = tensor_spec.is_discrete(spec)
    if found and spec.shape.rank:
        raise UserError(f"{agent} cannot act in a Box of integers. Wrap it as a Discrete.")
    if discrete is not None and found != discrete:
        fix = "ppo or sac" if discrete else "dqn or ppo"
        fix += f", or set the loader's discrete = {discrete}" if context.task else ""
        kind = "discrete" if discrete else "continuous"
        raise UserError(f"{agent} needs {kind} actions, and this environment's are not. Use {fix}.")
    if np.abs([*np.ravel(spec.minimum), *np.ravel(spec.maximum)]).max() > MAX_ACTION:
        raise UserError(
            f"{agent} needs bounded actions, and those of {context.settings.experiment.env_name} "
            "are unbounded. Give its action_space a finite range, there or in a wrapper."
        )


def _meaning_of_steps(context: Context) -> dict[str, Any]:
    """JSON; with other values, a policy would misread what it sees or do something else."""
    spec = context.action_spec
    values = {name: getattr(context.task, name) for name in FIXED_SETTINGS if context.task}
    values |= {
        "train_eval.action_repeat": context.settings.observations.action_repeat,
        "the actions' range": [
            np.broadcast_to(x, spec.shape) for x in (spec.minimum, spec.maximum)
        ],
    }
    return {name: np.asarray(value).tolist() for name, value in values.items()}


class ReinforcementJob(Job):
    """Trains a TF-Agents agent on windows from the replay, and evaluates it greedily."""

    def __init__(
        self,
        context: Context,
        agent: TFAgent,
        shape: NetworkSize,
        first_policy: Policy | None,
        mask: BoundaryMask | None = None,
        length: int | None = None,
        compiled: bool = False,
    ) -> None:
        """`first_policy` makes the first collection; None leaves that to the agent.

        If `compiled`, XLA makes one program of the update.
        """
        self.agent, self._context, self._mask = agent, context, mask
        usual = context.settings.learning.sequence_length + 1
        self._length = length or agent.train_sequence_length or usual
        if self._length < 2:
            raise UserError("train_eval.sequence_length must be at least 1, to hold one step.")
        self.window_frames = self._length + 1
        self.rows = context.settings.learning.batch_size  # windows in a batch
        self.hints: list[str] = []  # for the user, once training starts
        inputs = {
            name: s.shape.as_list() for name, s in agent.policy.time_step_spec.observation.items()
        }
        self.identity = {"inputs": inputs, **vars(shape), **_meaning_of_steps(context)}
        floats = [
            s[0] * s[1] * shape.width // 8 if len(s) == 3 else np.prod(s) for s in inputs.values()
        ]
        self._frame_bytes = 4 * int(sum(floats))
        self.collect_policy = PolicyActor.of(agent.collect_policy)
        self.initial_policy = first_policy or self.collect_policy
        samples = isinstance(agent, SacAgent)  # the other agents' own policies are greedy
        self._greedy_policy = GreedyPolicy(agent.policy) if samples else agent.policy
        self._greedy = PolicyActor.of(self._greedy_policy)
        self._update = tf.function(self._train_on, autograph=False, jit_compile=compiled)

    def start(self, windows: Windows) -> None:
        context, spec = self._context, self.agent.training_data_spec._replace(policy_info=())
        self._buffer = ChunkReplayBuffer(windows, spec, context.seed, context.discount)
        if self._mask is not None:  # XLA cannot change its size
            self._mask.update(tf.zeros([self.rows, self._length], "int32"))
        while self.hints:
            _LOG.info(self.hints.pop(0))
        self._batches = Prefetcher(self._draw, context.gpu)
        layers = [part for part in self.agent.submodules if isinstance(part, Standardizer)]
        if layers and int(self.step) == 0 and context.settings.experiment.init_from is None:
            seen = self._buffer.sample(_FITTING_WINDOWS, 1, Draw.STANDARDIZING).observation
            for layer in layers:
                layer.fit(to_float(seen[layer.source]).numpy())

    def train(self) -> Mapping[str, tf.Tensor]:
        return self._batches.feed(self._update, int(self.step))

    def evaluate(self, folder: Path) -> Evaluation:
        output = self._context.settings.output
        return self._assess(self._context.play(range(output.num_eval_episodes), self._greedy))

    def step_bytes(self) -> dict[str, int]:
        frames = self.rows * self._length
        return {"train_eval.batch_size": frames * self._frame_bytes}

    def exported(self) -> Exported:
        return exported_policy(self._greedy_policy)

    def _draw(self, step: int) -> Trajectory:
        return self._buffer.sample(self.rows, self._length, step)

    def _assess(self, episodes: Sequence[Episode]) -> Evaluation:
        scalars = episode_scalars([episode.summary for episode in episodes], evaluation=True)
        return Evaluation(scalars, observation_videos(self._context, episodes))

    def _train_on(self, experience: Trajectory) -> Mapping[str, tf.Tensor]:
        if self._mask is not None:
            self._mask.update(experience.step_type)
        with tf.summary.record_if(False):  # TF-Agents would write its losses at every step
            info = self.agent.train(experience)
        extra = info.extra._asdict() if hasattr(info.extra, "_asdict") else dict(info.extra or {})
        terms = {name: x for name, x in extra.items() if name.endswith("_loss")}
        return {"loss": info.loss, **{name: tf.reduce_mean(x) for name, x in terms.items()}}
