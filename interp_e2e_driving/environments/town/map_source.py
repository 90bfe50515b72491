"""Reads a user's map file, whatever its encoding, and says which format it is in."""

import bz2
import gzip
import xml.etree.ElementTree as ET
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.xml_files import parse_xml

MAX_MAP_BYTES = 200_000_000
FORMATS = {"OpenDRIVE": "opendrive", "net": "sumo", "osm": "osm"}
_EXPECTED = "an OpenDRIVE (.xodr), SUMO (.net.xml) or OpenStreetMap (.osm, .osm.pbf) file"
_UNPACKERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open}


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if it is packed with gzip or bzip2."""
    try:
        with path.open("rb") as file:
            unpack = _UNPACKERS.get(file.peek(2)[:2])
            content = (unpack(file) if unpack else file).read(MAX_MAP_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"Cannot read the map {path}: {error}. Give {_EXPECTED}.") from None
    if len(content) > MAX_MAP_BYTES:
        raise UserError(
            f"The map {path} is over the limit of {MAX_MAP_BYTES // 10**6} MB. "
            "Cut out the district that you need."
        )
    return content


def parse(content: bytes, path: Path) -> tuple[str, ET.Element]:
    """The format (a value of `FORMATS`) and the document, without namespaces or schema links."""
    try:
        root = parse_xml(content)
    except ET.ParseError as error:
        if "out of memory" in str(error):
            raise MemoryError from None
        raise UserError(f"The map {path} is not valid XML ({error}). Give {_EXPECTED}.") from None
    root.attrib = {key: value for key, value in root.attrib.items() if "}" not in key}
    if root.tag not in FORMATS:
        raise UserError(f"The map {path} holds a <{root.tag}> document. Give {_EXPECTED}.")
    return FORMATS[root.tag], root
