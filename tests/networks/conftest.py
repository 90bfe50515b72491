import pytest
import tensorflow as tf


@pytest.fixture(autouse=True)
def seeded_weights():
    tf.random.set_seed(0)
