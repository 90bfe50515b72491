"""Draws an evaluation's estimated positions and true paths over its map."""

import math
from pathlib import Path

import numpy as np

from interp_e2e_driving.outputs import evaluation_files as files
from interp_e2e_driving.outputs.report.charts import dots, through
from interp_e2e_driving.outputs.report.page import Element, data_url, key, note, tag
from interp_e2e_driving.utils.records import read_record

_TRUE, _NEAR, _FAR = "#1c2430", "#1f9bff", "#e8590c"
_NEAR_M = 2.0
_SIDE = 860  # px
_MAX_POINTS = 6000


def path_map(folder: Path) -> list[Element]:
    """The figure for one evaluation's folder, or nothing if it has no paths."""
    if not (folder / files.PATHS).exists():
        return []
    record = read_record(folder / files.PATHS, files.FORMAT_VERSION)
    episodes = [episode for episode in record["episodes"] if episode["true"]]
    corner, extent = np.array(record["map_corner"]), np.array(record["map_extent"])
    zoom = _SIDE / extent.max()
    width, height = (extent * zoom).round()
    true, estimated = (np.vstack([e[name] for e in episodes]) for name in ("true", "estimated"))
    near = np.linalg.norm(estimated - true, axis=1) <= _NEAR_M
    outside = ((estimated < corner) | (estimated > corner + extent)).any(1)
    stride = math.ceil(len(true) / _MAX_POINTS)

    def placed(points: np.ndarray) -> np.ndarray:
        return ((np.asarray(points)[::stride] - corner) * zoom).round(1)

    parts = [
        tag("image", href=data_url(folder / files.MAP), width=width, height=height),
        dots(placed(estimated[~near & ~outside]), _FAR, 4),
        dots(placed(estimated[near]), _NEAR, 4),
    ]
    for episode in episodes:
        path, name = placed(episode["true"]), str(episode["episode"])
        parts.append(tag("path", d=through(path), fill="none", stroke=_TRUE, stroke_width=0.8))
        parts.append(tag("circle", cx=path[0, 0], cy=path[0, 1], r=4, fill="none", stroke=_TRUE))
        parts.append(tag("text", name, x=path[0, 0] + 6, y=path[0, 1] - 6, style=f"fill: {_TRUE}"))
    bar_m = 10 ** math.floor(math.log10(extent.max() / 3))
    parts.append(tag("path", d=f"M10 {height - 10}h{bar_m * zoom:.1f}", stroke=_TRUE))
    parts.append(tag("text", f"{bar_m:g} m", x=10, y=height - 16))
    size = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
    legend = [
        key(_TRUE, "true path, from its episode's number"),
        key(_NEAR, f"estimate within {_NEAR_M:g} m ({near.mean():.0%} of frames)"),
        key(_FAR, "estimate further off"),
    ]
    beyond = f" {outside.sum():,} estimates lie outside the picture." if outside.any() else ""
    return [
        tag("p", *legend),
        tag("svg", *parts, role="img", aria_label="The estimated path", **size),
        note(f"The map shows the roads that these episodes saw.{beyond}"),
    ]
