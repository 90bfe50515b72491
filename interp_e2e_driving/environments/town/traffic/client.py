"""A world's end of its traffic process."""

import os
from pathlib import Path

from interp_e2e_driving.environments.town.traffic.messages import Report
from interp_e2e_driving.utils.errors import RunError
from interp_e2e_driving.utils.processes import ChildLostError, Service

_SERVER = "interp_e2e_driving.environments.town.traffic.server:serve"
_ANSWER_WITHIN_S = 300.0


class TrafficProcess(Service):
    without = "gym"

    def __init__(self, folder: Path) -> None:
        """`folder` holds the network, so that SUMO never has to parse its path."""
        super().__init__(_SERVER, cwd=folder, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})

    def report(self, request: bytes) -> Report:
        if self.connection.closed:
            raise RunError("The town's traffic has stopped. Call reset() to start it again.")
        try:
            return Report.from_bytes(self.ask(request, _ANSWER_WITHIN_S))
        except ChildLostError as error:
            raise RunError(f"The town's traffic process (SUMO) {error}") from None
