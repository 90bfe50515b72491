"""Runs netconvert, SUMO's program that makes a network."""

import importlib.util
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from interp_e2e_driving.utils.errors import RunError, UserError

NET_FILE = "town.net.xml"
COMMON_OPTIONS = (
    "--xml-validation=never --no-warnings --aggregate-warnings=0 --no-turnarounds "
    "--crossings.guess --walkingareas --junctions.internal-link-detail=12 "
    "--junctions.limit-turn-speed=3.5 --tls.cycle.time=40 --tls.left-green.time=4 "
    "--tls.allred.time=1 "
    # Turning vehicles wait at the line: inside the junction, others would drive through them.
    "--default.connection.cont-pos=0"
)
FORMAT_OPTIONS = {
    "opendrive": "--node-files=nodes.xml --edge-files=edges.xml --connection-files=connections.xml "
    "--offset.disable-normalization --geometry.avoid-overlap=false "
    # Else two U-turn lanes make a roundabout of a dual carriageway, and take its priority.
    "--roundabouts.guess.max-length=250",
    "sumo": "--sumo-net-file=map.xml --offset.disable-normalization --no-internal-links=false",
    "osm": "--osm-files=map.xml --keep-edges.by-vclass=passenger --geometry.remove "
    "--junctions.join --tls.guess-signals --tls.discard-simple --tls.join --sidewalks.guess "
    "--sidewalks.guess.max-speed=17 --default.lanewidth=3.5 --default.junctions.radius=6 "
    "--osm.layer-elevation=7",
    "plain": "--node-files=nodes.xml --edge-files=edges.xml --offset.disable-normalization "
    "--default.junctions.radius=8 --junctions.corner-detail=8 --flatten",
}


def no_drivable_lane(name: object) -> UserError:
    return UserError(f"The map {name} has no drivable lane. Give a map with roads for cars.")


def run(folder: Path, kind: str, options: Sequence[str], name: object) -> None:
    """Writes `NET_FILE` in `folder` from the files there. `name` is the map's, for messages."""
    spec = importlib.util.find_spec("sumo")
    if spec is None or spec.origin is None:
        raise RunError("The town needs the eclipse-sumo package. Run scripts/setup.sh.")
    home = Path(spec.origin).parent
    projections = str(home / "data" / "proj")
    # File names are relative, because SUMO splits any path at its commas.
    command = [str(home / "bin" / "netconvert"), f"--output-file={NET_FILE}"]
    command += [*COMMON_OPTIONS.split(), *FORMAT_OPTIONS[kind].split(), *options]
    result = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"SUMO_HOME": str(home), "PROJ_DATA": projections},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    reason = " ".join(result.stderr.split("\n")[:3]).strip() or f"status {result.returncode}"
    if "bad_alloc" in result.stderr:
        raise MemoryError
    if result.returncode == 127:
        raise RunError(f"SUMO cannot start: {reason}. Install that system library.")
    if "No edges loaded" in reason or "No nodes loaded" in reason:
        raise no_drivable_lane(name)
    if result.returncode != 0:
        raise UserError(f"SUMO cannot import the map {name}. Repair or re-export it. {reason}")
