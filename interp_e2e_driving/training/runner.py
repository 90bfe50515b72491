"""Puts a run together from its settings and its agent's builder."""

import contextlib
import logging
import secrets
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tf_agents.specs import tensor_spec

from interp_e2e_driving.collection import (
    Collector,
    Episode,
    evaluation_seed,
)
from interp_e2e_driving.replay import ReplayStore
from interp_e2e_driving.training import devices, gin_files, run_folder
from interp_e2e_driving.training.budget import Budget
from interp_e2e_driving.training.checkpoints import Checkpoints
from interp_e2e_driving.training.job import Actor, Builder, Context, Job, Rates
from interp_e2e_driving.training.loaders import data_identity, driving_task, load_environments
from interp_e2e_driving.training.loop import Loop, evaluate
from interp_e2e_driving.training.metrics import MetricsWriter
from interp_e2e_driving.training.py_environment import spec_of
from interp_e2e_driving.training.settings import MAX_SEED, RunSettings
from interp_e2e_driving.training.simulators import Simulators
from interp_e2e_driving.utils.errors import RunError, UserError
from interp_e2e_driving.utils.records import replace_file

_LOG = logging.getLogger(__name__)
_DEFAULT_FPS = 10.0


class Runner:
    """Owns all that a run opens. Wrong settings are refused before anything is written."""

    def __init__(
        self, settings: RunSettings, builder: Builder, folder: Path, started: float
    ) -> None:
        self._settings, self._builder, self._folder = settings, builder, folder
        minutes = settings.what.time_limit_minutes
        self._budget = Budget(settings.what.num_iterations, minutes and 60 * minutes, started)
        self._training_env, self._evaluation_env = load_environments(
            settings, builder.channels(settings)
        )
        self._task = driving_task(self._training_env)
        self._rates = Rates()
        self._stack = contextlib.ExitStack()

    def run(self, on_built: Callable[[], None] = lambda: None) -> dict[str, float]:
        """Trains or evaluates. Returns the newest value of every scalar."""
        what, folder = self._settings.what, self._folder
        with run_folder.claim(folder), self._stack:
            stored = run_folder.read_run(folder)
            if stored is None and not what.training:
                raise UserError(_no_checkpoint(folder))
            self._seed = _choose_seed(what.seed, stored)
            identity: dict[str, Any] = {"agent_name": what.agent_name}
            if what.training:  # a model can be evaluated anywhere, but its replay is one task's
                identity |= {"seed": self._seed, **data_identity(self._training_env)}
            trained = stored["identity"] if stored else identity
            run_folder.check_same(folder, trained, identity)
            devices.configure(self._settings.device, self._settings.workers.learner_gpus)
            job = self._build(trained.get("town"))
            run_folder.check_same(folder, trained, job.identity)
            if what.training:
                self._check_windows(job)
            on_built()
            checkpoints = Checkpoints(folder, job.agent, job.step)
            config = gin_files.operative_config(seed=self._seed)
            if not what.training:
                return self._only_evaluate(job, checkpoints, config)
            if (folder / "model").exists() and not checkpoints.exists:
                raise UserError(
                    f"{folder} holds a model but no checkpoint in train/, so training would "
                    "replace that model. Pass another --experiment_name."
                )
            if stored is None:
                run_folder.write_run(folder, self._seed, identity | job.identity)
            replace_file(folder / "operative_config.gin", config)
            return self._train(job, checkpoints)

    def _build(self, trained_towns: object) -> Job:
        settings, evaluation = self._settings, self._evaluation_env
        training = self._training_env if settings.what.training else evaluation
        continual = settings.what.training and self._collect_steps_per_iteration > 0
        self._simulators = Simulators(
            training.recipe, evaluation.recipe, settings.workers, continual
        )
        self._stack.callback(self._simulators.close)
        pool, towns = self._simulators.pool, data_identity(evaluation).get("town", [])
        devices.seed_everything(self._seed, settings.what.deterministic)
        context = Context(
            settings,
            self._seed,
            tensor_spec.from_spec(spec_of(pool.observation_space, "observation")),
            tensor_spec.from_spec(spec_of(pool.action_space, "action")),
            self._task,
            training.discount,
            self._rates,
            self._play,
            self._check,
            one_town=len(set(towns)) == 1 and towns == trained_towns,
        )
        return self._builder.build(context)

    def _play(self, numbers: Sequence[int], policy: Actor) -> list[Episode]:
        seeds = [evaluation_seed(self._seed, number) for number in numbers]
        episodes = self._simulators.play(seeds, policy, lambda: self._budget.interrupted)
        self._check()
        return episodes

    def _check(self) -> None:
        if self._budget.interrupted:
            raise RunError("The evaluation was interrupted.")

    @property
    def _collect_steps_per_iteration(self) -> int:
        steps = self._settings.data.collect_steps_per_iteration
        return self._builder.collect_steps_per_iteration if steps is None else steps

    def _check_windows(self, job: Job) -> None:
        settings, longest = self._settings, self._training_env.max_steps
        if longest is not None and settings.learning.sequence_length > longest:
            raise UserError(
                f"train_eval.sequence_length is {settings.learning.sequence_length}, but no "
                f"episode is longer than {longest} steps. Lower it, or raise max_time_episode."
            )
        needed = 2 * job.window_frames * settings.workers.size
        if settings.data.replay_buffer_capacity < needed:
            raise UserError(
                f"train_eval.replay_buffer_capacity is {settings.data.replay_buffer_capacity}, too "
                f"small for windows of {job.window_frames} frames. Raise it to {needed} or more."
            )

    def _writer(self) -> MetricsWriter:
        task, flush_secs = self._task, self._settings.output.summaries_flush_secs
        fps = 1 / (task.dt * task.action_repeat) if task else _DEFAULT_FPS
        return self._stack.enter_context(
            contextlib.closing(MetricsWriter(self._folder, flush_secs, fps))
        )

    def _only_evaluate(self, job: Job, checkpoints: Checkpoints, config: str) -> dict[str, float]:
        if not checkpoints.exists:
            raise UserError(_no_checkpoint(self._folder))
        if not self._settings.output.num_eval_episodes:
            raise UserError("training=False only evaluates, so num_eval_episodes cannot be 0.")
        writer = self._writer()
        files, _ = evaluate(job, self._folder, writer)
        replace_file(files / "operative_config.gin", config)
        writer.commit(int(job.step))
        _LOG.info("This evaluation's files are in %s", files)
        return writer.latest

    def _train(self, job: Job, checkpoints: Checkpoints) -> dict[str, float]:
        settings, writer = self._settings, self._writer()
        by_clock = settings.data.overlap_collection or (self._budget.limit_s and self._rates.anneal)
        if settings.what.deterministic and by_clock:
            _LOG.warning(
                "This run depends on the clock, through overlap_collection or a rate that anneals "
                "to a time limit, so deterministic=True cannot make it repeat."
            )
        store = ReplayStore(self._folder / "replay_buffer", settings.data.replay_buffer_capacity)
        self._stack.callback(store.close)
        collector = Collector(self._simulators.pool, store, self._seed, settings.what.deterministic)
        self._stack.callback(collector.close)
        Loop(
            settings,
            self._folder,
            job,
            self._rates,
            store,
            collector,
            self._collect_steps_per_iteration,
            checkpoints,
            writer,
            self._budget,
        ).run()
        if not writer.latest:
            _LOG.info("This run is complete. To go on, raise num_iterations or time_limit_minutes.")
        return writer.latest


def _choose_seed(asked: int | None, stored: dict | None) -> int:
    if asked is not None:
        return asked
    return stored["seed"] if stored else secrets.randbelow(MAX_SEED)


def _no_checkpoint(folder: Path) -> str:
    return (
        f"training=False evaluates a checkpoint, and {folder} has none. Train first, or give the "
        "trained run's --root_dir and --experiment_name."
    )
