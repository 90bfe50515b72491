"""Which server, ports and GPU belong to this process."""

import logging
import os
import socket
from dataclasses import dataclass

from interp_e2e_driving.environments.carla.settings import PORTS_PER_SERVER, CarlaSettings
from interp_e2e_driving.environments.gpus import gpu_index
from interp_e2e_driving.environments.recipe import (
    FIRST_SERVER_VARIABLE,
    GPU_VARIABLE,
    VISIBLE_GPUS_VARIABLE,
    worker_index,
)
from interp_e2e_driving.utils.errors import UserError

_LAST_PORT = 65535
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Placement:
    """The settings, shifted for the collection worker that this process is, if it is one."""

    settings: CarlaSettings
    worker_index: int = 0
    gpu: str = ""  # as in CUDA_VISIBLE_DEVICES
    first_server: int = 0  # how many servers' ports belong to other runs

    def __post_init__(self) -> None:
        if self.port + PORTS_PER_SERVER - 1 > _LAST_PORT:
            raise UserError(
                f"Worker {self.worker_index} would use port {self.port}, which is too high. "
                "Lower port or port_stride."
            )

    @classmethod
    def of_this_process(cls, settings: CarlaSettings) -> "Placement":
        """Reads the variables that the user, a sweep and a collection worker set."""
        index = worker_index()
        if settings.carla_path is None:  # the user has placed the servers
            return cls(settings, index)
        gpu = os.environ.get(GPU_VARIABLE) or _visible_gpu(settings, index)
        return cls(settings, index, gpu, int(os.environ.get(FIRST_SERVER_VARIABLE) or 0))

    @property
    def port(self) -> int:
        """The server's first port."""
        return (
            self.settings.port + (self.first_server + self.worker_index) * self.settings.port_stride
        )

    @property
    def address(self) -> str:
        """host:port, for messages."""
        return f"{self.settings.host}:{self.port}"

    def traffic_manager_port(self) -> int:
        """A port for a new traffic manager.

        A free one by default: a second client on the same port would get the first one's manager,
        which does not move while the second client ticks.
        """
        if self.settings.traffic_manager_port is not None:
            return self.settings.traffic_manager_port + self.first_server + self.worker_index
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            return int(probe.getsockname()[1])

    def server_flags(self) -> list[str]:
        """The flags of a server started for this process."""
        flags = [f"-carla-rpc-port={self.port}", "-RenderOffScreen", "-nosound"]
        if self.gpu and not _names_adapter(self.settings):
            flags.append(f"-graphicsadapter={self._graphics_adapter()}")
        return [*flags, *self.settings.server_args]

    def _graphics_adapter(self) -> int:
        first, adapters = self.gpu.split(",")[0].strip(), self.settings.graphics_adapters
        if (index := gpu_index(first)) is None:
            raise UserError(
                f"CARLA picks its GPU by index, and this worker's is named {first!r}. List indices "
                "in CUDA_VISIBLE_DEVICES, or put '-graphicsadapter=N' in server_args."
            )
        if adapters and index >= len(adapters):
            raise UserError(f"graphics_adapters has no entry for GPU {index}. Give one for each.")
        return adapters[index] if adapters else index


def _names_adapter(settings: CarlaSettings) -> bool:
    return any(flag.startswith("-graphicsadapter") for flag in settings.server_args)


def _visible_gpu(settings: CarlaSettings, worker: int) -> str:
    """Workers without a share of a GPU take those in CUDA_VISIBLE_DEVICES in turn."""
    visible = os.environ.get(VISIBLE_GPUS_VARIABLE, os.environ.get("CUDA_VISIBLE_DEVICES"))
    if visible is None or _names_adapter(settings):
        return ""
    if gpus := [name for name in visible.replace(" ", "").split(",") if name not in ("", "-1")]:
        return gpus[worker % len(gpus)]
    _log.warning(
        "This process was given no GPU, so its CARLA server takes the machine's first. On Ray, set "
        "train_eval.envs_per_gpu, and in a sweep --gpus_per_trial. Otherwise put "
        "'-graphicsadapter=N' in server_args."
    )
    return ""
