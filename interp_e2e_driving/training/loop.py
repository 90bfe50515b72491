"""The one training loop: collect, train, evaluate, save."""

import json
import logging
import math
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import tensorflow as tf

from interp_e2e_driving.collection import Collector
from interp_e2e_driving.replay import ReplayStore
from interp_e2e_driving.training.budget import Budget
from interp_e2e_driving.training.checkpoints import Checkpoints
from interp_e2e_driving.training.job import Job, Rates
from interp_e2e_driving.training.metrics import MetricsWriter, defined, episode_scalars
from interp_e2e_driving.training.run_folder import evaluation_folder
from interp_e2e_driving.training.settings import RunSettings
from interp_e2e_driving.utils.console import progress_bar
from interp_e2e_driving.utils.errors import RunError, UserError
from interp_e2e_driving.utils.records import replace_file

_LOG = logging.getLogger(__name__)
_COLLECT_STEPS_PER_SAVE = 20_000
_BACKLOG_ITERATIONS = 20  # how far overlapped collection may fall behind its ratio


def evaluate(job: Job, folder: Path, writer: MetricsWriter) -> tuple[Path, float]:
    """Scores the agent now. Returns the files' folder, and the seconds that another will take."""
    started = time.perf_counter()
    step = int(job.step)
    files = evaluation_folder(folder, step)
    evaluation = job.evaluate(files)
    writer.add(evaluation.scalars)
    writer.add_videos(evaluation.videos, step, files)
    replace_file(files / "metrics.json", json.dumps(defined(evaluation.scalars), indent=2) + "\n")
    return files, time.perf_counter() - started - evaluation.one_off_s


@dataclass
class Loop:
    settings: RunSettings
    folder: Path
    job: Job
    rates: Rates
    store: ReplayStore
    collector: Collector
    collect_steps_per_iteration: int
    checkpoints: Checkpoints
    writer: MetricsWriter
    budget: Budget

    def __post_init__(self) -> None:
        self._step = int(self.job.step)
        self._evaluated_step: int | None = None
        self._values: dict[str, list[float]] = defaultdict(list)
        self._steps_since_log = 0
        self._train_s = 0.0
        self._collect_from: tuple[int, float] | None = None  # steps and time at the last log

    def run(self) -> None:
        self._resume()
        with self.budget.catching_signals():
            try:
                if self._step == 0 and self._evaluated_step is None:
                    self._evaluate()
                self._collect_first()
                self._train()
                if self._evaluated_step != self._step and not self.budget.interrupted:
                    self._save(commit=False)  # the step's line is written with its scores
                    self._evaluate()
            except DivergedError:
                raise
            except (RunError, UserError):
                self._save()  # a worker has failed, and the learner is sound
                if not self.budget.interrupted:
                    raise
            finally:
                self.job.stop()
            self._save(finished=not self.budget.interrupted)
        if self.budget.interrupted:
            raise RunError(f"Stopped and saved at step {self._step}. The same command resumes.")

    def _resume(self) -> None:
        notes = self.checkpoints.notes
        if notes:
            _LOG.info("Resuming from step %d.", self._step)
            self.store.restore(notes["replay"])
            self.collector.restore(notes["collector"])
            self._evaluated_step = notes["evaluated_step"]
            self.budget.evaluation_s = notes["evaluation_s"]
            self.budget.training_from_s = notes["training_from_s"]
            self.budget.earlier_s = notes["used_s"]
        self.writer.rewind(self._step if notes else -1)
        if not notes:
            self._save()  # so that a resumed run can account for every chunk of replay

    def _collect_first(self) -> None:
        collector, goal = self.collector, self.settings.data.initial_collect_steps
        before, started = collector.env_steps, time.perf_counter()
        if before < goal and not self.budget.ends_collection():
            with progress_bar("Collecting", goal, initial=before) as bar:
                while collector.env_steps < goal and not self.budget.ends_collection():
                    if collector.env_steps > before:
                        self._save()
                    collector.collect(
                        min(goal - collector.env_steps, _COLLECT_STEPS_PER_SAVE),
                        self.job.initial_policy,
                        lambda _: bar.update(min(collector.env_steps, goal) - bar.n),
                        self.budget.ends_collection,
                    )
            if collector.env_steps < goal and not self.budget.interrupted:
                _LOG.warning("Half the time limit is gone: training on %d steps.", bar.n)
        while self._step == 0 and not (
            self.store.num_windows(self.job.window_frames) or self.budget.interrupted
        ):
            collector.collect(
                self.job.window_frames, self.job.initial_policy, None, self._interrupted
            )
        if collector.env_steps > before:
            self._collect_from = before, started
            self._log_collection()
            self._save()

    def _train(self) -> None:
        progress = self.budget.progress(self._step)
        if progress >= 1 and self._step == 0 and self.budget.num_iterations:
            _LOG.warning("No time is left to train in. Raise train_eval.time_limit_minutes.")
        if progress >= 1 or self.budget.interrupted:
            return
        self.job.start(self.store)
        self.rates.advance(self._step, progress)  # a resumed run explores at its present rate
        self._collect_from = self.collector.env_steps, time.perf_counter()
        with progress_bar("Training", 1.0, initial=progress) as bar:
            while progress < 1 and not self.budget.interrupted:
                self._collect()
                self._learn(progress)
                progress = self.budget.progress(self._step)
                self._do_what_is_due(last=progress >= 1)
                loss = self.writer.latest.get("train/loss")
                shown = f"step {self._step}" + ("" if loss is None else f", loss {loss:.4g}")
                bar.set_postfix_str(shown, refresh=False)
                bar.update(max(progress - bar.n, 0))

    def _collect(self) -> None:
        steps = self.collect_steps_per_iteration if self._step >= self.job.offline_steps else 0
        if steps and self.settings.data.overlap_collection:
            self.collector.collect_in_background(steps, self.job.collect_policy)
            self.collector.wait(steps * _BACKLOG_ITERATIONS, self._interrupted)
        elif steps:
            self.collector.collect(steps, self.job.collect_policy, None, self._interrupted)

    def _interrupted(self) -> bool:
        return self.budget.interrupted

    def _learn(self, progress: float) -> None:
        started = time.perf_counter()
        scalars = self.rates.advance(self._step, progress)
        with self.writer.summaries.as_default(self.job.step):
            try:
                scalars |= {name: float(value) for name, value in self.job.train().items()}
            except tf.errors.InvalidArgumentError as error:
                if "inf or nan" not in error.message:  # how TF-Agents' own agents say it
                    raise
                scalars["loss"] = math.nan
        if broken := [name for name, value in scalars.items() if not math.isfinite(value)]:
            raise DivergedError(
                f"At step {self._step + 1} these were not finite: {', '.join(broken)}. The last "
                "checkpoint is sound. Lower the learning rate, or set train_eval.gradient_clipping."
            )
        self._step += 1
        self._steps_since_log += 1
        self._train_s += time.perf_counter() - started
        for name, value in scalars.items():
            self._values[name].append(value)

    def _do_what_is_due(self, last: bool) -> None:
        output = self.settings.output

        def due(interval: int | None) -> bool:
            return interval is not None and self._step % interval == 0

        if due(output.log_interval) or last:
            self._log_training()
        if due(output.summary_interval) or last:
            self.writer.add_videos(self.job.training_videos(), self._step)
        if last:
            return
        if due(output.eval_interval):
            self._evaluate()
        self.writer.commit(self._step)
        if due(output.train_checkpoint_interval):
            self._save()
        if due(output.policy_checkpoint_interval):
            self.checkpoints.save_policy()
        if due(output.rb_checkpoint_interval):
            self.store.flush()

    def _log_training(self) -> None:
        count = self._steps_since_log
        self.writer.add({f"train/{name}": fmean(values) for name, values in self._values.items()})
        self.writer.add({"train/steps_per_sec": count / self._train_s})
        self.writer.add({"GradientSteps": int(self.job.agent.train_step_counter)})
        self._values.clear()
        self._steps_since_log, self._train_s = 0, 0.0
        self._log_collection()

    def _log_collection(self) -> None:
        steps, now = self.collector.env_steps, time.perf_counter()
        if self._collect_from and steps > self._collect_from[0]:
            rate = (steps - self._collect_from[0]) / (now - self._collect_from[1])
            self.writer.add({"collect/steps_per_sec": rate})
        self._collect_from = steps, now
        self.writer.add(
            {"EnvironmentSteps": steps, "NumberOfEpisodes": self.collector.num_episodes}
        )
        self.writer.add({"collect/cut_off_episodes": self.collector.num_cut_off})
        self.writer.add(episode_scalars(list(self.collector.recent_episodes), evaluation=False))

    def _evaluate(self) -> None:
        if self.settings.output.num_eval_episodes:
            self.collector.wait(should_stop=self._interrupted)
            _, seconds = evaluate(self.job, self.folder, self.writer)
            self.budget.evaluation_s = max(self.budget.evaluation_s, seconds)
        self._evaluated_step = self._step

    def _save(self, finished: bool = False, commit: bool = True) -> None:
        used_s = self.budget.used_s
        if finished:
            # A rate that has annealed over the time limit must not start again at its peak.
            spent = self.rates.anneal and self._step < self.budget.num_iterations
            used_s = max(used_s, self.budget.limit_s or 0.0) if spent else 0.0
        if commit:
            self.writer.commit(self._step)
        self.checkpoints.save(
            {
                "collector": self.collector.state(),
                "replay": self.store.state(),
                "evaluated_step": self._evaluated_step,
                "evaluation_s": self.budget.evaluation_s,
                "training_from_s": None if finished else self.budget.training_from_s,
                "used_s": used_s,
            }
        )
        self.job.save_model(self.folder)
        if finished or self.settings.output.policy_checkpoint_interval is None:
            self.checkpoints.save_policy()


class DivergedError(RunError):
    """The weights can no longer be trusted, and must not be saved."""
