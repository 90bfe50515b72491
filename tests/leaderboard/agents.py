"""Agents for the command's tests. They tell routes apart by the first target point's distance."""

import os
import time

import numpy as np


def troubled():
    """Drives straight on at a random pace. On some routes it goes wrong after 3 s."""
    metres = []

    def act(observation, action_space):
        metres.append(round(float(observation["target_point"][0])))
        if len(metres) > 30:
            if metres[0] == 21:
                raise ValueError("<b>lost</b>")
            if metres[0] == 22:
                time.sleep(1000)
            if metres[0] == 23:
                os._exit(3)
            if metres[0] == 24:
                return [np.nan, 0]
        if metres[0] == 25:
            assert "state" not in list(observation) and observation["state"].shape == (4,)
        return [action_space.np_random.uniform(1, 3), 0]

    return act


troubled.observations = ("target_point",)
