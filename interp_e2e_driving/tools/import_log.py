"""Adds a real log's drive to a data set, for train_eval.dataset_dir. The format is recognised.

Run it again to finish an import that was stopped, or with another log to add that one.

Example:
  scripts/import_log.py 2011_09_26/2011_09_26_drive_0005_sync data/kitti
"""

import argparse
import logging
import sys
from collections.abc import Sequence
from pathlib import Path

from interp_e2e_driving.datasets import import_log, open_recording
from interp_e2e_driving.datasets.picture import draw_labels
from interp_e2e_driving.recordings.choices import add_log_flags, log_choices
from interp_e2e_driving.utils import console
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.records import replace_file

_LOG = logging.getLogger("interp_e2e_driving.tools.import_log")  # also when run as __main__
PICTURE = "labels.png"


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "train-eval-import-log",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "log",
        type=Path,
        help="KITTI, nuScenes or Argoverse 2 data, a ROS bag, an MCAP file, or a folder of scans",
    )
    parser.add_argument("dataset", type=Path, help="a new folder, or one that holds imports")
    add_log_flags(parser)
    flags = parser.parse_args(argv)
    return console.run_command(lambda: _run(flags))


def _run(flags: argparse.Namespace) -> None:
    choices = log_choices(flags)
    log = open_recording(flags.log, **choices)
    if flags.dataset.expanduser().resolve().is_relative_to(flags.log.expanduser().resolve()):
        raise UserError(f"{flags.dataset} lies in the log, which is never written to. Move it out.")
    drive = import_log(log, flags.dataset, choices)
    if not (drive.path / PICTURE).exists():
        replace_file(drive.path / PICTURE, draw_labels(drive))
    size = sum(file.stat().st_size for file in drive.path.rglob("*.zip"))
    print(f"\n{drive.name}\n{console.table(drive.summary | {'on disk': f'{size / 1e6:.0f} MB'})}\n")
    sys.stdout.flush()
    for warning in drive.record["warnings"]:
        _LOG.warning("%s", warning)
    print(f"Check the labels and points in {drive.path / PICTURE}")
    print(f"To train or score on it, bind train_eval.dataset_dir = {str(flags.dataset)!r}")


if __name__ == "__main__":
    sys.exit(main())
