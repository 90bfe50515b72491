"""A map's surfaces as indexed polygons, and the districts around them."""

import hashlib
import math

import numpy as np
import shapely

from interp_e2e_driving.environments.driving.world import RoadNetwork

Bounds = tuple[float, float, float, float]  # least x, least y, greatest x, greatest y


def _geometry_seed(network: RoadNetwork) -> int:
    """The same for the same roads, whatever the map's name or the order of its lanes."""
    ends = sorted(
        tuple(round(float(value)) for value in (*lane.centre[0], *lane.centre[-1]))
        for lane in network.lanes
    )
    return int.from_bytes(hashlib.sha256(repr(ends).encode()).digest()[:7], "big")


def _outline(points: np.ndarray) -> shapely.Geometry:
    if len(points) < 3:
        return shapely.Polygon()
    return shapely.make_valid(shapely.Polygon(points)).buffer(0.02, join_style="bevel")


class Layout:
    """The paved surfaces. The first `len(network.lanes)` of them are the lanes, in order."""

    def __init__(self, network: RoadNetwork) -> None:
        self.network = network
        self.seed = _geometry_seed(network)
        centres = np.array([shapely.LineString(lane.centre) for lane in network.lanes], object)
        lanes = shapely.buffer(
            shapely.simplify(centres, 0.02),
            [lane.width / 2 for lane in network.lanes],
            quad_segs=2,
            cap_style="flat",
        )
        areas = [_outline(points) for points in (*network.junctions, *network.pavement_areas)]
        self.surfaces = np.array([*lanes, *areas], object)
        self.kinds = np.array(
            [lane.kind for lane in network.lanes]
            + ["driving"] * len(network.junctions)
            + ["pavement"] * len(network.pavement_areas),
            dtype=str,
        )
        self._tree = shapely.STRtree(self.surfaces)
        rng = np.random.default_rng(self.seed)
        self._bearings = rng.uniform(0, 2 * math.pi, (2, 4))
        self._phases = rng.uniform(0, 2 * math.pi, (2, 4))

    def within(self, bounds: Bounds) -> np.ndarray:
        """The ascending indices of the surfaces that reach into a rectangle."""
        return np.sort(self._tree.query(shapely.box(*bounds), predicate="intersects"))

    def density(self, x: np.ndarray | float, y: np.ndarray | float) -> np.ndarray:
        """How built-up a place is: from gardens near -1 to the town centre near 1."""
        return self._waves(0, x, y, (170.0, 230.0, 310.0, 420.0))

    def mottle(self, x: np.ndarray | float, y: np.ndarray | float) -> np.ndarray:
        """Wear and dryness, in about -1..1, changing over a few metres."""
        return self._waves(1, x, y, (7.0, 13.0, 29.0, 71.0))

    def _waves(
        self, field: int, x: np.ndarray | float, y: np.ndarray | float, lengths: tuple[float, ...]
    ) -> np.ndarray:
        bearings = self._bearings[field]
        along = np.multiply.outer(x, np.cos(bearings)) + np.multiply.outer(y, np.sin(bearings))
        return np.sin(along * (2 * math.pi) / lengths + self._phases[field]).sum(axis=-1) / 2.5
