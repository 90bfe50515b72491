"""Builds an HTML page as a tree, so that no text can become markup. It loads and runs nothing."""

import base64
import io
import xml.etree.ElementTree as ET
from collections.abc import Iterable, Sequence
from pathlib import Path

from PIL import Image

from interp_e2e_driving.utils.errors import RunError
from interp_e2e_driving.utils.records import replace_file

Element = ET.Element
Content = Element | str

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 1120px; margin: 0 auto; padding: 16px 24px 48px; overflow-wrap: break-word }
h1 { font-size: 26px; margin-bottom: 4px }
h2 { font-size: 19px; margin-top: 36px; border-bottom: 1px solid #d5dae1 }
h3 { font-size: 16px; margin: 24px 0 0 }
h3 + p { margin: 2px 0 6px }
nav a { margin-right: 14px; white-space: nowrap; display: inline-block }
a { color: #0b5cad }
.note, figcaption { color: #556070; font-size: 13.5px }
.wide { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px }
th, td { text-align: left; vertical-align: top; padding: 3px 20px 3px 0;
         border-bottom: 1px solid #e8ebef }
.scores td:first-child { width: 330px }
.scores td:nth-child(2) { min-width: 150px }
.scores b { font-weight: 600 }
code { font-size: 13px; white-space: pre-wrap }
summary { cursor: pointer; font-weight: 600; margin: 12px 0 6px }
.tiles, .row { display: flex; flex-wrap: wrap; gap: 14px 22px; margin: 14px 0 }
.tiles > div { background: #f2f5f8; border-radius: 6px; padding: 8px 14px; font-size: 13px }
.tiles b { display: block; font-size: 24px }
figure { margin: 0; max-width: 100% }
img, svg { max-width: 100%; height: auto }
.pixels img { image-rendering: pixelated; min-height: 192px; object-fit: contain }
.lead img { height: 270px; width: auto; object-position: left }
.pixels figcaption { width: 0; min-width: 100% }
svg text { font-size: 11px; fill: #556070 }
.key { margin-right: 16px; display: inline-block; font-size: 13.5px }
"""


def tag(name: str, /, *content: Content | None, **attributes: object) -> Element:
    """An element. In an attribute's name `_` stands for `-`, and is dropped at the end."""
    element = Element(
        name, {k.rstrip("_").replace("_", "-"): str(v) for k, v in attributes.items()}
    )
    for part in content:
        if isinstance(part, str) and len(element):
            element[-1].tail = (element[-1].tail or "") + part
        elif isinstance(part, str):
            element.text = (element.text or "") + part
        elif part is not None:
            element.append(part)
    return element


def note(*content: Content) -> Element:
    return tag("p", *content, class_="note")


def key(colour: str, label: str) -> Element:
    """One entry of a legend."""
    return tag("span", tag("span", "● ", style=f"color: {colour}"), label, class_="key")


def table(header: Sequence[Content], rows: Iterable[Sequence[Content]]) -> Element:
    head = tag("tr", *(tag("th", cell) for cell in header)) if header else None
    body = [tag("tr", *(tag("td", cell) for cell in row)) for row in rows]
    return tag("div", tag("table", head, *body), class_="wide")


def folded(label: str, *content: Content, shown: bool = False) -> Element:
    return tag("details", tag("summary", label), *content, **({"open": ""} if shown else {}))


def data_url(picture: Path | bytes) -> str:
    content = picture.read_bytes() if isinstance(picture, Path) else picture
    kind = Image.open(io.BytesIO(content)).get_format_mimetype()
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def figure(picture: Path, caption: str, content: bytes | None = None) -> Element:
    """`content` is shown in place of the file's own."""
    image = tag("img", src=data_url(content or picture), alt=picture.stem)
    return tag("figure", image, tag("figcaption", caption))


def number(value: float) -> str:
    """Four digits, or all those before the point."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def write_page(path: Path, title: str, lead: str, sections: dict[str, list[Element]]) -> None:
    """Sections go by their headings, and empty ones are left out."""
    links, body = [], []
    for heading, content in sections.items():
        if content:
            anchor = heading.lower().replace(" ", "-")
            links.append(tag("a", heading, href=f"#{anchor}"))
            body.append(tag("section", tag("h2", heading), *content, id=anchor))
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", _STYLE),
    )
    top = (tag("h1", title), note(lead), tag("nav", *links))
    page = tag("html", head, tag("body", *top, *body), lang="en")
    text = "<!DOCTYPE html>\n" + ET.tostring(page, encoding="unicode", method="html")
    try:
        replace_file(path, text.encode(errors="replace"))
    except OSError as error:
        raise RunError(f"{path} cannot be written: {error.strerror}.") from None
