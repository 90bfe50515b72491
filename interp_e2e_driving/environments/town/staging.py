"""What a route's scenarios have asked of the town, as its traffic process is told."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from interp_e2e_driving.environments.driving.world import ScriptedActor
from interp_e2e_driving.environments.town.scene import CYCLIST, VEHICLE_STYLES
from interp_e2e_driving.environments.town.traffic.messages import Orders


@dataclass
class Staging:
    actors: Sequence[ScriptedActor] = ()
    signals: Mapping[int, int] = field(default_factory=dict)
    cleared: Sequence[int] = ()

    def orders(self, early_s: float) -> Orders:
        """For a part of a step, which ends `early_s` before the actors are where they were put."""
        cleared, self.cleared = self.cleared, ()
        return Orders(
            vehicles=[_row(a, early_s) for a in self.actors if a.kind != "pedestrian"],
            walkers=[_row(a, early_s) for a in self.actors if a.kind == "pedestrian"],
            signals=[(int(signal), int(state)) for signal, state in self.signals.items()],
            cleared=[int(number) for number in cleared],
        )


def _row(actor: ScriptedActor, early_s: float) -> list[float]:
    x, y, yaw, half_length, half_width = actor.box
    x, y = x - actor.speed * early_s * math.cos(yaw), y - actor.speed * early_s * math.sin(yaw)
    style = min(range(CYCLIST), key=lambda i: abs(VEHICLE_STYLES[i][1] - 2 * half_length))
    style = {"vehicle": style, "cyclist": CYCLIST, "pedestrian": 0}[actor.kind]
    return [float(v) for v in (actor.id, x, y, yaw, half_length, half_width, actor.speed, style)]
