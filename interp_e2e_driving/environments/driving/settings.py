"""The settings of the driving task, checked once and shared by every world."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from interp_e2e_driving.environments.driving import keys, lidar_patterns
from interp_e2e_driving.environments.driving.rig import Lidar, Rig
from interp_e2e_driving.environments.driving.rig_source import load_rig
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError, unknown_name

TASK_MODES = ("random", "roundabout")
RULES = ("1.0", "2.1")
STREET_DENSITIES = ("street_parking", "street_pedestrians", "street_cyclists", "street_clutter")
# Each with its usual share of the kerbs.
STREET_DISTRICTS = {
    "old_town": 24.0,
    "suburb": 28.0,
    "car_park": 9.0,
    "yard": 7.0,
    "building_site": 3.0,
    "square": 14.0,
    "park": 8.0,
    "country": 7.0,
}
MIN_IMAGE_SIZE = 8
MAX_IMAGE_SIZE = 1024

_Settings = TypeVar("_Settings", bound="DrivingSettings")


@dataclass(frozen=True)
class DrivingSettings:
    """Every value survives JSON: a list is accepted wherever a tuple is shown."""

    town: str | None = None  # a map's name or path; None is the world's default
    task_mode: str = "random"  # or "roundabout"
    number_of_vehicles: int = 100  # besides the ego
    number_of_walkers: int = 0  # pedestrians
    dt: float = 0.1  # s for each step of the world
    max_time_episode: int = 500  # steps of the world, so before action repeat
    obs_range: float = 32.0  # m along each side of a bird's-eye image
    d_behind: float = 12.0  # m from the image's bottom edge up to the ego
    lidar_bin: float = 0.5  # m for each pixel
    pixor: bool = True  # whether vh_clas, vh_regr and pixor_state are offered
    pixor_size: int = 64  # label cells along each side
    discrete: bool = False  # whether an action is an index into discrete_acc × discrete_steer
    discount: float = 1.0  # for the trainer's time steps; the task itself does not use it
    discrete_acc: tuple[float, ...] = (-3.0, 0.0, 3.0)  # m/s²
    discrete_steer: tuple[float, ...] = (-0.2, 0.0, 0.2)  # share of full lock, left positive
    continuous_accel_range: tuple[float, ...] = (-3.0, 3.0)  # m/s², lowest and highest
    continuous_steer_range: tuple[float, ...] = (-0.3, 0.3)  # share of full lock, left positive
    desired_speed: float = 8.0  # m/s; going faster is penalised
    out_lane_thres: float = 2.7  # m from the route at which the episode ends
    max_waypt: int = 12  # waypoints ahead, 5 m apart
    target_waypt_index: int = 5  # accepted for old configurations; has no effect
    display_route: bool = True  # draws the true route into the bird's-eye images
    display_size: int = 256  # px along each panel of `render()`
    max_past_step: int = 1  # steps of boxes in `birdeye`, the present one included
    max_ego_spawn_times: int = 200  # tries at finding the ego a free place
    obs_channels: tuple[str, ...] | None = None  # None is the images, vectors and PIXOR labels
    action_repeat: int = 1  # steps of the world for each action; their rewards are summed
    # The cameras and the lidar: a dict, a JSON file, or a data set's or run's folder.
    rig: Rig | None = None
    number_of_cyclists: int = 0  # besides `number_of_vehicles`
    jam_rate: float = 0.0  # the town only: of episodes whose vehicles queue along the ego's route
    streets: bool = False  # the town only: lifelike streets and lidars, new in each episode
    # Those that the streets draw from, such as {"hdl64e": 3, "vlp16": 1}; None is a usual mix.
    lidars: lidar_patterns.Mix | None = None
    traffic_radius: float | None = None  # m round the ego that hold all traffic; None is the map
    # Drives the leaderboard's task: a route file, a built-in town's name, or "random" in `town`.
    routes: str | None = None
    maps: tuple[str, ...] | None = None  # folders in which a route's town is `<town>.xodr`
    only_routes: tuple[str, ...] | None = None  # ids or towns; None is all of the file's routes
    rules: str = "1.0"  # or "2.1": the leaderboard's version, by which a route is scored
    scenarios: bool = True  # whether a route's scenarios are staged
    whole_routes: bool = True  # False starts anywhere on a route, and ends at max_time_episode
    junction_scenario_rate: float = 0.0  # of a random route's junctions, that get one for sure
    chase_camera: bool = False  # follows the ego for the clips of drive.py; no agent sees it
    expert_brakes_for_scenarios: bool = True  # False hides their actors from it, to test their bite
    street_parking: float = 1.0  # times the streets' usual share of parking places that are taken
    street_pedestrians: float = 1.0  # times the streets' usual number
    street_cyclists: float = 1.0  # times the streets' usual number
    street_clutter: float = 1.0  # times the streets' usual number of bushes, bins, signs and so on
    # The kinds of street, such as {"old_town": 3, "country": 1}; None is a usual mix of all.
    street_districts: tuple[tuple[str, float], ...] | None = None
    # For the town's cameras: "night", "rain", "fog", "dusk", "rainy_night", "foggy_night", "day",
    # a list of them from which each episode draws, or "random" for all. None is "day".
    weather: str | tuple[str, ...] | None = None
    left_hand_traffic: bool = False  # the town only; False leaves the side of the road to the map

    def __post_init__(self) -> None:
        self._check_world()
        self._check_routes()
        self._check_actions()
        self._check_observations()
        self._check_image_size()
        object.__setattr__(self, "rig", load_rig(self.rig))
        self._check_channels()
        self._check_streets()
        if isinstance(self.weather, list):  # each world checks the names, as it has its own
            object.__setattr__(self, "weather", tuple(self.weather))

    @classmethod
    def from_mapping(cls: type[_Settings], values: Mapping[str, Any]) -> _Settings:
        """Builds the settings from a user's keys, and names a key that does not exist."""
        valid = [field.name for field in dataclasses.fields(cls)]
        for name in values:
            if name not in valid:
                raise unknown_name("driving setting", name, valid)
        return cls(**values)

    @property
    def image_size(self) -> int:
        """Pixels along each side of the bird's-eye images, and of the default camera's."""
        return round(self.obs_range / self.lidar_bin)

    @property
    def sensor_rig(self) -> Rig:
        """The rig in force: `rig`, or the default one with a camera of `image_size`."""
        return self.rig or Rig.default(self.image_size)

    @property
    def channels(self) -> tuple[str, ...]:
        """The observation keys that the task makes."""
        if self.obs_channels is not None:
            return self.obs_channels
        if self.routes is not None:
            return (*self.sensor_rig.cameras_by_key, "lidar", "odometry", *keys.GUIDANCE)
        left_out = {*keys.CHANNELS, keys.EXPERT_ACTION} - set(keys.DEFAULT_CHANNELS)
        if not self.pixor:
            left_out |= set(keys.PIXOR_LABELS)
        return tuple(key for key in self.possible_channels if key not in left_out)

    @property
    def possible_channels(self) -> tuple[str, ...]:
        """The keys that `obs_channels` may name, with those of this rig's cameras."""
        others = [key for key in keys.CHANNELS if key != "camera"]
        on_routes = () if self.routes is None else keys.ROUTE_CHANNELS
        return (*self.sensor_rig.cameras_by_key, *others, *on_routes, keys.EXPERT_ACTION)

    @property
    def street_changes(self) -> dict[str, Any]:
        """The settings of the streets' contents that are not the usual ones, as JSON holds them."""
        changes = {name: value for name in STREET_DENSITIES if (value := getattr(self, name)) != 1}
        if self.street_districts is not None:
            changes["street_districts"] = [list(pair) for pair in self.street_districts]
        return changes

    def _check(self, name: str, check: Callable[..., object], *limits: float) -> None:
        """Checks a field and stores its plain form."""
        object.__setattr__(self, name, check(name, getattr(self, name), *limits))

    def _check_world(self) -> None:
        if self.town is not None:
            self._check("town", checks.text)
        if self.task_mode not in TASK_MODES:
            raise unknown_name("task_mode", self.task_mode, TASK_MODES)
        self._check("number_of_vehicles", checks.whole, 0, 5000)
        self._check("number_of_walkers", checks.whole, 0, 5000)
        self._check("number_of_cyclists", checks.whole, 0, 5000)
        self._check("jam_rate", checks.real, 0.0, 1.0)
        self._check("left_hand_traffic", checks.flag)
        if self.traffic_radius is not None:
            self._check("traffic_radius", checks.real, 50.0, 100_000.0)
        self._check("dt", checks.real, 0.01, 1.0)
        self._check("max_time_episode", checks.whole, 1, 1_000_000)
        self._check("max_ego_spawn_times", checks.whole, 1, 100_000)
        self._check("discount", checks.real, 0.0, 1.0)
        self._check("desired_speed", checks.real, 0.0, 100.0)
        self._check("out_lane_thres", checks.real, 0.1, 1000.0)
        self._check("max_waypt", checks.whole, 2, 200)
        self._check("target_waypt_index", checks.whole, 0, 200)

    def _check_streets(self) -> None:
        self._check("streets", checks.flag)
        for name in STREET_DENSITIES:
            self._check(name, checks.real, 0.0, 5.0)
        if self.street_districts is not None:
            known = list(STREET_DISTRICTS)
            mix = checks.mix("street_districts", self.street_districts, "district", known)
            object.__setattr__(self, "street_districts", mix)
        if self.street_changes and not self.streets:
            name = next(iter(self.street_changes))
            raise UserError(f"{name} changes only the town's streets. Set streets=True too.")
        if self.lidars is None:
            return
        self._check("lidars", lidar_patterns.check_mix)
        if not self.streets:
            raise UserError("Only the town's streets draw from lidars. Set streets=True too.")
        if self.sensor_rig.lidar != Lidar():
            raise UserError("Both lidars and the rig say which lidar to use. Leave one out.")

    def _check_routes(self) -> None:
        if str(self.rules) not in RULES:
            raise unknown_name("rules", self.rules, RULES)
        object.__setattr__(self, "rules", str(self.rules))
        self._check("scenarios", checks.flag)
        self._check("expert_brakes_for_scenarios", checks.flag)
        self._check("whole_routes", checks.flag)
        self._check("junction_scenario_rate", checks.real, 0.0, 1.0)
        self._check("chase_camera", checks.flag)
        for name in ("maps", "only_routes"):
            if getattr(self, name) is not None:
                self._check(name, _names)
        if self.routes is not None:
            self._check("routes", checks.text)
            object.__setattr__(self, "display_route", False)  # the leaderboard paints nothing

    def _check_actions(self) -> None:
        self._check("discrete", checks.flag)
        self._check("discrete_acc", checks.reals)
        self._check("discrete_steer", checks.reals, -1.0, 1.0)
        self._check("continuous_accel_range", checks.interval)
        self._check("continuous_steer_range", checks.interval, -1.0, 1.0)
        self._check("action_repeat", checks.whole, 1, 1000)

    def _check_observations(self) -> None:
        self._check("obs_range", checks.real, 4.0, 200.0)
        self._check("d_behind", checks.real, 0.0, self.obs_range)
        self._check("lidar_bin", checks.real, 0.001, self.obs_range)
        self._check("pixor", checks.flag)
        self._check("pixor_size", checks.whole, MIN_IMAGE_SIZE, MAX_IMAGE_SIZE)
        self._check("display_route", checks.flag)
        self._check("display_size", checks.whole, MIN_IMAGE_SIZE, 4096)
        self._check("max_past_step", checks.whole, 1, 100)

    def _check_image_size(self) -> None:
        size = self.obs_range / self.lidar_bin
        if abs(size - round(size)) > 1e-6 or not MIN_IMAGE_SIZE <= round(size) <= MAX_IMAGE_SIZE:
            raise UserError(
                f"The image size is obs_range / lidar_bin = {self.obs_range:g} / "
                f"{self.lidar_bin:g} = {size:g} pixels, but must be a whole number from "
                f"{MIN_IMAGE_SIZE} to {MAX_IMAGE_SIZE}. For 64 pixels, set lidar_bin to "
                f"{self.obs_range / 64}."
            )

    def _check_channels(self) -> None:
        if self.obs_channels is None:
            return
        names = checks.items("obs_channels", self.obs_channels)
        for name in names:
            if name == "camera" and not self.sensor_rig.cameras:
                raise UserError(
                    "The rig has no camera. Give it one, or leave 'camera' out of the "
                    "observations (in a run, out of train_eval.input_names)."
                )
            if name in keys.ROUTE_CHANNELS and self.routes is None:
                raise UserError(
                    f"The observation {name!r} exists only on routes. Set `routes`, such as to "
                    "'riverside' (in a run, add envs/routes.gin)."
                )
            if name not in self.possible_channels:
                raise unknown_name("observation", name, self.possible_channels)
            if name in keys.PIXOR_LABELS and not self.pixor:
                raise UserError(f"The observation {name!r} needs pixor=True.")
        object.__setattr__(self, "obs_channels", tuple(dict.fromkeys(names)))


def _names(name: str, value: object) -> tuple[str, ...]:
    """One name or a list of them. A route's id may be given as a number."""
    entries = checks.items(name, value) if isinstance(value, list | tuple) else (value,)
    return tuple(checks.text(name, str(x) if type(x) is int else x) for x in entries)
