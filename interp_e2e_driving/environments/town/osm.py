"""Puts OpenStreetMap data into the one form that netconvert reads: XML, with the nodes first."""

import xml.etree.ElementTree as ET
from pathlib import Path

from interp_e2e_driving.utils.errors import UserError

_ORDER = ("node", "way", "relation")


def is_pbf(content: bytes) -> bool:
    return content[6:15] == b"OSMHeader"


def read_pbf(content: bytes, path: Path) -> ET.Element:
    """The file's roads, with their nodes and turn restrictions, as an <osm> document."""
    import osmium  # only this format needs it

    root = ET.Element("osm")
    source = osmium.io.FileBuffer(content, "pbf")
    wanted = osmium.osm.WAY | osmium.osm.RELATION
    roads = osmium.filter.KeyFilter("highway", "restriction")

    def add(tag: str, entity: osmium.osm.OSMObject) -> ET.Element:
        element = ET.SubElement(root, tag, id=str(entity.id))
        element.extend([ET.Element("tag", k=key, v=value) for key, value in entity.tags])
        return element

    def place(element: ET.Element, location: osmium.osm.Location) -> None:
        if location.valid():
            element.attrib |= {"lat": str(location.lat), "lon": str(location.lon)}

    try:
        for entity in osmium.FileProcessor(source, wanted).with_filter(roads):
            if isinstance(entity, osmium.osm.Way):
                way = add("way", entity)
                for node in entity.nodes:
                    place(ET.SubElement(way, "nd", ref=str(node.ref)), node.location)
            elif isinstance(entity, osmium.osm.Relation):
                relation = add("relation", entity)
                for member in entity.members:
                    kind = _ORDER["nwr".index(member.type)]
                    ET.SubElement(
                        relation, "member", type=kind, ref=str(member.ref), role=member.role
                    )
        used = {int(node.attrib["ref"]) for node in root.findall("way/nd")}
        for entity in osmium.FileProcessor(source, osmium.osm.NODE):
            if entity.id in used and isinstance(entity, osmium.osm.Node):
                place(add("node", entity), entity.location)
    except RuntimeError as error:
        raise UserError(f"The map {path} is a damaged PBF file ({error}). Get it again.") from None
    return root


def tidy(root: ET.Element, path: Path) -> ET.Element:
    """The roads of an <osm> document in a fixed order, each element once."""
    if root.find("relation/tag[@v='lanelet']") is not None:
        raise UserError(
            f"The map {path} is a Lanelet2 map, which is not read. Export it as OpenDRIVE."
        )
    found: dict[str, dict[str, ET.Element]] = {tag: {} for tag in _ORDER}
    for element in (*root, *_nodes_in_ways(root)):
        gone = element.get("action") == "delete" or element.get("visible") == "false"
        if element.tag in found and not gone:
            known = found[element.tag].setdefault(element.get("id", ""), element)
            if len(element) > len(known):  # Overpass repeats elements without their tags
                found[element.tag][element.get("id", "")] = element
    ways = {n: way for n, way in found["way"].items() if way.find("tag[@k='highway']") is not None}
    used = {nd.get("ref") for way in ways.values() for nd in way.findall("nd")}
    found |= {"way": ways, "node": {n: node for n, node in found["node"].items() if n in used}}
    if ways and not found["node"]:
        raise UserError(
            f"The map {path} has roads, but not the places of their nodes. Export those too; "
            "in Overpass, end the query with `out geom;`."
        )
    tidied = ET.Element("osm", version="0.6")
    for elements in found.values():
        tidied.extend(elements[name] for name in sorted(elements, key=lambda n: (len(n), n)))
    return tidied


def _nodes_in_ways(root: ET.Element) -> list[ET.Element]:
    """Overpass's `out geom` puts a node's place inside the way, and may leave the node out.

    `out tags geom` leaves out its id too. It then gets one, which ways that meet there share.
    """
    nodes = []
    unnamed: dict[tuple[str, str], str] = {}
    for way in root.findall("way"):
        for nd in way.findall("nd"):
            if "lat" in nd.attrib:
                lat, lon = nd.attrib["lat"], nd.get("lon", "")
                if "ref" not in nd.attrib:
                    nd.set("ref", unnamed.setdefault((lat, lon), str(-1 - len(unnamed))))
                nodes.append(ET.Element("node", id=nd.attrib["ref"], lat=lat, lon=lon))
            elif "ref" not in nd.attrib:  # it lies outside the query's box
                way.remove(nd)
    return nodes
