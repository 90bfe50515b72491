from types import SimpleNamespace

import gymnasium

from mani_skill.utils import download_asset

REGISTERED_ENVS = {}


def register_env(uid, max_episode_steps, asset_download_ids=()):
    def register(cls):
        def make(**kwargs):
            if asset_download_ids:
                download_asset.prompt_yes_no(f"Environment {uid} requires asset(s)")
            return cls(**kwargs)

        REGISTERED_ENVS[uid] = SimpleNamespace(cls=cls, max_episode_steps=max_episode_steps)
        gymnasium.register(uid, make, max_episode_steps=max_episode_steps, disable_env_checker=True)
        return cls

    return register
