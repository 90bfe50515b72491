import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[2] / "scripts"


def launch(script, *flags, **options):
    command = [sys.executable, SCRIPTS / script, *flags]
    return subprocess.run(command, capture_output=True, text=True, check=True, **options)


@pytest.mark.parametrize("name", ["sweep", "dataset"])
def test_a_launcher_starts_its_command_from_any_folder(name, tmp_path):
    assert name in launch(f"{name}.py", "--help", cwd=tmp_path).stdout.splitlines()[0]


def test_a_packages_benchmark_is_listed_without_being_imported_and_runs(tmp_path):
    (tmp_path / "lab-1.dist-info").mkdir()
    (tmp_path / "lab-1.dist-info" / "METADATA").write_text("Name: lab\nVersion: 1\n")
    offer = "[interp_e2e_driving.benchmarks]\nmine = lab\n"
    (tmp_path / "lab-1.dist-info" / "entry_points.txt").write_text(offer)
    (tmp_path / "lab.py").write_text(
        '"Counts to three."\nadd_arguments = lambda parser: None\nrun = lambda args: {"n": 3}\n'
    )
    variables = {**os.environ, "PYTHONPATH": str(tmp_path), "PYTHONPROFILEIMPORTTIME": "1"}
    listing = launch("benchmark.py", "--help", env=variables)
    assert "mine       Counts to three." in listing.stdout
    assert "soak       Collects on two Ray workers" in listing.stdout
    assert not {"lab", "numpy", "tensorflow"} & set(listing.stderr.split())
    assert '"n": 3' in launch("benchmark.py", "mine", env=variables, cwd=tmp_path).stdout
