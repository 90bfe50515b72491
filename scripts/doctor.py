#!/usr/bin/env python3
"""Starts `train-eval-doctor` from the checkout's .venv, or without one if there is none yet."""

import os
import sys
from pathlib import Path

root = Path(__file__).resolve().parents[1]
command = root / ".venv" / "bin" / "python"
python = str(command) if command.exists() and sys.prefix == sys.base_prefix else sys.executable
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(root), os.getenv("PYTHONPATH")]))
os.execv(python, [python, "-m", "interp_e2e_driving.tools.doctor", *sys.argv[1:]])
