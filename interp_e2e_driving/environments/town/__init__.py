"""The embedded town: SUMO traffic, a bicycle-model ego and ray-cast sensors."""

from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.simulators import register_simulator

register_simulator(
    "town-v0",
    f"{__name__}.env:make",
    settings=DrivingSettings,
    on_routes={"number_of_vehicles": 30, "traffic_radius": 120.0},
)
