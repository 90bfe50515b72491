"""Writes report.html in a run's folder, also while the run goes on or after it has stopped."""

import argparse
import sys
from collections.abc import Sequence

from interp_e2e_driving.utils import console


def _write(folder: str) -> None:
    with console.quiet_imports():
        import interp_e2e_driving.training  # noqa: F401  (the defaults come from its bindings)
        from interp_e2e_driving.outputs.report import write_report
    print(write_report(folder))


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "python -m interp_e2e_driving.tools.report", description=__doc__
    )
    parser.add_argument("folder", help="such as logs/town-v0/quickstart")
    flags = parser.parse_args(argv)
    return console.run_command(lambda: _write(flags.folder))


if __name__ == "__main__":
    sys.exit(main())
