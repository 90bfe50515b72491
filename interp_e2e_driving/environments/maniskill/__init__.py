"""ManiSkill 3 tasks, one at a time or in batches."""

from interp_e2e_driving.environments.maniskill.settings import ManiSkillSettings
from interp_e2e_driving.environments.robots import DATA_SETTINGS
from interp_e2e_driving.environments.simulators import register_simulator

register_simulator(
    "maniskill-v0",
    f"{__name__}.env:ManiSkillEnv",
    f"{__name__}.batch:ManiSkillBatch",
    settings=ManiSkillSettings,
    loader="load_maniskill_env",
    data_settings=DATA_SETTINGS,
)
