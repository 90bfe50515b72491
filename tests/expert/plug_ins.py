from dataclasses import dataclass

from interp_e2e_driving.environments.leaderboard.scenarios import NoRoomError, Scenario


class Faulty(Scenario):
    def play(self, stage):
        yield {}["missing"]


@dataclass(frozen=True)
class Choosy(Scenario):
    fits: bool = True

    def play(self, stage):
        if not self.fits:
            raise NoRoomError("it was told so")
        return stage.wait(1)
