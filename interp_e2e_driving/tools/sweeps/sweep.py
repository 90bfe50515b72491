"""Puts a sweep together: plan and check its trials, run those that are left, and sum them up."""

import argparse
import contextlib
import logging
import shlex
import textwrap
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from interp_e2e_driving.collection import PoolSettings
from interp_e2e_driving.config.settings import MAX_SEED
from interp_e2e_driving.outputs.run_folder import claim, run_path
from interp_e2e_driving.tools.sweeps import checking, space, tables
from interp_e2e_driving.tools.sweeps.report import write_sweep_report
from interp_e2e_driving.tools.sweeps.results import Results
from interp_e2e_driving.tools.sweeps.scheduler import run_trials
from interp_e2e_driving.tools.sweeps.shares import Shares
from interp_e2e_driving.tools.sweeps.trials import FAILED, FINISHED, Trial
from interp_e2e_driving.utils import checks, console
from interp_e2e_driving.utils.errors import RunError, UserError, unknown_name

_LOG = logging.getLogger(__name__)
_SEED = "train_eval.seed"
_SUMMARY_SHARE = 0.02  # of the time, at most, goes into the summaries between trials
_PRINTED_ROWS = 20


def sweep(flags: argparse.Namespace) -> None:
    shares = Shares(flags.cpus_per_trial, flags.gpus_per_trial, flags.max_parallel)
    cluster = PoolSettings(ray_address=flags.ray_address)
    stem = Path(flags.gin_file[0]).stem if flags.gin_file else "run"
    folder = run_path(flags.root_dir, "", flags.experiment_name or f"{stem}-sweep").absolute()
    axes = space.parse_axes(flags.sweep)
    trials = _plan(flags, axes, folder)
    with contextlib.nullcontext() if flags.dry_run else claim(folder):
        _require_own(folder)
        for trial in trials:
            trial.recall()
        left = [trial for trial in trials if trial.status != FINISHED]
        if left and not flags.no_build_check:
            _LOG.info("Checking the settings of %d trial(s).", len(left))
            checking.check_by_building(list(dict.fromkeys(t.checked for t in left)), axes)
        if flags.dry_run:
            print(console.aligned([(trial.status, trial.label) for trial in trials]))
            print(f"\n{len(left)} of {len(trials)} trials would run, in {folder}")
            return
        if left:
            _run(left, shares, cluster, lambda: _summarize(folder, trials, flags))
        _print(_summarize(folder, trials, flags), folder, flags.metric)
    _require_finished(trials)


def _plan(flags: argparse.Namespace, axes: Sequence[space.Axis], folder: Path) -> list[Trial]:
    """Every variant comes with its first seed before any with its second."""
    varied = [axis for axis in axes if axis.binding != _SEED]
    if flags.samples is None:
        variants = space.grid(varied)
    else:
        variants = space.sample(varied, flags.samples, flags.search_seed)
        if len(variants) < flags.samples:
            _LOG.info("There are only %d different variants to draw.", len(variants))
    checked = [checking.check(flags.gin_file, flags.gin_param, axes, each) for each in variants]
    seeds = _seeds(flags.seeds, axes, checked[0].settings.experiment.seed or 0)
    space.require_few(len(seeds) * len(variants))
    return [Trial(folder, variant, seed) for seed in seeds for variant in checked]


def _seeds(count: int | None, axes: Sequence[space.Axis], first: int) -> list[int]:
    swept = next((axis for axis in axes if axis.binding == _SEED), None)
    if swept and (count is not None or swept.distribution):
        raise UserError(f"Give the seeds either as --seeds=3 or as --sweep='{_SEED}=[0, 1, 2]'.")
    count = checks.whole("--seeds", 1 if count is None else count, 1, space.MAX_TRIALS)
    seeds = swept.values if swept else range(first, first + count)
    return [checks.whole(_SEED, seed, 0, MAX_SEED) for seed in seeds]


def _require_own(folder: Path) -> None:
    if any(folder.glob("[!.]*")) and not (folder / "trials").is_dir():
        raise UserError(f"{folder} holds files but no sweep. Pass another --experiment_name.")


def _run(
    trials: Sequence[Trial], shares: Shares, cluster: PoolSettings, summarize: Callable[[], object]
) -> None:
    """Keeps the sweep's own files up to date as trials end."""
    due = 0.0

    def after(trial: Trial) -> None:
        nonlocal due
        if trial.folder.is_dir():
            tables.write_hparams(trial)
        if (started := time.monotonic()) >= due:
            summarize()
            due = started + (time.monotonic() - started) / _SUMMARY_SHARE

    run_trials(trials, shares, cluster, after)


def _summarize(folder: Path, trials: Sequence[Trial], flags: argparse.Namespace) -> Results:
    results = Results(trials, flags.metric)
    tables.write_csv_files(folder, results)
    write_sweep_report(folder, results, flags.command)
    return results


def _print(results: Results, folder: Path, metric: str | None) -> None:
    if results.lacks_metric:
        problem = unknown_name("--metric", metric, results.tags)
        _LOG.warning("%s Ranking by %s.", problem, results.metric)
    print(f"\nResults\n{console.aligned(tables.short_table(results)[: _PRINTED_ROWS + 1])}")
    print(f"\n{textwrap.fill(tables.INTERVALS, 100)}")
    if results.caveat:
        _LOG.warning(results.caveat)
    print(f"\nThe sweep is in {folder}: see report.html and summary.csv.")
    print(f"Curves and HParams: tensorboard --logdir {shlex.quote(str(folder))}")


def _require_finished(trials: Sequence[Trial]) -> None:
    failed = sum(trial.status == FAILED for trial in trials)
    if left := sum(trial.status != FINISHED for trial in trials):
        raise RunError(
            f"Of {len(trials)} trials, {failed} failed and {left - failed} did not finish. "
            "The same command runs those again."
        )
