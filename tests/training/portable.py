"""Runs a converted export as the manual does, with no TensorFlow."""

import numpy as np
import pytest

from interp_e2e_driving.tools import convert


def stepper(run, form, signature, out):
    """A function of one frame's inputs, which keeps the state from call to call."""
    pytest.importorskip("tf2onnx", reason="needs the onnx extra")
    assert convert.main([str(run), "--to", form, f"--out={out}"]) == 0
    path, state = str(out / f"{signature}.{form}"), dict(np.load(out / "initial_state.npz"))
    if form == "onnx":
        session = pytest.importorskip("onnxruntime").InferenceSession(path)
        names = [output.name for output in session.get_outputs()]

        def call(**inputs):
            return dict(zip(names, session.run(names, inputs), strict=True))
    else:
        litert = pytest.importorskip("ai_edge_litert.interpreter")
        call = litert.Interpreter(path).get_signature_runner()

    def step(**inputs):
        outputs = call(**{name: np.asarray(x)[None] for name, x in inputs.items()}, **state)
        state.update({name: outputs.pop(f"next_{name}") for name in state})
        return {name: x[0] for name, x in outputs.items()}

    return step
