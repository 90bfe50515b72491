"""Says what works on this machine, and how to fix what does not. It contacts nothing unless asked.

Examples:
  scripts/doctor.py
  scripts/doctor.py carla --carla_server=localhost:2000
  scripts/doctor.py omnigibson --omnigibson_python=~/omnigibson-env/bin/python

The exit status is 1 if the quickstart cannot run, or if a part that you name does not work.
"""

import argparse
import sys
import textwrap
from collections.abc import Sequence

from interp_e2e_driving.tools.doctor import machine, simulators
from interp_e2e_driving.tools.doctor.probing import ABSENT, BROKEN, OK, Finding, ProbeError

CHECKS = {  # in the order in which they run
    "python": machine.python,
    "devices": machine.devices,
    "disk": machine.disk,
    "town": simulators.town,
    "ray": machine.ray,
    "carla": simulators.carla,
    "vulkan": simulators.vulkan,
    "maniskill": simulators.maniskill,
    "control": simulators.control,
    "omnigibson": simulators.omnigibson,
    "wandb": machine.wandb,
}
NEEDED = ("python", "devices", "disk", "town")  # by the quickstart
_EXTRAS = ("carla", "control", "wandb")  # scripts/setup.sh installs them only when they are named


def parse_flags(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "train-eval-doctor",
        "%(prog)s [PART ...] [options]",
        __doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"{', '.join(CHECKS)} (default: all)")
    add("--root_dir", default="logs", metavar="D", help="where runs will go (default: logs)")
    add("--carla_server", type=_address, metavar="HOST:PORT", help="also connect to this server")
    add("--omnigibson_python", metavar="P", help="the interpreter that has OmniGibson")
    flags = parser.parse_args(argv)
    if unknown := [part for part in flags.parts if part not in CHECKS]:
        parser.error(f"there is no part {unknown[0]!r}. The parts are: {', '.join(CHECKS)}")
    return flags


def _address(text: str) -> tuple[str, str]:
    host, _, port = text.rpartition(":")
    if not host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise argparse.ArgumentTypeError(f"write it like localhost:2000, not {text!r}")
    return host, port


def _examine(part: str, flags: argparse.Namespace) -> Finding:
    try:
        return CHECKS[part](flags)
    except ProbeError as error:
        install = "scripts/setup.sh" + (f" {part}" if part in _EXTRAS else "")
        if error.missing:
            return Finding(ABSENT, f"the package {error.missing} is not installed", install)
        return Finding(BROKEN, f"its library fails: {error}", f"remove .venv, and run {install}")


def _show(part: str, finding: Finding) -> None:
    head = f"{finding.state:<8}{part:<12}"
    body = finding.text + (f"\nFix: {finding.fix}" if finding.fix else "")
    print(head + textwrap.indent(body, " " * len(head)).lstrip(), flush=True)


def main(argv: Sequence[str] | None = None) -> int:
    flags = parse_flags(argv)
    asked = {"carla": flags.carla_server, "omnigibson": flags.omnigibson_python}
    needed = {*(flags.parts or NEEDED), *(part for part, flag in asked.items() if flag)}
    failed = []
    try:
        for part in CHECKS:
            if part in needed or not flags.parts:
                finding = _examine(part, flags)
                _show(part, finding)
                if finding.state != OK and part in needed:
                    failed.append(part)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 1
    if failed:
        print(f"\nStill to fix: {', '.join(failed)}.")
    elif not flags.parts:
        print("\nAll that the quickstart needs works. The other parts are optional.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
