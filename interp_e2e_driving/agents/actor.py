"""Lets a TF-Agents policy, or a run's exported one, drive a pool's workers."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import tensorflow as tf
from tf_agents.policies.tf_policy import TFPolicy
from tf_agents.trajectories import time_step as ts

from interp_e2e_driving.networks.latent_model import Tensors
from interp_e2e_driving.outputs import export
from interp_e2e_driving.replay import FIRST, OBSERVATION, Frames
from interp_e2e_driving.utils.checkpoint_folder import literal
from interp_e2e_driving.utils.errors import UserError


def exported_policy(policy: TFPolicy) -> export.Exported:
    """The policy as one signature, `act`. It resets its state in the rows that are `first`."""
    start = _numbered(tf.nest.flatten(policy.get_initial_state(1)))
    observed = policy.time_step_spec.observation
    names = export.input_names(observed, start, ["first"])

    def act(state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        step_type = tf.where(inputs["first"], ts.StepType.FIRST, ts.StepType.MID)
        ones = tf.ones_like(step_type, tf.float32)
        seen = ts.TimeStep(
            step_type, 0 * ones, ones, {name: inputs[names[name]] for name in observed}
        )
        kept = [state[str(i)] for i in range(len(start))]
        step = policy.action(seen, tf.nest.pack_sequence_as(policy.policy_state_spec, kept))
        return _numbered(tf.nest.flatten(step.state)), {"action": step.action}

    inputs = {names[name]: tf.TensorSpec(s.shape, s.dtype) for name, s in observed.items()}
    signature = export.Signature(act, inputs | {"first": tf.TensorSpec([], tf.bool)})
    return export.Exported("policy", start, {"act": signature}, {"observations": names})


def _numbered(parts: list[tf.Tensor]) -> Tensors:
    return {str(i): part for i, part in enumerate(parts)}


def _compiled(act: Callable[..., Tensors]) -> Callable[..., Tensors]:
    program = tf.function(act, autograph=False, jit_compile=True)

    def padded(**inputs: tf.Tensor) -> Tensors:
        """The results may have more rows than the inputs."""
        rows = inputs["first"].shape[0]
        if (size := 1 << (rows - 1).bit_length()) > rows:
            inputs = {name: tf.gather(x, np.arange(size) % rows) for name, x in inputs.items()}
        return program(**inputs)

    return padded


class PolicyActor:
    """Keeps a policy state for each worker."""

    def __init__(
        self, act: Callable[..., Tensors], start: Tensors, names: Mapping[str, str]
    ) -> None:
        """`act` is called as an export's is, with `start`, and each observation under its name."""
        self._act, self._names = act, names
        self._start = {name: x.numpy()[0] for name, x in start.items()}
        self._states: dict[int, Frames] = {}

    @classmethod
    def of(cls, policy: TFPolicy, compiled: bool = False) -> "PolicyActor":
        """If `compiled`, XLA makes a program of the policy for each power of two of workers."""
        exported = exported_policy(policy)
        start = {export.STATE + name: x for name, x in exported.initial_state.items()}
        act = export.graph(exported.signatures["act"], exported.initial_state)
        act = _compiled(act) if compiled else act
        return cls(act, start, exported.about["observations"])

    @classmethod
    def load(
        cls, run_dir: Path, offered: Mapping[str, tf.TensorSpec], action_spec: tf.TensorSpec
    ) -> "PolicyActor":
        specs = export.read_specs(run_dir)
        if specs["kind"] != "policy":
            raise UserError(f"{run_dir} holds no policy. Give the folder of an RL agent's run.")
        about = specs["signatures"]["act"]
        state = specs["signatures"].get("initial_state", {}).get("outputs", ())
        own = {name: name for name in about["inputs"] if name not in ("first", *state)}
        names = specs.get("observations", own)  # an export without that entry renamed none
        wanted = [(name, offered.get(name), about["inputs"][names[name]]) for name in names]
        for name, spec, tensor in [*wanted, ("action", action_spec, about["outputs"]["action"])]:
            if spec is None or spec.shape.as_list() != tensor["shape"][1:]:
                raise UserError(
                    f"The policy in {run_dir} needs {name!r} of shape {tensor['shape'][1:]}. "
                    "Set the environment up as that run did."
                )
        saved = tf.saved_model.load(str(literal(run_dir) / "export"))
        start = saved.signatures["initial_state"]() if "initial_state" in saved.signatures else {}
        return cls(lambda **inputs: saved.signatures["act"](**inputs), start, names)

    def act(self, workers: np.ndarray, frames: Frames) -> np.ndarray:
        kept = [self._states.get(worker, self._start) for worker in workers]
        inputs = {name: np.stack([state[name] for state in kept]) for name in self._start}
        inputs |= {known: frames[OBSERVATION + name] for name, known in self._names.items()}
        inputs["first"] = frames["step_type"] == FIRST
        outputs = self._act(**{name: tf.constant(x) for name, x in inputs.items()})
        arrays = {name: x.numpy() for name, x in outputs.items()}
        for row, worker in enumerate(workers):
            self._states[worker] = {name: arrays[name][row] for name in self._start}
        return arrays["action"][: len(workers)]
