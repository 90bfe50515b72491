import numpy as np
import pytest
import tensorflow as tf
from tf_agents.replay_buffers.replay_buffer import ReplayBuffer
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.replay_buffer import ChunkReplayBuffer
from interp_e2e_driving.agents.stretches import StretchSampler
from interp_e2e_driving.replay import ReplayStore

KIND, NUMBER = tf.TensorSpec([], tf.int32), tf.TensorSpec([])
SPEC = Trajectory(KIND, {"count": NUMBER}, NUMBER, (), KIND, NUMBER, NUMBER)


@pytest.fixture
def buffer(tmp_path):
    """Two streams that count from 0 and from 1000, and act and earn by their count."""
    buffer = ChunkReplayBuffer(ReplayStore(tmp_path, 1000), SPEC)
    for t in range(60):
        count, kind = tf.constant([t, 1000.0 + t]), tf.fill([2], min(t, 1))
        step = Trajectory(
            kind, {"count": count}, -count, (), tf.fill([2], 1), 2 * count, tf.ones(2)
        )
        buffer.add_batch(step)
    return buffer


def test_windows_come_back_as_they_were_added_and_never_mix_streams(buffer):
    assert isinstance(buffer, ReplayBuffer)
    assert buffer.num_frames() == 120
    batch, _ = next(iter(buffer.as_dataset(sample_batch_size=64, num_steps=5)))
    count = batch.observation["count"].numpy()
    assert count.shape == (64, 5)
    assert (np.diff(count) == 1).all()
    assert count.min() < 1000 < count.max()
    np.testing.assert_array_equal(batch.action, -count)
    np.testing.assert_array_equal(batch.reward, 2 * count)
    buffer.clear()
    assert buffer.num_frames() == 0


def test_a_data_set_can_start_at_any_batch(buffer):
    def counts(start):
        dataset = buffer.dataset(lambda n: buffer.sample(4, 2, n), (4, 2), start)
        return [batch.observation["count"].numpy().tolist() for batch in dataset.take(3)]

    assert counts(0)[1:] == counts(1)[:2] != counts(0)[:2]


def test_a_row_goes_on_where_it_was_unless_it_is_marked_as_a_start(buffer):
    batches = [StretchSampler(buffer.sample, 3, 2, windows=4, groups=2)(n) for n in range(16)]
    starts = 0
    for before, after in zip(batches, batches[2:], strict=False):
        start = after.step_type[:, 0] == 0
        gaps = after.observation["count"][:, 0] - before.observation["count"][:, -1]
        assert (gaps[~start] == 1).all()
        starts += start.sum()
    assert starts in (10, 11)  # one window in four
