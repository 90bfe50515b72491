"""The published perception settings, through the command line."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.carla.stand_in import SHIM_FOLDER

RUN_LENGTHS = (
    "train_eval.num_iterations=1",
    "train_eval.initial_collect_steps=40",
    "train_eval.num_eval_episodes=1",
    "load_carla_env.max_time_episode=15",
)


@pytest.mark.slow
def test_the_published_perception_file_runs_unchanged(shared_file, server, tmp_path):
    server.maps["Town03"] = shared_file("maps/Town03.xodr").read_text()
    command = [
        sys.executable,
        Path(__file__).resolve().parents[2] / "train_eval.py",
        f"--gin_file={shared_file('gin/perception_params.gin')}",
        f"--root_dir={tmp_path}",
        *(f"--gin_param={binding}" for binding in RUN_LENGTHS),
    ]
    variables = {"PYTHONPATH": str(SHIM_FOLDER), "CARLA_STAND_IN_PORT": str(server.port)}
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    metrics = tmp_path / "carla-v0" / "perception_params" / "metrics.jsonl"
    lines = [json.loads(line) for line in metrics.read_text().splitlines()]
    assert any(line["step"] == 1 and "eval/road_iou" in line for line in lines)
    assert server.game.loads == ["Town03"] and server.game.next_id > 4 * 100
    assert server.game.bodies == {} and not server.game.settings[0]
