"""Sets TensorFlow up for the machine."""

import logging
import os
import random

import numpy as np
import tensorflow as tf

from interp_e2e_driving.config.settings import Device

_LOG = logging.getLogger(__name__)


def configure(device: Device, learner_gpus: int = 0, reserved: list[int] | None = None) -> None:
    """Applies the memory and thread settings, which TensorFlow takes only before its first op.

    `reserved` numbers the GPUs that Ray holds for the learner. Without it, they are the first.
    """
    try:
        gpus = tf.config.list_physical_devices("GPU")
        if gpus and learner_gpus:
            gpus = [gpu for n, gpu in enumerate(gpus) if reserved is None or n in reserved]
            gpus = gpus[:learner_gpus]
            tf.config.set_visible_devices(gpus, "GPU")
        for gpu in gpus:
            if device.gpu_memory_limit is not None:
                limit = tf.config.LogicalDeviceConfiguration(memory_limit=device.gpu_memory_limit)
                tf.config.set_logical_device_configuration(gpu, [limit])
            else:
                tf.config.experimental.set_memory_growth(gpu, device.gpu_allow_growth)
        if device.num_threads is not None or device.parallel_ops > 1:
            cores = device.num_threads or _usable_cores()
            threading = tf.config.threading
            threading.set_intra_op_parallelism_threads(max(1, cores // device.parallel_ops))
            threading.set_inter_op_parallelism_threads(min(cores, max(2, device.parallel_ops)))
    except RuntimeError:
        _LOG.warning("TensorFlow is already running, so its memory and thread settings stay.")


def seed_everything(seed: int, deterministic: bool) -> None:
    random.seed(seed)
    np.random.seed(seed)
    tf.random.set_seed(seed)
    if deterministic:
        tf.config.experimental.enable_op_determinism()


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
