"""Turns a map into a SUMO network with netconvert, and keeps the result in a cache."""

import hashlib
import importlib.metadata
import importlib.util
import os
import subprocess
import tempfile
import xml.etree.ElementTree as ET
from collections.abc import Callable
from pathlib import Path

import numpy as np

from interp_e2e_driving.environments.town import junction_rules, map_source, net_repair, opendrive
from interp_e2e_driving.environments.town.sumo_net import read_net
from interp_e2e_driving.utils.errors import RunError, UserError

# Part of every cache key: raise it when the same input would convert differently.
CONVERSION_VERSION = 3
MAX_MAP_SPAN_M = 50_000
# Beyond this, float32 poses get coarse, so the map is moved to the origin by whole kilometres.
FAR_FROM_ORIGIN_M = 10_000
_TIME_LIMIT_S = 900
_NET_FILE = "town.net.xml"

_COMMON_OPTIONS = (
    "--xml-validation=never --no-warnings --aggregate-warnings=0 --no-turnarounds --flatten "
    "--crossings.guess --walkingareas --junctions.internal-link-detail=12 "
    "--junctions.limit-turn-speed=3.5 --tls.cycle.time=40 --tls.left-green.time=4 "
    "--tls.allred.time=1 "
    # Turning vehicles wait at the line: inside the junction, others would drive through them.
    "--default.connection.cont-pos=0"
)
_ROAD_ELEMENTS = {"opendrive": "road/planView/geometry", "sumo": "edge", "osm": "way"}
_FORMAT_OPTIONS = {
    "opendrive": "--opendrive-files=map.xml --type-files=types.xml --ignore-errors "
    "--offset.disable-normalization --opendrive.curve-resolution=1 --opendrive.lane-shapes "
    "--junctions.endpoint-shape",
    "sumo": "--sumo-net-file=map.xml --offset.disable-normalization --no-internal-links=false",
    "osm": "--osm-files=map.xml --keep-edges.by-vclass=passenger --geometry.remove "
    "--junctions.join --tls.guess-signals --tls.discard-simple --tls.join --sidewalks.guess "
    "--sidewalks.guess.max-speed=17 --default.lanewidth=3.5 --default.junctions.radius=6",
    "plain": "--node-files=nodes.xml --edge-files=edges.xml --offset.disable-normalization "
    "--default.junctions.radius=8 --junctions.corner-detail=8",
}


def convert_file(path: Path) -> Path:
    """The cached SUMO network for an OpenDRIVE, SUMO or OpenStreetMap file."""
    content = map_source.read_bytes(path)
    return _cached(content, lambda folder: _import_map(content, path, folder))


def convert_plain(nodes: str, edges: str) -> Path:
    """The cached SUMO network for node and edge descriptions in SUMO's plain XML."""

    def build(folder: Path) -> None:
        (folder / "nodes.xml").write_text(nodes)
        (folder / "edges.xml").write_text(edges)
        _netconvert(folder, "plain", [], "the built-in town")

    return _cached((nodes + edges).encode(), build)


def _cached(content: bytes, build: Callable[[Path], None]) -> Path:
    recipe = (CONVERSION_VERSION, _COMMON_OPTIONS, _FORMAT_OPTIONS, opendrive.TYPES_XML)
    key = hashlib.sha256(f"{recipe}{importlib.metadata.version('eclipse-sumo')}".encode())
    key.update(content)
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").expanduser()
    target = home.absolute() / "interp_e2e_driving" / "maps" / f"{key.hexdigest()[:32]}.net.xml"
    if _is_whole(target):
        return target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # Processes that race each build a copy of their own, and the rename is atomic.
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            build(Path(folder))
            net_repair.repair(Path(folder) / _NET_FILE)
            os.replace(Path(folder) / _NET_FILE, target)
    except OSError as error:
        raise RunError(
            f"Cannot convert the map in {target.parent}: {error}. "
            "Set XDG_CACHE_HOME to a writable folder with free space."
        ) from None
    return target


def _is_whole(net_path: Path) -> bool:
    try:
        with net_path.open("rb") as file:
            file.seek(-32, os.SEEK_END)
            return b"</net>" in file.read()
    except OSError:
        return False


def _import_map(content: bytes, path: Path, folder: Path) -> None:
    """Imports twice: the first result shows which traffic rules the map leaves out."""
    kind, root = map_source.parse(content, path)
    if root.find(_ROAD_ELEMENTS[kind]) is None:
        raise _no_drivable_lane(path)
    options = _prepare_opendrive(root, path, folder) if kind == "opendrive" else []
    ET.ElementTree(root).write(folder / "map.xml", encoding="utf-8", xml_declaration=True)
    survey = ["--junctions.minimal-shape"] if kind == "opendrive" else []
    _netconvert(folder, kind, options + survey, str(path))
    net = read_net(folder / _NET_FILE)
    if not net.roads:
        raise _no_drivable_lane(path)
    points = np.concatenate([edge.lanes[0].shape for edge in net.roads])
    _check_span(points, path)
    amendments = _recentring(points)
    if kind == "opendrive":
        amendments += junction_rules.missing_rules(net, folder)
    if amendments:
        _netconvert(folder, kind, options + amendments, str(path))


def _prepare_opendrive(root: ET.Element, path: Path, folder: Path) -> list[str]:
    """Writes the lane types, and returns the options that this document needs."""
    opendrive.tidy(root, path)
    _check_span(opendrive.reference_points(root), path)
    (folder / "types.xml").write_text(opendrive.TYPES_XML)
    return ["--lefthand"] if opendrive.is_left_hand(root, path) else []


def _no_drivable_lane(path: Path) -> UserError:
    return UserError(f"The map {path} has no drivable lane. Give a map with roads for cars.")


def _check_span(points: np.ndarray, path: Path) -> None:
    span = np.ptp(points, axis=0).max()
    if span > MAX_MAP_SPAN_M:
        raise UserError(
            f"The map {path} is {span / 1000:.0f} km across, over the limit of "
            f"{MAX_MAP_SPAN_M // 1000} km. Cut out the district that you need."
        )


def _recentring(points: np.ndarray) -> list[str]:
    x, y = np.round((points.min(axis=0) + points.max(axis=0)) / 2, -3)
    return [f"--offset.x={-x}", f"--offset.y={y}"] if np.hypot(x, y) > FAR_FROM_ORIGIN_M else []


def _netconvert(folder: Path, kind: str, options: list[str], name: str) -> None:
    spec = importlib.util.find_spec("sumo")
    if spec is None or spec.origin is None:
        raise RunError("The town needs the eclipse-sumo package. Run scripts/setup.sh.")
    home = Path(spec.origin).parent
    projections = str(home / "data" / "proj")
    # File names are relative, because SUMO splits any path at its commas.
    command = [str(home / "bin" / "netconvert"), f"--output-file={_NET_FILE}"]
    command += [*_COMMON_OPTIONS.split(), *_FORMAT_OPTIONS[kind].split(), *options]
    try:
        result = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | {"SUMO_HOME": str(home), "PROJ_DATA": projections},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIME_LIMIT_S,
        )
    except subprocess.TimeoutExpired:
        raise UserError(f"The map {name} takes too long to import. Cut out a district.") from None
    reason = " ".join(result.stderr.split("\n")[:3]).strip() or f"status {result.returncode}"
    if result.returncode == 127:
        raise RunError(f"SUMO cannot start: {reason}. Install that system library.")
    if "No edges loaded" in reason or "No nodes loaded" in reason:
        raise _no_drivable_lane(Path(name))
    if result.returncode != 0:
        raise UserError(f"SUMO cannot import the map {name}. Repair or re-export it. {reason}")
