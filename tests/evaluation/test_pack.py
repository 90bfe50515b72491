"""Packing a run, and finding the bundled model by its name."""

import json
import shutil

import numpy as np
import pytest

from interp_e2e_driving.agents import models
from perception_driving import pretrained
from perception_driving.networks.catalogue import load_model
from perception_driving.tools.pack import main
from tests.releases.stored import STORED

RUN = STORED / "format-1"


@pytest.fixture
def bundle(tmp_path, monkeypatch):
    assert models.PRETRAINED["street"] == pretrained.STREET
    monkeypatch.setattr(pretrained, "STREET", tmp_path / "bundle")
    monkeypatch.setitem(models.PRETRAINED, "street", tmp_path / "bundle")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "bundle"


def test_a_packed_model_loads_by_name_with_the_runs_weights(bundle):
    (bundle / "model").mkdir(parents=True)
    (bundle / "model" / "save9-step-9.json").write_text("of the model before")
    assert main([str(RUN)]) == 0
    assert [path.name for path in bundle.iterdir()] == ["model"]
    assert not list(bundle.rglob("save9*"))
    (spec, packed), (run_spec, trained) = load_model("street"), load_model(RUN)
    assert spec == run_spec and packed.variables
    for a, b in zip(packed.variables, trained.variables, strict=True):
        np.testing.assert_array_equal(a, b)


def test_a_run_named_street_comes_first_but_no_other_folder_does(bundle, tmp_path):
    (tmp_path / "street").mkdir()
    assert models.locate("street") == bundle
    shutil.copy(RUN / "run.json", "street")
    assert models.locate("street").resolve() == tmp_path / "street"


def test_what_may_not_be_packed_is_refused_and_nothing_is_lost(bundle, monkeypatch, capsys):
    run = shutil.copytree(RUN, bundle.with_name("run"))
    assert main([str(RUN), f"--out={run}"]) == 2
    assert "holds something else" in capsys.readouterr().err
    record = json.loads((run / "run.json").read_text())
    record["identity"]["scans of imported drives"] = {"a drive": 10}
    (run / "run.json").write_text(json.dumps(record))
    assert main([str(run)]) == 2
    assert "learned from real logs" in capsys.readouterr().err
    (bundle / "model").mkdir(parents=True)
    (bundle / "model" / "model.json").write_text("before")
    monkeypatch.setattr(pretrained, "MOST_BYTES", 100)
    assert main([str(RUN)]) == 2
    assert "may take" in capsys.readouterr().err
    assert (bundle / "model" / "model.json").read_text() == "before"
