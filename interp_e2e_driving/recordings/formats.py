"""Recognises a log from its path."""

import collections
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from interp_e2e_driving.recordings import argoverse, bags, files, folders, kitti, nuscenes
from interp_e2e_driving.recordings.choices import Choices, choose
from interp_e2e_driving.recordings.log import Log
from interp_e2e_driving.recordings.reader import Found
from interp_e2e_driving.utils.errors import UserError

# Layouts own all that is below their folder. Loose files may lie beside other logs.
_LAYOUTS = (kitti.find, argoverse.find, nuscenes.find, bags.find_folder, folders.find_episode)
_LOOSE = (bags.find_files, folders.find)
_MOST_FOLDERS = 20_000
_DEEPEST = 6
_FORMATS = """
  KITTI raw            a synced drive, with velodyne_points/data/*.bin
  KITTI tracking       velodyne/<sequence>/*.bin, beside calib/
  KITTI object         velodyne/*.bin, beside calib/
  nuScenes or Lyft     a folder of tables, with scene.json
  Argoverse 2          sensors/lidar/*.feather
  ROS 1, ROS 2, MCAP   a .bag, .db3 or .mcap file, or a folder with metadata.yaml
  scans                a folder of .pcd or .bin files"""


def open_log(path: str | Path, **choices: Any) -> Log:
    """The log at `path`, or the only one below it. `choices` are the fields of `Choices`."""
    chosen = Choices(**choices)
    root = Path(os.path.abspath(Path(path).expanduser()))
    if not root.exists():
        raise UserError(f"{path} does not exist. Give a log's folder or file:{_FORMATS}")
    found = {_name(log.place, root): log for log in _search(root)}
    if not found:
        hint = "Unpack it if it is an archive. " if root.is_file() else ""
        raise UserError(f"{path} is no log of a known format. {hint}These are read:{_FORMATS}")
    names = sorted(found, key=files.natural_order)
    reader = found[choose(names, chosen.sequence, "sequence", "logs", root)].open(chosen)
    reader.complete()
    return reader


def _name(place: Path, root: Path) -> str:
    return str(place.relative_to(root)) if root in place.parents else place.name


def _search(root: Path) -> Iterator[Found]:
    waiting, seen = collections.deque([(root, 0)]), set()
    while waiting:
        path, depth = waiting.popleft()
        if (real := path.resolve()) in seen:
            continue
        seen.add(real)
        if len(seen) > _MOST_FOLDERS:
            raise UserError(f"{root} has over {_MOST_FOLDERS} folders. Give the log's own folder.")
        try:
            if layouts := [log for find in _LAYOUTS for log in find(path)]:
                yield from layouts
                continue
            yield from (log for find in _LOOSE for log in find(path))
            if path.is_dir() and depth < _DEEPEST:
                with os.scandir(path) as entries:
                    below = [e.path for e in entries if e.is_dir() and e.name[0] != "."]
                waiting.extend((Path(folder), depth + 1) for folder in sorted(below))
        except PermissionError:
            if path == root:
                raise UserError(f"{root} may not be read. Ask for access.") from None
