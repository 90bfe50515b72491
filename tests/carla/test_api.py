"""The stand-in and our own calls, checked against the installed wheel and its stubs."""

import ast
import functools
import inspect
from pathlib import Path

import carla
import pytest

import interp_e2e_driving.environments.carla as ours
from tests.carla.stand_in import client

STAND_INS = [
    kind
    for kind in vars(client).values()
    if inspect.isclass(kind) and kind.__module__ == client.__name__
]


@functools.cache
def stub_classes():
    trees = [ast.parse(path.read_text()) for path in Path(carla.__file__).parent.glob("*.pyi")]
    return {n.name: n for tree in trees for n in ast.walk(tree) if isinstance(n, ast.ClassDef)}


def stub_parameters(class_name, method):
    """The parameter names of each of the method's overloads, inherited ones included."""
    kinds = [kind.__name__ for kind in getattr(carla, class_name, object).__mro__]
    bodies = (stub_classes()[name].body for name in {class_name, *kinds} & stub_classes().keys())
    functions = (n for body in bodies for n in body if isinstance(n, ast.FunctionDef))
    return [[argument.arg for argument in f.args.args] for f in functions if f.name == method]


@pytest.mark.parametrize("kind", STAND_INS, ids=lambda kind: kind.__name__)
def test_the_stand_in_offers_nothing_that_carla_lacks(kind):
    real = getattr(carla, kind.__name__, None) or getattr(carla.command, kind.__name__)
    constructible = kind in (client.Client, client.SpawnActor)
    for name, member in vars(kind).items():
        if not name.startswith("_") or (name == "__init__" and constructible):
            assert hasattr(real, name)
            if inspect.isfunction(member):
                assert list(inspect.signature(member).parameters) in stub_parameters(
                    kind.__name__, name
                )
    stores = (
        n for n in ast.walk(ast.parse(inspect.getsource(kind))) if isinstance(n, ast.Attribute)
    )
    fields = {n.attr for n in stores if ast.unparse(n.value) == "self" and n.attr[0] != "_"}
    assert fields <= set(dir(real))


def test_every_name_that_we_take_from_carla_exists():
    sources = [path.read_text() for path in Path(ours.__file__).parent.glob("*.py")]
    nodes = (n for source in sources for n in ast.walk(ast.parse(source)))
    names = {ast.unparse(n) for n in nodes if isinstance(n, ast.Attribute)}
    used = {name for name in names if name.startswith("carla.") and "(" not in name}
    assert "carla.command.SetAutopilot" in used
    for name in used:
        assert functools.reduce(getattr, name.split(".")[1:], carla) is not None


def test_the_sensor_fields_that_the_stand_in_sends_exist():
    assert {"frame", "transform", "raw_data", "height", "width"} <= set(dir(carla.Image))
    assert {"frame", "transform", "raw_data"} <= set(dir(carla.LidarMeasurement))
    assert {"frame", "other_actor"} <= set(dir(carla.CollisionEvent))
