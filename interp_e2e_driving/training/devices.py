"""Sets TensorFlow up for the machine."""

import logging
import os
import random

import numpy as np
import tensorflow as tf

from interp_e2e_driving.config.settings import Device
from interp_e2e_driving.utils.cards import nvidia_gpus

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
        if device.logical_cpus > 1:
            parts = [tf.config.LogicalDeviceConfiguration()] * device.logical_cpus
            cpu = tf.config.list_physical_devices("CPU")[0]
            tf.config.set_logical_device_configuration(cpu, parts)
        if device.num_threads is not None or device.parallel_ops > 1:
            cores = device.num_threads or usable_cores()
            threading = tf.config.threading
            threading.set_intra_op_parallelism_threads(max(1, cores // device.parallel_ops))
            threading.set_inter_op_parallelism_threads(min(cores, max(2, device.parallel_ops)))
    except RuntimeError:
        _LOG.warning("TensorFlow is already running, so its memory and thread settings stay.")


def learner_devices(device: Device, learner_gpus: int) -> list[str]:
    """Those that training uses. It says which they are, and warns of a card that is left idle."""
    if gpus := tf.config.list_logical_devices("GPU"):
        used, card = gpus[: max(1, learner_gpus)], tf.config.get_visible_devices("GPU")[0]
        name = tf.config.experimental.get_device_details(card).get("device_name", "unnamed")
        _LOG.info("Device: %d of %d GPUs (%s).", len(used), len(gpus), name)
        if len(gpus) < learner_gpus:
            _LOG.warning("learner_gpus is %d, but TensorFlow sees %d.", learner_gpus, len(gpus))
        return [gpu.name for gpu in used]
    used = tf.config.list_logical_devices("CPU")[: device.logical_cpus]
    parts = f", as {len(used)} devices" if len(used) > 1 else ""
    _LOG.info("Device: the CPU, with %d cores%s.", device.num_threads or usable_cores(), parts)
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if not hidden and (cards := nvidia_gpus()):
        _LOG.warning(
            "This machine has a GPU (%s) that TensorFlow cannot use. Run `scripts/setup.sh cuda`, "
            "and then scripts/doctor.py.",
            cards[0],
        )
    return [cpu.name for cpu in used]


def has_spare_gpus() -> bool:
    return len(tf.config.list_logical_devices("GPU")) > 1


def seed_everything(seed: int, deterministic: bool) -> None:
    random.seed(seed)
    np.random.seed(seed)
    tf.random.set_seed(seed)
    if deterministic:
        tf.config.experimental.enable_op_determinism()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
