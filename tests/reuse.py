"""Lets one town after another use what takes seconds to make, and holds no episode's state."""

import functools
import os
from collections import deque

from interp_e2e_driving.environments.town import built_in, maps, sensors, world
from interp_e2e_driving.environments.town.rendering.layout import Layout
from interp_e2e_driving.environments.town.rendering.scenery import Scenery
from interp_e2e_driving.environments.town.traffic.client import TrafficProcess

_idle = deque(maxlen=3)  # a process that drops out ends by itself
_surroundings = {}  # by the id of a built-in town's network


@functools.cache
def _built_in_map(town, left_hand, _cache_folder):
    made = maps.load_map(town, left_hand)
    layout = Layout(made.network)
    _surroundings[id(made.network)] = layout, Scenery(layout, made.signals)
    return made


def _map(town, left_hand):
    if town not in (None, *built_in.TOWNS):
        return maps.load_map(town, left_hand)
    return _built_in_map(town or built_in.DEFAULT_TOWN, left_hand, os.getenv("XDG_CACHE_HOME"))


def _layout(network):
    return _surroundings[id(network)][0] if id(network) in _surroundings else Layout(network)


def _scenery(layout, signals):
    known = _surroundings.get(id(layout.network))
    return known[1] if known else Scenery(layout, signals)


class _LentTraffic:
    """A traffic process that waits for the next town, where the real one would be killed."""

    def __init__(self, folder):
        self._folder = folder
        self._process = _take_idle(folder) or TrafficProcess(folder)
        self.connection, self.report = self._process.connection, self._process.report

    @property
    def running(self):
        return self._process is not None and self._process.running

    def kill(self):
        if self.running and not self.connection.closed:
            _idle.append((self._folder, self._process))
        elif self._process is not None:
            self._process.kill()
        self._process = None


def _take_idle(folder):
    for entry in list(_idle):
        if entry[0] == folder and entry[1].running:
            _idle.remove(entry)
            return entry[1]
    return None


SHARED = {
    (world, "load_map"): _map,
    (world, "TrafficProcess"): _LentTraffic,
    (sensors, "Layout"): _layout,
    (sensors, "Scenery"): _scenery,
}
REAL = {place: getattr(*place) for place in SHARED}


def install(parts):
    for (module, name), part in parts.items():
        setattr(module, name, part)
