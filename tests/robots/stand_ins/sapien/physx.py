"""As the real one, it downloads a missing library unasked, straight into its final place.

STAND_IN_DOWNLOAD is 'works' or 'breaks'. Without it there is no network.
"""

import os
from pathlib import Path


def version():
    return "105.1-physx-5.3.1.patch0"


def enable_gpu():
    library = Path.home() / ".sapien" / "physx" / version() / "libPhysXGpu_64.so"
    if library.exists():
        return
    download = os.environ["STAND_IN_DOWNLOAD"]
    library.parent.mkdir(parents=True, exist_ok=True)
    library.write_text("half")
    if download == "breaks":
        raise OSError("No space left on device")
    library.write_text("whole")
    print("Download complete.")
    raise OSError("libcuda.so: cannot open shared object file")  # as on a login node
