"""Runs a model over a log or a data set, and writes its detections and a video of them.

Where the log has labels, the detections are scored too.

Example:
  scripts/perceive.py street 2011_09_26/2011_09_26_drive_0005_sync --out=seen
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from interp_e2e_driving.recordings import add_log_flags, log_choices
from interp_e2e_driving.utils import console
from interp_e2e_driving.utils.errors import UserError


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "train-eval-perceive",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "model", help="`street` for the bundled model, or a perception run's folder"
    )
    parser.add_argument(
        "log",
        type=Path,
        help="KITTI, nuScenes or Argoverse 2 data, a bag, a folder of scans, or a data set",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument("--rerun", action="store_true", help="also writes a Rerun recording")
    parser.add_argument("--no_video", action="store_true", help="leaves out the video")
    parser.add_argument(
        "--no_camera", action="store_true", help="keeps the log's pictures from the model"
    )
    add_log_flags(parser)
    flags = parser.parse_args(argv)
    return console.run_command(lambda: _run(flags))


def _run(flags: argparse.Namespace) -> None:
    with console.quiet_imports():
        from perception_driving.tools.perceive.frames import ScanSource, open_source
        from perception_driving.tools.perceive.running import perceive
    log, out = flags.log.expanduser(), flags.out.expanduser()
    source = open_source(log, log_choices(flags), not flags.no_camera)
    # A log's labels and pictures may lie beside `source.path`, anywhere in the folder given.
    if isinstance(source, ScanSource) and out.resolve().is_relative_to(log.resolve()):
        raise UserError(f"{out} lies in the log, which is never written to. Give another --out.")
    print(perceive(flags.model, source, out, not flags.no_video, flags.rerun))


if __name__ == "__main__":
    sys.exit(main())
