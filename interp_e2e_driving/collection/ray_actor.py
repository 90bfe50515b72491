"""What runs inside a Ray worker process."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import ray

from interp_e2e_driving.collection.links import SubprocessLink
from interp_e2e_driving.collection.messages import decode, encode
from interp_e2e_driving.collection.shipping import Parcel, Unpacker
from interp_e2e_driving.collection.worker import RemoteWorker
from interp_e2e_driving.environments.recipe import GPU_VARIABLE, VISIBLE_GPUS_VARIABLE
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.processes import guard_own_children


@dataclass(frozen=True)
class Surroundings:
    """What a worker needs from the trainer's side, besides its recipe."""

    python: str | None
    folders: list[str]  # to import from, after the node's own
    home: str | None = None  # the user's, since a private cluster's daemons have a scratch one
    output: str | None = None  # a file for all that it prints
    afar: bool = False  # whether it may be on another machine


class RayWorker:
    """Holds the simulator itself, or relays to a child process under another interpreter."""

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        self._guard = guard_own_children()
        self._unpacker: Unpacker | None = None
        self._answerer: RemoteWorker | SubprocessLink | None = None

    def node(self) -> str:
        return ray.get_runtime_context().get_node_id()

    def answer(self, request: bytes, parcels: Sequence[Parcel] = ()) -> bytes:
        if self._answerer is None:
            self._settle_in()
            python = self._surroundings.python
            try:
                self._answerer = RemoteWorker() if python is None else SubprocessLink(python)
            except UserError as error:
                return encode({"user_error": str(error)})
        if parcels and self._unpacker is not None:
            request = encode(self._unpacker.unpack(decode(request), parcels))
        return self._answerer.answer(request)

    def answer_last(self, request: bytes) -> bytes:
        """Also tidies up, since the process is then killed."""
        try:
            return self.answer(request)
        finally:
            if self._unpacker is not None:
                self._unpacker.close()

    def _settle_in(self) -> None:
        surroundings = self._surroundings
        gpus = ",".join(map(str, ray.get_gpu_ids()))
        os.environ.setdefault(VISIBLE_GPUS_VARIABLE, os.environ.get("CUDA_VISIBLE_DEVICES", ""))
        os.environ["CUDA_VISIBLE_DEVICES"] = gpus  # Ray leaves it unset for none, which shows all
        os.environ.pop(GPU_VARIABLE, None)
        if gpus:
            os.environ[GPU_VARIABLE] = gpus
        if surroundings.home is not None:
            os.environ["HOME"] = surroundings.home
        sys.path += [folder for folder in surroundings.folders if folder not in sys.path]
        if surroundings.afar and self._unpacker is None:
            self._unpacker = Unpacker(ray.get, for_other_python=surroundings.python is not None)
            sys.path.append(modules := str(self._unpacker.modules))
            inherited = filter(None, [os.environ.get("PYTHONPATH")])
            os.environ["PYTHONPATH"] = os.pathsep.join([*inherited, modules])
        if surroundings.output is not None:
            with open(surroundings.output, "wb") as output:
                os.dup2(output.fileno(), 1)
                os.dup2(output.fileno(), 2)
