"""Keeps some keys of a dictionary observation."""

from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium

from interp_e2e_driving.utils.errors import UserError, unknown_name


class FilterObservationWrapper(gymnasium.ObservationWrapper, gymnasium.utils.RecordConstructorArgs):
    """Keeps only `channels`. Given an old Gym environment, it gives an old Gym wrapper.

    The driving task's `obs_channels` setting does the same and also saves computing the rest.
    """

    def __new__(cls, env: Any = None, channels: Iterable[str] = ()) -> Any:
        if env is None or isinstance(env, gymnasium.Env):
            return super().__new__(cls)
        from interp_e2e_driving.environments.old_gym import OldGymFilter

        return OldGymFilter(env, _checked(env, channels))

    def __init__(self, env: Any, channels: Iterable[str]) -> None:
        self.channels = _checked(env, channels)
        gymnasium.utils.RecordConstructorArgs.__init__(self, channels=self.channels)
        gymnasium.ObservationWrapper.__init__(self, env)
        kept = {key: env.observation_space[key] for key in self.channels}
        self.observation_space = gymnasium.spaces.Dict(kept)

    def observation(self, observation: Mapping[str, Any]) -> dict[str, Any]:
        """The kept part of `observation`."""
        return {key: observation[key] for key in self.channels}


def _checked(env: Any, channels: Iterable[str]) -> tuple[str, ...]:
    offered = getattr(env.observation_space, "spaces", None)
    if not isinstance(offered, Mapping):
        raise UserError(f"Only a Dict observation can be filtered, not {env.observation_space}.")
    names = () if isinstance(channels, str) else tuple(dict.fromkeys(channels))
    if not names:
        raise UserError(f"channels must be a list of observation keys, not {channels!r}.")
    for name in names:
        if name not in offered:
            raise unknown_name("observation", name, offered)
    return names
