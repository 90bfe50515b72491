"""How near the town's lanes lie to the CARLA client's waypoints, on OpenDRIVE maps."""

import argparse
import importlib.util
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from interp_e2e_driving.environments.driving.world import RoadNetwork
from interp_e2e_driving.environments.town import map_source
from interp_e2e_driving.environments.town.maps import load_map
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.xml_files import decode

NEAR_M = 0.3
_SPACING_M = 1.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "maps", nargs="+", type=Path, help="OpenDRIVE files, or folders that hold them"
    )


def run(args: argparse.Namespace) -> dict[str, Any]:
    if importlib.util.find_spec("carla") is None:
        raise UserError("This needs CARLA's client, but no server. Run scripts/setup.sh carla.")
    paths = [p for at in args.maps for p in (sorted(at.rglob("*.xodr")) if at.is_dir() else [at])]
    if not paths:
        raise UserError(f"There is no .xodr file in {args.maps[0]}. Name a folder that holds one.")
    return {str(path): compare(path) for path in paths}


def compare(path: Path) -> dict[str, Any]:
    """The figures for one map, outside and inside junctions."""
    import carla

    network = load_map(str(path)).network
    text = decode(map_source.read_bytes(path))
    try:
        waypoints = carla.Map(path.stem, text).generate_waypoints(_SPACING_M)
    except (RuntimeError, IndexError, ValueError) as error:
        return {"not_compared": f"CARLA's client cannot read this map ({error})."}
    if not waypoints:
        return {"not_compared": "CARLA's client finds no waypoint in this map."}
    places = [waypoint.transform.location for waypoint in waypoints]
    points = np.array([(at.x, at.y) for at in places])
    placed = np.isfinite(points).all(axis=1)  # it fails on a spiral of constant curvature
    gaps = distances_to_lanes(network, points[placed])
    inside = np.array([waypoint.is_junction for waypoint in waypoints])[placed]
    figures = {
        name: {
            "waypoints": len(part),
            f"share_within_{NEAR_M}_m": float(np.mean(part <= NEAR_M)),
            "furthest_m": float(part.max()),
        }
        for name, part in (("outside_junctions", gaps[~inside]), ("in_junctions", gaps[inside]))
        if len(part)
    }
    return {**figures, "waypoints_without_a_place": int((~placed).sum())}


def distances_to_lanes(network: RoadNetwork, points: np.ndarray) -> np.ndarray:
    """(N,) metres from (N, 2) points to the nearest centre of a driving lane."""
    lines = [shapely.LineString(lane.centre) for lane in network.lanes if lane.kind == "driving"]
    tree, places = shapely.STRtree(lines), shapely.points(points)
    return shapely.distance(tree.geometries[tree.nearest(places)], places)
