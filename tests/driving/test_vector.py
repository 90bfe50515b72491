"""The driving task inside Gymnasium's vector environments."""

import gymnasium
import numpy as np
import pytest

from interp_e2e_driving.utils.errors import UserError

RING = "mylab.simulator:ring-v0"


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_each_row_has_the_boxes_of_its_single_environment(mode):
    settings = {"obs_channels": ["state"], "max_time_episode": 2}
    # A forked copy of a process that runs TensorFlow may hang.
    starting = {"context": "spawn"} if mode == "async" else {}
    batch = gymnasium.make_vec(RING, 2, mode, starting, **settings)
    single, counts = gymnasium.make(RING, **settings), set()
    for seed in range(0, 8, 2):
        _, infos = batch.reset(seed=seed)
        for row in range(2):
            _, info = single.reset(seed=seed + row)
            assert type(info["boxes"]) is np.ndarray and info["boxes"].shape[1:] == (5,)
            for key in ("boxes", "box_ids", "waypoints"):
                np.testing.assert_array_equal(infos[key][row], info[key], strict=True)
        counts.add(len(infos["boxes"][0]) - len(infos["boxes"][1]))
    assert counts != {0}
    endings = [batch.step(np.zeros((2, 2), np.float32))[3].all() for _ in range(4)]
    assert endings == [False, True, False, False]
    batch.reset(options={"reset_mask": np.array([True, False])})
    batch.close()


def test_options_are_refused_and_not_ignored():
    env = gymnasium.make(RING, obs_channels=["state"])
    env.reset(options={})
    with pytest.raises(UserError, match=r"takes no options.*'town'"):
        env.reset(options={"town": "hillcrest"})
