import json

import gin
import pytest

import train_eval
from interp_e2e_driving.training.runner import Runner
from perception_driving import experiment  # noqa: F401  (registers every binding)


@pytest.fixture(autouse=True)
def fresh_gin():
    gin.clear_config()
    yield
    gin.clear_config()


@pytest.fixture
def jobs(monkeypatch):
    """The job of each run, in order."""
    built, build = [], Runner._build
    monkeypatch.setattr(Runner, "_build", lambda *args: built.append(build(*args)) or built[-1])
    return built


def run(root, *bindings, files=("smoke.gin",), name="run"):
    """The command's exit status, from this process."""
    gin.clear_config()
    flags = [f"--root_dir={root}", f"--experiment_name={name}"]
    flags += [f"--gin_file={file}" for file in files]
    bindings = ("train_eval.export = False", *bindings)  # it takes seconds; some tests ask for it
    return train_eval.main(flags + [f"--gin_param={binding}" for binding in bindings])


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
