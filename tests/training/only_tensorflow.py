"""Plays stored inputs through an export: `only_tensorflow.py EXPORT SIGNATURE INPUTS OUTPUTS`."""

import sys

for name in ("interp_e2e_driving", "perception_driving", "tf_agents", "tf_keras", "gin"):
    sys.modules[name] = None  # importing it now fails

import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402

model = tf.saved_model.load(sys.argv[1])
inputs, steps = dict(np.load(sys.argv[3])), []
state = model.signatures["initial_state"]()
for t in range(len(inputs["first"])):
    frame = {name: tf.constant(values[t : t + 1]) for name, values in inputs.items()}
    steps.append(model.signatures[sys.argv[2]](**state, **frame))
    state = {name: steps[-1][name] for name in state}
np.savez(sys.argv[4], **{name: np.concatenate([s[name] for s in steps]) for name in steps[0]})
