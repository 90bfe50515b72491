"""Takes train_eval.py's place, for tests of the scheduler that need no TensorFlow."""

import json
import os
import signal
import sys
import time
from pathlib import Path


def run_trial(order):
    from interp_e2e_driving.tools.sweeps import task

    real, task._LAUNCHER = task._LAUNCHER, Path(__file__)
    try:
        return task.run_trial(order)
    finally:
        task._LAUNCHER = real


def main():
    """Seed 0 crashes, seed 1 fails, and the others wait to be stopped."""
    config = Path(sys.argv[1].partition("=")[2])
    if config.stem.endswith("seed0"):
        os.kill(os.getpid(), signal.SIGKILL)
    if config.stem.endswith("seed1"):
        sys.exit("Error: It went wrong.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Saved."))
    seen = {name: os.getenv(name) for name in ("HOME", "CUDA_VISIBLE_DEVICES", "RAY_JOB_ID")}
    seen["first server"] = os.getenv("TRAIN_EVAL_FIRST_SERVER")
    config.with_suffix(".new").write_text(json.dumps([sys.argv, seen]))
    config.with_suffix(".new").rename(config.with_suffix(".started"))
    time.sleep(1800)


if __name__ == "__main__":
    main()
