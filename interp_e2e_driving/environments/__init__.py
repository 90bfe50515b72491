"""Gymnasium environments. Importing this package registers them, and loads no simulator."""

from interp_e2e_driving.environments import carla, maniskill, omnigibson, town  # noqa: F401
from interp_e2e_driving.environments.factory import old_gym_package
from interp_e2e_driving.environments.simulators import SIMULATORS, Simulator, register_simulator

__all__ = ["Simulator", "register_simulator"]

if _gym := old_gym_package():
    _taken = getattr(_gym.envs.registry, "env_specs", _gym.envs.registry)
    for _name, _simulator in SIMULATORS.items():
        if _simulator.drives and _name not in _taken:  # a user's own gym-carla keeps its id
            _gym.register(_name, entry_point=f"{__name__}.old_gym:make", kwargs={"env_id": _name})
