"""When two towns, two data sets or two splits count as the same."""

import dataclasses
import shutil

import numpy as np
import pytest

from interp_e2e_driving.datasets import Dataset, DriveWriter, Town
from interp_e2e_driving.datasets.description import with_towns_resolved
from interp_e2e_driving.environments.carla import settings as carla
from interp_e2e_driving.environments.town import built_in
from interp_e2e_driving.utils.errors import UserError
from tests.datasets.drives import collected, drive, drives_in, write


def held_out(dataset, split):
    return set().union(*(drives_in(dataset.read(episode).frames) for episode in split.held_out))


def test_the_stored_default_is_the_simulators_default():
    assert Town.of(None).resolved("town-v0") == Town.of(built_in.DEFAULT_TOWN)
    assert Town.of(None).resolved("carla-v0") == Town.of(carla.DEFAULT_TOWN)
    stored = {"town": ["hillcrest", "riverside", "the default"]}
    assert with_towns_resolved(stored, "town-v0") == {"town": ["hillcrest", "riverside"]}


def test_a_town_is_held_out_under_every_name(tmp_path):
    (tmp_path / "Town03.xodr").write_text("<OpenDRIVE/>")
    towns = [
        (None, "town-v0"),
        ("riverside", "town-v0"),
        (None, "carla-v0"),
        ("/Game/Carla/Maps/Town03_Opt", "carla-v0"),
        (str(tmp_path / "Town03.xodr"), "town-v0"),
    ]
    dataset = Dataset([collected(tmp_path / str(i), t, [i], e) for i, (t, e) in enumerate(towns)])
    assert held_out(dataset, dataset.split(0, ["riverside"])) == {0, 1}
    assert held_out(dataset, dataset.split(0, ["Town03"])) == {2, 3, 4}


def test_one_episode_under_two_names_is_on_one_side(tmp_path):
    folders = [collected(tmp_path / str(town), town, range(10)) for town in (None, "riverside")]
    dataset = Dataset(folders)
    split = dataset.split(0.2)
    trained = set().union(*(drives_in(dataset.read(e).frames) for e in split.training))
    assert trained == set(range(10)) - held_out(dataset, split)


def test_a_data_set_of_the_default_town_keeps_the_first_releases_split(tmp_path):
    dataset = Dataset(collected(tmp_path, None, range(10)))
    split = dataset.split(0.2)
    assert (held_out(dataset, split), split.layout_digest) == ({0, 8}, "a8cb334049c1")


def test_the_digest_follows_content_and_not_the_path(tmp_path):
    def digest(name, value=7, y=0):
        frames = list(drive(y, camera=np.full((8, 8, 3), 7, np.uint8)))
        frames[3] = dataclasses.replace(frames[3], camera=np.full((8, 8, 3), value, np.uint8))
        DriveWriter(tmp_path / name, "here", lidar_bin=1.0, pixor_size=16).add_drive(frames)
        return Dataset(tmp_path / name).split(0).digest

    first = digest("a")
    assert len({first, digest("one picture", value=8), digest("poses", y=1)}) == 3
    assert Dataset(shutil.copytree(tmp_path / "a", tmp_path / "copy")).split(0).digest == first


def test_frames_with_and_without_the_route_do_not_combine(tmp_path):
    drawn = collected(tmp_path / "drawn", None, [0], display_route=True)
    with pytest.raises(UserError, match=r"display_route is True in .*drawn and False in .*plain"):
        Dataset([write(tmp_path / "plain", "here", [1]), drawn])
