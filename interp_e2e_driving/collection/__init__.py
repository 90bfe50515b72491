"""Runs simulators in this process, in subprocesses or on Ray, and stores what they see."""

from interp_e2e_driving.collection.collector import Collector
from interp_e2e_driving.collection.episodes import Episode, run_episodes
from interp_e2e_driving.collection.messages import EpisodeSummary
from interp_e2e_driving.collection.policies import RANDOM, BatchPolicy, Policy, WorkerPolicy
from interp_e2e_driving.collection.pool import Pool, open_pool
from interp_e2e_driving.collection.seeds import evaluation_seed, training_seed
from interp_e2e_driving.collection.settings import PoolSettings

__all__ = [
    "RANDOM",
    "BatchPolicy",
    "Collector",
    "Episode",
    "EpisodeSummary",
    "Policy",
    "Pool",
    "PoolSettings",
    "WorkerPolicy",
    "evaluation_seed",
    "open_pool",
    "run_episodes",
    "training_seed",
]
