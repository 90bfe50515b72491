"""Repairs a SUMO network where one lane overshoots the start of the next.

netconvert then joins the two with a lane that points backwards, which would turn a route round.
"""

import xml.etree.ElementTree as ET
from collections import Counter
from pathlib import Path

import numpy as np

from interp_e2e_driving.environments.town.sumo_net import SumoLane, read_net, shape_text

_MAX_OVERSHOOT_M = 3.0
_BLEND_M = 0.5


def close_seams(path: Path) -> None:
    """Rewrites the network at `path` so that such lanes meet at one point."""
    lanes = [lane for edge in read_net(path).edges for lane in edge.lanes]
    feeders = Counter(step for lane in lanes for step in lane.successors)
    changed: set[SumoLane] = set()
    for before in lanes:
        for seam in before.successors:
            if not _is_folded(before, seam):
                continue
            after = seam.successors[0]
            # A lane's end is moved only if no other lane depends on it.
            can_cut_before, can_cut_after = len(before.successors) == 1, feeders[after] == 1
            if can_cut_before and (before.length >= after.length or not can_cut_after):
                before.shape = _ending_at(before.shape, after.shape[0])
            elif can_cut_after:
                after.shape = _ending_at(after.shape[::-1], before.shape[-1])[::-1]
            else:
                continue
            seam.shape = after.shape[[0, 0]]
            changed |= {before, seam, after}
    if changed:
        _write_shapes(path, {lane.id: lane.shape for lane in changed})


def _is_folded(before: SumoLane, seam: SumoLane) -> bool:
    if seam.edge.function != "internal" or len(before.shape) < 2 or len(seam.shape) < 2:
        return False
    step, heading = seam.shape[-1] - seam.shape[0], before.shape[-1] - before.shape[-2]
    gap = np.linalg.norm(step)
    backwards = step @ heading <= 0
    return before.edge.function == "normal" and gap < (_MAX_OVERSHOOT_M if backwards else 0.1)


def _ending_at(shape: np.ndarray, end: np.ndarray) -> np.ndarray:
    reach = np.linalg.norm(shape[-1] - end) + _BLEND_M
    count = len(shape)
    while count > 1 and np.linalg.norm(shape[count - 1] - end) < reach:
        count -= 1
    return np.vstack([shape[:count], end])


def _write_shapes(path: Path, shapes: dict[str, np.ndarray]) -> None:
    tree = ET.parse(path)
    for lane in tree.iter("lane"):
        if lane.attrib["id"] in shapes:
            lane.set("shape", shape_text(shapes[lane.attrib["id"]]))
    tree.write(path, encoding="utf-8", xml_declaration=True)
