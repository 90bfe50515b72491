"""From the flags to the trials, and to what the workers are told."""

import dataclasses
import json
import os
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from interp_e2e_driving.collection import PoolSettings, evaluation_seed
from interp_e2e_driving.datasets import Town
from interp_e2e_driving.environments.driving import rules as actions
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.leaderboard import route_sets
from interp_e2e_driving.environments.leaderboard.route_files import RouteSpec
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.environments.simulators import Simulator, find_simulator
from interp_e2e_driving.tools.drive.agents import Agent, find_agent
from interp_e2e_driving.tools.drive.bindings import Bindings
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError

MAX_SEEDS = 1000
# Where the benchmark differs from the task's own defaults: all of the pedals and the wheel.
_DEFAULTS = {
    "continuous_accel_range": (-actions.FULL_BRAKE_MPS2, actions.FULL_THROTTLE_MPS2),
    "continuous_steer_range": (-1.0, 1.0),
    "chase_camera": True,
}
_OBS_SIZE = 64  # pixels, as in a training run
_AGENT_TIMEOUTS = {"start_timeout_s": 120.0, "step_timeout_s": 30.0}
_SET_BY_FLAGS = ("routes", "rules", "maps", "town", "whole_routes")
_RUNNER = "interp_e2e_driving.environments.leaderboard.runner:RouteRunner"


@dataclass(frozen=True)
class Trial:
    """One route under one seed."""

    route: RouteSpec
    repetition: int
    seed: int  # as the user counts them: `train_eval.seed`, and up from there

    @property
    def name(self) -> str:
        return f"RouteScenario_{self.route.id}_rep{self.repetition}"

    @property
    def episode_seed(self) -> int:
        """It depends on no other route, and training never has it."""
        return evaluation_seed(self.seed, zlib.crc32(self.route.id.encode()))


@dataclass(frozen=True)
class Setup:
    env_name: str
    settings: DrivingSettings
    task: EnvRecipe
    agent: Agent
    trials: tuple[Trial, ...]
    workers: PoolSettings  # its time limits are the agent's

    @property
    def on_a_server(self) -> bool:
        return find_simulator(self.env_name).shared_server

    @property
    def identity(self) -> dict[str, Any]:
        """All that the scores depend on, as JSON, with files by their content."""
        unsaid = {"routes", "maps", "town", "chase_camera"}
        unsaid.update(getattr(self.settings, "of_the_connection", ()))
        task = dataclasses.asdict(self.settings)
        maps = {t.route.town: route_sets.find_map(t.route, self.settings) for t in self.trials}
        identity = {
            "agent": self.agent.name,
            "agent's version": self.agent.version,
            "agent's arguments": self.agent.kwargs,
            "env_name": self.env_name,
            "routes": route_sets.identity(self.settings),
            "maps": {name: Town.of(path).identity for name, path in sorted(maps.items())},
            "seed": self.trials[0].seed,
            "wrappers": self.task.wrappers,
            **{name: value for name, value in task.items() if name not in unsaid},
        }
        return json.loads(json.dumps(identity))

    def pool(self, logs: Path, trials_left: int) -> tuple[EnvRecipe, PoolSettings]:
        """The arguments of `open_pool`."""
        agent, workers = self.agent, self.workers
        limits = {"start_s": workers.start_timeout_s, "step_s": workers.step_timeout_s}
        kwargs = {
            "recipe": dataclasses.asdict(self.task),
            "agent": {"factory": agent.factory, "kwargs": agent.kwargs, **limits},
            "trials": [(trial.route.id, trial.episode_seed) for trial in self.trials],
            "logs": str(logs.absolute()),
        }
        # The pool's own limits are then for a simulator that hangs.
        return EnvRecipe(_RUNNER, kwargs), dataclasses.replace(
            workers,
            num_envs=min(workers.num_envs, trials_left),
            start_timeout_s=2 * workers.start_timeout_s + PoolSettings.start_timeout_s,
            step_timeout_s=workers.step_timeout_s + PoolSettings.step_timeout_s,
        )


def read_setup(
    agent: str,
    routes: str,
    maps: Sequence[str] | None,
    seeds: int,
    rules: str,
    texts: Sequence[str],
) -> Setup:
    """Raises `UserError` for all that is wrong and can be seen without opening a map."""
    bindings = Bindings(texts)
    run = bindings.take("train_eval", ("env_name", "seed", "action_repeat", "obs_size"))
    env_name = checks.text("train_eval.env_name", run.get("env_name", "town-v0"))
    simulator = find_simulator(env_name)
    if not simulator.drives:
        raise UserError(f"{env_name} is no driving world. Name 'town-v0' or 'carla-v0'.")
    driver = find_agent(agent, bindings)
    loader = simulator.loader or "load_town_env"
    given = bindings.take_fields(loader, simulator.settings)
    wrappers = bindings.take(loader, ["wrappers"]).get("wrappers") or driver.wrappers
    workers: dict[str, Any] = _AGENT_TIMEOUTS | {"num_envs": _usual_workers(simulator)}
    workers |= bindings.take_fields("train_eval", PoolSettings)
    bindings.refuse_the_rest()
    for name in given.keys() & _SET_BY_FLAGS:
        raise UserError(f"Remove {loader}.{name}: here --routes, --maps and --rules decide that.")
    obs_range = checks.real("obs_range", given.get("obs_range", DrivingSettings.obs_range))
    given |= _of_the_trainer(run, obs_range)
    route_sets.find_routes(routes)
    values = _DEFAULTS | {"lidar_bin": obs_range / _OBS_SIZE} | simulator.on_routes
    values |= driver.settings | {"routes": routes, "maps": maps, "rules": rules}
    settings = route_sets.with_absolute_paths(simulator.settings.from_mapping(values | given))
    for name in given.keys() & driver.settings.keys():
        if getattr(settings, name) != (own := getattr(simulator.settings(**values), name)):
            raise UserError(f"The run was trained with {name} = {own!r}. Remove that binding.")
    env_id = env_name if ":" in env_name else f"{simulator.module}:{env_name}"
    task = EnvRecipe(
        env_id,
        dataclasses.asdict(settings),
        wrappers=checks.items("wrappers", wrappers) if wrappers else (),
    )
    first = checks.whole("train_eval.seed", run.get("seed", 0), 0, 2**31)
    chosen = route_sets.chosen_routes(settings)
    repetitions = range(checks.whole("--seeds", seeds, 1, MAX_SEEDS))
    trials = tuple(Trial(route, n, first + n) for n in repetitions for route in chosen)
    return Setup(
        env_name, settings, task, driver.in_task(settings), trials, PoolSettings(**workers)
    )


def _of_the_trainer(run: dict[str, Any], obs_range: float) -> dict[str, Any]:
    """The task's settings that a training run binds on `train_eval`."""
    settings = {name: run[name] for name in run.keys() & {"action_repeat"}}
    if "obs_size" in run:
        size = checks.whole("train_eval.obs_size", run["obs_size"], 8, 1024)
        settings["lidar_bin"] = obs_range / size
    return settings


def _usual_workers(simulator: Simulator) -> int:
    """One for each core, unless each would need a server."""
    return 1 if simulator.exclusive else min(len(os.sched_getaffinity(0)), 16)
