"""Writes `export/`: a SavedModel that needs only TensorFlow, and its specs."""

import keyword
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tensorflow as tf

from interp_e2e_driving.networks.latent_model import Tensors
from interp_e2e_driving.utils.checkpoint_folder import literal
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.records import DamagedError, read_record, write_record

FORMAT_VERSION = 1
STATE = "state_"  # starts the name of each tensor that goes from one call to the next


@dataclass(frozen=True)
class Signature:
    function: Callable[
        [Tensors, Tensors], tuple[Tensors, Tensors]
    ]  # state, inputs → state, outputs
    inputs: Mapping[str, tf.TensorSpec]  # without the batch axis


@dataclass(frozen=True)
class Exported:
    kind: str  # "perception", "model" or "policy"
    initial_state: Tensors  # a batch of one
    signatures: Mapping[str, Signature]
    about: Mapping[str, Any] = field(default_factory=dict)  # JSON, for specs.json


def input_names(
    observations: Collection[str], start: Tensors, others: Iterable[str]
) -> dict[str, str]:
    """Each observation's name in a signature that also takes the state `start` and `others`.

    It is the observation's own wherever TensorFlow allows that.
    """
    taken = {name.lower() for name in (*others, *(STATE + name for name in start), "self")}
    names = {}
    for name in sorted(observations):
        is_word = re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and not keyword.iskeyword(name)
        if is_word and name.lower() not in taken:  # TensorFlow ignores the case of an input's name
            names[name] = name
            taken.add(name.lower())
    for name in sorted(set(observations) - set(names)):
        names[name] = "obs_" + "_".join(re.findall(r"[a-z0-9]+", name.lower()))
        while names[name] in taken:
            names[name] += "_"
        taken.add(names[name])
    return names


def write(run_dir: Path, exported: Exported, step: int) -> Path:
    """Replaces the run's export. A kill leaves the old one, the new one or none."""
    folder, partial = run_dir / "export", run_dir / ".export.partial"
    start = {STATE + name: x.numpy() for name, x in exported.initial_state.items()}
    functions = {
        name: _trace(signature, exported.initial_state)
        for name, signature in exported.signatures.items()
    }
    if start:
        constant = tf.function(
            lambda: {k: tf.constant(x) for k, x in start.items()}, autograph=False
        )
        functions["initial_state"] = constant.get_concrete_function()
    # Only the variables go in, so that no Keras or TF-Agents object is needed to load it.
    holder = tf.Module()
    holder.weights = list({v.ref(): v for f in functions.values() for v in f.variables}.values())
    shutil.rmtree(partial, ignore_errors=True)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(holder, str(literal(run_dir) / partial.name), functions, options)
    signatures = {
        name: {
            "inputs": _described(function.structured_input_signature[1]),
            "outputs": _described(function.structured_outputs),
        }
        for name, function in functions.items()
    }
    specs = {"kind": exported.kind, "step": step, **exported.about, "signatures": signatures}
    write_record(partial / "specs.json", FORMAT_VERSION, specs)
    (folder / "specs.json").unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    return partial.rename(folder)


def read_specs(run_dir: Path) -> dict[str, Any]:
    path = run_dir / "export" / "specs.json"
    if not path.is_file():
        raise UserError(f"{run_dir} holds no export. Give the folder of a finished run.")
    return read_record(path, FORMAT_VERSION)


def exported_step(run_dir: Path) -> int | None:
    try:
        return read_record(run_dir / "export" / "specs.json", FORMAT_VERSION)["step"]
    except DamagedError:
        return None


def graph(signature: Signature, start: Tensors) -> Any:
    """The signature as a function of named tensors. It is traced at its first call."""
    traced: list[Any] = []

    def call(**given: tf.Tensor) -> Tensors:
        traced[:] = traced or [_trace(signature, start)]
        return traced[0](**given)

    return call


def _trace(signature: Signature, start: Tensors) -> Any:
    specs = {STATE + name: tf.TensorSpec(x.shape[1:], x.dtype) for name, x in start.items()}
    specs |= signature.inputs

    def call(**given: tf.Tensor) -> Tensors:
        state = {name: given[STATE + name] for name in start}
        state, outputs = signature.function(state, {name: given[name] for name in signature.inputs})
        return {**outputs, **{STATE + name: x for name, x in state.items()}}

    batched = {name: tf.TensorSpec([None, *s.shape], s.dtype) for name, s in specs.items()}
    return tf.function(call, autograph=False).get_concrete_function(**batched)


def _described(tensors: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: {"shape": x.shape.as_list(), "dtype": x.dtype.name} for name, x in tensors.items()
    }
