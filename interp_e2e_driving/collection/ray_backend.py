"""Workers as Ray actors."""

import math
import os
import sys
import uuid
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from interp_e2e_driving.collection.links import Backend, Link
from interp_e2e_driving.collection.messages import Message, decode, encode
from interp_e2e_driving.collection.ray_actor import RayWorker, Surroundings
from interp_e2e_driving.collection.ray_cluster import open_cluster
from interp_e2e_driving.collection.settings import PoolSettings
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.utils.errors import RunError, UserError
from interp_e2e_driving.utils.processes import output_tail

_GPU_UNITS = 10_000  # Ray counts resources in these parts; a share is rounded down to fit
_MAX_SENT_FILE_BYTES = 256_000_000


class RayLink:
    def __init__(self, actor: Any, output: str | None) -> None:
        self.answer: Any = None  # a reference to the answer that is due
        self._actor, self._output = actor, output
        self._nodes = _cores_by_node().keys()

    def send(self, request: Message) -> None:
        self.answer = self._actor.answer.remote(encode(request))

    def receive(self) -> Message:
        try:
            return decode(ray.get(self.answer))
        except ray.exceptions.RayError as error:
            return self._explain(error)
        finally:
            self.answer = None

    def kill(self) -> None:
        if ray.is_initialized():
            ray.kill(self._actor)

    def _explain(self, error: Exception) -> Message:
        if "No module named 'interp_e2e_driving'" in str(error):
            return {"user_error": "Install interp-e2e-driving on every node of the Ray cluster."}
        if self._output is None or not os.path.exists(self._output):
            node_lost = bool(self._nodes - _cores_by_node().keys())
            return {"error": f"Ray lost it: {error}", "node_lost": node_lost}
        with open(self._output, "rb") as output:
            printed = output_tail(output)
        return {"error": f"Its process ended.\n{printed or error}"}


class RayActors(Backend):
    """The backend for `num_workers` above 0."""

    def __init__(self, recipe: EnvRecipe, settings: PoolSettings) -> None:
        per_gpu = settings.envs_per_gpu
        self._share = 0.0 if per_gpu is None else math.floor(_GPU_UNITS / per_gpu) / _GPU_UNITS
        self._gpus = self._share * settings.num_workers
        self._launched: set[int] = set()
        self._cluster = open_cluster(settings)
        shortage = self._cluster.gpu_shortage(self._gpus) if self._gpus else None
        if shortage:
            self._cluster.release()
            raise UserError(
                f"{settings.num_workers} workers at envs_per_gpu={per_gpu} need "
                f"{round(self._gpus, 2):g} GPUs, but {shortage}. "
                "Lower num_workers, raise envs_per_gpu, or set it to None to use no GPU."
            )
        self._cluster.worker_gpus += self._gpus
        folders = [os.path.abspath(folder) for folder in sys.path]  # where plug-ins may lie
        if self._cluster.private is None:
            self._surroundings = Surroundings(recipe.python, folders, files=_files_named_in(recipe))
        else:
            self._surroundings = Surroundings(recipe.python, folders, str(Path.home()))
        # No CPU is reserved, so that workers which mostly wait for a server can outnumber cores.
        # A token of memory is, since Ray places an actor that asks for nothing at random.
        resources = {"num_cpus": 0, "num_gpus": self._share, "memory": 1024}
        self._actor_class = ray.remote(**resources, enable_task_events=False)(RayWorker)

    def launch(self, index: int) -> Link:
        if index in self._launched and self._share:
            self._require_gpu_again(index)
        self._launched.add(index)
        private = self._cluster.private
        output = None if private is None else str(private.scratch / f"{uuid.uuid4().hex}.log")
        placed = self._actor_class.options(
            scheduling_strategy="DEFAULT" if self._share else _spread_by_cores(index)
        )
        return RayLink(placed.remote(replace(self._surroundings, output=output)), output)

    def ready(self, links: Mapping[int, Any], timeout_s: float) -> list[int]:
        answers = [link.answer for link in links.values()]
        done, _ = ray.wait(answers, num_returns=1, timeout=timeout_s)
        if done and len(answers) > 1:
            done, _ = ray.wait(answers, num_returns=len(answers), timeout=0)
        arrived = set(done)
        return [index for index, link in links.items() if link.answer in arrived]

    def close(self) -> None:
        self._cluster.worker_gpus -= self._gpus
        self._cluster.release()

    def _require_gpu_again(self, index: int) -> None:
        """A replacement would wait for ever if its GPU has left the cluster with its node."""
        self._cluster.worker_gpus -= self._share
        try:
            shortage = self._cluster.gpu_shortage(self._share)
        finally:
            self._cluster.worker_gpus += self._share
        if shortage:
            raise RunError(f"Worker {index} cannot be replaced: {shortage}.")


def _cores_by_node() -> dict[str, float]:
    """Of the nodes that Ray takes to be alive. It notices a dead one only after some seconds."""
    return {n["NodeID"]: n["Resources"].get("CPU", 0) for n in ray.nodes() if n["Alive"]}


def _spread_by_cores(index: int) -> Any:
    """Deals workers to the nodes in proportion to their cores."""
    cores = _cores_by_node()
    turns = sorted(
        (count / cores[node], node) for node in cores if cores[node] for count in range(index + 1)
    )
    return NodeAffinitySchedulingStrategy(turns[index][1], soft=True) if turns else "DEFAULT"


def _files_named_in(recipe: EnvRecipe) -> dict[str, bytes]:
    """The data files, such as maps, that settings name. Other machines may not have them."""
    files = {}
    for kwargs in (recipe.kwargs, *recipe.per_worker):
        for value in kwargs.values():
            path = os.path.expanduser(value) if isinstance(value, str) else ""
            is_data = os.path.isfile(path) and not os.access(path, os.X_OK)
            if is_data and os.path.getsize(path) <= _MAX_SENT_FILE_BYTES:
                files[value] = Path(path).read_bytes()
    return files
