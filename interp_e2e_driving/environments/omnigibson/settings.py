"""The settings of `omnigibson-v0`. This module does not need OmniGibson."""

from dataclasses import dataclass
from typing import Any

from interp_e2e_driving.environments.robots import RobotSettings, mapping, names, one_of
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError

# Those of OmniGibson's that are arrays of a fixed size.
CAMERA_MODALITIES = (
    "rgb",
    "depth",
    "depth_linear",
    "normal",
    "flow",
    "seg_semantic",
    "seg_instance",
    "seg_instance_id",
)
MODALITIES = (*CAMERA_MODALITIES, "scan", "occupancy_grid", "proprio")
SHAPING = ("modalities", "image_size", "obs_channels", "action_repeat", "max_depth")


@dataclass(frozen=True)
class OmniGibsonSettings(RobotSettings):
    """A setting that is None leaves the matter to `config_file`, or else to the default."""

    config_file: str | None = None  # an OmniGibson YAML file
    scene: str | dict[str, Any] | None = None  # a scene model's name, or the `scene` section
    robots: tuple[str | dict[str, Any], ...] | None = None  # each a type, or a robot's section
    task: str | dict[str, Any] | None = None  # a type, or the `task` section
    modalities: tuple[str, ...] | None = None  # of every robot
    image_size: int | None = None  # px along each side
    camera: str | None = None  # part of the name of the sensor that is `camera`; None is the eyes
    max_depth: float = 10.0  # m; also given where nothing is hit
    max_time_episode: int | None = 500  # steps of the simulator, so before action repeat
    gpu_id: int | None = None  # None is the GPU that Ray or CUDA_VISIBLE_DEVICES assigns

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("config_file", "camera"):
            self._check_optional(name, checks.text)
        for name in ("scene", "task"):
            self._check_optional(name, _section)
        self._check_optional("robots", _robots)
        self._check_optional("modalities", names)
        for modality in self.modalities or ():
            one_of("modality", modality, MODALITIES)
        self._check_optional("image_size", checks.whole, 8, 4096)
        self._check("max_depth", checks.real, 0.01, 1e6)
        self._check_optional("gpu_id", checks.whole, 0, 255)


def _section(name: str, value: object) -> str | dict[str, Any]:
    if isinstance(value, str):
        return checks.text(name, value)
    section = mapping(f"{name}, unless it is a name,", value)
    if not section.keys() & {"type", "model"}:  # OmniGibson 3 names a robot by its model
        raise UserError(f"{name} needs a 'type', as in OmniGibson's YAML files.")
    return section


def _robots(name: str, value: object) -> tuple[str | dict[str, Any], ...]:
    return tuple(_section(f"Each entry of {name}", robot) for robot in checks.items(name, value))
