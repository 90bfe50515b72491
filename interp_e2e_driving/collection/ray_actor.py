"""What runs inside a Ray worker process."""

import os
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ray

from interp_e2e_driving.collection.links import SubprocessLink
from interp_e2e_driving.collection.messages import decode, encode
from interp_e2e_driving.collection.worker import RemoteWorker
from interp_e2e_driving.environments.recipe import GPU_VARIABLE
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.processes import guard_own_children


@dataclass(frozen=True)
class Surroundings:
    """What a worker needs from the trainer's side, besides its recipe."""

    python: str | None
    folders: list[str]  # to import from, after the node's own
    home: str | None = None  # the user's, since a private cluster's daemons have a scratch one
    output: str | None = None  # a file for all that it prints
    files: dict[str, bytes] = field(default_factory=dict)  # that settings name, by path


class RayWorker:
    """Holds the simulator itself, or relays to a child process under another interpreter."""

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        self._guard = guard_own_children()
        self._copies: tempfile.TemporaryDirectory | None = None
        self._answerer: RemoteWorker | SubprocessLink | None = None

    def answer(self, request: bytes) -> bytes:
        if self._answerer is None:
            self._settle_in()
            request = self._with_local_files(request)
            python = self._surroundings.python
            try:
                self._answerer = RemoteWorker() if python is None else SubprocessLink(python)
            except UserError as error:
                return encode({"user_error": str(error)})
        return self._answerer.answer(request)

    def _settle_in(self) -> None:
        surroundings = self._surroundings
        gpus = ",".join(map(str, ray.get_gpu_ids()))
        os.environ["CUDA_VISIBLE_DEVICES"] = gpus  # Ray leaves it unset for none, which shows all
        os.environ.pop(GPU_VARIABLE, None)
        if gpus:
            os.environ[GPU_VARIABLE] = gpus
        if surroundings.home is not None:
            os.environ["HOME"] = surroundings.home
        sys.path += [folder for folder in surroundings.folders if folder not in sys.path]
        if surroundings.output is not None:
            with open(surroundings.output, "wb") as output:
                os.dup2(output.fileno(), 1)
                os.dup2(output.fileno(), 2)

    def _with_local_files(self, request: bytes) -> bytes:
        """Points the recipe at copies of the files, such as maps, that this machine lacks."""
        message = decode(request)
        for kwargs in (message["recipe"]["kwargs"], *message["recipe"]["per_worker"]):
            kwargs.update({name: self._local(value) for name, value in kwargs.items()})
        return encode(message)

    def _local(self, value: Any) -> Any:
        content = self._surroundings.files.get(value) if isinstance(value, str) else None
        if content is None:
            return value
        path = Path(value).expanduser()
        if path.is_file() and path.read_bytes() == content:
            return value
        self._copies = self._copies or tempfile.TemporaryDirectory(prefix="train-eval-")
        copy = Path(tempfile.mkdtemp(dir=self._copies.name), path.name)
        copy.write_bytes(content)
        return str(copy)
