"""For simulators that choose their GPU by its number, and ignore CUDA_VISIBLE_DEVICES."""

import subprocess


def gpu_index(name: str) -> int | None:
    """The number of one entry of CUDA_VISIBLE_DEVICES. None for a UUID that nvidia-smi lacks."""
    if name.isdigit():
        return int(name)
    command = ["nvidia-smi", "--query-gpu=index,uuid", "--format=csv,noheader"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        listing = ""
    for line in listing.splitlines():
        index, _, uuid = line.partition(",")
        if uuid.strip().startswith(name):
            return int(index)
    return None
