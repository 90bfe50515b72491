"""What the launchers in this folder share."""

import os
import sys
from pathlib import Path


def launch(module: str) -> None:
    """Becomes `python -m module`, in the active environment or else in the checkout's .venv."""
    root = Path(__file__).resolve().parents[1]
    own = root / ".venv" / "bin" / "python"
    python = str(own) if own.exists() and sys.prefix == sys.base_prefix else sys.executable
    # The doctor also runs before anything is installed.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(root), os.getenv("PYTHONPATH")]))
    os.execv(python, [python, "-m", module, *sys.argv[1:]])
