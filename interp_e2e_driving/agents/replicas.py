"""Data-parallel gradients: each device holds a copy of the model, and takes a share of a batch."""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from interp_e2e_driving.networks.latent_model import LatentModel, Tensors, Window

Results = tuple[Tensors, Tensors, list[tf.Tensor]]  # the loss's terms, the carry and the gradients


class Replicas:
    """The model itself stays on the first device, with its optimizer and all that it carries.

    So acting, exports and checkpoints are the same for any number of devices. Each step sends the
    weights out and the gradients back, which moves as much as an all-reduce would.

    Args:
        build: makes another model like `original`.
    """

    def __init__(
        self, original: LatentModel, build: Callable[[], LatentModel], devices: Sequence[str]
    ) -> None:
        self._strategy = tf.distribute.MirroredStrategy(
            devices, tf.distribute.ReductionToOneDevice()
        )
        self._original, self._count, self._first = original, len(devices), devices[0]
        with self._strategy.scope():
            self.model = build()

    def run(
        self, differentiate: Callable[..., Results], window: Window, number: Any, carry: Tensors
    ) -> Results:
        """What `differentiate(window, number, carry, share)` would give for the whole batch."""
        strategy = self._strategy
        for copy, variable in zip(self.model.variables, self._original.variables, strict=True):
            for local in strategy.experimental_local_results(copy):
                local.assign(variable)

        def part(context: Any) -> tuple[Window, Tensors, tf.Tensor]:
            index = context.replica_id_in_sync_group
            rows = tf.nest.map_structure(
                lambda x: x if x is None else tf.split(x, self._count)[index], (window, carry)
            )
            return *rows, tf.constant(index)

        def step(window: Window, carry: Tensors, index: tf.Tensor) -> Results:
            return differentiate(window, number, carry, (index, self._count))

        parts = strategy.experimental_distribute_values_from_function(part)
        results = strategy.run(tf.autograph.experimental.do_not_convert(step), parts)
        terms, carry, gradients = results
        with tf.device(self._first):  # or they would meet on the host
            terms, gradients = tf.nest.map_structure(
                lambda x: strategy.reduce("MEAN", x, None), (terms, gradients)
            )
            return terms, {name: strategy.gather(x, 0) for name, x in carry.items()}, gradients
