"""CARLA as a world for the driving task. The `carla` package is imported only when needed."""

from interp_e2e_driving.environments.carla.settings import CarlaSettings
from interp_e2e_driving.environments.simulators import register_simulator

register_simulator(
    "carla-v0",
    f"{__name__}.env:make",
    settings=CarlaSettings,
    loader="load_carla_env",
    exclusive=True,
    shared_server=True,
)
