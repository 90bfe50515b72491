"""Reads XML as people's editors save it."""

import codecs
import re
import xml.etree.ElementTree as ET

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


def parse_xml(content: bytes) -> ET.Element:
    """The document, without namespaces. Raises `ET.ParseError`."""
    root = ET.fromstring(_DECLARATION.sub("", decode(content), count=1))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def decode(content: bytes) -> str:
    # Editors change the encoding and leave the declaration, so the bytes are believed first.
    for signature, encoding in _SIGNATURES:
        if content.startswith(signature):
            return content.decode(encoding, errors="replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        # Geometry is ASCII in every legacy encoding; only names can come out misspelt.
        return content.decode("latin-1")
