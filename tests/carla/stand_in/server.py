"""The stand-in's server. Run as a module, it takes CARLA's flags and serves until it is ended."""

import contextlib
import functools
import itertools
import os
import signal
import socket
import sys
import threading
import time
from multiprocessing.connection import Connection
from pathlib import Path
from types import SimpleNamespace

import carla
import numpy as np

from interp_e2e_driving.environments.carla.network import read_network
from interp_e2e_driving.utils import boxes
from tests.carla.stand_in import simulation
from tests.carla.stand_in.simulation import Body

SMALL_MAP = (Path(__file__).parent / "loop.xodr").read_text()
_world_ids = itertools.count(os.getpid() * 1000)


@functools.cache
def stage_of(opendrive):
    return simulation.Stage(read_network(carla.Map("map", opendrive)).flat)


class Game:
    """One life of a server. Clients call its methods; tests read its fields and set its faults."""

    def __init__(self, maps):
        self.maps, self.server_version = maps, "0.9.16"
        self.frame, self.next_id = 0, 1
        self.notes, self.misuse, self.loads = {}, [], []
        self.refused_spawns = 0  # so many of the next vehicles fail to spawn
        self.sensor_delay = 0.0  # s by which sensor data trails the tick
        self.silent = False  # the sensors send nothing
        self.staged = None  # (stage, scene, step) to show in place of the simulation's own
        self.parked = {}  # by id: the name and the body of a vehicle that is scenery
        self.hung = False  # the game's thread answers nothing
        self.signs = {}  # by id: type, pose, and the trigger volume's offset and extent
        self.programs, self.lights = {}, {}  # by id: a light's own state, and one that was set
        self._enter("Town10HD_Opt", SMALL_MAP)

    def _enter(self, name, opendrive):
        self.world_id, self.name, self.opendrive = next(_world_ids), name, opendrive
        self.bodies, self.listed, self.hidden = {}, {}, set()
        self.settings = (False, False, 0.0)  # synchronous, no rendering, step

    def version(self):
        return self.server_version

    def map_names(self):
        return list(self.maps)

    def load(self, name, opendrive):
        self.loads.append(name)
        self._enter(name, opendrive or self.maps[name])

    def world(self):
        return self.world_id, self.name, self.opendrive, stage_of(self.opendrive).spawn_points

    def in_world(self, world_id, method, arguments):
        if world_id != self.world_id:
            return RuntimeError("trying to access an expired episode")
        return getattr(self, method)(*arguments)

    def note(self, name, value):
        self.notes[name] = value

    def get_settings(self):
        return self.settings

    def apply(self, synchronous, no_rendering, step):
        self.settings = (synchronous, no_rendering, step or 0.0)
        return self.frame

    def blueprints(self):
        return simulation.BLUEPRINTS

    def batch(self, commands):
        return [getattr(self, f"_{name}")(*arguments) for name, *arguments in commands]

    def _spawn(self, type_id, attributes, pose, parent):
        body = Body.spawned(type_id, attributes, pose, parent)
        refused = type_id in simulation.VEHICLES and self.refused_spawns > 0
        self.refused_spawns -= refused
        if refused or (parent is None and self._touches(body)):
            return 0, "Spawn failed because of collision at spawn position"
        self.next_id += 1
        self.bodies[self.next_id] = body
        return self.next_id, ""

    def _destroy(self, actor_id, still_listening):
        if still_listening:
            self.misuse.append("a sensor was destroyed before it was stopped")
        if any(body.parent == actor_id for body in self.bodies.values()):
            self.misuse.append("an actor was destroyed before what is attached to it")
        return actor_id, "" if self.bodies.pop(actor_id, None) else "actor not found"

    def _control(self, actor_id, gear, *control):
        if actor_id not in self.bodies:
            return actor_id, "actor not found"
        self.bodies[actor_id].control, self.bodies[actor_id].gear = control, gear
        return actor_id, ""

    def _autopilot(self, actor_id, port):
        self.bodies[actor_id].manager_port = port
        return actor_id, ""

    def _physics(self, actor_id, enabled):
        self.bodies[actor_id].physics = enabled
        return actor_id, ""

    def _move(self, actor_id, pose):
        body = self.bodies[actor_id]
        if body.physics:
            self.misuse.append("an actor with physics was put in its place by hand")
        moved = Body.spawned(body.type_id, body.attributes, pose)
        body.box, body.z = moved.box, moved.z
        return actor_id, ""

    def _touches(self, body):
        """The ids of the actors that it overlaps."""
        return [
            i
            for i, other in self.bodies.items()
            if other.parent is None and other is not body and abs(other.z - body.z) < 50
            if boxes.rotated_iou(body.box, other.box).any()
        ]

    def scenery(self, label):
        parked = self.parked.items() if label == "Car" else ()
        return [(i, name, b.pose, b.reported_extent) for i, (name, b) in parked]

    def enable(self, ids, enabled):
        self.hidden = self.hidden - ids if enabled else self.hidden | ids

    def list_signs(self):
        return list(self.signs.items())

    def light(self, actor_id):
        return self.lights.get(actor_id) or self.programs[actor_id]

    def set_light(self, actor_id, state):
        self.lights[actor_id] = state

    def describe(self, ids):
        """Without ids, the list is as old as the last tick."""
        known = self.listed if ids is None else {i: self.bodies.get(i) for i in ids}
        return [
            (i, b.type_id, b.attributes, b.parent, (b.offset, 0.0, 0.7), b.reported_extent)
            for i, b in known.items()
            if b is not None
        ]

    def snapshot(self):
        states = [(i, b.pose + b.tilt, b.velocity.tolist()) for i, b in self.listed.items()]
        return self.frame, states

    def start_walker(self, controller):
        if controller not in self.listed:
            self.misuse.append("a walker's controller was started before a tick")

    def walk(self, controller, speed):
        walker = self.bodies[self.bodies[controller].parent]
        walker.velocity = speed * walker.heading

    def tick(self, manager_ports, listening):
        synchronous, _, dt = self.settings
        if not synchronous or not 0 < dt <= 0.1:
            self.misuse.append("ticked without synchronous mode and a step of at most 0.1 s")
        self.frame += 1
        for body in self.bodies.values() if self.staged is None else ():
            if body.manager_port in manager_ports:
                if dt > 0.05 + 1e-9:
                    self.misuse.append("the traffic manager's controller assumes a tick of 0.05 s")
                stage_of(self.opendrive).autopilot(body, dt)
            elif body.type_id in simulation.VEHICLES:
                body.drive(dt)
            else:
                body.box[:2] += body.velocity * dt
        self.listed = dict(self.bodies)
        sensors = [i for i in listening if i in self.bodies and not self.silent]
        return self.frame, [sent for i in sensors for sent in self._sense(i, dt)]

    def _sense(self, sensor_id, dt):
        sensor = self.bodies[sensor_id]
        ego = self.bodies[sensor.parent]
        if sensor.type_id == "sensor.other.collision":
            hit = (
                SimpleNamespace(id=i, type_id=self.bodies[i].type_id) for i in self._touches(ego)
            )
            return [(sensor_id, 0.0, {"frame": self.frame, "other_actor": other}) for other in hit]
        shown = {i: body for i, (_, body) in self.parked.items() if i not in self.hidden}
        stage, scene, step = self.staged or (
            stage_of(self.opendrive),
            simulation.scene_around(sensor.parent, self.bodies | shown, np.zeros(0, np.uint8)),
            self.frame,
        )
        if sensor.type_id == "sensor.camera.rgb":
            fields = simulation.camera_bytes(stage, scene, step, sensor, ego, dt)
        else:
            fields = simulation.lidar_bytes(stage, scene, step, sensor, ego, dt)
        fields |= {"frame": self.frame, "transform": simulation.pose_of(sensor, ego)}
        return [(sensor_id, self.sensor_delay, fields)]


class StandInServer:
    """Serves a `Game` on a loopback port, from threads of this process."""

    def __init__(self, maps=None, port=0):
        self.maps, self.port = maps or {"Town03": SMALL_MAP}, port
        self.start()

    def start(self):
        """Starts a new life, with no memory of the last."""
        self.game, self._lock = Game(self.maps), threading.Lock()
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port, self._sockets = listener.getsockname()[1], [listener]
        self.thread = threading.Thread(target=self._accept, args=(listener,), daemon=True)
        self.thread.start()

    def crash(self):
        """Drops every connection, and stops listening."""
        while self._sockets:
            with self._sockets.pop() as end, contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self.thread.join()

    def _accept(self, listener):
        with contextlib.suppress(OSError):
            while True:
                end, _ = listener.accept()
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._sockets.append(end)
                link = Connection(os.dup(end.fileno()))
                threading.Thread(target=self._serve, args=(link, self.game), daemon=True).start()

    def _serve(self, link, game):
        with link, contextlib.suppress(EOFError, OSError):
            while True:
                method, arguments = link.recv()
                if game.hung and method != "version":  # which has a thread of its own
                    continue
                with self._lock:
                    answer = getattr(game, method)(*arguments)
                link.send(answer)


def _main():
    """SIGUSR1 hangs it. Once ended, it holds its port for CARLA_STAND_IN_LINGER_S."""
    flags = dict(flag.partition("=")[::2] for flag in sys.argv[1:])
    server = StandInServer(port=int(flags["-carla-rpc-port"]))
    signal.signal(signal.SIGUSR1, lambda *_: setattr(server.game, "hung", True))
    if linger_s := float(os.getenv("CARLA_STAND_IN_LINGER_S", 0)):
        ended, alive = os.pipe()
        if not os.fork():
            os.setsid()
            os.close(alive)
            os.read(ended, 1)
            time.sleep(linger_s)
            os._exit(0)
    while server.thread.is_alive():
        server.thread.join(0.05)  # a signal is handled only between waits


if __name__ == "__main__":
    _main()
