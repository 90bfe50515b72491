"""The number type that a model trains in."""

import contextlib
import os
from pathlib import Path

import tensorflow as tf


def compute_dtype(precision: str) -> tf.DType:
    if precision == "auto":
        return tf.bfloat16 if _has_native_bfloat16() else tf.float32
    return tf.as_dtype(precision)


def _has_native_bfloat16() -> bool:
    if gpus := tf.config.get_visible_devices("GPU"):
        details = tf.config.experimental.get_device_details(gpus[0])
        return details.get("compute_capability", (0, 0)) >= (8, 0)
    if os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1":
        with contextlib.suppress(OSError):
            return "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    return False
