"""The one training loop: collect, train, evaluate, save."""

import contextlib
import json
import logging
import math
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import tensorflow as tf

from interp_e2e_driving.agents.job import Evaluation, Job, Rates
from interp_e2e_driving.config.settings import Output
from interp_e2e_driving.outputs import retention, run_folder
from interp_e2e_driving.outputs.metrics import MetricsWriter, defined
from interp_e2e_driving.replay import NoWindowsError
from interp_e2e_driving.training.budget import Budget, OutOfTimeError
from interp_e2e_driving.training.checkpoints import Checkpoints
from interp_e2e_driving.training.experience import Experience
from interp_e2e_driving.utils.console import progress_bar
from interp_e2e_driving.utils.errors import DivergedError, RunError, UserError
from interp_e2e_driving.utils.records import replace_file

_LOG = logging.getLogger(__name__)


def evaluate(job: Job, folder: Path, writer: MetricsWriter) -> tuple[Evaluation, Path]:
    """Scores the agent now. Also returns the folder of that evaluation's files."""
    step = int(job.step)
    files = run_folder.evaluation_folder(folder, step)
    try:
        evaluation = job.evaluate(files)
    except OutOfTimeError:
        with contextlib.suppress(OSError):
            files.rmdir()
        raise
    writer.add(evaluation.scalars)
    writer.add_videos(evaluation.videos, step, files)
    replace_file(files / "metrics.json", json.dumps(defined(evaluation.scalars), indent=2) + "\n")
    return evaluation, files


@dataclass
class Loop:
    output: Output
    folder: Path
    job: Job
    rates: Rates
    experience: Experience
    checkpoints: Checkpoints
    writer: MetricsWriter
    budget: Budget

    def __post_init__(self) -> None:
        self._step = int(self.job.step)
        self._evaluated_step: int | None = None
        self._values: dict[str, list[float]] = defaultdict(list)
        self._steps_since_log = 0
        self._train_s = 0.0
        self._thinned_since = 0

    def run(self, notes: dict[str, Any] | None) -> None:
        """`notes` are those of the restored checkpoint."""
        self.budget.spent_s["starting"] = self.budget.used_s
        self._resume(notes)
        with self.budget.catching_signals():
            try:
                due = self._step % self.output.eval_interval == 0
                if due and self._evaluated_step != self._step:
                    self._evaluate_in_time(first=True)
                    self.writer.commit(self._step)
                with self._spending("collecting"):
                    added = self.experience.fill(self._step, self._save)
                if added:
                    self.writer.add(self.experience.scalars())
                    self._save()
                self._train_through_damage()
                if self._evaluated_step != self._step and not self.budget.interrupted:
                    self._save()
                    self._evaluate()
            except DivergedError as error:
                raise self._after_divergence(error) from None
            except (RunError, UserError):
                self._save()  # a worker has failed, and the learner is sound
                if not self.budget.interrupted:
                    raise
            finally:
                self.job.stop()
            self._save(finished=not self.budget.interrupted)
        if self.budget.interrupted:
            raise RunError(f"Stopped and saved at step {self._step}. The same command resumes.")
        if self.writer.latest:
            self.budget.account()

    @contextlib.contextmanager
    def _spending(self, activity: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self.budget.spent_s[activity] += time.perf_counter() - started

    def _resume(self, notes: dict[str, Any] | None) -> None:
        self.writer.rewind(self._step if notes else -1)
        run_folder.drop_evaluations_after(self.folder, self._step)
        if notes is None:
            self._save()  # so that a resumed run can account for every chunk of replay
            return
        _LOG.info("Resuming from step %d.", self._step)
        self.experience.restore(notes["feed"])
        self._evaluated_step = notes["evaluated_step"]
        # A run from before kept_evaluations loses none of the files that it has.
        self._thinned_since = notes.get("thinned_since", self._step + 1)
        self.budget.evaluation_s = notes["evaluation_s"]
        self.budget.training_from_s = notes["training_from_s"]
        self.budget.earlier_s = notes["used_s"]
        self.budget.collecting_from_s = notes.get("collecting_from_s")
        if notes.get("limit_s") == self.budget.limit_s:  # so that the scores still compare
            self.budget.episodes = notes.get("episodes")

    def _train_through_damage(self) -> None:
        """Chunks that are found damaged can leave the replay without a window to draw."""
        while True:
            try:
                return self._train()
            except (NoWindowsError, tf.errors.UnknownError):  # as an input pipeline reports it
                self.job.stop()
                if not self.experience.recover():
                    raise

    def _train(self) -> None:
        progress = self.budget.progress(self._step)
        if progress >= 1 and self._step == 0 and self.budget.num_iterations:
            self.budget.cut("nothing is trained")
        if progress >= 1 or self.budget.interrupted:
            return
        self.job.start(self.experience.windows)
        self.rates.advance(self._step, progress)  # a resumed run explores at its present rate
        with progress_bar("Training", 1.0, initial=progress) as bar:
            while progress < 1 and not self.budget.interrupted:
                with self._spending("collecting"):
                    self.experience.advance(self._step)
                with self._spending("training"):
                    self._learn(progress)
                progress = self.budget.progress(self._step)
                self._do_what_is_due(last=progress >= 1)
                loss = self.writer.latest.get("train/loss")
                shown = f"step {self._step}" + ("" if loss is None else f", loss {loss:.4g}")
                bar.set_postfix_str(shown, refresh=False)
                bar.update(max(progress - bar.n, 0))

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
                f"At step {self._step + 1} these were not finite: {', '.join(broken)}."
            )
        sizes = [abs(value) for name, value in scalars.items() if name.endswith("loss")]
        self.checkpoints.note_loss(self._step, max(sizes, default=0.0))
        self._step += 1
        self._steps_since_log += 1
        self._train_s += time.perf_counter() - started
        for name, value in scalars.items():
            self._values[name].append(value)

    def _do_what_is_due(self, last: bool) -> None:
        output = self.output

        def due(interval: int | None) -> bool:
            return interval is not None and self._step % interval == 0

        if due(output.log_interval) or last:
            self._log_training()
        if (due(output.summary_interval) or last) and not self.budget.interrupted:
            self.writer.add_videos(self.job.training_videos(), self._step)
            self._thin_out()
        if last:
            return
        if due(output.eval_interval):
            self._evaluate_in_time(first=False)
        self.writer.commit(self._step)
        if due(output.train_checkpoint_interval):
            self._save()
        if due(output.policy_checkpoint_interval):
            self._check_weights()
            self.checkpoints.save_policy()
        if due(output.rb_checkpoint_interval):
            self.experience.flush()

    def _log_training(self) -> None:
        self.writer.add({f"train/{name}": fmean(values) for name, values in self._values.items()})
        self.writer.add({"train/steps_per_sec": self._steps_since_log / self._train_s})
        self.writer.add({"GradientSteps": self.job.gradient_steps, **self.experience.scalars()})
        self._values.clear()
        self._steps_since_log, self._train_s = 0, 0.0

    def _evaluate_in_time(self, first: bool) -> None:
        """Any but the last, whose time is taken from nothing else."""
        if not self.output.num_eval_episodes:
            return self._evaluate()
        budget, started = self.budget, time.perf_counter()
        if not (first or budget.fits_evaluation()):
            return  # the last is about to be made
        if not (first or budget.affords_evaluation()):
            budget.cut("some of the evaluations that were due are left out")
        elif budget.episodes != 0:
            budget.playing_s = budget.playing_allowance_s(first and not self._step)
            try:
                self._evaluate()
            except OutOfTimeError:
                budget.evaluation_s = max(budget.evaluation_s, budget.playing_s)
                budget.cut(
                    "no evaluation is made until the last",
                    f"No episode ended within {budget.playing_s:.0f} s.",
                )
            finally:
                budget.playing_s = math.inf
            budget.evaluating_s += 0.0 if first else time.perf_counter() - started

    def _evaluate(self) -> None:
        if self.output.num_eval_episodes:
            _LOG.debug("Evaluating step %d.", self._step)
            with self._spending("collecting"):
                self.experience.settle()
            self._check_weights()
            started = time.perf_counter()
            with self._spending("evaluating"):
                evaluation, _ = evaluate(self.job, self.folder, self.writer)
            seconds = time.perf_counter() - started - evaluation.one_off_s
            self.budget.evaluation_s = max(self.budget.evaluation_s, seconds)
            self.writer.add({"Minutes": self.budget.used_s / 60})
            if self.budget.episodes is not None:
                played, asked = max(self.budget.episodes, 1), self.output.num_eval_episodes
                if played < asked:
                    self.writer.add({"EvaluationEpisodes": played})
                    self.budget.cut(f"evaluation plays {played} of its {asked} episodes")
            if self._step:
                self.checkpoints.save_if_best(self.job.score(evaluation.scalars))
            self._thin_out()
        self._evaluated_step = self._step

    def _thin_out(self) -> None:
        kept, best = self.output.kept_evaluations, self.checkpoints.best_steps()
        retention.thin_out(self.folder, kept, best, self._thinned_since)

    def _check_weights(self) -> None:
        """A step reports the loss before its update, which may itself have overflowed."""
        weights = self.job.agent.trainable_variables
        if not all(tf.reduce_all(tf.math.is_finite(w)) for w in weights if w.dtype.is_floating):
            raise DivergedError(f"After step {self._step} some weights were not finite.")

    def _after_divergence(self, error: DivergedError) -> DivergedError:
        cause = str(error).partition(" Lower the")[0]
        if not self._step:
            return DivergedError(
                f"{cause} Nothing has been learned yet, so check the model, its heads, and the "
                "size of the observations and rewards."
            )
        return DivergedError(
            f"{cause} The run has gone back to its checkpoint of step {self.checkpoints.go_back()}"
            ". Lower the learning rate, or set train_eval.gradient_clipping, and run it again."
        )

    def _save(self, finished: bool = False) -> None:
        self._check_weights()
        used_s = self.budget.used_s
        if finished:
            # A rate that has annealed over the time limit must not start again at its peak.
            spent = self.rates.anneal and self._step < self.budget.num_iterations
            used_s = max(used_s, self.budget.limit_s or 0.0) if spent else 0.0
        notes = {
            "evaluated_step": self._evaluated_step,
            "thinned_since": self._thinned_since,
            "evaluation_s": self.budget.evaluation_s,
            "training_from_s": None if finished else self.budget.training_from_s,
            "collecting_from_s": None if finished else self.budget.collecting_from_s,
            "used_s": used_s,
            "limit_s": self.budget.limit_s,
            "episodes": self.budget.episodes,
        }
        _LOG.debug("Saving step %d.", self._step)
        self.writer.commit(self._step)
        self.experience.save(lambda state: self.checkpoints.save(notes | {"feed": state}))
        self.job.save_model(self.folder)
        if finished or self.output.policy_checkpoint_interval is None:
            self.checkpoints.save_policy()
