"""The driving task as a Gymnasium environment, over any world."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np

from interp_e2e_driving.environments.driving import measurements, rules
from interp_e2e_driving.environments.driving.expert.planner import Expert
from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.observations import Frame, Observer, observation_space
from interp_e2e_driving.environments.driving.random_routes import RandomRoutes
from interp_e2e_driving.environments.driving.roundabouts import RoundaboutRoutes
from interp_e2e_driving.environments.driving.route import Route, RouteTracker
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.vector import allow_ragged_boxes
from interp_e2e_driving.environments.driving.world import (
    Control,
    RoadNetwork,
    Snapshot,
    SpawnBlockedError,
    World,
    WorldLostError,
)
from interp_e2e_driving.environments.wrappers import refuse_options
from interp_e2e_driving.utils import registry
from interp_e2e_driving.utils.errors import RunError, UserError, unknown_name

Observation = dict[str, np.ndarray]

allow_ragged_boxes()


@dataclass
class _Episode:
    tracker: RouteTracker
    history: deque[Snapshot]
    odometry_rng: np.random.Generator
    expert: Expert | None = None  # made when it is first asked
    steps: int = 0
    distance: float = 0.0
    collided: bool = False
    out_of_lane: bool = False
    arrived: bool = False

    @property
    def terminated(self) -> bool:
        return self.collided or self.out_of_lane or self.arrived


class DrivingEnv(gymnasium.Env):
    """Follow a route through traffic. It owns `world`, and closes it."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        world: World,
        settings: DrivingSettings,
        render_mode: str | None = None,
        reward: Any = None,
    ) -> None:
        """`reward` is a function of a `WorldStep`, or its 'package.module:name'."""
        self.world, self.settings, self.render_mode = world, settings, render_mode
        self.metadata = {**self.metadata, "render_fps": 1 / (settings.dt * settings.action_repeat)}
        self.action_space = rules.action_space(settings)
        self.observation_space = observation_space(settings)
        self._episode: _Episode | None = None
        self._frame: Frame | None = None
        needed = ("network", "reset", "step", "camera", "lidar", "close")
        counts = ("lidar_hits",) if settings.streets else ()
        registry.require(world, type(world).__name__, (*needed, *counts))
        try:
            if settings.routes is not None:
                raise UserError(
                    "DrivingEnv keeps a lane, and takes no `routes`. For those, build "
                    "interp_e2e_driving.environments.leaderboard.env.RouteEnv on this world."
                )
            if render_mode not in (None, "rgb_array"):
                raise unknown_name("render_mode", render_mode, ["rgb_array"])
            self._reward = rules.reward_function(reward)
            self._observer = Observer(world, settings)
            self._graph = LaneGraph(world.network)
            self._planner = _planner(world.network, settings)
        except BaseException:
            world.close()
            raise

    @classmethod
    def make(
        cls,
        world: Callable[[Any], World],
        settings_class: type[DrivingSettings] = DrivingSettings,
        render_mode: str | None = None,
        reward: Any = None,
        **settings: Any,
    ) -> "DrivingEnv":
        """The task in `world(checked settings)`, from the keywords of `gymnasium.make`."""
        checked = settings_class.from_mapping(settings)
        return cls(world(checked), checked, render_mode, reward)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Starts an episode, with the ego at rest on a new route."""
        refuse_options(options)
        super().reset(seed=seed)
        self._episode = self._frame = None
        # One draw an episode, so that a blocked spawn does not shift the episodes after it.
        rng = np.random.default_rng(self.np_random.integers(2**63))
        route, snapshot = self._spawn(rng)
        history = deque([snapshot], maxlen=self.settings.max_past_step)
        self._episode = episode = _Episode(RouteTracker(route), history, rng)
        episode.tracker.update(snapshot.ego_box)
        self._frame = Frame(self._observer, list(history), episode.tracker, np.zeros(3, np.float32))
        self._frame.ask_expert = lambda: self._ask_expert(episode)
        return self._frame.observation(), self._frame.info()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Holds `action` for `action_repeat` steps of the world, or until the episode ends."""
        if self._episode is None or self._frame is None:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        episode, control = self._episode, rules.to_control(action, self.settings)
        before, steps_before, reward = episode.history[-1].ego_box, episode.steps, 0.0
        try:
            for _ in range(self.settings.action_repeat):
                reward += self._advance(episode, control)
                if episode.terminated or self._out_of_time(episode):
                    break
        except WorldLostError:
            # The last frame stands in. The episode has no outcome, so it has no metrics.
            self._episode = None
            info = {**self._frame.info(), "cut_off": True}
            return self._frame.observation(), reward, False, True, info
        after = episode.history[-1].ego_box
        odometry = measurements.odometry(before, after, episode.odometry_rng)
        taken = episode.steps - steps_before
        self._frame = Frame(self._observer, list(episode.history), episode.tracker, odometry, taken)
        self._frame.ask_expert = lambda: self._ask_expert(episode)
        info = self._frame.info()
        truncated = not episode.terminated and self._out_of_time(episode)
        if episode.terminated or truncated:
            info["episode_metrics"] = self._metrics(episode)
        return self._frame.observation(), reward, episode.terminated, truncated, info

    def render(self) -> Any:
        """Bird's-eye view, lidar and camera side by side, each `display_size` pixels square."""
        if self._frame is None:
            raise gymnasium.error.ResetNeeded("Call reset() before render().")
        return self._frame.panels(self.settings.display_size)

    def close(self) -> None:
        """Frees the world. Safe to repeat."""
        self._episode = self._frame = None
        self.world.close()

    def _spawn(self, rng: np.random.Generator) -> tuple[Route, Snapshot]:
        for _ in range(self.settings.max_ego_spawn_times):
            route = self._planner.plan(rng)
            x, y, yaw = route.poses[0].tolist()
            try:
                return route, self.world.reset(int(rng.integers(2**31)), (x, y, yaw), route.lanes)
            except SpawnBlockedError:
                continue
        raise RunError(
            f"The ego found no free place in {self.settings.max_ego_spawn_times} tries. Lower "
            "number_of_vehicles, or raise max_ego_spawn_times."
        )

    def _advance(self, episode: _Episode, control: Control) -> float:
        """Takes one step of the world, and returns its reward."""
        snapshot, tracker = self.world.step(control), episode.tracker
        episode.steps += 1
        episode.distance += math.dist(snapshot.ego_box[:2], episode.history[-1].ego_box[:2])
        episode.history.append(snapshot)
        tracker.update(snapshot.ego_box)
        episode.collided = bool(snapshot.collided)
        offset = tracker.lane_offset()
        episode.out_of_lane = bool(abs(offset) > self.settings.out_lane_thres)
        episode.arrived = tracker.arrived
        step = rules.WorldStep(
            speed=tracker.speed_along_lane(snapshot.ego_velocity),
            steer=control.steer,
            collided=episode.collided,
            out_of_lane=episode.out_of_lane,
            desired_speed=self.settings.desired_speed,
            lane_offset=offset,
            arrived=episode.arrived,
            dt=self.settings.dt,
            control=control,
            snapshot=snapshot,
            tracker=tracker,
        )
        return self._reward(step)

    def _ask_expert(self, episode: _Episode) -> np.ndarray:
        tracker, time = episode.tracker, episode.steps * self.settings.dt
        episode.expert = episode.expert or Expert(self._graph, tracker.route, self.settings)
        return episode.expert.action(episode.history[-1], tracker.progress, time)

    def _out_of_time(self, episode: _Episode) -> bool:
        outran_the_plan = episode.tracker.at_end and math.isinf(episode.tracker.route.finish)
        return episode.steps >= self.settings.max_time_episode or outran_the_plan

    def _metrics(self, episode: _Episode) -> dict[str, float]:
        metrics = {
            "distance_m": episode.distance,
            "mean_speed_mps": episode.distance / (episode.steps * self.settings.dt),
            "collision": float(episode.collided),
            "lane_departure": float(episode.out_of_lane),
        }
        if self.settings.task_mode == "roundabout":
            failed = episode.collided or episode.out_of_lane
            metrics["success"] = float(episode.arrived and not failed)
        return metrics


def _planner(network: RoadNetwork, settings: DrivingSettings) -> RandomRoutes | RoundaboutRoutes:
    graph = LaneGraph(network)  # of its own, since other vehicles do take the tight turns
    graph.drop_tight_turns()
    if settings.task_mode == "roundabout":
        return RoundaboutRoutes(graph)
    return RandomRoutes(graph, settings)
