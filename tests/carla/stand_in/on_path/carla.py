"""Imports the real `carla` package in its own place, and points it at the stand-in server."""

import importlib
import sys
from pathlib import Path


def _load():
    folder, search_path = Path(__file__).resolve().parent, list(sys.path)
    del sys.modules["carla"]
    sys.path[:] = [entry for entry in search_path if Path(entry).resolve() != folder]
    sys.path.append(str(folder.parents[3]))
    try:
        real = importlib.import_module("carla")
        client = importlib.import_module("tests.carla.stand_in.client")
    finally:
        sys.path[:] = search_path
    real.Client, real.command.SpawnActor = client.Client, client.SpawnActor


_load()
