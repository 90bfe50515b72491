#!/usr/bin/env python3
"""Starts `train-eval-sweep` from the checkout's .venv."""

import os
import sys
from pathlib import Path

command = Path(__file__).resolve().parents[1] / ".venv" / "bin" / "python"
python = str(command) if command.exists() and sys.prefix == sys.base_prefix else sys.executable
os.execv(python, [python, "-m", "interp_e2e_driving.tools.sweeps", *sys.argv[1:]])
