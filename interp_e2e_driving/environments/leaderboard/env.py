"""The leaderboard's task as a Gymnasium environment, over any world."""

import dataclasses
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np

from interp_e2e_driving.environments.driving import measurements, rules
from interp_e2e_driving.environments.driving.env import DrivingEnv, Observation
from interp_e2e_driving.environments.driving.expert.planner import Expert
from interp_e2e_driving.environments.driving.observations import Observer, observation_space
from interp_e2e_driving.environments.driving.route import RouteTracker
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.world import (
    Control,
    Snapshot,
    SpawnBlockedError,
    Weather,
    WorldLostError,
)
from interp_e2e_driving.environments.leaderboard import route_sets
from interp_e2e_driving.environments.leaderboard.guidance import Guide, RouteFrame
from interp_e2e_driving.environments.leaderboard.planning import FOLLOW_LANE, DenseRoute
from interp_e2e_driving.environments.leaderboard.random_routes import draw_route
from interp_e2e_driving.environments.leaderboard.referee import Referee
from interp_e2e_driving.environments.leaderboard.route_files import RouteSpec
from interp_e2e_driving.environments.leaderboard.scenarios import Director, check_scenarios
from interp_e2e_driving.environments.leaderboard.state import Drive
from interp_e2e_driving.environments.leaderboard.towns import OpenTown, Towns
from interp_e2e_driving.utils.errors import RunError, UserError, unknown_name

_SPAWN_TRIES = 20
_SHORTEST_STRETCH_M = 100
_WEATHER_EVERY_M = 20
_RUNNING_A_LINE_COST = 100.0  # half of what a collision costs
_COUNTED = ("collisions_pedestrian", "collisions_vehicle", "collisions_layout", "red_light")


@dataclass(frozen=True, eq=False)
class RouteStep(rules.WorldStep):
    """What a reward function is given on a route. `collided` is true once for each collision."""

    progress: float = 0.0  # m of the route gained in this step
    infractions: tuple[str, ...] = ()  # the names of those that this step has added

    @property
    def default_reward(self) -> float:
        lines = sum(name in ("red_light", "stop_infraction") for name in self.infractions)
        return super().default_reward - _RUNNING_A_LINE_COST * lines


@dataclass(eq=False)
class _Episode:
    drive: Drive
    referee: Referee
    guide: Guide
    observer: Observer
    tracker: RouteTracker
    history: deque[Snapshot]
    odometry_rng: np.random.Generator
    skipped_m: int  # of the route, before the episode's start
    director: Director
    weather: Weather | None = None
    expert: Expert | None = None  # made when it is first asked

    def ask_expert(self) -> np.ndarray:
        drive, marks = self.drive, (self.drive.route.lane_at, self.drive.route.stops)
        self.expert = self.expert or Expert(drive.graph, drive.route, drive.settings, marks)
        return self.expert.action(drive.snapshot, drive.progress, drive.time, self.director.paths())

    def ask_path(self, metres: int) -> np.ndarray:
        assert self.expert is not None, "it plans its path as it chooses an action"
        return self.expert.path(self.drive.snapshot, self.drive.progress, metres)


class RouteEnv(gymnasium.Env):
    """Drive a route to its end, by the rules of the road.

    `world` builds a `RouteWorld` from the settings, in which `town` is then a route's. At most
    `open_towns` worlds exist at a time.
    """

    metadata = DrivingEnv.metadata

    def __init__(
        self,
        world: Callable[[Any], Any],
        settings: DrivingSettings,
        render_mode: str | None = None,
        reward: Any = None,
        open_towns: int = 1,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise unknown_name("render_mode", render_mode, ["rgb_array"])
        if settings.routes is None:
            raise UserError("RouteEnv needs the setting `routes`, such as 'random'.")
        self.settings, self.render_mode = settings, render_mode
        self.metadata = {**self.metadata, "render_fps": 1 / (settings.dt * settings.action_repeat)}
        self.action_space = rules.action_space(settings)
        self.observation_space = observation_space(settings)
        self._reward = rules.reward_function(reward)
        drawn = settings.routes == route_sets.RANDOM
        self.routes = {} if drawn else {r.id: r for r in route_sets.chosen_routes(settings)}
        self._towns = Towns(world, settings, open_towns)
        self._episode: _Episode | None = None
        self._frame: RouteFrame | None = None
        for spec in self.routes.values():
            route_sets.find_map(spec, settings)
            if settings.scenarios:
                check_scenarios(spec)

    @property
    def drive(self) -> Drive:
        """The episode's truth."""
        return self._running.drive

    @property
    def referee(self) -> Referee:
        return self._running.referee

    @property
    def director(self) -> Director:
        return self._running.director

    @property
    def frame(self) -> RouteFrame:
        """The latest instant, which can make any observation."""
        if self._frame is None:
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        return self._frame

    def planned(self, route_id: str) -> tuple[OpenTown, DenseRoute]:
        """Opens a route's town and plans the route. Raises `UserError` if it cannot be driven."""
        if route_id not in self.routes:
            raise unknown_name("route", route_id, self.routes)
        town = self._towns.of_route(self.routes[route_id])
        return town, town.route(self.routes[route_id])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Starts at rest on a route: `options={"route": id}`, or else one drawn by the seed."""
        for name in set(options or ()) - {"route"}:
            raise unknown_name("option of reset()", name, ["route"])
        super().reset(seed=seed)
        self._episode = self._frame = None
        rng = np.random.default_rng(self.np_random.integers(2**63))
        choice, spawn, staging, noise = rng.spawn(4)
        town, spec, whole = self._choose((options or {}).get("route"), choice)
        skipped, route, snapshot = self._spawn(town, spec, whole, spawn)
        kept = [s for s in spec.scenarios if not skipped or route.locate(*s.trigger) is not None]
        spec = dataclasses.replace(spec, scenarios=tuple(kept) if self.settings.scenarios else ())
        drive = Drive(town.world, town.index, spec, route, self.settings, staging, snapshot)
        history = deque([snapshot], maxlen=self.settings.max_past_step)
        parts = Referee(drive), Guide(drive), town.observer, RouteTracker(route), history
        self._episode = episode = _Episode(drive, *parts, noise, skipped, Director(drive))
        episode.tracker.update(snapshot.ego_box)
        self._apply_weather(episode)
        return self._observe(episode, np.zeros(3, np.float32), None, [])

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Holds `action` for `action_repeat` steps of the world, or until the episode ends."""
        episode, control = self._running, rules.to_control(action, self.settings)
        drive, referee = episode.drive, episode.referee
        if referee.over:
            raise gymnasium.error.ResetNeeded("The route is over. Call reset().")
        before, steps_before, reward = drive.snapshot.ego_box, drive.steps, 0.0
        fresh: list[str] = []
        try:
            for _ in range(self.settings.action_repeat):
                step = self._advance(episode, control)
                reward, fresh = reward + self._reward(step), [*fresh, *step.infractions]
                if referee.over or self._out_of_steps(drive):
                    break
        except WorldLostError:
            # The last frame stands in. The episode has no outcome, so it has no metrics.
            self._episode = None
            return self.frame.observation(), reward, False, True, {"cut_off": True}
        odometry = measurements.odometry(before, drive.snapshot.ego_box, episode.odometry_rng)
        observation, info = self._observe(episode, odometry, drive.steps - steps_before, fresh)
        terminated = referee.over and referee.ending != "route_timeout"
        truncated = not terminated and (referee.over or self._out_of_steps(drive))
        if terminated or truncated:
            info["episode_metrics"] = _metrics(drive, referee)
        return observation, reward, terminated, truncated, info

    def render(self) -> Any:
        """Bird's-eye view, lidar and camera side by side, each `display_size` pixels square."""
        return self.frame.panels(self.settings.display_size)

    def close(self) -> None:
        """Frees the worlds. Safe to repeat."""
        self._episode = self._frame = None
        self._towns.close()

    @property
    def _running(self) -> _Episode:
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        return self._episode

    def _choose(
        self, route_id: object, rng: np.random.Generator
    ) -> tuple[OpenTown, RouteSpec, DenseRoute]:
        if route_id is None and not self.routes:
            town = self._towns.named(self.settings.town)
            rate = self.settings.junction_scenario_rate
            return town, *draw_route(town.index, rng, route_sets.RANDOM, junction_rate=rate)
        name = str(rng.choice(list(self.routes)) if route_id is None else route_id)
        town, route = self.planned(name)
        return town, self.routes[name], route

    def _spawn(
        self, town: OpenTown, spec: RouteSpec, whole: DenseRoute, rng: np.random.Generator
    ) -> tuple[int, DenseRoute, Snapshot]:
        """The metres of the route that are skipped, the rest of it, and the first snapshot."""
        starts = np.zeros(1, np.int64)
        if not self.settings.whole_routes:
            plain = whole.commands[:-_SHORTEST_STRETCH_M] == FOLLOW_LANE
            starts = np.union1d(starts, np.flatnonzero(plain))
        for _ in range(min(self.settings.max_ego_spawn_times, _SPAWN_TRIES)):
            skipped = int(rng.choice(starts))
            route = whole.after(skipped)
            x, y, yaw = route.poses[0].tolist()
            try:
                snapshot = town.world.reset(int(rng.integers(2**31)), (x, y, yaw), route.lanes)
            except SpawnBlockedError:
                continue
            return skipped, route, snapshot
        raise RunError(f"The start of route {spec.id} is blocked. Move its first point.")

    def _advance(self, episode: _Episode, control: Control) -> RouteStep:
        drive, tracker, progress = episode.drive, episode.tracker, episode.drive.progress
        drive.advance(drive.world.step(episode.director.before_step(control)))
        snapshot = drive.snapshot
        episode.history.append(snapshot)
        tracker.update(snapshot.ego_box)
        names = tuple(infraction.name for infraction in episode.referee.check())
        if drive.progress // _WEATHER_EVERY_M > progress // _WEATHER_EVERY_M:
            self._apply_weather(episode)
        return RouteStep(
            speed=tracker.speed_along_lane(snapshot.ego_velocity),
            steer=control.steer,
            collided=any(name.startswith("collisions_") for name in names),
            out_of_lane=episode.referee.outside_lanes,
            desired_speed=self.settings.desired_speed,
            lane_offset=tracker.lane_offset(),
            arrived=episode.referee.completed,
            dt=self.settings.dt,
            control=control,
            snapshot=snapshot,
            tracker=tracker,
            progress=drive.progress - progress,
            infractions=names,
        )

    def _apply_weather(self, episode: _Episode) -> None:
        drive, skipped = episode.drive, episode.skipped_m
        weather = drive.spec.weather_at((skipped + drive.progress) / (skipped + drive.route.length))
        if (
            weather is not None
            and weather != episode.weather
            and hasattr(drive.world, "set_weather")
        ):
            episode.weather = weather
            drive.world.set_weather(weather)

    def _observe(
        self, episode: _Episode, odometry: np.ndarray, steps: int | None, fresh: list[str]
    ) -> tuple[Observation, dict[str, Any]]:
        self._frame = frame = RouteFrame(
            episode.guide, episode.observer, list(episode.history), episode.tracker, odometry, steps
        )
        frame.ask_expert, frame.ask_path = episode.ask_expert, episode.ask_path
        info = frame.info() | {
            "route_id": episode.drive.spec.id,
            "route_completion": episode.referee.completion,
            "infractions": fresh,
        }
        return frame.observation(), info

    def _out_of_steps(self, drive: Drive) -> bool:
        return not self.settings.whole_routes and drive.steps >= self.settings.max_time_episode


def _metrics(drive: Drive, referee: Referee) -> dict[str, float]:
    penalty = drive.rules.penalty(drive.infractions)
    counts = Counter(infraction.name for infraction in drive.infractions)
    metrics = {
        "distance_m": drive.progress,
        "mean_speed_mps": drive.progress / drive.time,
        "collision": float(any(name.startswith("collisions_") for name in counts)),
        "infraction_penalty": penalty,
        **{name: float(counts[name]) for name in (*_COUNTED, "stop_infraction")},
    }
    if drive.settings.whole_routes:  # a stretch is cut off before it can be completed
        metrics["route_completion"] = referee.completion
        metrics["driving_score"] = referee.completion * penalty
    return metrics
