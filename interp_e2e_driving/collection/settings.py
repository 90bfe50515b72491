"""Where a pool's workers run, and how long they may take."""

import os
from dataclasses import dataclass

from interp_e2e_driving.collection.seeds import MAX_WORKERS
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError

JOB_VARIABLE = "RAY_JOB_CONFIG_JSON_ENV_VAR"  # `ray job submit` sets it, beside RAY_ADDRESS


@dataclass(frozen=True)
class PoolSettings:
    num_workers: int = 0  # Ray workers; 0 is no Ray
    num_envs: int = 1  # without Ray: 1 runs in this process, and more in subprocesses
    envs_per_gpu: int | None = None  # Ray workers that share a GPU; None gives them no GPU
    ray_address: str | None = None  # your own cluster; None is a Ray job's, or else a private one
    learner_gpus: int = 0  # GPUs of this machine for the learner, which no worker gets
    num_gpus: int | None = None  # logical GPUs of the private cluster; None counts the real ones
    max_restarts: int = 3  # for each worker
    start_timeout_s: float = 600.0  # to build the simulator, and for each reset
    step_timeout_s: float = 120.0  # for any step
    gpu_wait_s: float = 1800.0  # for your own cluster to free or add GPUs; 0 does not wait

    def __post_init__(self) -> None:
        lowest = {"num_workers": 0, "num_envs": 1, "learner_gpus": 0, "max_restarts": 0}
        optional = {"envs_per_gpu": 1, "num_gpus": 0}
        lowest |= {name: low for name, low in optional.items() if getattr(self, name) is not None}
        for name, low in lowest.items():
            value = getattr(self, name)
            if not isinstance(value, int) or value < low:
                raise UserError(f"{name} must be a whole number from {low} up, not {value!r}.")
        if self.size > MAX_WORKERS:
            raise UserError(f"A pool holds at most {MAX_WORKERS} workers, not {self.size}.")
        for name in ("start_timeout_s", "step_timeout_s"):
            if checks.real(name, getattr(self, name)) <= 0:
                raise UserError(f"{name} must be above 0 seconds.")
        if checks.real("gpu_wait_s", self.gpu_wait_s) < 0:
            raise UserError("gpu_wait_s must be 0 or more seconds.")
        if self.ray_address is not None:
            checks.text("ray_address", self.ray_address)

    @property
    def cluster_address(self) -> str | None:
        """The cluster to join. RAY_ADDRESS alone does not count: a shell may keep it for long."""
        in_job = JOB_VARIABLE in os.environ
        return self.ray_address or (os.environ.get("RAY_ADDRESS") if in_job else None)

    @property
    def size(self) -> int:
        return self.num_workers or self.num_envs
