"""Trains every combination of some bindings' values, or a random sample, and compares them.

Examples:
  scripts/sweep.py --gin_file=quickstart.gin --seeds=3 \\
      --sweep='AnnealedSchedule.peak_value=[1e-3, 4e-3]' --sweep='GridModel.width=[32, 64]'
  scripts/sweep.py --gin_file=pendulum.gin --samples=20 \\
      --sweep='SacBuilder.critic_learning_rate=loguniform(1e-4, 1e-2)'

The same command again finishes what is left. See docs/sweeps.md.
"""

import argparse
import shlex
import sys
from collections.abc import Sequence

from interp_e2e_driving.utils import console

_REPEATED = {
    "gin_file": ("F", "a path or a bundled name; later files win"),
    "gin_param": ("B", "a binding for all trials"),
    "sweep": ("B=VALUES", "[a, b, ...], uniform(a, b), loguniform(a, b) or randint(a, b)"),
}
_SINGLE = {  # type, default, placeholder, help
    "seeds": (int, None, "N", "runs of each variant (default: 1)"),
    "samples": (int, None, "N", "draw this many variants, in place of the whole grid"),
    "search_seed": (int, 0, "N", "of that draw (default: 0)"),
    "metric": (str, None, "TAG", "the scalar to rank by; TAG:min or TAG:max sets the order"),
    "root_dir": (str, "logs", "D", "where sweeps go (default: logs)"),
    "experiment_name": (str, None, "N", "the sweep's folder (default: <first file>-sweep)"),
    "cpus_per_trial": (float, None, "X", "default: one for each of a trial's simulators"),
    "gpus_per_trial": (float, None, "X", "may be a share; default: 1 if there are any"),
    "max_parallel": (int, None, "N", "trials at once (default: as many as fit)"),
    "ray_address": (str, None, "A", "host:port or auto (default: a private cluster here)"),
}


def parse_flags(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "train-eval-sweep",
        "%(prog)s --gin_file=F ... --sweep=B=VALUES ... [options]",
        __doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    for name, (placeholder, about) in _REPEATED.items():
        add(f"--{name}", action="append", default=[], metavar=placeholder, help=about)
    for name, (kind, default, placeholder, about) in _SINGLE.items():
        add(f"--{name}", type=kind, default=default, metavar=placeholder, help=about)
    add("--dry_run", action="store_true", help="check and list the trials, and start none")
    add("--no_build_check", action="store_true", help="check without building a simulator here")
    flags = parser.parse_args(argv)
    if not flags.gin_file and not flags.gin_param:
        parser.error("give a gin file, such as --gin_file=smoke.gin")
    if not flags.sweep and flags.seeds is None:
        parser.error(
            "say what varies, such as --sweep='train_eval.batch_size=[8, 32]' or --seeds=3"
        )
    flags.command = shlex.join([parser.prog, *(sys.argv[1:] if argv is None else argv)])
    return flags


def run(flags: argparse.Namespace) -> None:
    with console.quiet_imports():
        from interp_e2e_driving.tools.sweeps.sweep import sweep
    sweep(flags)


def main(argv: Sequence[str] | None = None) -> int:
    flags = parse_flags(argv)
    return console.run_command(lambda: run(flags))


if __name__ == "__main__":
    sys.exit(main())
