"""What a cluster needs that can be tested without Ray."""

import shutil
import sys
from dataclasses import asdict
from pathlib import Path

import psutil
import pytest

from interp_e2e_driving.collection import RANDOM, PoolSettings, learner_gpus, run_episodes
from interp_e2e_driving.collection.messages import decode, encode
from interp_e2e_driving.collection.shipping import Packer, Unpacker
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.utils.errors import UserError
from tests.collection.support import toy_pool
from tests.collection.toy import ENV_ID

ROUTES = """<routes><route id="0" town="A">
<waypoint x="0" y="0" z="0" yaw="0"/><waypoint x="50" y="0" z="0" yaw="0"/></route></routes>"""


def arriving(kwargs, on_the_way=lambda: None):
    """The settings as a worker gets them, and its unpacker, which holds the copies."""
    request = {"call": "start", "recipe": asdict(EnvRecipe("Any-v0", kwargs))}
    parcels = [p for p in Packer(dict).parcels_for(request) if p.kind != "package"]
    on_the_way()
    unpacker = Unpacker(dict, for_other_python=False)
    return unpacker.unpack(decode(encode(request)), parcels)["recipe"]["kwargs"], unpacker


def test_routes_travel_with_their_maps_alone_at_any_depth(tmp_path):
    (maps := tmp_path / "here" / "maps").mkdir(parents=True)
    for name in "AB":
        (maps / f"{name}.xodr").write_text(name)
    (routes := maps.with_name("routes.xml")).write_text(ROUTES)
    task = {"routes": str(routes), "maps": (str(maps),)}
    assert arriving({"task": task})[0]["task"] == {"routes": str(routes), "maps": [str(maps)]}
    got, _unpacker = arriving({"task": task}, lambda: shutil.rmtree(maps.parent))
    assert Path(got["task"]["routes"]).read_text() == ROUTES
    assert {p.name: p.read_text() for p in Path(got["task"]["maps"][0]).iterdir()} == {
        "A.xodr": "A"
    }


def test_words_and_programs_stay_and_a_file_that_differs_is_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"camera": "1", "run.sh": "#!/bin/sh", "scene.yaml": "1"}
    for name, text in files.items():
        Path(name).write_text(text)
    got, _unpacker = arriving(
        {"all": list(files)}, lambda: [Path(n).write_text("2") for n in files]
    )
    assert got["all"][:2] == ["camera", "run.sh"]
    assert Path(got["all"][2]).read_text() == "1"


def test_a_rebuilt_pool_takes_the_new_recipes_interpreter():
    with toy_pool() as pool:
        pool.rebuild(EnvRecipe(ENV_ID, python=sys.executable))
        (episode,) = run_episodes(pool, [0], RANDOM)
    assert episode.summary.metrics["pid"] != psutil.Process().pid


@pytest.mark.parametrize(
    ("visible", "ids", "places"),
    [(None, ["3", "1"], [1, 3]), ("4,6,7", ["7"], [2]), ("GPU-a, GPU-b", ["GPU-b"], [1])],
)
def test_rays_ids_become_this_processs_gpus(visible, ids, places, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert learner_gpus._places(ids) == places
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    with pytest.raises(UserError, match="CUDA_VISIBLE_DEVICES is '0' here"):
        learner_gpus._places(ids)


def test_only_a_job_is_joined_unasked(monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "127.0.0.1:1")
    assert PoolSettings().cluster_address is None
    monkeypatch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}")
    assert PoolSettings().cluster_address == "127.0.0.1:1"
    assert PoolSettings(ray_address="auto").cluster_address == "auto"
