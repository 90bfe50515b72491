"""Sets TensorFlow up for the machine."""

import logging
import os
import random

import numpy as np
import tensorflow as tf

from interp_e2e_driving.collection import PoolSettings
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
    gpus = tf.config.list_logical_devices("GPU")[: max(1, learner_gpus)]
    used = gpus or tf.config.list_logical_devices("CPU")[: device.logical_cpus]
    return [one.name for one in used]


def announce(device: Device, workers: PoolSettings, has_model: bool) -> None:
    """Says what a run trains on, and warns of a card that is left idle."""
    count, wanted = len(learner_devices(device, workers.learner_gpus)), workers.learner_gpus
    if gpus := tf.config.get_visible_devices("GPU"):
        name = tf.config.experimental.get_device_details(gpus[0]).get("device_name", "unnamed")
        _LOG.info("Device: %d of %d GPUs (%s).", count, len(gpus), name)
        if len(gpus) < wanted:
            _LOG.warning("learner_gpus is %d, but TensorFlow sees %d.", wanted, len(gpus))
        elif len(gpus) > count and not workers.envs_per_gpu:
            _LOG.warning("Only the first GPU is used. To train on more, set learner_gpus.")
    else:
        parts = f", as {count} devices" if count > 1 else ""
        _LOG.info("Device: the CPU (cores: %d)%s.", device.num_threads or usable_cores(), parts)
        hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
        if not hidden and (cards := nvidia_gpus()):
            _LOG.warning(
                "This machine has a GPU (%s) that TensorFlow cannot use. Run "
                "`scripts/setup.sh cuda`, and then scripts/doctor.py.",
                cards[0],
            )
    if count > 1 and not has_model:
        _LOG.warning("This agent's update is small, and runs on the first device alone.")


def seed_everything(seed: int, deterministic: bool) -> None:
    random.seed(seed)
    np.random.seed(seed)
    tf.random.set_seed(seed)
    if deterministic:
        tf.config.experimental.enable_op_determinism()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
