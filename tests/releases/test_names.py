"""A program that was written for a release finds all that it imports, binds and passes."""

import importlib
import importlib.util
import json
import pkgutil
import runpy
import subprocess
import sys
from pathlib import Path
from unittest import mock

import gin
import pytest

from interp_e2e_driving.utils.aliases import Aliases
from tests.releases import names
from tests.training.conftest import fresh_gin, read_lines  # noqa: F401

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "0.1.0.json").read_text())
INTERNAL = {line for line in (HERE / "internal.txt").read_text().splitlines() if line[:1] != "#"}
# How many arguments went by position. The others are bindings, which are given by name.
BY_POSITION = {"Builder": 0, ":train_eval": 4, ":load_town_env": 3, ":load_carla_env": 3}
NEED_CARLA = (
    () if importlib.util.find_spec("carla") else ("interp_e2e_driving.environments.carla.",)
)


@pytest.fixture(autouse=True)
def without_sumo(monkeypatch):
    """Its libraries clash with others', so only the traffic's own process ever loads it."""
    monkeypatch.setitem(sys.modules, "libsumo", mock.MagicMock())


def resolves(name):
    try:
        pkgutil.resolve_name(name if ":" in name else f"{name}:")
    except (ImportError, AttributeError):
        return name.startswith(NEED_CARLA)
    return True


def broken_calls(was, now, by_position=None):
    """The arguments, as `names.arguments_of` gives them, that can no longer be passed as before."""

    def split(words):
        named = dict(word.partition("=")[::2] for word in words)
        stars = [i for i, name in enumerate(named) if name.startswith("*")]
        return named, list(named)[: min(stars, default=len(named))]

    (old, old_order), (new, new_order) = split(was), split(now)
    open_ended = any(name.startswith("**") for name in new)
    broken = [f"{name} is new and required" for name in new.keys() - old.keys() if not new[name]]
    for name, default in old.items():
        if name not in new:
            broken += [] if open_ended else [f"{name} is gone"]
        elif new[name] != default and default and not (default == "?" and new[name]):
            broken.append(f"{name} was {default} by default")
    old_order = old_order[:by_position]
    if new_order[: len(old_order)] != old_order:
        broken.append(f"the order was {old_order}")
    return [text for text in broken if not text.startswith(("* ", "*args is new", "**"))]


@pytest.mark.parametrize(
    ("now", "fits"),
    [
        ("a b=1 c=2 * d=3", True),
        ("a=0 b=1 **more", True),
        ("a", False),
        ("a b=2", False),
        ("a b", False),
        ("a c=2 b=1", False),
        ("a * b=1", False),
        ("a b=1 * c", False),
    ],
)
def test_which_changes_of_a_signature_break_a_call(now, fits):
    assert (not broken_calls(["a", "b=1"], now.split())) == fits


def test_what_was_documented_or_exported_takes_the_same_arguments():
    faults = {name: "is gone" for name in RELEASED["promised"] if not resolves(name)}
    for name, was in RELEASED["promised"].items():
        if was is not None and name not in faults:
            now = names.arguments_of(pkgutil.resolve_name(name))
            count = next((n for end, n in BY_POSITION.items() if name.endswith(end)), None)
            was = [word for word in was if word != "models=None"]  # it was closed to users
            if broken := broken_calls(was, now, count):
                faults[name] = broken
    assert not faults, "\n".join(f"{name} {fault}" for name, fault in faults.items())


def test_all_else_imports_or_is_listed_as_internal():
    gone = []
    for module, held in RELEASED["modules"].items():
        wanted = [f"{module}:{name}" for name in held] if resolves(module) else [module]
        gone += [name for name in wanted if name not in INTERNAL and not resolves(name)]
    assert not gone, "Give each an alias, or list it in internal.txt:\n" + "\n".join(gone)


def test_a_moved_module_imports_in_every_form():
    for module, held in RELEASED["modules"].items():
        if module.startswith(NEED_CARLA) or module in INTERNAL:
            continue
        package, _, last = module.rpartition(".")
        starred, scope = {}, {}
        exec(f"from {module} import *", starred)
        exec(f"import {module}; dotted = {module}", scope)
        exec(f"from {package} import {last} as taken" if package else "taken = dotted", scope)
        for name in (name for name in held if f"{module}:{name}" not in INTERNAL):
            found = getattr(scope["dotted"], name)
            assert starred[name] is getattr(scope["taken"], name) is found, (module, name)


def test_bindings_keep_their_defaults_and_their_full_names():
    listed = names.listed_bindings()
    assert {name: listed.get(name) for name in RELEASED["bindings"]} == RELEASED["bindings"]
    for number, name in enumerate(RELEASED["bindings"]):
        owner, _, parameter = name.partition(".")
        gin.parse_config(f"{RELEASED['selectors'][owner]}.{parameter} = {number}")
        assert gin.query_parameter(name) == number


def test_the_bundled_gin_files_are_still_there():
    folder = Path(importlib.import_module("gin_configs").__file__).parent
    assert [name for name in RELEASED["gin"]["files"] if not (folder / name).is_file()] == []


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
@pytest.mark.parametrize("command", RELEASED["commands"])
def test_a_command_takes_the_same_flags(command):
    parser = names.parser_of(command)
    for line, expected in RELEASED["commands"][command].items():
        found = names.parsed(parser, line.split())
        assert {name: found.get(name) for name in expected} == expected, line


def test_an_old_command_runs_by_its_old_name(tmp_path):
    command = [sys.executable, "-m", "interp_e2e_driving.datasets", str(tmp_path)]
    done = subprocess.run(command, cwd=HERE.parents[1], capture_output=True, text=True)
    assert done.returncode == 2 and "There is no data set" in done.stderr


def test_the_agent_that_the_released_manual_showed_trains(tmp_path):
    bindings = {
        "train_eval.agent_name": "double_dqn",
        "train_eval.env_name": "CartPole-v1",
        "train_eval.num_iterations": 2,
        "train_eval.export": False,
        "DoubleDqnBuilder.epsilon": 0.25,
        "DoubleDqnBuilder.width": 8,
        "DoubleDqnBuilder.lstm_size": 0,
    }
    command = [sys.executable, "-m", "tests.releases.double_dqn", f"--root_dir={tmp_path}"]
    command += ["--gin_file=smoke.gin", *(f"--gin_param={k}={v!r}" for k, v in bindings.items())]
    done = subprocess.run(command, cwd=HERE.parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    last = read_lines(tmp_path / "CartPole-v1" / "smoke" / "metrics.jsonl")[-1]
    assert (last["GradientSteps"], last["train/epsilon"]) == (2, 0.25)
    assert last["train/td_loss"] > 0 and last["AverageReturnEvalPolicy"] > 0


@pytest.fixture
def moved(tmp_path, monkeypatch):
    """A package `lab`, whose `old` is now `new`, and whose `both` was split in two."""
    files = {
        "__init__.py": "",
        "first.py": "A = 1\nclass Widths: ...",
        "second.py": "B = 2\ndef b(): return B",
        "new/__init__.py": "",
        "new/deep/__init__.py": "",
        "new/deep/tool.py": "import sys\nC = 3\nif __name__ == '__main__': print(sys.argv[1:])",
    }
    for name, text in files.items():
        (tmp_path / "lab" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "lab" / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    table = {"old": "lab.new", "both": "lab.first lab.second"}
    monkeypatch.setattr(
        sys, "meta_path", [Aliases("lab", table, {"Shape": "Widths"}), *sys.meta_path]
    )
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] == "lab"]:
        del sys.modules[name]


def test_an_alias_gives_and_patches_the_names_of_all_its_homes(moved):
    import lab.both

    starred = {}
    exec("from lab.both import *", starred)
    assert (starred["A"], starred["B"], starred["Shape"]) == (1, 2, lab.first.Widths)
    with mock.patch("lab.both.B", 5):
        assert lab.second.b() == 5
    assert lab.second.b() == 2
    with pytest.raises(ImportError, match="cannot import name 'D'"):
        from lab.both import D  # noqa: F401


def test_a_moved_package_holds_all_that_it_held(moved, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", "--flag"])
    runpy.run_module("lab.old.deep.tool", run_name="__main__", alter_sys=True)
    assert capsys.readouterr().out == "['--flag']\n"
    import lab.old.deep.tool

    assert lab.old.deep.tool.C == 3
    with pytest.raises(ModuleNotFoundError, match=r"lab\.old\.missing"):
        import lab.old.missing
