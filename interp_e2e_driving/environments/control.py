"""The DeepMind Control Suite, which Shimmy gives Gymnasium's interface."""

import importlib
import importlib.util
import logging
import os
import sys
import warnings
from ctypes.util import find_library

from interp_e2e_driving.utils.errors import UserError

NAMESPACE = "dm_control/"


def register(env_id: str) -> None:
    """Makes the suite's ids known to Gymnasium."""
    if not all(map(importlib.util.find_spec, ("dm_control", "shimmy"))):
        raise UserError(
            f"{env_id} needs DeepMind Control, which is in the `control` extra. Run "
            "`scripts/setup.sh control`, or install this package with [control]."
        )
    if sys.platform == "linux" and "DISPLAY" not in os.environ and find_library("EGL"):
        os.environ.setdefault("MUJOCO_GL", "egl")  # or it picks GLFW, which needs a display
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # with no display, GLFW complains before EGL is tried
        importlib.import_module("shimmy")
    logging.getLogger("absl").addFilter(_is_for_users)


def _is_for_users(record: logging.LogRecord) -> bool:
    """MuJoCo warns of old attributes in the suite's own model files."""
    return not record.getMessage().startswith("compiler attribute")
