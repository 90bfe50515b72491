from dataclasses import dataclass

from interp_e2e_driving.environments.leaderboard.scenarios import Scenario


@dataclass(frozen=True)
class Dawdler(Scenario):
    seconds: float = 5.0

    def play(self, stage):
        place = stage.trigger + 25
        stage.add("pedestrian", stage.route.pose(place, turn=1.57))
        yield from stage.wait_for_ego(place, metres=10)
        yield from stage.wait(self.seconds)


class Faulty(Scenario):
    def play(self, stage):
        yield {}["missing"]
