"""The agents, each beside its builder. What an agent of your own needs is here."""

from interp_e2e_driving.agents.ddpg import DdpgBuilder, Td3Builder
from interp_e2e_driving.agents.dqn import DqnBuilder
from interp_e2e_driving.agents.imagination.builder import ImaginationBuilder
from interp_e2e_driving.agents.inputs import input_specs
from interp_e2e_driving.agents.job import AGENTS, Builder, Context, Evaluation, Job, make_builder
from interp_e2e_driving.agents.latent_sac.builder import READOUTS, LatentSacBuilder
from interp_e2e_driving.agents.models import MODELS, choose_model
from interp_e2e_driving.agents.ppo import PpoBuilder
from interp_e2e_driving.agents.reinforcement import (
    OffPolicyBuilder,
    ReinforcementJob,
    require_actions,
)
from interp_e2e_driving.agents.sac import SacBuilder
from interp_e2e_driving.agents.world_model import WorldModelTrainer
from interp_e2e_driving.utils.fields import Rate, Within

__all__ = [
    "AGENTS",
    "MODELS",
    "READOUTS",
    "Builder",
    "Context",
    "DdpgBuilder",
    "DqnBuilder",
    "Evaluation",
    "ImaginationBuilder",
    "Job",
    "LatentSacBuilder",
    "OffPolicyBuilder",
    "PpoBuilder",
    "Rate",
    "ReinforcementJob",
    "SacBuilder",
    "Td3Builder",
    "Within",
    "WorldModelTrainer",
    "choose_model",
    "input_specs",
    "make_builder",
    "require_actions",
]
