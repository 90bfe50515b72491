"""The fixed solids of a map, made block by block as the ego comes near."""

import functools
import itertools
import math

import numpy as np
import shapely

from interp_e2e_driving.environments.town.rendering import props
from interp_e2e_driving.environments.town.rendering.layout import Layout
from interp_e2e_driving.environments.town.rendering.planning import BLOCK_M, OVERHANG_M, plan_block
from interp_e2e_driving.environments.town.rendering.solids import (
    BOX,
    SIGNAL,
    as_records,
    as_table,
)
from interp_e2e_driving.utils.boxes import corners

CELL_M = 16.0  # the solids near the ego are gathered again when it enters another cell
KEPT_BLOCKS = 100
EGO_HEIGHT_M = 1.6
_EARLIER_NEIGHBOURS = ((-1, -1), (0, -1), (1, -1), (-1, 0))


class Scenery:
    """What stands at a place depends only on the map, not on where the ego has been."""

    def __init__(self, layout: Layout, signals: np.ndarray) -> None:
        cached = functools.lru_cache(maxsize=KEPT_BLOCKS)
        self._plan = cached(functools.partial(plan_block, layout, signals))
        self._block = cached(self._build_block)
        self._near_cell = functools.lru_cache(maxsize=8)(self._gather)

    def around(self, x: float, y: float, reach: float) -> np.ndarray:
        """A table that holds at least every solid within `reach` of a place."""
        return self._near_cell(math.floor(x / CELL_M), math.floor(y / CELL_M), math.ceil(reach))

    def touches(self, box: np.ndarray) -> bool:
        """Whether a car's box (x, y, yaw, half length, half width) overlaps a solid."""
        radius = math.hypot(box[3], box[4])
        table = self.around(box[0], box[1], radius)
        table = table[_gaps(table, box[0], box[1]) < radius]
        table = table[as_records(table)["bottom"] < EGO_HEIGHT_M]
        if len(table) == 0:
            return False
        solids = as_records(table)
        car = shapely.polygons(corners(box)[0])
        boxes_hit = shapely.intersects(car, shapely.polygons(corners(table[:, :5])))
        rounds_hit = shapely.distance(car, shapely.points(table[:, :2])) < solids["half_length"]
        return bool(np.where(solids["shape"] == BOX, boxes_hit, rounds_hit).any())

    def _gather(self, column: int, row: int, reach: int) -> np.ndarray:
        x, y = (column + 0.5) * CELL_M, (row + 0.5) * CELL_M
        radius = reach + CELL_M / math.sqrt(2)
        blocks = itertools.product(*(_blocks_within(at, radius + OVERHANG_M) for at in (x, y)))
        return near_cell(
            np.concatenate([self._block(*block) for block in blocks]), column, row, reach
        )

    def _build_block(self, column: int, row: int) -> np.ndarray:
        """A block's solids. Where two blocks' plans overlap, the earlier block has its way."""
        sites, footprints = self._plan(column, row)
        rivals = [self._plan(column + i, row + j).footprints for i, j in _EARLIER_NEIGHBOURS]
        tree = shapely.STRtree(np.concatenate(rivals))
        overlapping = set(tree.query(footprints, predicate="intersects")[0].tolist())
        return as_table(
            [
                solid
                for index, site in enumerate(sites)
                if index not in overlapping or site.prop[-1].material == SIGNAL
                for solid in props.placed(site.prop, *site.box[:3])
            ]
        )


def near_cell(table: np.ndarray, column: int, row: int, reach: float) -> np.ndarray:
    """The solids of a table that are within `reach` of some place in a cell."""
    gaps = _gaps(table, (column + 0.5) * CELL_M, (row + 0.5) * CELL_M)
    count = np.count_nonzero(gaps < reach + CELL_M / math.sqrt(2))
    # Nearest first, so that most rays to the further solids are already blocked.
    return table[np.argsort(gaps, kind="stable")[:count]]


def _blocks_within(position: float, reach: float) -> range:
    return range(
        math.floor((position - reach) / BLOCK_M), math.floor((position + reach) / BLOCK_M) + 1
    )


def _gaps(table: np.ndarray, x: float, y: float) -> np.ndarray:
    """The distance from a place to the circle around each solid."""
    return np.hypot(table[:, 0] - x, table[:, 1] - y) - np.hypot(table[:, 3], table[:, 4])
