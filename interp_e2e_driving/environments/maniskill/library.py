"""Loads ManiSkill and builds its tasks, with a message for each thing that can be missing."""

import contextlib
import copy
import difflib
import importlib
import io
import logging
import os
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium

from interp_e2e_driving.environments.maniskill import physx
from interp_e2e_driving.environments.maniskill.settings import ManiSkillSettings
from interp_e2e_driving.utils.errors import UserError

logger = logging.getLogger(__name__)

_DRIVER_VARIABLES = ("VK_ICD_FILENAMES", "VK_DRIVER_FILES")
_GPU_PHYSICS = ("physx_cuda", "gpu", "cuda")  # ManiSkill's names for it
_NO_VULKAN = re.compile(r"vk::|vulkan|rendering device|physical device", re.IGNORECASE)


def load() -> ModuleType:
    """Imports ManiSkill, and returns torch."""
    try:
        torch = importlib.import_module("torch")
        if not torch.cuda.is_available():
            _offer_software_vulkan()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # SAPIEN says that it uses its own Vulkan loader
            importlib.import_module("mani_skill.envs")
    except ImportError as error:
        raise UserError(
            f"maniskill-v0 needs ManiSkill ({error}). Install it with `scripts/setup.sh maniskill`."
        ) from error
    return torch


def make_task(settings: ManiSkillSettings) -> tuple[Any, int | None]:
    """ManiSkill's own environment without wrappers, and its time limit in steps."""
    has_gpu = load().cuda.is_available()
    name, spec = _find(settings.task)
    arguments = {
        "num_envs": settings.num_envs,
        "obs_mode": _obs_mode(settings, spec.cls.SUPPORTED_OBS_MODES),
        "sim_backend": _sim_backend(settings, has_gpu),
        "render_backend": "gpu" if has_gpu else "cpu",
        **({"control_mode": settings.control_mode} if settings.control_mode else {}),
        **(settings.make_kwargs or {}),
    }
    if settings.num_envs > 1 or str(arguments["sim_backend"]).partition(":")[0] in _GPU_PHYSICS:
        physx.require()
    sizes = {
        "sensor_configs": settings.image_size,
        "human_render_camera_configs": settings.video_size,
    }
    env = _build(name, arguments, sizes)
    # A camera with a calibration would be cropped, so it keeps its size and we scale its images.
    configs = (env._sensor_configs, env._human_render_camera_configs)
    scalable = {
        key: size
        for (key, size), cameras in zip(sizes.items(), configs, strict=True)
        if all(getattr(camera, "intrinsic", None) is None for camera in cameras.values())
    }
    if scalable != sizes:
        env.close()
        env = _build(name, arguments, scalable)
    return env, arguments.get("max_episode_steps", spec.max_episode_steps)


def _offer_software_vulkan() -> None:
    """Names the driver that scripts/setup.sh has installed, unless the user has chosen one."""
    drivers = sorted(Path(sys.prefix, "vulkan/share/vulkan/icd.d").glob("lvp_icd*.json"))
    if drivers and not any(map(os.environ.get, _DRIVER_VARIABLES)):
        os.environ[_DRIVER_VARIABLES[0]] = str(drivers[0])


def _find(task: str) -> tuple[str, Any]:
    module, _, name = task.rpartition(":")
    try:
        if module:
            importlib.import_module(module)
    except ImportError as error:
        raise UserError(
            f"The task {task!r} cannot be imported: {error}. Put its folder on PYTHONPATH."
        ) from error
    tasks = importlib.import_module("mani_skill.utils.registration").REGISTERED_ENVS
    if name not in tasks:
        close = difflib.get_close_matches(name, tasks, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise UserError(
            f"Unknown ManiSkill task {name!r}.{hint} Name one of your own as 'module:{name}'."
        )
    return name, tasks[name]


def _obs_mode(settings: ManiSkillSettings, supported: tuple[str, ...]) -> str:
    textures = settings.textures
    parts = ("state", *textures) if settings.privileged_state or not textures else textures
    if "any_textures" in supported or "+".join(parts) in supported:
        return "+".join(parts)
    # The Bridge tasks have one mode, since they need segmentation to paint the background.
    for mode in supported:
        if "rgb" in mode and set(textures) <= set(mode.split("+")):
            if settings.privileged_state:
                raise UserError(
                    f"{settings.task} gives no object poses beside its images. "
                    "Set privileged_state=False."
                )
            if not textures:
                logger.warning(
                    "%s renders even without rgb, and its state holds no object poses.",
                    settings.task,
                )
            return mode
    raise UserError(
        f"{settings.task} cannot give {' and '.join(parts)}: it has only the observation modes "
        f"{', '.join(supported)}. Change rgb and depth to fit."
    )


def _sim_backend(settings: ManiSkillSettings, has_gpu: bool) -> str:
    backend = settings.sim_backend
    if settings.num_envs > 1 and (backend == "physx_cpu" or not has_gpu):
        raise UserError(
            f"num_envs={settings.num_envs} needs GPU physics, on a CUDA device that torch can use "
            "(on Ray, set envs_per_gpu). On the CPU, keep it at 1 and raise train_eval.num_envs "
            "or train_eval.num_workers."
        )
    if backend == "physx_cuda" and not has_gpu:
        raise UserError("torch finds no CUDA device. Set sim_backend to 'physx_cpu'.")
    return "physx_cuda" if settings.num_envs > 1 or backend == "physx_cuda" else "physx_cpu"


def _build(name: str, arguments: dict[str, Any], sizes: dict[str, int]) -> Any:
    arguments = copy.deepcopy(arguments)  # ManiSkill changes the dicts that it is given
    try:
        for key, size in sizes.items():
            arguments[key] = {"width": size, "height": size, **arguments.get(key, {})}
        with _without_prompts(name):
            return gymnasium.make(name, **arguments).unwrapped
    except RuntimeError as error:
        if _NO_VULKAN.search(str(error)):
            raise UserError(
                f"ManiSkill needs a Vulkan driver, even for state, and found none that works "
                f"({error}). {_vulkan_fix(arguments['render_backend'])}"
            ) from error
        if "not found in the dict of registered agents" not in str(error):
            raise
        raise UserError(f"{name} cannot be built: {error}") from error
    except (TypeError, AssertionError, AttributeError, NotImplementedError) as error:
        cause = str(error).partition(" was raised from")[0].rstrip(".")
        raise UserError(
            f"{name} cannot be built: {cause}. Check control_mode and make_kwargs."
        ) from error


def _vulkan_fix(render_backend: str) -> str:
    if render_backend == "cpu":
        return (
            "Install micromamba and run `scripts/setup.sh maniskill`, which then fetches Mesa's "
            "lavapipe. Or name a driver's .json file in VK_ICD_FILENAMES."
        )
    return (
        "NVIDIA's is not part of a compute-only driver. Install libnvidia-gl-<driver version> "
        "(Ubuntu) or nvidia-vulkan-icd (Debian), or start the container with "
        "NVIDIA_DRIVER_CAPABILITIES=all. If it is there, name its nvidia_icd.json in "
        "VK_ICD_FILENAMES."
    )


@contextlib.contextmanager
def _without_prompts(task: str) -> Iterator[None]:
    """ManiSkill asks on standard input before it downloads, which would hang a worker."""

    def refuse(question: str) -> bool:
        robot = re.match(r"Robot (\S+)", question)
        needy = robot[1] if robot else task
        raise UserError(
            f"{needy} needs assets that are not on this machine. Download them with: "
            f"{sys.executable} -m mani_skill.utils.download_asset {needy}"
        )

    downloads: Any = importlib.import_module("mani_skill.utils.download_asset")
    ask, downloads.prompt_yes_no = downloads.prompt_yes_no, refuse
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints each missing file first
            yield
    finally:
        downloads.prompt_yes_no = ask
