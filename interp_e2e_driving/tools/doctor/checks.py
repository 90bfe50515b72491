"""The doctor's checks by name, in the order in which they run."""

import argparse
from collections.abc import Callable

from interp_e2e_driving.tools.doctor import machine, simulators
from interp_e2e_driving.tools.doctor.finding import Finding

CHECKS: dict[str, Callable[[argparse.Namespace], Finding]] = {
    "python": machine.python,
    "devices": machine.devices,
    "disk": machine.disk,
    "town": simulators.town,
    "ray": machine.ray,
    "carla": simulators.carla,
    "vulkan": simulators.vulkan,
    "maniskill": simulators.maniskill,
    "omnigibson": simulators.omnigibson,
    "wandb": machine.wandb,
}
NEEDED = ("python", "devices", "disk", "town")  # by the quickstart
