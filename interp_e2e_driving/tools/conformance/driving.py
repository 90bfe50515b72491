"""The checks of how the ego, the signals and the traffic move."""

import math
from statistics import fmean

import numpy as np

from interp_e2e_driving.environments.driving.measurements import ego_motion
from interp_e2e_driving.environments.driving.world import AMBER, GREEN, RED, Control
from interp_e2e_driving.tools.conformance.bench import (
    BRAKE,
    Bench,
    NotHereError,
    assuming,
    verdict,
)
from interp_e2e_driving.utils import boxes

THROTTLE = Control(throttle=1.0, brake=0.0, steer=0.0)
_COAST = Control(throttle=0.0, brake=0.0, steer=0.0)
_LEFT = Control(throttle=0.3, brake=0.0, steer=0.15)
_CRUISING_MPS = 4.0


def get_going(bench: Bench) -> None:
    bench.start()
    for _ in range(round(6 / bench.settings.dt)):
        bench.drive(THROTTLE)
        if bench.speed >= _CRUISING_MPS:
            break
    verdict(bench.speed >= _CRUISING_MPS, f"Full throttle gave {bench.speed:.1f} m/s in 6 s.")


@assuming("A new ego is in gear, so the throttle moves it within a second, and the brake stops it.")
def pedals(bench: Bench) -> str:
    bench.start()
    bench.drive(THROTTLE, 1.0)
    reached = bench.speed
    bench.drive(BRAKE, 1.5)
    found = (
        f"{reached:.1f} m/s after 1 s of throttle, and {bench.speed:.1f} after 1.5 s of braking."
    )
    return verdict(reached > 0.5 and bench.speed < 0.2, found)


@assuming("The map, poses and velocities share a frame, in which a heading is (cos yaw, sin yaw).")
def world_axes(bench: Bench) -> str:
    bench.start()
    offset = ego_motion(bench.spawned_at, bench.snapshot.ego_box)
    missed_m, missed_deg = math.hypot(*offset[:2]), abs(math.degrees(offset[2]))
    get_going(bench)
    before, after = bench.snapshot.ego_box, bench.drive(_COAST, 0.5)
    moved, velocity = (
        abs(math.degrees(boxes.wrap_angle(math.atan2(y, x) - after.ego_box[2])))
        for x, y in (after.ego_box[:2] - before[:2], after.ego_velocity)
    )
    found = (
        f"The ego starts {missed_m:.2f} m and {missed_deg:.1f}° from its place. Its path is "
        f"{moved:.1f}° off its heading, and its velocity {velocity:.1f}°."
    )
    return verdict(missed_m < 1 and max(missed_deg, moved, velocity) < 5, found)


@assuming("A step lasts dt, and velocities are in metres a second.")
def clock(bench: Bench) -> str:
    get_going(bench)
    start, speeds = bench.snapshot.ego_box[:2], [bench.speed]
    for _ in range(10):
        bench.drive(_COAST)
        speeds.append(bench.speed)
    dt = bench.settings.dt
    lasted = math.dist(start, bench.snapshot.ego_box[:2]) / 10 / max(fmean(speeds), 1e-6)
    return verdict(abs(lasted / dt - 1) < 0.1, f"A step of {dt:g} s covers {lasted:.3f} s of road.")


@assuming("CARLA steers to the right for positive values, so the task's positive steer turns left.")
def steering(bench: Bench) -> str:
    get_going(bench)
    before = bench.snapshot.ego_box
    ahead, right, yaw = ego_motion(before, bench.drive(_LEFT, 1.0).ego_box)
    found = (
        f"With a steer of {_LEFT.steer:g}, the ego turned {abs(math.degrees(yaw)):.0f}° to the "
        f"{'right' if yaw > 0 else 'left'} in {ahead:.1f} m."
    )
    return verdict(right < 0 and math.degrees(yaw) < -3, found)


@assuming("Each traffic light's trigger box lies on a lane, and a light keeps a state that is set.")
def signals(bench: Bench) -> str:
    bench.start()
    lights = range(len(bench.snapshot.signal_states))
    if not lights:
        raise NotHereError("The town has no traffic lights.")
    lost = set(lights) - {line.signal for line in bench.world.network.stop_lines}
    verdict(not lost, f"{len(lost)} of {len(lights)} lights have no stop line.")
    for state, name in ((RED, "red"), (GREEN, "green"), (AMBER, "amber")):
        bench.world.hold_signals(dict.fromkeys(lights, state))
        # A light's own program may switch it in any one step.
        kept = np.any([bench.drive().signal_states == state for _ in range(2)], axis=0)
        verdict(kept.all(), f"{(~kept).sum()} of {len(lights)} lights did not turn {name}.")
    return f"All {len(lights)} lights have a stop line, and turn red, green and amber when told."


@assuming("The traffic manager drives new vehicles off, along the lanes.", number_of_vehicles=10)
def traffic(bench: Bench) -> str:
    bench.start()
    vehicles = bench.drive(BRAKE, 3.0).vehicles
    moving = int((np.hypot(*vehicles.velocities.T) > 1).sum())
    lines = bench.graph.lines.values()
    astray = sum(min(line.project(at)[1] for line in lines) > 2 for at in vehicles.boxes[:, :2])
    found = (
        f"After 3 s, {moving} of {len(vehicles.ids)} vehicles move, and {astray} are off a lane."
    )
    return verdict(moving >= 2 and astray <= 1, found)  # the others may stand at a red light
