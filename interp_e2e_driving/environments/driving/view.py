"""What a model must know of the driving task that it was trained in."""

from dataclasses import dataclass

from interp_e2e_driving.environments.driving.settings import DrivingSettings


@dataclass(frozen=True)
class View:
    """The geometry and the pace of a driving task's frames."""

    obs_range: float = 32.0  # m
    d_behind: float = 12.0  # m
    step_seconds: float = 0.1  # dt × action_repeat

    @classmethod
    def of(cls, task: DrivingSettings) -> "View":
        return cls(task.obs_range, task.d_behind, task.dt * task.action_repeat)
