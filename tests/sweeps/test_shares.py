import pytest

from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.tools.sweeps.shares import Shares
from interp_e2e_driving.utils.errors import UserError

LAPTOP, CLUSTER = [{"CPU": 2}], [{"CPU": 16}, {"CPU": 8, "GPU": 2}]


@pytest.mark.parametrize(
    ("shares", "bindings", "nodes", "expected"),
    [
        (Shares(), {}, LAPTOP, (1, 0, 2)),
        (Shares(), {"num_envs": 8}, LAPTOP, (2, 0, 1)),
        (Shares(), {"num_workers": 12}, CLUSTER, (8, 1, 1)),
        (Shares(gpus=1 / 3), {}, CLUSTER, (1, 0.3333, 6)),
        (Shares(cpus=3, gpus=0), {}, CLUSTER, (3, 0, 7)),
        (Shares(gpus=0, max_parallel=5), {}, CLUSTER, (1, 0, 5)),
        (Shares(), {"env_name": "carla-v0"}, LAPTOP, (1, 0, 1)),
    ],
)
def test_shares_and_how_many_fit(shares, bindings, nodes, expected):
    share = shares.settle([RunSettings.from_bindings(bindings)], nodes)
    assert (share.cpus, share.gpus, share.at_once(nodes)) == expected


@pytest.mark.parametrize(
    ("asked", "bindings", "words"),
    [
        ({"gpus": 3}, {}, "more than 2 GPUs"),
        ({"cpus": 12}, {}, "more than 8 CPUs"),
        ({"gpus": 1.5}, {}, "whole number"),
        ({"cpus": 0}, {}, "from 0.01"),
        ({"gpus": 1}, {"num_workers": 4, "envs_per_gpu": 3}, "need 2 GPUs"),
    ],
)
def test_shares_that_would_wait_for_ever_are_refused(asked, bindings, words):
    with pytest.raises(UserError, match=words):
        Shares(**asked).settle([RunSettings.from_bindings(bindings)], CLUSTER)
