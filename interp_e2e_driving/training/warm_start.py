"""`train_eval.init_from`: starts a new run from those of another run's weights that fit."""

import logging
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.core.protobuf.trackable_object_graph_pb2 import TrackableObjectGraph

from interp_e2e_driving.agents import Job
from interp_e2e_driving.outputs import run_folder
from interp_e2e_driving.training.checkpoints import find_checkpoint
from interp_e2e_driving.utils.checkpoint_folder import MAY_BE_ABSENT, CheckpointFolder
from interp_e2e_driving.utils.errors import UserError

_LOG = logging.getLogger(__name__)
_NOT_WEIGHTS = ("optimizer", "step_counter")  # in an attribute's name: these start anew


def copy_weights(job: Job, origin: Path, choice: int | str, towns: Any) -> None:
    """Copies each weight that has the same place and shape there, and names the others.

    A part that is `tied_to_a_town` is copied only if that run trained in the same `towns`.
    """
    record = run_folder.read_run(origin)
    same_towns = record is not None and record["identity"].get("town") == towns
    learner = getattr(job.agent, "learner", None)
    if (origin / "train").is_dir():
        path, root = find_checkpoint(origin, choice), {"agent": job.agent}
    elif learner and (found := CheckpointFolder(origin / "model").find()):
        path, root = found, {"model": learner.model}
    else:
        raise UserError(
            f"train_eval.init_from names {origin}, which holds no weights for this agent. Give a "
            "run's own folder, such as logs/town-v0/quickstart."
        )
    reader = tf.train.load_checkpoint(path)
    graph = TrackableObjectGraph.FromString(reader.get_tensor("_CHECKPOINTABLE_OBJECT_GRAPH"))
    shapes, copied = reader.get_variable_to_shape_map(), 0
    anew: dict[str, list[str]] = {}
    for name, variable, key, tied in _weights(tf.train.Checkpoint(**root), graph):
        if tied and not same_towns:
            anew.setdefault("learned in another town", []).append(name)
        elif key is None:
            anew.setdefault("not in that run", []).append(name)
        elif not variable.shape.is_compatible_with(shapes[key]):
            anew.setdefault("of another shape", []).append(name)
        else:
            variable.assign(reader.get_tensor(key))
            copied += 1
    total = copied + sum(map(len, anew.values()))
    if not copied:
        raise UserError(
            f"No weight in {origin} fits this run. Bind the agent and the model as that run's "
            "operative_config.gin does, or remove train_eval.init_from."
        )
    _LOG.info("Starting from %d of %d weights of %s.", copied, total, origin)
    for reason, names in anew.items():
        layers = dict.fromkeys(name.removesuffix("/kernel").removesuffix("/bias") for name in names)
        _LOG.warning("Made anew, as %s: %s.", reason, ", ".join(layers))


def _weights(root: Any, graph: Any) -> Iterator[tuple[str, tf.Variable, str | None, bool]]:
    """Walks the objects and the stored graph together, as TensorFlow does when it restores.

    Yields each variable's shortest name, itself, its stored key, and whether it is tied to a town.
    """
    waiting, seen = deque([("", root, graph.nodes[0], False)]), set()
    while waiting:
        name, part, node, tied = waiting.popleft()
        if id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, tf.Variable):
            if MAY_BE_ABSENT not in part.name and part.shape.is_fully_defined():
                key = node.attributes[0].checkpoint_key if node and node.attributes else None
                yield name.removeprefix("/agent").removeprefix("/learner")[1:], part, key, tied
            continue
        stored = {c.local_name: graph.nodes[c.node_id] for c in node.children} if node else {}
        tied = tied or getattr(part, "tied_to_a_town", False)
        for attribute, child in tf.train.TrackableView.children(part).items():
            if not any(word in attribute for word in _NOT_WEIGHTS):
                path = f"{name}/{attribute.lstrip('_')}"
                waiting.append((path, child, stored.get(attribute), tied))
