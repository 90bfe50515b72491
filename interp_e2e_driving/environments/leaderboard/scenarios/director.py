"""Starts a route's scenarios as the ego comes to them, and hands their doings to the world."""

import contextlib
import dataclasses
import functools
import itertools
import logging
import traceback
from dataclasses import dataclass

import numpy as np

from interp_e2e_driving.environments.driving.world import FIRST_SCRIPTED_ID, Control
from interp_e2e_driving.environments.leaderboard.route_files import ScenarioSpec
from interp_e2e_driving.environments.leaderboard.scenarios.scenario import (
    SCENARIOS,
    NoRoomError,
    Scenario,
    Script,
    build_scenario,
)
from interp_e2e_driving.environments.leaderboard.scenarios.stage import Stage, Track
from interp_e2e_driving.environments.leaderboard.state import Drive
from interp_e2e_driving.utils import registry
from interp_e2e_driving.utils.errors import UserError

_LOG = logging.getLogger(__name__)
_AFTER_CONTACT_S = 2.0
_AHEAD_M, _BEHIND_M = 5.0, 100.0  # of another's trigger, within which a scenario may be in its way
_WORLD_NEEDS = ("place_actors", "hold_signals", "clear_traffic")


@dataclass(eq=False)
class Performance:
    """One scenario on one drive."""

    spec: ScenarioSpec
    scenario: Scenario
    stage: Stage
    script: Script | None = None  # None until it starts
    started_at: float = 0.0  # s into the drive
    touched: bool = False  # whether the ego has touched one of its actors


class Director:
    def __init__(self, drive: Drive) -> None:
        self._drive = drive
        route, ids = Track(drive.route.poses[:, :2]), itertools.count(FIRST_SCRIPTED_ID)
        self._coming: list[Performance] = []
        for spec in drive.spec.scenarios:
            seed, trigger = int(drive.rng.integers(2**63)), drive.route.locate(*spec.trigger)
            if (scenario := build_scenario(spec)) is None:
                _warn_of_unknown(spec.kind)
                drive.skipped_scenarios.append(spec.kind)
            elif trigger is None:
                self._leave_out(spec, "its trigger is not on the route")
            else:
                stage = Stage(drive, route, trigger, seed, ids)
                self._coming.append(Performance(spec, scenario, stage))
        _stagger(self._coming)
        self._coming.sort(key=_start)
        if self._coming:
            registry.require(drive.world, type(drive.world).__name__, _WORLD_NEEDS)
        self.playing: list[Performance] = []
        self.played: list[Performance] = []  # all that have started and found room

    def paths(self) -> dict[int, np.ndarray]:
        """By id, where the actors that follow a track will go."""
        actors = (actor for each in self.playing for actor in each.stage.actors)
        return {actor.id: actor.path for actor in actors if actor.path is not None}

    def before_step(self, control: Control) -> Control:
        """Prepares the world's next step. Returns what becomes of the driver's `control`."""
        drive = self._drive
        while self._coming and _start(self._coming[0]) <= drive.progress:
            each = self._coming.pop(0)
            each.script, each.started_at = _script(each), drive.time
            self.playing.append(each)
            self.played.append(each)
        if not self.playing:
            return control
        everyone = self.playing
        self.playing = [each for each in everyone if self._advance(each)]
        stages = [each.stage for each in self.playing]
        drive.world.place_actors([actor.scripted() for stage in stages for actor in stage.actors])
        # Where two want one signal, the earlier is the one that the ego is still dealing with.
        drive.world.hold_signals({k: v for s in reversed(stages) for k, v in s.signals.items()})
        drive.world.clear_traffic(sorted(set().union(*(each.stage.cleared for each in everyone))))
        drive.opposite_lane_allowed = any(stage.opposite_lane_allowed for stage in stages)
        throttle = control.throttle + sum(stage.disturbance[0] for stage in stages)
        steer = control.steer + sum(stage.disturbance[1] for stage in stages)
        return dataclasses.replace(
            control, throttle=min(max(throttle, 0.0), 1.0), steer=min(max(steer, -1.0), 1.0)
        )

    def _advance(self, each: Performance) -> bool:
        """Whether it goes on."""
        drive, stage = self._drive, each.stage
        stage.cleared.clear()
        hit = {collision.actor for collision in drive.snapshot.collisions}
        if not each.touched and any(actor.id in hit for actor in stage.actors):
            each.touched = True
            if each.scenario.ends_on_contact:
                each.script = stage.wait(_AFTER_CONTACT_S)
                for actor in stage.actors:
                    actor.speed = 0.0
        if drive.time - each.started_at > each.scenario.timeout_s:
            drive.scenario_timed_out(each.spec.name)
            return False
        try:
            next(each.script)  # type: ignore[arg-type]
        except StopIteration:
            return False
        except NoRoomError as error:
            self.played.remove(each)
            self._leave_out(each.spec, str(error))
            return False
        except Exception as error:
            if type(each.scenario).__module__.startswith(__package__):
                raise
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise UserError(
                f"The scenario {each.spec.name} ({each.spec.kind}) raised {error!r} at "
                f"{place.filename}, line {place.lineno}. Correct its `play`, which must yield."
            ) from error
        return True

    def _leave_out(self, spec: ScenarioSpec, reason: str) -> None:
        _LOG.info("Route %s leaves out %s: %s.", self._drive.spec.id, spec.name, reason)
        self._drive.unplaced_scenarios.append(spec.kind)


def _script(each: Performance) -> Script:
    """Puts off the call, so that a `play` that only returns a generator fails like any other."""
    yield from each.scenario.play(each.stage)


def _stagger(performances: list[Performance]) -> None:
    """A walker who steps out while the ego flees a flow would leave no way to avoid both."""
    ordered = sorted(performances, key=lambda each: each.stage.trigger)
    for each in (each for each in ordered if each.scenario.movable):
        for other in ordered:
            if (
                other is not each
                and -_AHEAD_M < each.stage.trigger - other.stage.trigger < _BEHIND_M
            ):
                with contextlib.suppress(NoRoomError):
                    if (end := other.scenario.reserves(other.stage)) > other.stage.trigger:
                        each.stage.trigger = max(each.stage.trigger, end)


def _start(performance: Performance) -> float:
    return performance.stage.trigger - performance.scenario.early_m


@functools.cache
def _warn_of_unknown(kind: str) -> None:
    _LOG.warning(
        "Scenarios of the type %r are skipped. The known types are %s, and one of your own is "
        "named as 'package.module:Name'.",
        *(kind, ", ".join(sorted(SCENARIOS))),
    )
