"""Sends a run Ctrl-C and SIGTERM in turn, and times how long it takes to save and exit."""

import argparse
import itertools
import signal
import subprocess
import tempfile
import time
from typing import Any

from interp_e2e_driving.tools.benchmarks import watching


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--gin_file", default="quickstart.gin")
    add("--gin_param", action="append", default=[])
    add(
        "--after",
        nargs="+",
        type=float,
        default=[20.0, 45.0, 60.0, 60.0],
        help="seconds until each signal; each command resumes the one before",
    )


def run(args: argparse.Namespace) -> dict[str, Any]:
    stops = []
    with tempfile.TemporaryDirectory() as root:
        command = watching.Run(root, "signals", args.gin_file, args.gin_param).command
        for after, number in zip(args.after, itertools.cycle((signal.SIGINT, signal.SIGTERM))):
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
                try:
                    process.communicate(timeout=after)
                except subprocess.TimeoutExpired:
                    process.send_signal(number)
                    sent = time.monotonic()
                    said = process.communicate()[1].strip().rpartition("\n")[2]
                    seconds = round(time.monotonic() - sent, 1)
                    stops.append({"signal": number.name, "seconds": seconds, "said": said})
    return {"stops": stops}
