from interp_e2e_driving.environments.leaderboard.scenarios import Scenario


class Faulty(Scenario):
    def play(self, stage):
        yield {}["missing"]
