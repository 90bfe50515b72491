"""Turns a run's SavedModel into ONNX and TFLite files, one for each signature."""

import importlib
import io
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from interp_e2e_driving.outputs.export import STATE
from interp_e2e_driving.utils.errors import RunError, UserError

NEXT = "next_"  # before a state output's name, since ONNX lets no output share an input's
_OPSET = 17
_INT64 = 7  # ONNX's number for that type


def converted(saved: Any, form: str) -> Iterator[tuple[str, bytes]]:
    """The names and contents of the files for a loaded SavedModel, with a batch of one."""
    for name, signature in saved.signatures.items():
        if name == "initial_state":
            arrays = io.BytesIO()
            np.savez_compressed(arrays, **{key: x.numpy() for key, x in signature().items()})
            yield f"{name}.npz", arrays.getvalue()
            continue
        try:
            yield f"{name}.{form}", FORMATS[form](_for_one_row(signature), saved)
        except UserError:
            raise
        except Exception as error:  # each converter has its own kinds
            cause = " ".join(str(error).split())[:300]
            raise RunError(
                f"{name!r} cannot be converted to {form}: {cause}. Use the SavedModel, or write "
                "the model with operations that this format has."
            ) from None


def _for_one_row(signature: Any) -> Any:
    inputs = signature.structured_input_signature[1]
    specs = [tf.TensorSpec([1, *s.shape[1:]], s.dtype, name) for name, s in inputs.items()]

    def call(*given: tf.Tensor) -> dict[str, tf.Tensor]:
        outputs = signature(**dict(zip(inputs, given, strict=True)))
        return {
            NEXT + name if name.startswith(STATE) or name in inputs else name: x
            for name, x in outputs.items()
        }

    return tf.function(call, input_signature=specs, autograph=False)


def _to_onnx(function: Any, saved: Any) -> bytes:
    try:
        tf2onnx = importlib.import_module("tf2onnx")
    except ModuleNotFoundError:
        raise UserError(
            "ONNX needs tf2onnx, which is in the `onnx` extra. Run `scripts/setup.sh onnx`, or "
            "install this package with [onnx]."
        ) from None
    model, _ = tf2onnx.convert.from_function(
        function,
        function.input_signature,
        _OPSET,
        custom_op_handlers={"BroadcastArgs": (_broadcast_args, [])},
    )
    importlib.import_module("onnx").checker.check_model(model)  # an unknown op is only logged
    return model.SerializeToString()


def _broadcast_args(graph: Any, node: Any, *_: Any) -> None:
    """A policy's distributions use this op, which tf2onnx lacks: the shape that two shapes give."""
    value = graph.make_const(f"{node.name}/zero", np.zeros((), np.float32))
    for shape in node.input:
        wide = graph.make_node("Cast", [shape], {"to": _INT64})
        value = graph.make_node("Expand", [value.output[0], wide.output[0]])
    kind = graph.get_dtype(node.output[0])
    result = graph.make_node("Cast", graph.make_node("Shape", value.output).output, {"to": kind})
    node.type = "Identity"
    graph.replace_inputs(node, result.output)


def _to_tflite(function: Any, saved: Any) -> bytes:
    concrete = function.get_concrete_function()
    return tf.lite.TFLiteConverter.from_concrete_functions([concrete], saved).convert()


FORMATS: dict[str, Callable[[Any, Any], bytes]] = {"onnx": _to_onnx, "tflite": _to_tflite}
