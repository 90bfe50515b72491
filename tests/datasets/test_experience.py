"""What a run takes from a data set, without building a model."""

import logging

import gin
import pytest

from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.datasets import Dataset
from interp_e2e_driving.outputs import run_folder
from interp_e2e_driving.training import dataset_experience
from interp_e2e_driving.utils.errors import UserError
from tests.datasets.drives import collected
from tests.datasets.logs import Drive, imported

CHANNELS = ("lidar", "roadmap", "vehicles")


@pytest.fixture
def said(caplog, monkeypatch):
    log = logging.getLogger("interp_e2e_driving")
    monkeypatch.setattr(log, "handlers", [caplog.handler])
    return caplog


def experience(folder, data, **bindings):
    sizes = {"obs_size": 16, "pixor_size": 16, "input_names": ["lidar"]}
    paths = [str(path) for path in data]
    settings = RunSettings.from_bindings(sizes | {"dataset_dir": paths} | bindings)
    return dataset_experience.DatasetExperience(settings, CHANNELS, folder)


def store_run(folder, identity, description):
    folder.mkdir()
    run_folder.write_run(folder, 0, identity, description, {})


def resume(folder, data, **bindings):
    now = experience(folder, data, **bindings)
    run_folder.check_same(folder, run_folder.read_run(folder)["identity"], now.identity)
    return now


def test_a_run_is_refused_on_other_frames_of_the_same_lengths(tmp_path):
    first, other = (collected(tmp_path / str(n), None, [n, n + 1]) for n in (0, 5))
    started = experience(tmp_path / "run", [first])
    store_run(tmp_path / "run", started.identity, started.open())
    resume(tmp_path / "run", [first])
    with pytest.raises(UserError, match="data set and split was"):
        resume(tmp_path / "run", [other])


def test_a_run_of_the_first_release_resumes_with_its_split(tmp_path, said):
    data = [
        collected(tmp_path / "a", None, [0, 1]),
        collected(tmp_path / "b", "riverside", [2], display_route=True),
    ]
    identity = {"town": ["the default"], "data set and split": "24087f213949"}
    store_run(tmp_path / "run", identity, Dataset(data[0]).description)
    resumed = resume(tmp_path / "run", data, dataset_eval_towns=["riverside"])
    assert resumed.windows.num_windows(1) == 12
    assert "holds out under another name" in said.text and "display_route is True" in said.text


def test_imported_drives_are_seen_in_the_runs_window_and_scored_where_unlearned(tmp_path, said):
    data = [imported(tmp_path / "data", Drive())]
    gin.parse_config("load_town_env.obs_range = 64.0")
    trained = experience(tmp_path / "run", data, obs_size=32)
    assert trained.open().driving_task().lidar_bin == 2
    store_run(tmp_path / "run", trained.identity, trained.open())
    gin.clear_config()

    def scored(data, **more):
        scoring = experience(tmp_path, data, obs_size=32, from_run=str(tmp_path / "run"), **more)
        assert scoring.open().driving_task().obs_range == 64
        return [len(episode.packed) for episode in scoring.play(0, range(10), None)]

    assert scored(data) == [2]
    assert scored([imported(tmp_path / "new", Drive(name="new"))]) == [20]
    assert "flatter" not in said.text
    assert scored(data, dataset_eval_share=1.0) == [20] and "flatter" in said.text

    other = [tmp_path / "new"]
    tuned = experience(tmp_path / "tuned", other, obs_size=32, init_from=str(tmp_path / "run"))
    store_run(tmp_path / "tuned", tuned.identity, tuned.open())
    scoring = experience(tmp_path, data, obs_size=32, from_run=str(tmp_path / "tuned"))
    assert len(scoring.play(0, [0], None)[0].packed) == 2  # what it inherited counts as learned
