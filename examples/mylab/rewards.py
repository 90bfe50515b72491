"""A reward of your own: load_town_env.reward = 'mylab.rewards:keep_distance'."""

import numpy as np

from interp_e2e_driving.environments.driving.rules import WorldStep


def keep_distance(step: WorldStep, safe_m: float = 10.0) -> float:
    """The usual reward, less 1 for each metre that the nearest vehicle is inside `safe_m`."""
    ego, others = step.snapshot.ego_box, step.snapshot.vehicles.boxes  # x and y come first
    nearest = np.linalg.norm(others[:, :2] - ego[:2], axis=1).min(initial=safe_m)
    return step.default_reward - (safe_m - nearest)
