import functools
import json
from unittest import mock

import gin
import pytest

import train_eval
from interp_e2e_driving.environments.town import built_in, maps, sensors, world
from interp_e2e_driving.environments.town.rendering.scenery import Scenery
from interp_e2e_driving.training.runner import Runner
from perception_driving import experiment  # noqa: F401  (registers every binding)


@pytest.fixture(autouse=True)
def fresh_gin():
    gin.clear_config()
    yield
    gin.clear_config()


@pytest.fixture
def jobs(monkeypatch):
    """The job of each run, in order."""
    built, build = [], Runner._build
    monkeypatch.setattr(Runner, "_build", lambda *args: built.append(build(*args)) or built[-1])
    return built


_built_in_map, _sceneries = functools.cache(maps.load_map), {}


def _shared_map(town, left_hand):
    return (_built_in_map if town in (None, *built_in.TOWNS) else maps.load_map)(town, left_hand)


def _shared_scenery(layout, signals):
    """The entry holds the network, so that its id stays its own."""
    return _sceneries.setdefault(id(layout.network), (layout, Scenery(layout, signals)))[1]


# A town's roads and buildings follow from its map alone, and take seconds to make for each run.
@mock.patch.object(world, "load_map", _shared_map)
@mock.patch.object(sensors, "Scenery", _shared_scenery)
def run(root, *bindings, files=("smoke.gin",), name="run"):
    """The command's exit status, from this process."""
    gin.clear_config()
    flags = [f"--root_dir={root}", f"--experiment_name={name}"]
    flags += [f"--gin_file={file}" for file in files]
    bindings = ("train_eval.export = False", *bindings)  # it takes seconds; some tests ask for it
    return train_eval.main(flags + [f"--gin_param={binding}" for binding in bindings])


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
