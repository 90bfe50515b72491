import math

import numpy as np
import pytest

from interp_e2e_driving.environments.driving.world import is_scripted
from interp_e2e_driving.environments.town.env import make
from interp_e2e_driving.utils.errors import UserError

WITH_ACTORS = ("walker", "cyclist", "runner", "left", "right", "brake", "pull_out", "cut_in")


def nearest_actor(snapshots):
    gaps = [
        math.dist(box[:2], each.ego_box[:2])
        for each in snapshots
        for actors in (each.vehicles, each.walkers)
        for box in actors.boxes[is_scripted(actors.ids)]
    ]
    return min(gaps, default=math.inf)


@pytest.mark.parametrize("name", [*WITH_ACTORS, "parked"])
def test_the_expert_meets_a_scenarios_actors_and_hits_none(drive, name):
    env, snapshots = drive(name)
    assert nearest_actor(snapshots) < 15
    assert env.referee.completed and env.drive.infractions == []


@pytest.mark.parametrize(
    ("name", "kind"),
    [("walker", "pedestrian"), *((n, "vehicle") for n in ("cyclist", "runner", "brake", "parked"))],
)
def test_a_driver_that_ignores_the_actors_collides(drive, name, kind):
    env, _ = drive(name, lambda e: e.drive.infractions, expert_brakes_for_scenarios=False)
    assert [each.name for each in env.drive.infractions] == [f"collisions_{kind}"]


def test_a_slippery_patch_moves_the_ego_and_the_expert_recovers(drive):
    plain = drive("slippery", scenarios=False)[1]
    env, jolted = drive("slippery")
    apart = [a.ego_box[2] - b.ego_box[2] for a, b in zip(plain, jolted, strict=False)]
    assert np.abs(np.sin(apart)).max() > 0.02
    assert env.referee.completed and env.drive.infractions == []


def test_a_leader_does_not_wait_for_good_for_an_ego_that_stands(drive):
    def stand(observation, action_space):
        return np.array([-3, 0], np.float32)

    _, snapshots = drive("brake", lambda env: env.drive.time > 55, driver=stand)
    assert nearest_actor(snapshots[:10]) < 50
    assert nearest_actor(snapshots[-1:]) == math.inf


def test_a_plug_in_plays_with_its_parameter(drive):
    env, snapshots = drive("own")
    there = [each for each in snapshots if len(each.walkers.ids)]
    near = [each for each in there if nearest_actor([each]) <= 10]
    assert len(near) == pytest.approx(60, abs=2) and not near[-1].ego_velocity.any()
    assert env.referee.completed and env.drive.infractions == []


def test_a_plug_in_that_raises_is_named_with_its_line(drive):
    with pytest.raises(UserError, match=r"faulty .* KeyError.*plug_ins.py, line \d+"):
        drive("faulty")


def test_a_plug_in_may_take_a_flag_and_give_up_before_it_has_a_generator(drive):
    env, _ = drive("choosy", lambda env: env.drive.progress > 45)
    assert env.drive.unplaced_scenarios == ["tests.expert.plug_ins:Choosy"]


def test_scenarios_that_cannot_be_played_are_counted(drive, caplog):
    assert drive("unknown", lambda env: True)[0].drive.skipped_scenarios == ["Meteor"]
    assert "'Meteor' are skipped" in caplog.text
    env, _ = drive("no_room", lambda env: env.drive.progress > 60)
    assert (env.drive.unplaced_scenarios, env.director.played) == (["HighwayCutIn"], [])


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ('distance value="25"', 'distance value="far"', "Route pull_out: .* needs a number"),
        ('distance value="25"', 'direction value="up"', "Route pull_out: .* left or right"),
        ('fits value="False"', 'fits value="no"', "Route choosy: .* true or false"),
        (":Dawdler", ":Nobody", "Route own: .*Nobody"),
    ],
)
def test_a_wrong_scenario_is_refused_before_any_route(routes, tmp_path, right, wrong, message):
    (tmp_path / "wrong.xml").write_text(routes.read_text().replace(right, wrong))
    with pytest.raises(UserError, match=message):
        make(routes=str(tmp_path / "wrong.xml"))
