"""The traffic process: answers one world's requests for as long as that world's process lives."""

import json
import os
import signal
import sys
from multiprocessing.connection import Connection

from interp_e2e_driving.environments.town.traffic.messages import Ego, Setup
from interp_e2e_driving.environments.town.traffic.simulation import Simulation


def serve(connection: Connection, parent: int) -> None:
    simulation = None
    # A dead parent normally closes the socket, but a fork of it may still hold that open.
    while os.getppid() == parent:
        if not connection.poll(1.0):
            continue
        try:
            request = json.loads(connection.recv_bytes())
        except EOFError:
            return
        ego = Ego(**request["ego"])
        simulation = simulation or Simulation(Setup(**request["setup"]))
        if "seed" in request:
            simulation.reset(request["seed"], ego, request["route"])
        else:
            simulation.step(ego)
        connection.send_bytes(simulation.report(ego).to_bytes())


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    serve(Connection(int(sys.argv[1])), int(sys.argv[2]))
