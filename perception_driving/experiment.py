"""`train_eval` with the perception agent registered, also where this package is not installed."""

import perception_driving.plugin  # noqa: F401
from interp_e2e_driving.agents import AGENTS as BUILDERS
from interp_e2e_driving.training import train_eval

__all__ = ["BUILDERS", "train_eval"]
