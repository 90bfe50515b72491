import itertools

import numpy as np
import pytest

from interp_e2e_driving.environments.driving.world import Control
from interp_e2e_driving.utils import boxes
from interp_e2e_driving.utils.errors import UserError
from tests.town.support import drive, headings, osm_crossroads, straight_road, write

BRAKE = Control(0, 1, 0)


def speeds(actors):
    return np.hypot(*actors.velocities.T)


def lane_heading_east(world):
    return next(
        index
        for index, lane in enumerate(world.network.lanes)
        if lane.kind == "driving" and abs(headings(lane.centre)[0]) < 0.1
    )


def straight_across(world, junction):
    """A start 40 m before a built-in junction, and the route straight through it."""
    lanes = world.network.lanes
    first = next(
        index
        for index, lane in enumerate(world.map.sumo_lanes)
        if lane.drivable and lane.edge.id == junction
    )
    yaw = headings(lanes[first].centre)[-1]
    link = min(
        lanes[first].successors,
        key=lambda index: abs(boxes.wrap_angle(headings(lanes[index].centre)[-1] - yaw)),
    )
    x, y = lanes[first].centre[-1] - 40 * np.array([np.cos(yaw), np.sin(yaw)])
    return (x, y, yaw), [first, link, lanes[link].successors[0]]


def test_followers_queue_behind_a_standing_ego(town, tmp_path):
    world = town(town=write(tmp_path / "a.xodr", straight_road()), number_of_vehicles=14).world
    world.reset(0, (200, 1.75, 0), [lane_heading_east(world)])
    for _ in range(300):
        seen = world.step(BRAKE)
        assert not seen.collided
    x, y, _, half_length, _ = seen.vehicles.boxes.T
    behind = np.flatnonzero((y > 0) & (x < 200))
    nearest = behind[x[behind].argmax()]
    assert 0.5 < 200 - seen.ego_box[3] - x[nearest] - half_length[nearest] < 4
    assert speeds(seen.vehicles)[nearest] < 0.1


def test_oncoming_traffic_stops_for_an_ego_on_the_wrong_side(town, tmp_path):
    world = town(town=write(tmp_path / "a.xodr", straight_road()), number_of_vehicles=14).world
    world.reset(0, (60, -1.5, 0), [lane_heading_east(world)])
    for _ in range(300):
        seen = world.step(BRAKE)
        assert not seen.collided
    x, y = seen.vehicles.boxes[:, :2].T
    assert ((y < 0) & (x > 60) & (x < 70) & (speeds(seen.vehicles) < 0.1)).sum() == 1


def test_cross_traffic_brakes_for_an_ego_that_ignores_the_lights(town):
    world = town(number_of_vehicles=220).world
    start, route = straight_across(world, "s2-b2")
    stopped_by_the_ego = 0
    for seed in range(8):
        seen, previous, braked = world.reset(seed, start, route), {}, False
        for _ in range(110):
            x, y, yaw, *_ = boxes.to_ego_frame(seen.vehicles.boxes, seen.ego_box).T
            now = dict(zip(seen.vehicles.ids, speeds(seen.vehicles), strict=True))
            crossing = (np.abs(np.cos(yaw)) < 0.5) & (np.hypot(x, y) < 25)
            # SUMO's own drivers never brake harder than 3.5 m/s².
            braked |= any(previous.get(i, 0) - now[i] > 0.4 for i in seen.vehicles.ids[crossing])
            blocked = ((x > 0) & (x < 14) & (np.abs(y) < 2.6)).any()
            slow = np.hypot(*seen.ego_velocity) < 7
            seen, previous = world.step(BRAKE if blocked else Control(slow, 0, 0)), now
            assert not seen.collided
        stopped_by_the_ego += braked
    assert stopped_by_the_ego >= 1


def test_traffic_passes_signals_on_green_and_waits_on_red(town):
    world = town(number_of_vehicles=200).world
    world.reset(0, *straight_across(world, "s2-b2"))
    passed, waited, before = [0, 0, 0], 0, {}
    for _ in range(450):
        vehicles, now = world.step(BRAKE).vehicles, {}
        for head, pose in enumerate(world.map.signals):
            x, y, yaw, half_length, _ = boxes.to_ego_frame(vehicles.boxes, pose).T
            state = world.scene.signal_states[head]
            for i in np.flatnonzero((np.abs(y) < 1) & (np.abs(yaw) < 0.3) & (np.abs(x) < 8)):
                now[head, vehicles.ids[i]] = bumper = x[i] + half_length[i]
                passed[state] += before.get((head, vehicles.ids[i]), 1) <= 0.3 < bumper
                waited += state == 0 and speeds(vehicles)[i] == 0
        before = now
    assert passed[2] > 15
    assert passed[0] <= 0.2 * passed[2]  # a turn can have green while the way ahead has red
    assert waited > 300


@pytest.mark.parametrize("name", ["riverside", "hillcrest"])
def test_traffic_moves_from_the_start_and_moves_like_cars(town, name):
    env = town(town=name)
    frames = [(env.world.scene.vehicles, env.world.vehicles_in_town) for _ in drive(env, 1, 300)]
    assert {count for _, count in frames} == {100}
    assert np.median(speeds(frames[0][0])) > 5
    assert len(set(frames[0][0].boxes[:, 3])) == len(frames[0][0].ids)
    turned = 0.0
    for (before, _), (after, _) in itertools.pairwise(frames):
        _, old, new = np.intersect1d(before.ids, after.ids, return_indices=True)
        motion = after.boxes[new, :3] - before.boxes[old, :3]
        assert np.hypot(*(motion[:, :2] - 0.1 * after.velocities[new]).T).max() < 0.6
        assert np.abs(boxes.wrap_angle(motion[:, 2])).max() < 0.2
        turned += np.abs(boxes.wrap_angle(motion[:, 2])).sum()
    assert turned > 20


def test_on_an_open_map_vehicles_are_replaced_out_of_sight(town, tmp_path):
    world = town(town=write(tmp_path / "a.osm", osm_crossroads()), number_of_vehicles=30).world
    lane = lane_heading_east(world)
    x, y = world.network.lanes[lane].centre.mean(axis=0)
    known = set(world.reset(0, (x, y, 0), [lane]).vehicles.ids)
    counts = []
    for _ in range(500):
        seen = world.step(BRAKE)
        for number, box in zip(seen.vehicles.ids, seen.vehicles.boxes, strict=True):
            assert number in known or np.hypot(box[0] - x, box[1] - y) > 120
        known |= set(seen.vehicles.ids)
        counts.append(world.vehicles_in_town)
    assert max(known) > 35
    assert min(counts) >= 28
    assert max(counts) == 30


def test_walkers_keep_walking_and_can_be_hit(town, tmp_path):
    path = write(tmp_path / "a.xodr", straight_road(length=80))
    world = town(town=path, number_of_vehicles=0, number_of_walkers=6, dt=0.5).world
    first = world.reset(0, (40, 1.75, 0), [lane_heading_east(world)])
    frames = [world.step(BRAKE) for _ in range(300)]
    assert all(list(frame.walkers.ids) == list(first.walkers.ids) for frame in frames)
    assert len(first.walkers.ids) == 6
    assert np.mean([speeds(frame.walkers) for frame in frames[200:]]) > 0.5
    x, y = np.vstack([frame.walkers.boxes[:, :2] for frame in frames]).T
    assert (np.abs(y[(x > 1) & (x < 79)]) > 3.5).all()  # they cross only at the ends
    seen = world.reset(0, (-5, 4.5, 0), [])
    while not seen.collided and seen.ego_box[0] < 80:
        seen = world.step(Control(0.5, 0, 0))
    assert seen.collided
    assert boxes.rotated_iou(seen.ego_box, seen.walkers.boxes).any()


@pytest.mark.parametrize("dt", [0.1, 1.0])
def test_the_ego_collides_at_the_first_touch_of_a_vehicle(town, tmp_path, dt):
    path = write(tmp_path / "a.xodr", straight_road(length=900))
    world = town(town=path, number_of_vehicles=40, dt=dt).world
    seen = world.reset(0, (10, 1.75, 0), [lane_heading_east(world)])
    while not seen.collided and seen.ego_box[0] < 880:
        assert not boxes.rotated_iou(seen.ego_box, seen.vehicles.boxes).any()
        seen = world.step(Control(1, 0, 0))
    assert seen.collided
    assert 0 < boxes.rotated_iou(seen.ego_box, seen.vehicles.boxes).max() < 0.3


def test_the_ego_collides_with_scenery_off_the_road(town):
    world = town(number_of_vehicles=0).world
    (x, y, yaw), route = straight_across(world, "s2-b2")
    world.reset(0, (x, y, yaw + 0.7), route)
    hits = [world.step(Control(0.3, 0, 0)).collided for _ in range(100)]
    assert not any(hits[:10])
    assert any(hits)


def test_a_map_without_room_says_so(town, tmp_path):
    path = write(tmp_path / "short.xodr", straight_road(length=100, pavements=False))
    with pytest.raises(UserError, match=r"too small for 100 vehicles.*number_of_vehicles"):
        town(town=path)
    with pytest.raises(UserError, match="no pavement"):
        town(town=path, number_of_vehicles=2, number_of_walkers=1)


def test_traffic_keeps_up_with_an_ego_on_a_large_map(town, tmp_path):
    path = write(tmp_path / "long.xodr", straight_road(length=9000))
    world = town(town=path, number_of_vehicles=8, number_of_walkers=6, traffic_radius=100).world
    first = seen = world.reset(0, (1000, 1.75, 0), [lane_heading_east(world)])
    known, counts = {*seen.vehicles.ids, *seen.walkers.ids}, []
    for _ in range(400):
        seen = world.step(Control(float(seen.ego_velocity[0] < 7), 0, 0))
        for actors in (seen.vehicles, seen.walkers):
            for number, box in zip(actors.ids, actors.boxes, strict=True):
                assert number in known or abs(box[0] - seen.ego_box[0]) > 70
            known |= set(actors.ids)
        counts.append((len(seen.vehicles.ids), len(seen.walkers.ids)))
    assert (len(first.vehicles.ids), len(first.walkers.ids)) == (8, 6)
    assert seen.ego_box[0] > 1250
    assert (np.mean(counts[200:], axis=0) > (6, 5.5)).all()


def test_traffic_near_the_ego_is_no_denser_than_can_move(town, tmp_path):
    path = write(tmp_path / "long.xodr", straight_road(length=9000))
    world = town(town=path, number_of_vehicles=5000, traffic_radius=100).world
    seen = world.reset(0, (1000, 1.75, 0), [lane_heading_east(world)])
    assert len(seen.vehicles.ids) == pytest.approx(400 / 27, abs=1)
