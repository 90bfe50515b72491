"""Applies all the rules to a drive, and keeps its score."""

import math
from typing import Any

from interp_e2e_driving.environments.leaderboard import criteria
from interp_e2e_driving.environments.leaderboard.scoring import ENDINGS, INFRACTIONS, Infraction
from interp_e2e_driving.environments.leaderboard.state import Drive

_DONE_SHARE = 0.99  # more than this share of the route completes it...
_DONE_WITHIN_M = 10.0  # ...this near its end
_LAST_SECTION_SHARE = 0.95  # a route that ends earlier has its last section's pace left out


class Referee:
    def __init__(self, drive: Drive) -> None:
        self._drive = drive
        self._lanes, self._pace = criteria.Lanes(drive), criteria.Pace(drive)
        self._always = (
            criteria.Collisions(drive),
            criteria.StopLines(drive),
            self._lanes,
            self._pace,
        )
        self._until_done = (criteria.Deviation(drive), criteria.Clock(drive))
        self._seen = 0
        self.completed = False
        self.ending: str | None = None  # the infraction that has ended the route

    @property
    def over(self) -> bool:
        return self.completed or self.ending is not None

    @property
    def outside_lanes(self) -> bool:
        return self._lanes.outside

    @property
    def completion(self) -> float:
        """From 0 to 100."""
        return 100.0 if self.completed else 100 * self._drive.passed / self._drive.route.length

    def check(self) -> list[Infraction]:
        """Call it after each step of the world. Returns the infractions that are new."""
        drive = self._drive
        for criterion in self._always:
            criterion.check()
        share = drive.passed / drive.route.length
        to_end = math.dist(drive.snapshot.ego_box[:2], drive.route.poses[-1, :2])
        self.completed = share > _DONE_SHARE and to_end < _DONE_WITHIN_M
        for limit in () if self.completed else self._until_done:
            limit.check()
        self.ending = next(
            (x.name for x in drive.infractions[self._seen :] if x.name in ENDINGS), None
        )
        if self.over and share > _LAST_SECTION_SHARE:
            self._pace.close_section()
        fresh, self._seen = drive.infractions[self._seen :], len(drive.infractions)
        return fresh

    def record(self, failure: str | None = None) -> dict[str, Any]:
        """The drive so far, as in the leaderboard's results. `failure` is what cut it short."""
        drive, found = self._drive, self._drive.infractions
        if self.completed:
            status = "Completed" if found or not drive.rules.has_perfect else "Perfect"
        else:
            cause = failure or ENDINGS.get(self.ending or "")
            status = f"Failed - {cause}" if cause else "Started"
        penalty = drive.rules.penalty(found)
        return {
            "status": status,
            "num_infractions": len(found),
            "infractions": {n: [x.message for x in found if x.name == n] for n in INFRACTIONS},
            "scores": {
                "score_route": round(self.completion, 6),
                "score_penalty": round(penalty, 6),
                "score_composed": round(self.completion * penalty, 6),
            },
            "meta": {
                "route_length": drive.route.length,
                "duration_game": round(drive.time, 3),
                "outside_lanes_m": self._lanes.outside_m,
            },
        }
