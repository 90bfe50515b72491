"""OmniGibson scenes and robots."""

from interp_e2e_driving.environments.omnigibson.settings import OmniGibsonSettings
from interp_e2e_driving.environments.robots import DATA_SETTINGS
from interp_e2e_driving.environments.simulators import register_simulator

register_simulator(
    "omnigibson-v0",
    f"{__name__}.env:OmniGibsonEnv",
    settings=OmniGibsonSettings,
    loader="load_omnigibson_env",
    exclusive=True,
    own_process=True,
    data_settings=DATA_SETTINGS,
)
