"""The program that holds a private Ray cluster. It is run by path.

Arguments: a scratch folder, then the cluster's resources as JSON. Once the cluster is up, its
address is in the folder's `address` file.
"""

import json
import os
import shutil
import signal
import sys
from pathlib import Path


def main() -> None:
    import ray

    scratch, resources = Path(sys.argv[1]), json.loads(sys.argv[2])
    context = ray.init(
        address="local",
        include_dashboard=False,
        log_to_driver=False,
        _node_ip_address="127.0.0.1",
        _temp_dir=str(scratch),
        **resources,
    )

    def leave(*_: object) -> None:  # the trainer was killed, so it cannot tidy up
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)

    signal.signal(signal.SIGTERM, leave)
    (scratch / "address.partial").write_text(context.address_info["gcs_address"])
    (scratch / "address.partial").replace(scratch / "address")
    while True:
        signal.pause()


if __name__ == "__main__":
    main()
