"""Checks that a CARLA server behaves as carla-v0 assumes, and names each assumption that fails.

It takes the server over and loads the town, so run nothing else on it meanwhile.

Examples:
  scripts/conformance.py
  scripts/conformance.py boxes signals --server=localhost:2004 --town=Town05
  scripts/conformance.py --carla_path=/opt/carla

The exit status is 1 if a check fails, and 2 if no server answers.
"""

import argparse
import contextlib
import sys
import textwrap
from collections.abc import Sequence
from typing import Any

from interp_e2e_driving.environments.carla.settings import DEFAULT_TOWN, CarlaSettings
from interp_e2e_driving.tools.conformance import driving, sensing
from interp_e2e_driving.tools.conformance.bench import FAILED, SKIPPED, Bench, Check
from interp_e2e_driving.utils import console
from interp_e2e_driving.utils.errors import RunError, UserError, unknown_name

# Each may rely on those before it.
CHECKS: dict[str, Check] = {
    "mounts": sensing.mounts,
    "frames": sensing.frames,
    "pedals": driving.pedals,
    "world_axes": driving.world_axes,
    "clock": driving.clock,
    "steering": driving.steering,
    "lidar_axes": sensing.lidar_axes,
    "camera_axes": sensing.camera_axes,
    "sweep": sensing.sweep,
    "level": sensing.level,
    "boxes": sensing.labelled_boxes,
    "parked": sensing.parked,
    "signals": driving.signals,
    "traffic": driving.traffic,
}
_MARGIN = " " * 22


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "train-eval-conformance",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("checks", nargs="*", metavar="CHECK", help=f"{', '.join(CHECKS)} (default: all)")
    add("--server", default="localhost:2000", metavar="HOST:PORT", help="default: %(default)s")
    add("--town", default=DEFAULT_TOWN, help="a server's map or an .xodr file (default: Town03)")
    add("--carla_path", metavar="D", help="a CARLA folder, to start the server from")
    add("--ego_vehicle_filter", default=CarlaSettings.ego_vehicle_filter, metavar="PATTERN")
    flags = vars(parser.parse_args(argv))
    return console.run_command(lambda: _run(**flags))


def _run(checks: Sequence[str], server: str, **settings: Any) -> None:
    for name in checks:
        if name not in CHECKS:
            raise unknown_name("check", name, CHECKS)
    host, _, port = server.rpartition(":")
    if not host or not port.isdecimal():
        raise UserError(f"Write --server like localhost:2000, not {server!r}.")
    states = {}
    with contextlib.closing(Bench(host=host, port=int(port), **settings)) as bench:
        for name in (name for name in CHECKS if name in checks or not checks):
            states[name], found = bench.examine(CHECKS[name])
            lines = [found]
            if states[name] == FAILED:
                lines = [f"Assumed: {CHECKS[name].assumption}", f"Found: {found}"]
            body = textwrap.indent("\n".join(lines), _MARGIN).lstrip()
            print(f"{states[name]:<9}{name:<13}{body}", flush=True)
    if failed := [name for name, state in states.items() if state == FAILED]:
        raise RunError(
            f"This server fails: {', '.join(failed)}. Do not trust what is collected on it. Start "
            "with the first, which may be the cause of the others."
        )
    skipped = sum(state == SKIPPED for state in states.values())
    rest = f" {skipped} could not be made in this town." if skipped else ""
    print(f"\n{len(states) - skipped} of {len(states)} checks passed.{rest}")


if __name__ == "__main__":
    sys.exit(main())
