"""A stand-in for a CARLA server, and for the client classes that cannot exist without one.

`server.StandInServer` listens on loopback. A process that has `SHIM_FOLDER` first on its search
path imports the real `carla` package with `Client` and `command.SpawnActor` replaced by ours.
There, CARLA's default port stands for the one in the variable CARLA_STAND_IN_PORT.
"""

from pathlib import Path

SHIM_FOLDER = Path(__file__).parent / "on_path"
