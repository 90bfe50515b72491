"""A stream of vehicles that keep their speed whatever is in their way."""

from interp_e2e_driving.environments.leaderboard.scenarios.stage import Actor, Stage, Track

_FIRST_WARNING_S = 2.0


class Flow:
    """`gaps` is the least and the most metres from one vehicle's centre to the next's.

    The track is filled at once, up to where the first is 2 s from `meets` metres along it.
    """

    def __init__(
        self, stage: Stage, track: Track, speed: float, gaps: tuple[float, float], meets: float
    ) -> None:
        self._stage, self._track, self._speed, self._gaps = stage, track, speed, gaps
        self._along: dict[Actor, float] = {}
        self._next = meets - _FIRST_WARNING_S * speed  # where the one that is not yet added is

    def advance(self) -> None:
        """Moves the vehicles on by one step, and keeps ordinary traffic out of their way."""
        stage, step = self._stage, self._speed * self._stage.drive.dt
        while self._next >= 0:
            self._along[stage.add("vehicle", self._track.pose(self._next))] = self._next
            self._next -= stage.rng.uniform(*self._gaps)
        self._next += step
        for actor, along in list(self._along.items()):
            self._along[actor] = along + step
            actor.follow(self._track, along + step, self._speed)
            if along > self._track.length:
                del self._along[actor]
                stage.actors.remove(actor)
        stage.clear(self._track.points)
