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
    text = map_source.read_bytes(path).decode(errors="replace")
    waypoints = carla.Map(path.stem, text).generate_waypoints(_SPACING_M)
    places = [waypoint.transform.location for waypoint in waypoints]
    gaps = distances_to_lanes(network, np.array([(at.x, at.y) for at in places]).reshape(-1, 2))
    inside = np.array([waypoint.is_junction for waypoint in waypoints], bool)
    return {
        name: {
            "waypoints": len(part),
            f"share_within_{NEAR_M}_m": float(np.mean(part <= NEAR_M)),
            "furthest_m": float(part.max()),
        }
        for name, part in (("outside_junctions", gaps[~inside]), ("in_junctions", gaps[inside]))
        if len(part)
    }


def distances_to_lanes(network: RoadNetwork, points: np.ndarray) -> np.ndarray:
    """(N,) metres from (N, 2) points to the nearest centre of a driving lane."""
    lines = [shapely.LineString(lane.centre) for lane in network.lanes if lane.kind == "driving"]
    tree, places = shapely.STRtree(lines), shapely.points(points)
    return shapely.distance(tree.geometries[tree.nearest(places)], places)
