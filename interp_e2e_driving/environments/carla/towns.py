"""Gets the chosen town onto a server."""

from pathlib import Path
from xml.etree import ElementTree

import carla

from interp_e2e_driving.environments.carla.settings import DEFAULT_TOWN
from interp_e2e_driving.utils.errors import UserError, unknown_name


class Town:
    """One of the server's maps by name, or an OpenDRIVE file."""

    def __init__(self, town: str | None) -> None:
        self._name = town or DEFAULT_TOWN
        is_file = self._name.lower().endswith(".xodr")
        self._opendrive = _read_opendrive(Path(self._name).expanduser()) if is_file else None

    def load(self, client: carla.Client) -> carla.World:
        """The server's world, reloaded only if it shows another map: loading takes long."""
        world = client.get_world()
        if self._opendrive is not None:
            if world.get_map().to_opendrive() == self._opendrive:
                return world
            # No walls at the road's edge: the lidar would see them as a map of the road.
            parameters = carla.OpendriveGenerationParameters(wall_height=0.0)
            return client.generate_opendrive_world(self._opendrive, parameters)
        if _short(world.get_map().name) == _short(self._name):
            return world
        available = {_short(name) for name in client.get_available_maps()}
        if _short(self._name) not in available:
            error = unknown_name("CARLA town", self._name, available)
            raise UserError(f"{error} The path of an .xodr file also works.")
        return client.load_world(_short(self._name))


def _short(map_name: str) -> str:
    return map_name.rsplit("/", 1)[-1]


def _read_opendrive(path: Path) -> str:
    """Checked here, because a malformed map crashes the server."""
    try:
        text = path.read_text(encoding="utf-8")
        root = ElementTree.fromstring(text)
    except (OSError, UnicodeDecodeError, ElementTree.ParseError) as error:
        raise UserError(f"Cannot read the OpenDRIVE map {str(path)!r}: {error}.") from error
    if root.tag != "OpenDRIVE" or root.find("road/lanes/laneSection") is None:
        raise UserError(f"{str(path)!r} is not an OpenDRIVE map with roads. Choose another town.")
    return text
