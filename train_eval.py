"""Trains and evaluates an agent, as gin files describe it.

Examples:
  python train_eval.py --gin_file=quickstart.gin
  python train_eval.py --gin_file=smoke.gin --gin_file=agents/sac.gin --experiment_name=sac
  python train_eval.py --gin_file=smoke.gin --gin_param="load_town_env.town='hillcrest'"
  python train_eval.py --gin_file=quickstart.gin --gin_param=train_eval.training=False
  python train_eval.py --list_bindings

The same command resumes a run. For many runs there is scripts/sweep.py, and scripts/doctor.py
says what works on this machine.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import psutil

from interp_e2e_driving.utils import console


def parse_flags(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        usage="%(prog)s --gin_file=F ... [--gin_param=B ...] [options]",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add(
        "--gin_file",
        action="append",
        default=[],
        metavar="F",
        help="a path or a bundled name; later files win",
    )
    add(
        "--gin_param",
        action="append",
        default=[],
        metavar="B",
        help="a binding; wins over all files",
    )
    add("--root_dir", default="logs", metavar="D", help="where runs go (default: logs)")
    add("--experiment_name", metavar="N", help="the run's folder (default: the first file's stem)")
    add(
        "--list_bindings",
        nargs="?",
        const="text",
        choices=("text", "markdown"),
        help="print every binding with its default, and run nothing",
    )
    flags = parser.parse_args(argv)
    if not (flags.gin_file or flags.gin_param or flags.list_bindings):
        parser.error("give a gin file, such as --gin_file=smoke.gin")
    return flags


def run(flags: argparse.Namespace) -> None:
    with console.quiet_imports():
        from interp_e2e_driving.config import gin_files
        from perception_driving.experiment import train_eval

    places = gin_files.load(flags.gin_file, flags.gin_param)
    name = flags.experiment_name or (Path(flags.gin_file[0]).stem if flags.gin_file else "run")
    train_eval(
        flags.root_dir,
        name,
        started=psutil.Process().create_time(),
        on_built=lambda ignored: gin_files.warn_of_unused(places, ignored),
    )


def list_bindings(form: str) -> None:
    with console.quiet_imports():
        from interp_e2e_driving.config import bindings

        listed = bindings.configurables()
    print(bindings.as_markdown(listed) if form == "markdown" else bindings.as_text(listed), end="")


def main(argv: Sequence[str] | None = None) -> int:
    flags = parse_flags(argv)
    if flags.list_bindings:
        return console.run_command(lambda: list_bindings(flags.list_bindings))
    return console.run_command(lambda: run(flags))


if __name__ == "__main__":
    sys.exit(main())
