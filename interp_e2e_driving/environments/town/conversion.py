"""Turns a map into a SUMO network, within limits of memory and time, and caches the result."""

import hashlib
import importlib.metadata
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from interp_e2e_driving.environments.town import map_source, net_repair, netconvert
from interp_e2e_driving.environments.town.netconvert import NET_FILE
from interp_e2e_driving.utils.errors import RunError, UserError
from interp_e2e_driving.utils.processes import ChildLostError, Service

# Part of every cache key: raise it when the same input would convert differently.
CONVERSION_VERSION = 5
MAX_MAP_SPAN_M = 50_000
# Beyond this, float32 poses get coarse, so the map is moved to the origin by whole kilometres.
FAR_FROM_ORIGIN_M = 10_000
MEMORY_LIMIT_BYTES = 4_000_000_000
TIME_LIMIT_S = 900
SOURCE_FILE = "source"
# Each thread would reserve memory that counts towards the limit.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OSMIUM_POOL_THREADS": "1"}


class _Importer(Service):
    without = "gym"


def convert_file(path: Path, left_hand: bool = False) -> Path:
    """The cached SUMO network for an OpenDRIVE, SUMO or OpenStreetMap file."""
    content = map_source.read_bytes(path)

    def build(folder: Path) -> None:
        (folder / SOURCE_FILE).write_bytes(content)
        _import_within_limits(folder, path, left_hand)

    return _cached(content, left_hand, build)


def convert_plain(nodes: str, edges: str, left_hand: bool = False) -> Path:
    """The cached SUMO network for node and edge descriptions in SUMO's plain XML."""

    def build(folder: Path) -> None:
        (folder / "nodes.xml").write_text(nodes)
        (folder / "edges.xml").write_text(edges)
        netconvert.run(folder, "plain", ["--lefthand"] * left_hand, "that is built in")
        net_repair.repair(folder / NET_FILE)

    return _cached((nodes + edges).encode(), left_hand, build)


def _import_within_limits(folder: Path, path: Path, left_hand: bool) -> None:
    """Runs `importing.import_map` in a process of its own, which netconvert's ends with."""
    request = json.dumps([str(folder), str(path), left_hand, MEMORY_LIMIT_BYTES])
    importer = _Importer(f"{__package__}.importing:serve", env=os.environ | _ONE_THREAD)
    try:
        importer.send(request.encode())
        if not importer.connection.poll(TIME_LIMIT_S):
            raise UserError(
                f"The map {path} takes over {TIME_LIMIT_S:g} s to import. Cut out a district."
            )
        failure, message = json.loads(importer.receive())
    except ChildLostError as error:
        raise UserError(
            f"The map {path} cannot be imported. Repair it, or cut out a district. "
            f"The import {error}"
        ) from None
    finally:
        importer.kill()
    if failure:
        raise {"user": UserError, "run": RunError, "disk": OSError}[failure](message)


def _cached(content: bytes, left_hand: bool, build: Callable[[Path], None]) -> Path:
    recipe = (CONVERSION_VERSION, netconvert.COMMON_OPTIONS, netconvert.FORMAT_OPTIONS, left_hand)
    key = hashlib.sha256(f"{recipe}{importlib.metadata.version('eclipse-sumo')}".encode())
    key.update(content)
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").expanduser()
    target = home.absolute() / "interp_e2e_driving" / "maps" / f"{key.hexdigest()[:32]}.net.xml"
    if _is_whole(target):
        return target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # Processes that race each build a copy of their own, and the rename is atomic.
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            build(Path(folder))
            os.replace(Path(folder) / NET_FILE, target)
    except OSError as error:
        raise RunError(
            f"Cannot convert the map in {target.parent}: {error}. "
            "Set XDG_CACHE_HOME to a writable folder with free space."
        ) from None
    return target


def _is_whole(net_path: Path) -> bool:
    try:
        with net_path.open("rb") as file:
            file.seek(-32, os.SEEK_END)
            return b"</net>" in file.read()
    except OSError:
        return False
