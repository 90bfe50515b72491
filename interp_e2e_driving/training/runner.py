"""Puts a run together from its settings and its agent's builder."""

import contextlib
import dataclasses
import logging
import secrets
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tf_agents.specs import tensor_spec

from interp_e2e_driving.agents.job import Builder, Context, Job, Rates, build_job
from interp_e2e_driving.agents.models import locate
from interp_e2e_driving.collection import Episode, Policy
from interp_e2e_driving.collection.learner_gpus import reserved_for_learner
from interp_e2e_driving.config import gin_files
from interp_e2e_driving.config.loaders import NO_PLUG_INS
from interp_e2e_driving.config.py_environment import spec_of
from interp_e2e_driving.config.settings import MAX_SEED, RunSettings
from interp_e2e_driving.datasets import Description
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.outputs import export, run_folder
from interp_e2e_driving.outputs.metrics import MetricsWriter
from interp_e2e_driving.outputs.wandb_mirror import WandbMirror
from interp_e2e_driving.training import devices, resources
from interp_e2e_driving.training.budget import Budget
from interp_e2e_driving.training.checkpoints import Checkpoints, no_checkpoint
from interp_e2e_driving.training.dataset_experience import DatasetExperience
from interp_e2e_driving.training.experience import Experience
from interp_e2e_driving.training.loop import Loop, evaluate
from interp_e2e_driving.training.simulator_experience import SimulatorExperience
from interp_e2e_driving.training.warm_start import copy_weights
from interp_e2e_driving.utils import registry
from interp_e2e_driving.utils.errors import RunError, UserError
from interp_e2e_driving.utils.gin_text import read_bindings
from interp_e2e_driving.utils.records import replace_file

_LOG = logging.getLogger(__name__)
_CONFIG = "operative_config.gin"


class Runner:
    """Owns all that a run opens. Wrong settings are refused before anything is written."""

    def __init__(
        self, settings: RunSettings, builder: Builder, folder: Path, started: float
    ) -> None:
        steps = builder.collect_steps_per_iteration
        if settings.data.dataset_dir and (steps or settings.data.collect_steps_per_iteration):
            raise UserError(
                "With train_eval.dataset_dir there is no simulator to act in. Use the perception "
                "agent, and leave collect_steps_per_iteration at 0."
            )
        if settings.data.collect_steps_per_iteration is None:
            data = dataclasses.replace(settings.data, collect_steps_per_iteration=steps)
            settings = dataclasses.replace(settings, data=data)
        self._settings, self._builder, self._folder = settings, builder, folder
        minutes = settings.experiment.time_limit_minutes
        self._budget = Budget(settings.experiment.num_iterations, minutes and 60 * minutes, started)
        self._experience: Experience
        if settings.data.dataset_dir is None:
            self._experience = SimulatorExperience(
                settings, builder.channels(settings), self._budget
            )
        else:
            self._experience = DatasetExperience(settings, builder.channels(settings), folder)
        self._wandb = WandbMirror()
        self._rates = Rates()
        self._stack = contextlib.ExitStack()

    def run(self, on_built: Callable[[], None] = lambda: None) -> dict[str, float]:
        """Trains or evaluates. Returns the newest value of every scalar."""
        folder = self._folder
        with resources.explaining_shortage(folder), run_folder.claim(folder), self._stack:
            self._stack.callback(self._experience.close)
            workers, reserved = self._settings.workers, None
            if self._settings.data.dataset_dir is None:
                reserved = self._stack.enter_context(reserved_for_learner(workers))
            devices.configure(self._settings.device, workers.learner_gpus, reserved)
            return self._train(on_built) if self._settings.trains else self._evaluate(on_built)

    def _train(self, on_built: Callable[[], None]) -> dict[str, float]:
        settings, folder, experience = self._settings, self._folder, self._experience
        stored = run_folder.read_run(folder)
        seed = _choose_seed(settings.experiment.seed, stored)
        identity: dict[str, Any] = {"agent_name": settings.experiment.agent_name, "seed": seed}
        identity |= {"from_run": None, "data set and split": None, **experience.identity}
        trained = NO_PLUG_INS | stored["identity"] if stored else identity
        run_folder.check_same(folder, trained, identity)
        experience.follow(trained)
        description = experience.open()
        identity["towns of the workers"] = [town.identity for town in description.towns]
        # Every data set offers some, which the runs of earlier releases did not ask for.
        implied = keys.OF_ANY_RECORDING if settings.data.dataset_dir is not None else ()
        identity["observations"] = sorted(set(description.observations) - set(implied))
        job = self._build(seed, description, trained.get("town"), trained if stored else {})
        run_folder.check_same(folder, trained, identity | job.identity)
        experience.check_windows(job.window_frames)
        resources.check_memory(job.step_bytes())
        on_built()
        checkpoints = Checkpoints(folder, job)
        notes = checkpoints.restore()
        if notes is None and settings.experiment.init_from is not None:
            origin = locate(settings.experiment.init_from)
            copy_weights(job, origin, settings.experiment.checkpoint, identity.get("town"))
        resumed_at = int(job.step)
        if stored is None:
            run_folder.write_run(
                folder, seed, identity | job.identity, description, self._origins()
            )
        experience.begin(folder, seed, job, notes and notes["feed"])
        config = gin_files.operative_config(seed=seed)
        if (folder / _CONFIG).exists():
            for change in gin_files.changes(folder / _CONFIG, config):
                _LOG.info("Changed since the last command: %s", change)
        replace_file(folder / _CONFIG, config)
        self._announce(job)
        self._warn_if_not_repeatable()
        writer = self._writer(config)
        parts = (job, self._rates, experience, checkpoints, writer, self._budget)
        Loop(settings.output, folder, *parts).run(notes)
        if not writer.latest:
            _LOG.info("This run is complete. To go on, raise num_iterations or time_limit_minutes.")
        stale = int(job.step) > resumed_at or resumed_at not in (0, export.exported_step(folder))
        if settings.output.export and stale:
            self._export(job)
        return writer.latest

    def _evaluate(self, on_built: Callable[[], None]) -> dict[str, float]:
        """Scores a checkpoint of this run, or scores and exports one of another run."""
        experiment, folder = self._settings.experiment, self._folder
        episodes = self._settings.output.num_eval_episodes
        origin = folder if experiment.from_run is None else Path(experiment.from_run).expanduser()
        stored = run_folder.read_run(origin)
        if stored is None:
            raise no_checkpoint(origin)
        if experiment.from_run is None and not episodes:
            raise UserError("training=False only evaluates, so num_eval_episodes cannot be 0.")
        own = {"from_run": experiment.from_run and str(origin.resolve())}
        if earlier := run_folder.read_run(folder):
            run_folder.check_same(folder, earlier["identity"], own)
        trained, seed = stored["identity"], _choose_seed(experiment.seed, stored)
        run_folder.check_same(origin, trained, {"agent_name": experiment.agent_name})
        self._experience.follow(trained)
        # Exporting alone needs no simulator.
        description = self._experience.open() if episodes else Description(**stored["data"])
        _require_same_route(origin, Description(**stored["data"]), description)
        job = self._build(seed, description, trained.get("town"), trained)
        run_folder.check_same(origin, trained, job.identity)
        on_built()
        Checkpoints(origin, job).restore_chosen(experiment.checkpoint)
        config = gin_files.operative_config(seed=seed)
        if experiment.from_run is not None:
            run_folder.write_run(folder, seed, own, description, self._origins())
            replace_file(folder / _CONFIG, config)
        writer = self._writer(config)
        if episodes:
            self._announce(job)
            _, files = evaluate(job, folder, writer)
            replace_file(files / _CONFIG, config)
            writer.append(int(job.step))
            _LOG.info("This evaluation's files are in %s", files)
        if experiment.from_run is not None:
            job.save_model(folder)
            if self._settings.output.export:
                self._export(job)
        return writer.latest

    def _build(
        self, seed: int, description: Description, trained_towns: Any, trained: dict[str, Any]
    ) -> Job:
        experience, budget = self._experience, self._budget

        def check() -> None:
            if budget.interrupted:
                raise RunError("The evaluation was interrupted.")

        def play(numbers: Sequence[int], policy: Policy) -> list[Episode]:
            episodes = experience.play(seed, numbers, policy)
            check()
            return episodes

        devices.seed_everything(seed, self._settings.experiment.deterministic)
        towns = list(experience.evaluation_towns)
        device, workers = self._settings.device, self._settings.workers
        self._context = Context(
            self._settings,
            seed,
            tensor_spec.from_spec(spec_of(description.observation_space(), "observation")),
            tensor_spec.from_spec(spec_of(description.action_space(), "action")),
            description.driving_task(),
            experience.discount,
            self._rates,
            play,
            check,
            one_town=len(towns) == 1 and towns == trained_towns,
            trained=trained,
            devices=devices.learner_devices(device, workers.learner_gpus),
        )
        with resources.bounding_weights():
            return build_job(self._builder, self._context)

    def _announce(self, job: Job) -> None:
        """Not before the settings have passed, so that a refusal stays one message."""
        settings = self._settings
        devices.announce(settings.device, settings.workers, hasattr(job.agent, "learner"))

    def _writer(self, config: str) -> MetricsWriter:
        self._wandb.start(self._folder, read_bindings(config))
        self._stack.callback(lambda: self._wandb.close(hurried=self._budget.interrupted))
        flush_secs = self._settings.output.summaries_flush_secs
        writer = MetricsWriter(self._folder, flush_secs, self._context.fps, self._wandb)
        return self._stack.enter_context(contextlib.closing(writer))

    def _export(self, job: Job) -> None:
        if (exported := job.exported()) is not None:
            self._wandb.add_model(export.write(self._folder, exported, int(job.step)))

    def _origins(self) -> dict[str, str]:
        """Where each plug-in that the bindings name came from."""
        return registry.origins(gin_files.plug_ins(self._settings.experiment))

    def _warn_if_not_repeatable(self) -> None:
        settings = self._settings
        by_clock = settings.data.overlap_collection or (self._budget.limit_s and self._rates.anneal)
        if settings.experiment.deterministic and by_clock:
            _LOG.warning(
                "This run depends on the clock, through overlap_collection or a rate that anneals "
                "to a time limit, so deterministic=True cannot make it repeat."
            )


def _require_same_route(origin: Path, trained: Description, now: Description) -> None:
    before, after = trained.driving_task(), now.driving_task()
    if before and after and before.display_route != after.display_route:
        raise UserError(
            f"The run in {origin} learned from lidar images with display_route = "
            f"{before.display_route}, and these have {after.display_route}. Bind the run's value "
            "on this simulator's loader, or use a data set that was collected with it."
        )


def _choose_seed(asked: int | None, stored: dict | None) -> int:
    if asked is not None:
        return asked
    return stored["seed"] if stored else secrets.randbelow(MAX_SEED)
