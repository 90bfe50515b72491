"""Seeds, fixed and cached start states, overrides, offloading and videos, on the stand-in."""

import cv2
import numpy as np
import pytest

from interp_e2e_driving.utils.errors import UserError

STILL = np.zeros((4, 2), np.float32)


def places(batch, **reset):
    return batch.reset(**reset)[0]["state"][:, 0].tolist()


def test_the_seed_is_set_once_and_each_worker_adds_its_index(make_batch, monkeypatch):
    def episodes(seed, worker):
        monkeypatch.setenv("TRAIN_EVAL_WORKER_INDEX", str(worker))
        batch = make_batch(seed=seed)
        return places(batch) + places(batch) + places(batch, options={"env_idx": [0]})[:1]

    assert episodes(3, 1) == episodes(4, 0)
    assert len({*episodes(3, 0), *episodes(3, 1), *episodes(None, 0), *episodes(None, 0)}) == 36


def test_a_partial_reset_follows_its_seed_and_reseeds_no_other_row(make_batch):
    batch = make_batch()
    before = places(batch, seed=0)
    after = [places(batch, seed=seed, options={"env_idx": [2]}) for seed in (5, 6, 5)]
    assert after[0] == after[2] and len({before[2], after[0][2], after[1][2]}) == 3
    assert after[0][:2] == before[:2] and batch.simulator.task.seeds_given[-3:] == [None] * 3


def test_fixed_starts_hold_through_any_reset_until_they_are_redrawn(make_batch):
    batch = make_batch(fixed_resets=True, seed=1)
    fixed, ids = places(batch), batch.episode_ids
    assert len(set(fixed)) == 4
    assert places(batch, seed=9) == places(batch, options={"env_idx": [3, 1]}) == fixed
    assert places(make_batch(fixed_resets=True, seed=1)) == fixed
    batch.redraw_episode_ids()
    assert not set(places(batch)) & set(fixed)
    assert places(batch, options={"episode_id": ids[::-1]}) == fixed[::-1]


def test_a_bridge_task_is_given_the_episode_ids(make_batch):
    batch = make_batch(task="Bridge-v1", fixed_resets=True, seed=1)
    batch.reset()
    assert batch.simulator.task.place.tolist() == (batch.episode_ids % 3).tolist()


@pytest.mark.parametrize("count", [1, 3, 4, 7])
def test_a_cache_of_any_size_holds_that_many_states_and_follows_the_seed(make_batch, count):
    batch = make_batch(num_resets=count, rgb=True, privileged_state=True)
    task = batch.simulator.task
    work = task.initializations, task.renders
    seen = set()
    for seed in range(30):
        seen.update(places(batch, seed=seed))
        partial = places(batch, seed=seed, options={"env_idx": [1, 3]})
        assert partial == task.place.tolist()
    assert len(seen) == count and (task.initializations, task.renders) == work
    assert places(batch, seed=5) == places(batch, seed=5)


def test_the_cache_follows_its_own_seed_and_holds_no_state_twice(make_batch, caplog):
    first, same, other = (places(make_batch(num_resets=1, cache_seed=s)) for s in (1, 1, 2))
    assert first == same != other
    make_batch(task="Bridge-v1", num_resets=10, reward="staged")
    assert "only 3 different start states" in caplog.text


@pytest.mark.parametrize("with_observations", [True, False])
def test_saved_states_come_back_with_or_without_observations(
    make_batch, tmp_path, with_observations
):
    pixels = {"rgb": True, "privileged_state": True}
    source = make_batch(num_resets=5, cache_observations=with_observations, **pixels)
    source.save_reset_states(tmp_path / "starts.npz")
    batch = make_batch(reset_states=tmp_path / "starts.npz", **pixels)
    renders = batch.simulator.task.renders
    assert places(batch, seed=2) == places(source, seed=2)
    assert (batch.simulator.task.renders == renders) == with_observations


def test_states_can_be_given_flat_with_maniskills_own_observations(make_batch):
    states = np.array([[0.5, 3, 0, 0]], np.float32)
    batch = make_batch(reset_states={"env_states": states, "obs": states})
    assert places(batch) == batch.simulator.task.place.tolist() == [0.5] * 4


def test_overrides_are_restored_when_nested_and_after_an_error(make_batch):
    def length():
        batch.reset()
        return next(n for n in range(1, 99) if batch.step(STILL)[3].all())

    batch = make_batch(ignore_terminations=True)
    task = batch.simulator.task
    with batch.overridden(max_time_episode=2):
        with pytest.raises(ZeroDivisionError), batch.overridden(max_time_episode=3, reward="task"):
            assert length() == 3
            raise ZeroDivisionError
        assert length() == 2
    assert length() == 5 and batch.simulator.task is task
    for changes, words in [
        ({"task": "Bridge-v1"}, "changes the observations"),
        ({"task": "Faucet-v1"}, "download"),
        ({"image_size": 8}, "shapes the spaces"),
    ]:
        with pytest.raises(UserError, match=words), batch.overridden(**changes):
            pass
        assert length() == 5


def test_evaluation_on_the_same_simulator_leaves_trainings_starts_alone(make_batch):
    shared, alone = make_batch(seed=1, num_resets=8), make_batch(seed=1, num_resets=8)
    cached = {place for seed in range(30) for place in places(make_batch(num_resets=8), seed=seed)}
    assert places(shared) == places(alone)
    with shared.overridden(num_resets=0):
        assert not cached & set(places(shared, seed=2**30))
    initializations = shared.simulator.task.initializations
    assert places(shared) == places(alone)
    assert shared.simulator.task.initializations == initializations


def test_offloading_frees_the_simulator_and_the_episodes_go_on_afterwards(make_batch):
    settings = {"task": "Bridge-v1", "reward": "staged", "seed": 4}
    batch, unbroken = make_batch(**settings), make_batch(**settings)
    kind, grasp = type(batch.simulator.task).__base__, -np.ones((4, 7))
    for each in (batch, unbroken):
        each.reset()
        for _ in range(3):
            each.step(grasp)
    batch.offload()
    batch.offload()
    assert kind.alive == 1 and (batch.episode_metrics["length"] == 3).all()
    with pytest.raises(UserError, match=r"offloaded. Call reload\(\)"):
        batch.step(grasp)
    batch.reload()
    for _ in range(5):
        np.testing.assert_equal(batch.step(grasp)[:4], unbroken.step(grasp)[:4])
    assert batch.simulator.task.place.tolist() == unbroken.simulator.task.place.tolist()


@pytest.mark.parametrize("more", [{}, {"make_kwargs": {"robot_uids": "panda"}}], ids=str)
def test_a_simulator_offloaded_under_overrides_stays_so(make_batch, more):
    batch = make_batch(ignore_terminations=True)
    kind = type(batch.simulator.task)
    with batch.overridden(max_time_episode=2, **more):
        batch.reset()
        batch.offload()
    assert kind.alive == 0 and batch.settings.max_time_episode is None
    batch.reload()
    batch.reset()
    assert [batch.step(STILL)[3].all() for _ in range(5)] == [False] * 4 + [True]


def read_video(path):
    video, frames = cv2.VideoCapture(str(path)), []
    while (frame := video.read()[1]) is not None:
        frames.append(frame)
    return np.array(frames)


@pytest.mark.parametrize("text", [False, True])
def test_videos_are_tiled_and_saved_by_seed(make_batch, tmp_path, text):
    batch = make_batch(
        video_dir=tmp_path, video_info=text, video_max_envs=3, ignore_terminations=True
    )
    for seed in (7, 8, 7):
        batch.reset(seed=seed)
        for _ in range(4):
            batch.step(STILL)
    batch.close()
    files = sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.mp4"))
    assert files == ["seed_7/0.mp4", "seed_7/1.mp4", "seed_8/0.mp4"]
    video = read_video(tmp_path / files[1])
    assert video.shape == (5, 512, 512, 3)
    np.testing.assert_allclose(video[-1, 200::256, 200::256, 0], [[50, 100], [150, 0]], atol=8)
    assert (video[-1, :256, :256].max() > 200) == text
