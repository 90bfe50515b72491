"""Reads a user's map file, whatever its encoding, and says which format it is in."""

import bz2
import codecs
import gzip
import re
import xml.etree.ElementTree as ET
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from interp_e2e_driving.utils.errors import UserError

MAX_MAP_BYTES = 200_000_000
FORMATS = {"OpenDRIVE": "opendrive", "net": "sumo", "osm": "osm"}
_EXPECTED = "an OpenDRIVE (.xodr), SUMO (.net.xml) or OpenStreetMap (.osm, .osm.pbf) file"
_UNPACKERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open}
_DECLARATION = re.compile(r"<\?xml[^>]*\?>")
# UTF-32 comes first, since its little-endian mark starts with UTF-16's.
_SIGNATURES = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (b"<\0", "utf-16-le"),
    (b"\0<", "utf-16-be"),
)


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
        root = ET.fromstring(_DECLARATION.sub("", _decode(content), count=1))
    except ET.ParseError as error:
        if "out of memory" in str(error):
            raise MemoryError from None
        raise UserError(f"The map {path} is not valid XML ({error}). Give {_EXPECTED}.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    root.attrib = {key: value for key, value in root.attrib.items() if "}" not in key}
    if root.tag not in FORMATS:
        raise UserError(f"The map {path} holds a <{root.tag}> document. Give {_EXPECTED}.")
    return FORMATS[root.tag], root


def _decode(content: bytes) -> str:
    # Editors change the encoding and leave the declaration, so the bytes are believed first.
    for signature, encoding in _SIGNATURES:
        if content.startswith(signature):
            return content.decode(encoding, errors="replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        # Geometry is ASCII in every legacy encoding; only names can come out misspelt.
        return content.decode("latin-1")
