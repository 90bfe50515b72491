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
import logging
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import psutil
from absl import app, flags
from absl import logging as absl_logging
from absl.flags import argparse_flags
from absl.logging import converter
from absl.testing import flagsaver

from interp_e2e_driving.utils import console


def parse_flags(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse_flags.ArgumentParser(
        usage="%(prog)s --gin_file=F ... [--gin_param=B ...] [--flagfile=FILE] [options]",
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
        "--gin_bindings",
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
    try:
        given = flags.FLAGS.read_flags_from_files(sys.argv[1:] if argv is None else argv)
        args = parser.parse_args([_as_typed(flag) for flag in given])
    except (flags.Error, UnicodeError) as error:
        parser.error(f"{str(error).removeprefix('ERROR:: ')}. Correct that flag or flagfile.")
    if not (args.gin_file or args.gin_param or args.list_bindings):
        parser.error("give a gin file, such as --gin_file=smoke.gin")
    return args


def _as_typed(flag: str) -> str:
    """A flagfile's line may have a byte order mark, and the quotes that a shell would remove."""
    return re.sub(r"""^(--\w+=)(["'])(.*)\2$""", r"\1\3", flag.lstrip("\ufeff"))


def run(args: argparse.Namespace) -> None:
    with console.quiet_imports():
        from interp_e2e_driving.config import gin_files
        from perception_driving.experiment import train_eval

    places = gin_files.load(args.gin_file, args.gin_param)
    name = args.experiment_name or (Path(args.gin_file[0]).stem if args.gin_file else "run")
    train_eval(
        args.root_dir,
        name,
        started=psutil.Process().create_time(),
        on_built=lambda ignored: gin_files.warn_of_unused(places, ignored),
    )


def list_bindings(args: argparse.Namespace) -> None:
    with console.quiet_imports():
        import interp_e2e_driving.training  # noqa: F401  (which registers them all)
        from interp_e2e_driving.config import bindings, gin_files

    gin_files.load(args.gin_file, args.gin_param)  # for the plug-ins that they name
    show = bindings.as_markdown if args.list_bindings == "markdown" else bindings.as_text
    print(show(bindings.configurables()), end="")


def execute(args: argparse.Namespace) -> int:
    """Runs the command, and gives its exit status."""
    asked = flags.FLAGS["verbosity"]
    level = converter.absl_to_standard(asked.value) if asked.present else logging.INFO
    for libraries in (logging.getLogger(), absl_logging.get_absl_handler()):
        libraries.setLevel(level if asked.present else logging.WARNING)
    if args.list_bindings:
        return console.run_command(lambda: list_bindings(args), level)
    return console.run_command(lambda: run(args), level)


def main(argv: Sequence[str] | None = None) -> int:
    """The command from Python. It returns the exit status, where `app.run` would exit."""
    with flagsaver.flagsaver():
        return execute(parse_flags(argv))


if __name__ == "__main__":
    app.run(execute, flags_parser=lambda argv: parse_flags(argv[1:]))
