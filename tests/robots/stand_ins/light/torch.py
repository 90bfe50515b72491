"""The little of torch that the stand-ins and the adapters use, for where it is absent or slow."""

import contextlib
from types import SimpleNamespace

import numpy as np

_generator = [np.random.default_rng(0)]  # every process starts from the same stream


class Tensor(np.ndarray):
    def numpy(self, force=False):
        return self.view(np.ndarray)

    def clone(self):
        return self.copy()


def as_tensor(value, device=None):
    if device not in (None, "cpu"):
        raise RuntimeError(f"Invalid device string: {device!r}")
    return np.asarray(value).view(Tensor)


def manual_seed(seed):
    _generator[0] = np.random.default_rng(seed)


def rand(*size):
    return as_tensor(_generator[0].random(size, np.float32))


@contextlib.contextmanager
def _fork_rng():
    before = _generator[0]
    yield
    _generator[0] = before


random = SimpleNamespace(fork_rng=_fork_rng)
cuda = SimpleNamespace(is_available=lambda: True, empty_cache=lambda: None)
