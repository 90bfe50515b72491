import re

import numpy as np
import pytest

from interp_e2e_driving.tools.sweeps.space import grid, parse_axes, sample
from interp_e2e_driving.utils.errors import UserError


def names(*flags):
    return [variant.name for variant in grid(parse_axes(flags))]


def test_a_grid_holds_every_combination_once_in_gins_syntax():
    flags = ["a.x = [1e-3, 0.001, @S(), %M]", "eval/b.y=[['lidar', 'a,b'], None]"]
    assert [variant.bindings for variant in grid(parse_axes(flags))] == [
        [f"a.x={x}", f"eval/b.y={y}"]
        for x in ("0.001", "@S()", "%M")
        for y in ("['lidar', 'a,b']", "None")
    ]


def test_a_variants_name_is_safe_its_own_and_independent_of_the_others():
    towns = ["../a", "..\\a", "é" * 300, "è" * 300, "1", 1]
    found = names(f"t.town={towns!r}")
    assert len(set(found)) == len(towns)
    assert all(re.fullmatch(r"town=[\w.-]{1,90}", name, re.ASCII) for name in found)
    assert set(names("a.x=[1]", "b.y=[2]")) < set(names("b.y=[3, 2]", "a.x=[0, 1]"))


def test_random_search_follows_its_distributions_and_can_be_extended():
    axes = parse_axes(
        ["a.r=loguniform(1e-5, 1e-1)", "a.g=uniform(0.999, 0.9999)", "a.n=randint(1, 3)"]
    )
    drawn = [variant.values for variant in sample(axes, 400, seed=0)]
    rates, gammas, counts = np.array([list(values.values()) for values in drawn]).T
    assert np.log10(np.quantile(rates, [0, 0.25, 0.5, 1])) == pytest.approx(
        [-5, -4, -3, -1], abs=0.3
    )
    assert 0.999 <= gammas.min() < gammas.max() <= 0.9999
    assert len(set(gammas)) > 300
    assert set(counts) == {1, 2, 3}
    assert [variant.values for variant in sample(axes, 5, seed=0)] == drawn[:5]
    assert [variant.values for variant in sample(axes, 5, seed=1)] != drawn[:5]
    assert len(sample(parse_axes(["a.x=[1, 2]"]), 5, seed=0)) == 2


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["a.x=[sac, td3]"], "strings need quotes"),
        (["a.x=3"], "a list of values"),
        (["a.x=[]"], "a list of values"),
        (["a.x=[1, 2"], "a list of values"),
        (["a.x"], "a list of values"),
        (["a.x=log_uniform(1, 2)"], "Did you mean 'loguniform'"),
        (["a.x=loguniform(0, 1)"], "above 0"),
        (["a.x=uniform(2, 1)"], "lowest, highest"),
        (["a.x=randint(1, 2.5)"], "whole numbers"),
        (["a.x=uniform(1, 2)"], "--samples"),
        (["a.x=[1]", "a.x=[2]"], "twice"),
        ([f"a.{name}={list(range(100))}" for name in "uvwxyz"], "at most 10,000"),
    ],
)
def test_a_wrong_flag_gets_its_fix(flags, words):
    with pytest.raises(UserError, match=words):
        grid(parse_axes(flags))
