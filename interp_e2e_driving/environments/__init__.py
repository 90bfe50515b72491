"""Gymnasium environments. Importing this package registers them, and loads no simulator."""

import contextlib
import io

import gymnasium

_DRIVING_WORLDS = ("town", "carla")
_ROBOTS = {  # each with its entry points for `make` and `make_vec`
    "maniskill": ("env:ManiSkillEnv", "batch:ManiSkillBatch"),
    "omnigibson": ("env:OmniGibsonEnv", None),
}


def _register_with_gymnasium() -> None:
    for name in _DRIVING_WORLDS:
        if f"{name}-v0" not in gymnasium.registry:
            gymnasium.register(f"{name}-v0", f"{__name__}.{name}.env:make")
    for name, (single, batch) in _ROBOTS.items():
        if f"{name}-v0" not in gymnasium.registry:
            gymnasium.register(
                f"{name}-v0",
                f"{__name__}.{name}.{single}",
                vector_entry_point=batch and f"{__name__}.{name}.{batch}",
            )


def _register_with_old_gym() -> None:
    try:
        # Old Gym prints a notice of its retirement when it is imported.
        with contextlib.redirect_stderr(io.StringIO()):
            import gym
    except ImportError:
        return
    taken = getattr(gym.envs.registry, "env_specs", gym.envs.registry)
    for name in _DRIVING_WORLDS:
        if f"{name}-v0" not in taken:  # a user's own gym-carla keeps its id
            gym.register(f"{name}-v0", entry_point=f"{__name__}.old_gym:make_{name}")


_register_with_gymnasium()
_register_with_old_gym()
