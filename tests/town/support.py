"""Small maps, and a way to drive in them."""

from pathlib import Path

import numpy as np

from interp_e2e_driving.environments.driving.scripted import ScriptedDriver

AWKWARD = Path(__file__).with_name("awkward")  # each map stands for a kind of fault in real ones


def straight_road(x=0.0, y=0.0, length=300.0, rule="RHT", lane_type="driving", pavements=True):
    """OpenDRIVE: a road from (x, y) eastwards, with a lane of 3.5 m each way."""

    def side(sign):
        kinds = [(1, lane_type, 3.5), *([(2, "sidewalk", 2.0)] if pavements else [])]
        return "".join(
            f'<lane id="{sign * number}" type="{kind}" level="false">'
            f'<width sOffset="0" a="{width}" b="0" c="0" d="0"/></lane>\n'
            for number, kind, width in kinds
        )

    return f"""<?xml version="1.0" encoding="UTF-8"?>
<OpenDRIVE>
<header revMajor="1" revMinor="6">
<geoReference><![CDATA[+proj=utm +zone=32 +datum=WGS84]]></geoReference></header>
<road name="Rue de l'Église" length="{length}" id="1" junction="-1" rule="{rule}">
<planView>
<geometry s="0" x="{x}" y="{y}" hdg="0" length="{length}"><line/></geometry></planView>
<lanes><laneSection s="0">
<left>{side(1)}</left><center><lane id="0" type="none"/></center><right>{side(-1)}</right>
</laneSection></lanes></road>
</OpenDRIVE>
"""


def osm_crossroads(highway="residential"):
    """OpenStreetMap: two streets of about 440 m that cross."""
    places = [(48.0, 11.0), (48.002, 11.0), (47.998, 11.0), (48.0, 11.003), (48.0, 10.997)]
    nodes = "".join(
        f'<node id="{n}" lat="{lat}" lon="{lon}"/>' for n, (lat, lon) in enumerate(places, 1)
    )
    ways = "".join(
        f'<way id="{way}"><nd ref="{a}"/><nd ref="1"/><nd ref="{b}"/>'
        f'<tag k="highway" v="{highway}"/></way>'
        for way, a, b in [(10, 2, 3), (11, 4, 5)]
    )
    return f'<osm version="0.6">{nodes}{ways}</osm>'


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return str(path)


def driving_lanes(network):
    return [lane for lane in network.lanes if lane.kind == "driving"]


def headings(line):
    steps = np.diff(line, axis=0)
    return np.arctan2(steps[:, 1], steps[:, 0])


def drive(env, seed, steps=10**6):
    """Yields (observation, info) for each frame of an episode of the scripted driver."""
    driver = ScriptedDriver()
    observation, info = env.reset(seed=seed)
    yield observation, info
    for _ in range(steps):
        observation, _, terminated, truncated, info = env.step(
            driver(observation, env.action_space)
        )
        yield observation, info
        if terminated or truncated:
            return
