"""The traffic process: answers one world's requests."""

import json
from multiprocessing.connection import Connection

from interp_e2e_driving.environments.town.traffic.messages import Ego, Orders, Setup
from interp_e2e_driving.environments.town.traffic.simulation import Simulation


def serve(connection: Connection) -> None:
    simulation = setup = None
    while True:
        request = json.loads(connection.recv_bytes())
        ego = Ego(**request["ego"])
        if simulation is None or request.get("setup", setup) != setup:
            setup = request["setup"]
            simulation = Simulation(Setup(**setup))
        if "seed" in request:
            simulation.reset(request["seed"], ego, request["route"])
        else:
            simulation.step(ego, Orders(**request["orders"]))
        connection.send_bytes(simulation.report(ego).to_bytes())
