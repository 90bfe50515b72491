"""Each rule, with an ego that is put where the test wants it."""

import numpy as np
import pytest

from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.world import AMBER, GREEN, RED, Collision, Snapshot
from interp_e2e_driving.environments.leaderboard.lane_index import LaneIndex
from interp_e2e_driving.environments.leaderboard.planning import plan
from interp_e2e_driving.environments.leaderboard.referee import Referee
from interp_e2e_driving.environments.leaderboard.scoring import RULES, Infraction
from interp_e2e_driving.environments.leaderboard.state import Drive
from tests.driving.toy_world import actors
from tests.leaderboard.crossroads import NETWORK, spec

INDEX = LaneIndex(LaneGraph(NETWORK))
CAR, OTHER_CAR, WALL = Collision("vehicle", 1), Collision("vehicle", 2), Collision("layout")


class Ego:
    """5 m long. It moves along +x, and each step takes a second."""

    def __init__(self, start=0, end=150, rules="1.0"):
        self.x, self.light, self.traffic = start, GREEN, actors([])
        route = spec((start, 0), (end, 0))
        settings = DrivingSettings(routes="any", rules=rules, dt=1.0)
        first = self._snapshot(0, 0, ())
        self.drive = Drive(None, INDEX, route, plan(INDEX, route), settings, None, first)
        self.referee = Referee(self.drive)

    def step(self, speed, y=0.0, hits=()):
        self.x += speed
        self.drive.advance(self._snapshot(speed, y, hits))
        self.referee.check()

    def go(self, to, y=0.0, speed=2.0):
        while self.x < to and not self.referee.over:
            self.step(min(speed, to - self.x), y)
        return self

    @property
    def found(self):
        return [infraction.name for infraction in self.drive.infractions]

    def _snapshot(self, speed, y, hits):
        box, states = np.array([self.x, y, 0, 2.5, 1]), np.array([self.light], np.uint8)
        near = self.traffic, actors([]), bool(hits)
        return Snapshot(box, np.array([speed, 0.0]), *near, collisions=hits, signal_states=states)


@pytest.mark.parametrize(("rules", "status"), [("1.0", "Completed"), ("2.1", "Perfect")])
def test_a_clean_drive_scores_100_and_ends_just_before_the_last_point(rules, status):
    ego = Ego(rules=rules).go(75.5)
    assert ego.referee.completion == 50 and not ego.referee.over
    record = ego.go(200, speed=1.0).referee.record()
    assert ego.x == 149.5 and (record["status"], record["num_infractions"]) == (status, 0)
    assert record["scores"] == {"score_route": 100, "score_penalty": 1, "score_composed": 100}


def test_the_penalties_are_the_leaderboards():
    names = ("collisions_pedestrian", "collisions_vehicle", "collisions_layout", "red_light")
    found = [Infraction(name, "", 0, 0, 0) for name in (*names, "red_light", "stop_infraction")]
    found.append(Infraction("outside_route_lanes", "", 0, 0, 0, share=0.1))
    assert RULES["1.0"].penalty(found) == pytest.approx(0.5 * 0.6 * 0.65 * 0.49 * 0.8 * 0.9)
    assert RULES["2.1"].penalty(found) == pytest.approx(0.9 / (1 + 1 + 0.7 + 0.6 + 0.8 + 0.25))
    slow = [Infraction("min_speed_infractions", "", 0, 0, 0, share=0.25)]
    assert RULES["2.1"].penalty(slow) == pytest.approx(1 / 1.1)


@pytest.mark.parametrize("speed", [0.5, 2.0, 12.0])
@pytest.mark.parametrize("y", [0.0, -2.0, -4.0])
def test_a_red_light_counts_once_in_any_lane_and_at_any_speed(speed, y):
    ego = Ego(start=80)
    ego.light = RED
    assert ego.go(130, y, speed).found.count("red_light") == 1


def test_a_light_is_judged_when_the_tail_crosses_its_line():
    waiting, late, in_time = Ego(start=80), Ego(start=80), Ego(start=80)
    waiting.light = RED
    waiting.go(101.5).step(0)  # all but the tail is over the line
    waiting.light = GREEN
    late.light = in_time.light = AMBER
    late.go(100).light = in_time.go(104).light = RED
    assert [ego.go(150).found for ego in (waiting, late, in_time)] == [[], ["red_light"], []]


@pytest.mark.parametrize(
    ("rules", "halt_at", "found"),
    [
        ("1.0", None, ["stop_infraction"]),
        ("1.0", 170, ["stop_infraction"]),
        ("1.0", 185, []),
        ("2.1", 185, ["stop_infraction"]),
        ("2.1", 195, []),
        ("2.1", 200, []),
    ],
)
def test_a_stop_sign_needs_a_halt_near_its_line(rules, halt_at, found):
    ego = Ego(150, 230, rules)
    if halt_at:
        ego.go(halt_at).step(0.05)
    assert ego.go(240).found == found and ego.referee.completed


def test_a_collision_counts_once_by_its_kind_and_does_not_end_the_route():
    ego = Ego().go(10)
    for _ in range(3):
        ego.step(4, hits=(CAR,))  # the same car, within 5 s
    ego.go(40).step(1, hits=(Collision("pedestrian", 3),))
    ego.step(2, hits=(OTHER_CAR, WALL))  # the same place
    ego.go(60).step(1, hits=(WALL,))
    ego.go(80).step(1, hits=(CAR,))
    kinds = ("vehicle", "pedestrian", "layout", "vehicle")
    assert ego.go(160).found == [f"collisions_{kind}" for kind in kinds]
    assert ego.referee.record()["scores"]["score_composed"] == pytest.approx(36 * 0.5 * 0.65)


@pytest.mark.parametrize(("rules", "count"), [("1.0", 2), ("2.1", 1)])
def test_being_run_into_at_rest_counts_only_under_the_old_rules(rules, count):
    ego = Ego(rules=rules).go(10)
    ego.step(0, hits=(WALL,))  # stopped by the impact itself
    ego.go(30).step(0)
    ego.step(0, hits=(CAR,))
    assert len(ego.found) == count


@pytest.mark.parametrize(
    ("rules", "y", "outside"),
    [
        *[("1.0", -4.0, False), ("1.0", -8.0, True)],  # the next lane, and the opposite one
        *[("1.0", 3.0, False), ("1.0", 3.6, True), ("2.1", 2.4, False), ("2.1", 3.0, True)],
    ],
)
def test_the_share_driven_outside_the_lanes_is_taken_off(rules, y, outside):
    record = Ego(rules=rules).go(20.5).go(50.5, y).go(160, speed=1.0).referee.record()
    assert record["scores"]["score_penalty"] == pytest.approx(1 - outside * 30 / 149, abs=1e-5)
    metres = [float(x.split(" ")[8]) for x in record["infractions"]["outside_route_lanes"]]
    assert metres == [30] * outside and record["meta"]["outside_lanes_m"] == 30 * outside


def test_a_scenario_may_open_the_opposite_lane_but_not_the_verge():
    ego = Ego()
    ego.drive.opposite_lane_allowed = True
    assert ego.go(30, y=-8).found == [] and ego.go(40, y=-13).found == ["outside_route_lanes"]


def test_leaving_the_route_ends_it_and_keeps_the_completion_so_far():
    ego = Ego().go(30.5)
    ego.step(0, y=29)
    assert not ego.referee.over
    ego.step(0, y=31)
    record = ego.referee.record()
    assert record["status"] == "Failed - Agent deviated from the route"
    assert record["scores"]["score_composed"] == 20
    beside = Ego().go(160, y=20)
    assert beside.referee.ending == "route_dev" and beside.x == 46  # 30% of the route


@pytest.mark.parametrize(
    ("rules", "end", "speed", "ending", "seconds"),
    [
        ("1.0", 400, 0.0, "vehicle_blocked", 181),
        ("1.0", 150, 0.5, "route_timeout", 5 + 0.8 * 150 + 1),
        ("2.1", 150, 0.2, "route_timeout", 300 / (1 - 0.2 * 1.2)),  # 1.2 s for each metre covered
    ],
)
def test_standing_or_crawling_ends_a_route(rules, end, speed, ending, seconds):
    ego = Ego(end=end, rules=rules)
    while not ego.referee.over:
        ego.step(speed)
    assert ego.found == [ending] and ego.drive.time == pytest.approx(seconds, abs=0.99)


@pytest.mark.parametrize(("rules", "penalty"), [("1.0", 1), ("2.1", 1 / (1 + 4 * 0.4 * 0.75))])
def test_only_the_new_rules_charge_for_being_slower_than_the_traffic(rules, penalty):
    ego = Ego(rules=rules)
    ego.traffic = actors([(75, 20, 0, 2, 1)], velocity=(0, 8))
    assert ego.go(160).referee.record()["scores"]["score_penalty"] == round(penalty, 6)
    ego.drive.scenario_timed_out("late")
    assert ("scenario_timeouts" in ego.found) == (rules == "2.1")
