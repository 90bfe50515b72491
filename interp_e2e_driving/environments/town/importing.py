"""Imports a user's map file. It runs in a process of its own, whose memory is limited."""

import json
import resource
import xml.etree.ElementTree as ET
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from interp_e2e_driving.environments.town import map_source, net_repair, netconvert, osm
from interp_e2e_driving.environments.town.conversion import (
    FAR_FROM_ORIGIN_M,
    MAX_MAP_SPAN_M,
    SOURCE_FILE,
)
from interp_e2e_driving.environments.town.netconvert import NET_FILE, no_drivable_lane
from interp_e2e_driving.environments.town.opendrive.network import Network
from interp_e2e_driving.environments.town.opendrive.roads import read_roads
from interp_e2e_driving.environments.town.sumo_net import read_net
from interp_e2e_driving.utils.errors import RunError, UserError


def serve(connection: Connection) -> None:
    """Answers one request with the kind of failure, if any, and its message."""
    folder, path, left_hand, limit = json.loads(connection.recv_bytes())
    _, most = resource.getrlimit(resource.RLIMIT_AS)
    limit = limit if most == resource.RLIM_INFINITY else min(limit, most)
    resource.setrlimit(resource.RLIMIT_AS, (limit, most))
    answer = "", ""
    try:
        import_map(Path(folder), Path(path), left_hand)
    except MemoryError:
        cause = f"The map {path} needs over {limit / 1e9:.2g} GB of memory to import."
        answer = "user", f"{cause} Cut out a district."
    except UserError as error:
        answer = "user", str(error)
    except RunError as error:
        answer = "run", str(error)
    except OSError as error:
        answer = "disk", str(error)
    connection.send_bytes(json.dumps(answer).encode())


def import_map(folder: Path, path: Path, left_hand: bool) -> None:
    """Writes `NET_FILE` in `folder`, from `SOURCE_FILE` there. `path` names the map in messages."""
    content = (folder / SOURCE_FILE).read_bytes()
    if osm.is_pbf(content):
        kind, root = "osm", osm.read_pbf(content, path)
    else:
        kind, root = map_source.parse(content, path)
    if kind == "opendrive":
        _import_opendrive(root, folder, path, left_hand)
    elif kind == "osm":
        _import_as_it_is(kind, osm.tidy(root, path), folder, path, ["--lefthand"] * left_hand)
    elif left_hand and root.get("lefthand") not in ("true", "1"):
        raise UserError(
            f"The SUMO network {path} was built for right-hand traffic. Turn left_hand_traffic "
            "off, or give the map that the network was made from."
        )
    else:
        _import_as_it_is(kind, root, folder, path, [])


def _import_opendrive(root: ET.Element, folder: Path, path: Path, left_hand: bool) -> None:
    roads, left_hand = read_roads(root, path, left_hand)
    lines = [s.centre for road in roads for part in road.sections for s in part.driving_strips]
    if not lines:
        raise no_drivable_lane(path)
    points = np.concatenate(lines)
    x, y = _origin(np.c_[points.real, points.imag], path)
    network = Network(root, roads, left_hand, complex(x, y), path)
    if not network.edges:
        raise no_drivable_lane(path)
    network.write_plain(folder)
    netconvert.run(folder, "opendrive", ["--lefthand"] * left_hand, path)
    network.restore(folder / NET_FILE)


def _import_as_it_is(
    kind: str, root: ET.Element, folder: Path, path: Path, options: list[str]
) -> None:
    """For the formats whose geometry netconvert reads well."""
    if root.find("way" if kind == "osm" else "edge") is None:
        raise no_drivable_lane(path)
    ET.ElementTree(root).write(folder / "map.xml", encoding="utf-8", xml_declaration=True)
    root.clear()
    netconvert.run(folder, kind, options, path)
    roads = read_net(folder / NET_FILE).roads
    if not roads:
        raise no_drivable_lane(path)
    x, y = _origin(np.concatenate([edge.lanes[0].shape for edge in roads]), path)
    if x or y:
        netconvert.run(folder, kind, [*options, f"--offset.x={-x}", f"--offset.y={y}"], path)
    net_repair.repair(folder / NET_FILE)


def _origin(points: np.ndarray, path: Path) -> tuple[float, float]:
    """Where to put the origin among (N, 2) points. It refuses a map that is too large."""
    span = np.ptp(points, axis=0).max()
    if not span <= MAX_MAP_SPAN_M:
        raise UserError(
            f"The map {path} is {span / 1000:.0f} km across, over the limit of "
            f"{MAX_MAP_SPAN_M // 1000} km. Cut out the district that you need."
        )
    x, y = np.round((points.min(axis=0) + points.max(axis=0)) / 2, -3)
    return (x, y) if np.hypot(x, y) > FAR_FROM_ORIGIN_M else (0.0, 0.0)
