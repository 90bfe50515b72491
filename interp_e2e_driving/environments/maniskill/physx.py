"""Downloads the library of GPU physics, which SAPIEN's package lacks. Setup runs this module.

Left to itself, SAPIEN fetches it at first use: in every worker at once, into the same file.
"""

import importlib
import os
import site
import subprocess
import sys
import tempfile
from pathlib import Path

from interp_e2e_driving.utils.errors import RunError, UserError

_LIBRARY = "libPhysXGpu_64.so"
_FETCH = "import sapien.physx; sapien.physx.enable_gpu()"
_FETCHED = "Download complete"  # SAPIEN's words, once it has unpacked all
_TIME_LIMIT_S = 1800


def library_path() -> Path:
    """Where `sapien.physx.enable_gpu` looks."""
    version = importlib.import_module("sapien.physx").version()
    return Path.home() / ".sapien" / "physx" / version / _LIBRARY


def require() -> None:
    if not (path := library_path()).exists():
        raise UserError(
            f"GPU physics needs PhysX's library, and this machine has no {path}. Download it "
            f"from GitHub with: {sys.executable} -m {__name__}"
        )


def download() -> None:
    """The library appears whole or not at all, however many processes do this or are killed."""
    target = library_path()
    if target.exists():
        return
    print(f"Downloading PhysX's GPU library from GitHub to {target.parent}", flush=True)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as home:
        _fetch_into(home, target)
        fetched = Path(home, target.parent.relative_to(Path.home()))
        for path in sorted(fetched.iterdir(), key=lambda path: path.name == _LIBRARY):
            if not (target.parent / path.name).exists():
                path.replace(target.parent / path.name)


def _fetch_into(home: str, target: Path) -> None:
    """SAPIEN goes on to load the library. That fails where there is no card, and does no harm."""
    try:
        result = subprocess.run(
            [sys.executable, "-u", "-c", _FETCH],
            env=os.environ | {"HOME": home, "PYTHONUSERBASE": site.getuserbase()},
            capture_output=True,
            text=True,
            timeout=_TIME_LIMIT_S,
        )
        if _FETCHED in result.stdout:
            return
        cause = result.stderr.strip().rpartition("\n")[2]
    except subprocess.TimeoutExpired:
        cause = f"it took over {_TIME_LIMIT_S} s"
    raise RunError(
        f"PhysX's GPU library could not be downloaded ({cause}). Only GPU physics needs it. Try "
        f"again, or copy {target.parent} from a machine that has it."
    )


if __name__ == "__main__":
    try:
        download()
    except (RunError, OSError) as error:
        sys.exit(f"Error: {error}")
