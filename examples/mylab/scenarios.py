"""A scenario for the driving benchmark."""

import math
from dataclasses import dataclass

from interp_e2e_driving.environments.leaderboard.scenarios import Scenario, Script, Stage


@dataclass(frozen=True)
class Dawdler(Scenario):
    """A walker stands in the lane, and goes only when the ego has been near for a while."""

    seconds: float = 5.0

    def play(self, stage: Stage) -> Script:
        place = stage.trigger + 25
        stage.add("pedestrian", stage.route.pose(place, turn=math.pi / 2))
        yield from stage.wait_for_ego(place, metres=10)
        yield from stage.wait(self.seconds)
