"""Which server, ports and GPU belong to this process."""

import os
import socket
from dataclasses import dataclass

from interp_e2e_driving.environments.carla.settings import PORTS_PER_SERVER, CarlaSettings
from interp_e2e_driving.environments.recipe import GPU_VARIABLE, worker_index
from interp_e2e_driving.utils.errors import UserError

_LAST_PORT = 65535


@dataclass(frozen=True)
class Placement:
    """The settings, shifted for the collection worker that this process is, if it is one."""

    settings: CarlaSettings
    worker_index: int = 0
    gpu: str = ""  # as in CUDA_VISIBLE_DEVICES

    def __post_init__(self) -> None:
        if self.port + PORTS_PER_SERVER - 1 > _LAST_PORT:
            raise UserError(
                f"Worker {self.worker_index} would use port {self.port}, which is too high. "
                "Lower port or port_stride."
            )

    @classmethod
    def of_this_process(cls, settings: CarlaSettings) -> "Placement":
        """Reads the variables that a collection worker sets."""
        return cls(settings, worker_index(), os.environ.get(GPU_VARIABLE, ""))

    @property
    def port(self) -> int:
        """The server's first port."""
        return self.settings.port + self.worker_index * self.settings.port_stride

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
            return self.settings.traffic_manager_port + self.worker_index
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            return int(probe.getsockname()[1])

    def server_flags(self) -> list[str]:
        """The flags of a server started for this process."""
        flags = [f"-carla-rpc-port={self.port}", "-RenderOffScreen", "-nosound"]
        chosen = any(flag.startswith("-graphicsadapter") for flag in self.settings.server_args)
        if self.gpu and not chosen:
            flags.append(f"-graphicsadapter={self._graphics_adapter()}")
        return [*flags, *self.settings.server_args]

    def _graphics_adapter(self) -> int:
        first, adapters = self.gpu.split(",")[0].strip(), self.settings.graphics_adapters
        if not first.isdigit():
            raise UserError(
                f"CARLA picks its GPU by index, and this worker's is named {first!r}. List indices "
                "in CUDA_VISIBLE_DEVICES, or put '-graphicsadapter=N' in server_args."
            )
        if adapters and int(first) >= len(adapters):
            raise UserError(f"graphics_adapters has no entry for GPU {first}. Give one for each.")
        return adapters[int(first)] if adapters else int(first)
