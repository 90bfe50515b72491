"""Workers as Ray actors."""

import contextlib
import logging
import math
import os
import sys
import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from interp_e2e_driving.collection.links import Backend, Link
from interp_e2e_driving.collection.messages import Message, decode, encode
from interp_e2e_driving.collection.ray_actor import RayWorker, Surroundings
from interp_e2e_driving.collection.ray_cluster import open_cluster
from interp_e2e_driving.collection.settings import PoolSettings
from interp_e2e_driving.collection.shipping import Packer
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.utils.errors import RunError, UserError
from interp_e2e_driving.utils.processes import output_tail

logger = logging.getLogger(__name__)

_GPU_UNITS = 10_000  # Ray counts resources in these parts; a share is rounded down to fit
_PLACING_SECONDS = 60.0  # for Ray to start a worker's process, once there is room for it
_VERDICT_SECONDS = 90.0  # for Ray to find that a silent node is dead, which takes it about 30
_LOOK_SECONDS = 1.0  # between two looks at the cluster, while workers wait for GPUs


class RayLink:
    """`packer` is given on a cluster that may have other machines."""

    def __init__(self, actor: Any, output: str | None, packer: Packer | None = None) -> None:
        self.answer: Any = None  # a reference to the answer that is due
        self.launched_at = time.monotonic()
        self._actor, self._output, self._packer = actor, output, packer
        self._nodes = _cores_by_node().keys()
        self._node = actor.node.remote()

    @property
    def placed(self) -> bool:
        """Whether Ray has found it a node, or has given up."""
        return bool(ray.wait([self._node], timeout=0)[0])

    def send(self, request: Message) -> None:
        if request["call"] == "close":
            self.answer = self._actor.answer_last.remote(encode(request))
        elif self._packer and (request["call"] in ("start", "override") or request.get("policy")):
            parcels = self._packer.parcels_for(request)
            self.answer = self._actor.answer.remote(encode(request), parcels)
        else:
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
            return {"error": f"Ray lost it: {error}", "node_lost": self._has_lost_node(error)}
        with open(self._output, "rb") as output:
            printed = output_tail(output)
        return {"error": f"Its process ended.\n{printed or error}"}

    def _has_lost_node(self, error: Exception) -> bool:
        """A broken connection is reported at once, before Ray knows what lies behind it."""
        deadline = time.monotonic() + _VERDICT_SECONDS
        unsure = (ray.exceptions.ActorUnavailableError, ray.exceptions.GetTimeoutError)
        while isinstance(error, unsure) and time.monotonic() < deadline:
            try:
                ray.get(self._actor.node.remote(), timeout=_LOOK_SECONDS)
                return False
            except ray.exceptions.RayError as again:
                error = again
        candidates = set(self._nodes)
        with contextlib.suppress(ray.exceptions.RayError):  # it may never have got as far
            candidates = {ray.get(self._node, timeout=0)}
        return bool(getattr(error, "preempted", False) or candidates - _cores_by_node().keys())


class RayActors(Backend):
    """The backend for `num_workers` above 0."""

    def __init__(self, settings: PoolSettings) -> None:
        per_gpu = settings.envs_per_gpu
        self._settings = settings
        self._share = 0.0 if per_gpu is None else math.floor(_GPU_UNITS / per_gpu) / _GPU_UNITS
        self._gpus = self._share * settings.num_workers
        self._cluster = open_cluster(settings)
        joined = self._cluster.private is None
        self._packer = Packer(ray.put) if joined else None
        may_grow = joined and settings.gpu_wait_s
        if self._gpus and not may_grow and (shortage := self._cluster.gpu_shortage(self._gpus)):
            self._cluster.release()
            raise UserError(
                f"{self._need}, but {shortage}. "
                "Lower num_workers, raise envs_per_gpu, or set it to None to use no GPU."
            )
        self._cluster.worker_gpus += self._gpus
        self._looked_at, self._told = -math.inf, False
        # No CPU is reserved, so that workers which mostly wait for a server can outnumber cores.
        # A token of memory is, since Ray places an actor that asks for nothing at random.
        resources = {"num_cpus": 0, "num_gpus": self._share, "memory": 1024}
        self._actor_class = ray.remote(**resources, enable_task_events=False)(RayWorker)

    def launch(self, index: int, recipe: EnvRecipe) -> Link:
        """An actor for which there is no room stays pending, which an autoscaler sees as demand."""
        private, self._told = self._cluster.private, False
        folders = [os.path.abspath(folder) for folder in sys.path]  # where plug-ins may lie
        if private is None:
            surroundings = Surroundings(recipe.python, folders, afar=True)
        else:
            output = str(private.scratch / f"{uuid.uuid4().hex}.log")
            surroundings = Surroundings(recipe.python, folders, str(Path.home()), output)
        placed = self._actor_class.options(
            scheduling_strategy="DEFAULT" if self._share else _spread_by_cores(index)
        )
        return RayLink(placed.remote(surroundings), surroundings.output, self._packer)

    def ready(self, links: Mapping[int, Any], timeout_s: float) -> list[int]:
        answers = [link.answer for link in links.values()]
        done, _ = ray.wait(answers, num_returns=1, timeout=timeout_s)
        if done and len(answers) > 1:
            done, _ = ray.wait(answers, num_returns=len(answers), timeout=0)
        arrived = set(done)
        return [index for index, link in links.items() if link.answer in arrived]

    def is_queued(self, link: Any) -> bool:
        if not self._share or self._cluster.private is not None or link.placed:
            return False
        now, allowed_s = time.monotonic(), self._settings.gpu_wait_s
        if now > self._looked_at + _LOOK_SECONDS:
            self._looked_at, waited_s = now, now - link.launched_at
            # While there seems to be room, it may only be starting.
            if self._cluster.is_overbooked() or waited_s > _PLACING_SECONDS:
                shortage = f"{self._need}, but {self._cluster.describe_gpus()}."
                if waited_s > allowed_s:
                    raise RunError(
                        f"{shortage} No more came within {allowed_s:g} s. Add nodes, raise "
                        "gpu_wait_s or envs_per_gpu, or lower num_workers."
                    )
                if not self._told:
                    logger.warning("%s Waiting up to %g s for more.", shortage, allowed_s)
                    self._told = True
        return True

    def close(self) -> None:
        self._packer = None  # its references must not outlive the connection
        self._cluster.worker_gpus -= self._gpus
        self._cluster.release()

    @property
    def _need(self) -> str:
        workers, each = self._settings.num_workers, self._settings.envs_per_gpu
        return f"{workers} workers at envs_per_gpu={each} need {round(self._gpus, 2):g} GPUs"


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
