"""The machine's graphics cards, whether or not a library can use them."""

import subprocess


def nvidia_gpus() -> list[str]:
    """Their names, as the driver lists them."""
    command = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    try:
        listed = subprocess.run(command, capture_output=True, text=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return []
    return listed.stdout.splitlines()
