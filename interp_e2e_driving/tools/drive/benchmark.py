"""Checks every route, drives those that are left on a pool of workers, and reports."""

import logging
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from interp_e2e_driving.collection import Pool, open_pool
from interp_e2e_driving.collection.messages import reset_request, step_request
from interp_e2e_driving.environments.factory import make_env
from interp_e2e_driving.environments.leaderboard.route_files import RouteSpec
from interp_e2e_driving.environments.leaderboard.scoring import INFRACTIONS
from interp_e2e_driving.replay import OBSERVATION
from interp_e2e_driving.tools.drive import results as stored
from interp_e2e_driving.tools.drive.report import Course, headline, write_report
from interp_e2e_driving.tools.drive.results import Results
from interp_e2e_driving.tools.drive.trials import Setup, read_setup
from interp_e2e_driving.utils import console
from interp_e2e_driving.utils.errors import RunError, UserError

_LOG = logging.getLogger(__name__)
_TRIES = 2  # of a trial in which the simulator crashes
_AT_SIGNALS = ("Signalized", "OppositeVehicleRunningRedLight")  # how such scenarios' kinds begin


def run(
    agent: str,
    routes: str,
    out: Path,
    maps: Sequence[str] | None = None,
    seeds: int = 1,
    rules: str = "1.0",
    gin_param: Sequence[str] = (),
) -> Results:
    """The command, with its flags as arguments."""
    setup, out = read_setup(agent, routes, maps, seeds, rules, gin_param), out.expanduser()
    Results(out, setup)  # refuses other settings' results before any map is opened
    courses = _plan_all(setup)
    with stored.claimed(out):
        results, stop = Results(out, setup), threading.Event()
        left = [number for number in range(len(setup.trials)) if number not in results.records]
        if results.records:
            _LOG.info("%s holds %d of %d drives.", out, len(results.records), len(setup.trials))
        if left:
            with open_pool(*setup.pool(out / "logs", len(left))) as pool:
                results.save()
                with console.catching_signals(stop.set):
                    _Schedule(pool, results, courses, left).run(stop.is_set)
        if len(results.records) < len(setup.trials):
            raise RunError(
                f"Stopped after {len(results.records)} of {len(setup.trials)} drives. Run the "
                "same command again to go on."
            )
        write_report(results, courses)
    print(f"\n{console.aligned(headline(results))}\n\n{results.caveat}")
    print(f"See {out / stored.REPORT} and {out / stored.RESULTS}")
    if crashed := sum(r["status"] == stored.SIMULATION_CRASHED for r in results.records.values()):
        raise RunError(f"The simulator crashed in {crashed} drives. Run the command again.")
    return results


def _plan_all(setup: Setup) -> dict[str, Course]:
    """Refuses a route that cannot be driven, before any is."""
    with make_env(setup.task) as env:
        task: Any = env.unwrapped
        if not hasattr(task, "planned"):
            raise UserError(f"{setup.env_name} does not build a RouteEnv when it is given routes.")
        courses = {}
        for spec in sorted(task.routes.values(), key=lambda spec: spec.town):
            town, route = task.planned(spec.id)
            courses[spec.id] = Course(town.world.network, route)
        if setup.settings.scenarios:
            _warn_of_missing_signals(task.routes.values(), courses)
    return courses


def _warn_of_missing_signals(specs: Iterable[RouteSpec], courses: Mapping[str, Course]) -> None:
    """Some published copies of CARLA's maps have lost theirs."""
    towns = {
        spec.town
        for spec in specs
        if any(each.kind.startswith(_AT_SIGNALS) for each in spec.scenarios)
        and all(line.signal is None for line in courses[spec.id].network.stop_lines)
    }
    for town in sorted(towns):
        _LOG.warning(
            "The map of %s has no traffic lights, though its routes' scenarios expect them, so no "
            "red light can be run there. Give --maps a copy that has its signals.",
            town,
        )


class _Schedule:
    """Hands each idle worker the longest trial left, in the town that it has open if it can."""

    def __init__(
        self, pool: Pool, results: Results, courses: dict[str, Course], left: list[int]
    ) -> None:
        self._pool, self._results, self._trials = pool, results, results.setup.trials
        self._metres = {n: courses[self._trials[n].route.id].route.length for n in left}
        self._waiting = deque(sorted(left, key=lambda number: -self._metres[number]))
        self._running: dict[int, int] = {}  # by worker
        self._towns: dict[int, str] = {}
        self._shares = dict.fromkeys(left, 0.0)
        self._crashes: Counter[int] = Counter()

    def run(self, should_stop: Callable[[], bool]) -> None:
        with console.progress_bar("Driving", sum(self._metres.values())) as bar:
            while (self._waiting or self._running) and not should_stop():
                for worker in range(self._pool.size):
                    if not self._pool.is_busy(worker):
                        self._request(worker)
                for worker, piece in self._pool.poll().items():
                    self._receive(worker, piece)
                done = sum(self._metres[n] * share for n, share in self._shares.items())
                bar.update(min(done, bar.total) - bar.n)

    def _request(self, worker: int) -> None:
        if worker in self._running:
            self._pool.submit(worker, step_request(np.zeros((), np.int64)))
        elif self._waiting:
            here = (
                n for n in self._waiting if self._trials[n].route.town == self._towns.get(worker)
            )
            number = self._running[worker] = next(here, self._waiting[0])
            self._waiting.remove(number)
            self._towns[worker] = self._trials[number].route.town
            self._pool.submit(worker, reset_request(number))

    def _receive(self, worker: int, piece: Any) -> None:
        number = self._running[worker]
        if not piece.ends_episode:
            self._shares[number] = float(piece.newest[OBSERVATION + "state"][0, 0]) / 100
            return
        del self._running[worker]
        self._crashes[number] += piece.cut_off
        if piece.cut_off and self._crashes[number] < _TRIES:
            self._waiting.appendleft(number)
            return
        self._shares[number] = 1.0
        record = self._results.add(number, piece.outcome or _crashed(self._metres[number]))
        trial, score = self._trials[number], record["scores"]["score_composed"]
        line = f"Route {trial.route.id}, seed {trial.seed}: {score:.1f}. {record['status']}."
        if "error" in record["meta"]:
            _LOG.warning("%s %s", line, record["meta"]["error"])
        else:
            _LOG.info("%s", line)


def _crashed(route_length: float) -> dict[str, Any]:
    """The outcome of a trial that the simulator could not finish."""
    meta = dict.fromkeys(stored.SUMMED, 0) | {"route_length": route_length}
    record = {
        "status": stored.SIMULATION_CRASHED,
        "num_infractions": 0,
        "infractions": {name: [] for name in INFRACTIONS},
        "scores": {"score_route": 0.0, "score_penalty": 1.0, "score_composed": 0.0},
        "meta": meta | {name: [] for name in (*stored.SCENARIO_LISTS, "other_observations")},
    }
    return {"record": record, "path": [], "infractions": []}
