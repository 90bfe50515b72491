"""Which observations an agent reads, and which it learns to decode."""

from collections.abc import Sequence

import tensorflow as tf

from interp_e2e_driving.agents.job import Context
from interp_e2e_driving.config.settings import Observations
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.utils.errors import UserError, unknown_name

_DRIVING_INPUTS = (*keys.SENSORS, "state", *keys.GUIDANCE)


def chosen_names(context: Context, binding: str, otherwise: Sequence[str]) -> tuple[str, ...]:
    """The names under `train_eval.<binding>`, or `otherwise` where its default does not fit."""
    names, offered = getattr(context.settings.observations, binding), context.observation_spec
    if names == getattr(Observations, binding) and not set(names) <= set(offered):
        return tuple(otherwise)
    for name in names:
        if name not in offered:
            raise unknown_name(f"observation in train_eval.{binding}:", name, offered)
    return names


def input_specs(context: Context) -> dict[str, tf.TensorSpec]:
    """Outside the driving task, the default is all that the environment offers."""
    offered = context.observation_spec
    names = chosen_names(context, "input_names", list(offered))
    known = (*keys.CHANNELS, *keys.DRIVING_LABELS)
    labels = [n for n in names if n in known and n not in _DRIVING_INPUTS]
    if context.task is not None and labels:  # what a wrapper adds is no label
        raise UserError(
            f"{labels[0]!r} is a label, so it cannot be in train_eval.input_names. "
            f"An agent may see {', '.join(_DRIVING_INPUTS)}."
        )
    return {name: tf.TensorSpec(offered[name].shape, offered[name].dtype) for name in names}
