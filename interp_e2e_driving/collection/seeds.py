"""Episode seeds. Under any run seed, training uses [0, 2**30) and evaluation [2**30, 2**31)."""

import hashlib

MAX_WORKERS = 1024
_RANGE = 2**30


def _offset(seed: int) -> int:
    """Scatters runs over the range, so that seeds 0 and 1 do not share shifted episodes."""
    return int.from_bytes(hashlib.sha256(str(int(seed)).encode()).digest()[:4], "little")


def training_seed(seed: int, worker: int, episode: int) -> int:
    """Never shared between workers, and distinct for a worker's first 2**20 episodes."""
    return (_offset(seed) + int(episode) * MAX_WORKERS + int(worker)) % _RANGE


def evaluation_seed(seed: int, episode: int) -> int:
    return _RANGE + (_offset(seed) + int(episode)) % _RANGE
