"""Repairs the geometry of netconvert's output, which matters little to SUMO but much to sensors."""

import xml.etree.ElementTree as ET
from collections import Counter
from pathlib import Path

import numpy as np

from interp_e2e_driving.environments.town.sumo_net import SumoEdge, SumoLane, read_net, shape_text

_MAX_OVERSHOOT_M = 3.0
_BLEND_M = 0.5


def repair(path: Path) -> None:
    """Rewrites the network at `path`."""
    net = read_net(path)
    reshaped = _close_seams([lane for edge in net.edges for lane in edge.lanes])
    shapes = {lane.id: shape_text(lane.shape, lane.heights) for lane in reshaped}
    lengths = {edge.id: _driven_length(edge) for edge in net.roads}
    tree = ET.parse(path)
    for edge in tree.findall("edge"):
        for lane in edge.findall("lane"):
            if lane.attrib["id"] in shapes:
                lane.set("shape", shapes[lane.attrib["id"]])
            if edge.attrib["id"] in lengths:
                lane.set("length", f"{lengths[edge.attrib['id']]:.2f}")
    tree.write(path, encoding="utf-8", xml_declaration=True)


def _driven_length(edge: SumoEdge) -> float:
    """SUMO gives a road's lanes one length. With the pavements counted, gaps shrink in bends."""
    steps = (np.diff(lane.shape, axis=0) for lane in edge.driving_lanes)
    return max(float(np.mean([np.linalg.norm(step, axis=1).sum() for step in steps])), 0.1)


def _close_seams(lanes: list[SumoLane]) -> set[SumoLane]:
    """Makes a lane that overshoots the next meet it, and returns the lanes that changed.

    netconvert joins such lanes with one that points backwards, which would turn a route round.
    """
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
                before.heights = before.heights[[*range(len(before.shape) - 1), -1]]
            elif can_cut_after:
                after.shape = _ending_at(after.shape[::-1], before.shape[-1])[::-1]
                after.heights = after.heights[[0, *range(1 - len(after.shape), 0)]]
            else:
                continue
            seam.shape, seam.heights = after.shape[[0, 0]], after.heights[[0, 0]]
            changed |= {before, seam, after}
    return changed


def _is_folded(before: SumoLane, seam: SumoLane) -> bool:
    if seam.edge.function != "internal" or len(before.shape) < 2 or len(seam.shape) < 2:
        return False
    step, heading = seam.shape[-1] - seam.shape[0], before.shape[-1] - before.shape[-2]
    gap = float(np.linalg.norm(step))
    backwards = step @ heading <= 0
    return before.edge.function == "normal" and gap < (_MAX_OVERSHOOT_M if backwards else 0.1)


def _ending_at(shape: np.ndarray, end: np.ndarray) -> np.ndarray:
    reach = np.linalg.norm(shape[-1] - end) + _BLEND_M
    count = len(shape)
    while count > 1 and np.linalg.norm(shape[count - 1] - end) < reach:
        count -= 1
    return np.vstack([shape[:count], end])
