"""What happens at a route's triggers. Importing the package registers the built-in kinds.

Their distances, speeds and times are those of CARLA's scenario_runner, where it has them.
"""

from interp_e2e_driving.environments.leaderboard.scenarios import crossing, junction, road
from interp_e2e_driving.environments.leaderboard.scenarios.director import Director
from interp_e2e_driving.environments.leaderboard.scenarios.scenario import (
    SCENARIOS,
    NoRoomError,
    Scenario,
    Script,
    check_scenarios,
)
from interp_e2e_driving.environments.leaderboard.scenarios.stage import Actor, Stage, Track

__all__ = [
    "SCENARIOS",
    "Actor",
    "Director",
    "NoRoomError",
    "Scenario",
    "Script",
    "Stage",
    "Track",
    "check_scenarios",
    "crossing",
    "junction",
    "road",
]
