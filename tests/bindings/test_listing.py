from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import gin
import pytest

import train_eval
from interp_e2e_driving.config import bindings, gin_files
from interp_e2e_driving.utils.field_comments import field_comments
from tests.training.conftest import fresh_gin  # noqa: F401

PAGE = Path(__file__).parents[2] / "docs" / "bindings.md"


def listing(capsys, flag):
    """Without the plug-ins that other tests have imported."""
    ours = ("interp_e2e_driving.", "perception_driving.")
    with mock.patch.object(bindings, "_is_a_librarys", lambda e: not e.selector.startswith(ours)):
        assert train_eval.main([flag]) == 0
    return capsys.readouterr().out


def test_the_page_is_current(capsys):
    assert listing(capsys, "--list_bindings=markdown") == PAGE.read_text(encoding="utf-8"), (
        "Run: python train_eval.py --list_bindings=markdown > docs/bindings.md"
    )


def test_the_listing_has_defaults_and_meanings_and_every_name_can_be_bound(capsys):
    lines = listing(capsys, "--list_bindings").splitlines()
    assert "train_eval.sequence_length = 10  # a window holds one frame more" in lines
    assert "load_carla_env.dt = 0.1  # s for each step of the world" in lines
    assert "scripted_driver.desired_speed = 9.0  # m/s" in lines
    assert "LinearSchedule.start_value = required  # up to `step_start`" in lines
    assert "GridModel.width = 64  # channels in each cell." in lines
    assert not [line for line in lines if line and "# " not in line]  # each has a meaning
    names = [line.partition(" = ")[0] for line in lines if line and not line.startswith("#")]
    assert len(gin_files.load([], [f"{name} = None" for name in names])) == len(names)
    assert not [name for name in names if name.startswith("ActorPolicy")]


@dataclass
class Base:
    depth: int = 3  # layers


@dataclass
class Newcomer(Base):
    # Above the field,
    # on two lines.
    names: list = field(default_factory=lambda: ["a"])
    mark: str = "# not a comment"
    either: str = "a|b"  # one | the other


def test_comments_are_found_beside_above_and_in_a_base():
    assert field_comments(Newcomer) == {
        "depth": "layers",
        "names": "Above the field, on two lines.",
        "either": "one | the other",
    }


def test_a_new_configurable_appears_by_itself():
    gin.external_configurable(Newcomer, module="mylab.new", denylist=["mark"])
    try:
        page = bindings.as_markdown(bindings.configurables())
    finally:
        gin.config._REGISTRY.pop("mylab.new.Newcomer")
    assert "`ActorPolicy`" not in page
    section = page.partition("## `Newcomer`\n")[2].partition("\n##")[0]
    assert section.splitlines()[3:] == [
        "| `depth` | `3` | layers |",
        "| `names` | `['a']` | Above the field, on two lines. |",
        r"| `either` | `'a\|b'` | one \| the other |",
    ]


def test_help_fits_a_screen_and_has_examples(capsys):
    with pytest.raises(SystemExit):
        train_eval.main(["--help"])
    text = capsys.readouterr().out
    assert len(text.splitlines()) <= 30
    assert "--gin_file=quickstart.gin" in text
