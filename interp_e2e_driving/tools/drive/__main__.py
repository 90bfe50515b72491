"""Scores an agent's driving by the CARLA leaderboard's rules, in the embedded town or in CARLA.

It writes results.json and report.html. Run it again to finish what was stopped.

Examples:
  scripts/drive.py --agent=expert --routes=riverside --out=scores/expert
  scripts/drive.py --agent=logs/town-v0/imitate --routes=longest6.xml --maps=maps --seeds=3 \\
    --gin_param=load_town_env.number_of_vehicles=20 --out=scores/imitate
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from interp_e2e_driving.utils import console


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "train-eval-drive",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add(
        "--agent",
        required=True,
        help="expert, scripted, a run's folder, or module:factory, where factory() returns a "
        "function of the observation and the action space",
    )
    add("--routes", required=True, help="a leaderboard route file, or a built-in town's name")
    add("--maps", action="append", help="a folder that holds <town>.xodr; may be given again")
    add("--seeds", type=int, default=1, help="how many times each route is driven (default 1)")
    add("--rules", default="1.0", help="the leaderboard's version: 1.0 (the default) or 2.1")
    add(
        "--gin_param",
        "--gin_bindings",
        action="append",
        default=[],
        help="a binding of the simulator, the workers or the agent; see docs/benchmark.md",
    )
    add("--out", type=Path, required=True, help="a new folder, or one to go on with")
    flags = parser.parse_args(argv)
    return console.run_command(lambda: _run(flags))


def _run(flags: argparse.Namespace) -> None:
    # Imported late, so that --help answers at once.
    benchmark = console.import_quietly("interp_e2e_driving.tools.drive.benchmark")
    benchmark.run(**vars(flags))


if __name__ == "__main__":
    sys.exit(main())
