"""Copies a perception run's newest weights and their description, and nothing else, to a folder.

The folder then serves wherever a run's does for `Perceiver.load`, perceive.py and
train_eval.init_from. Without --out it replaces the bundled model, `street`.

Example:
  scripts/pack.py logs/town-v0/street
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from interp_e2e_driving.utils import console
from interp_e2e_driving.utils.errors import UserError
from perception_driving import pretrained


def pack(run_dir: Path, out: Path | None = None) -> int:
    """Returns the bytes written. A model that was packed there before is replaced."""
    with console.quiet_imports():
        from interp_e2e_driving.agents.models import StoredModel, locate
        from interp_e2e_driving.outputs.run_folder import read_run
        from interp_e2e_driving.training.dataset_experience import LEARNED_DRIVES
        from interp_e2e_driving.utils.checkpoint_folder import CheckpointFolder
        from perception_driving.networks.catalogue import load_model

    run_dir, target = locate(run_dir), out or pretrained.STREET
    if target.is_file() or any(path.name != "model" for path in target.glob("[!.]*")):
        raise UserError(f"{target} holds something else than a packed model. Give another --out.")
    run = read_run(run_dir)
    if out is None and run and run["identity"].get(LEARNED_DRIVES):
        raise UserError(
            f"The model in {run_dir} has learned from real logs, and the bundled one must not "
            "have. Pack it elsewhere, with --out."
        )
    stored = StoredModel(*load_model(run_dir))
    try:
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=target) as scratch:
            stored.save(Path(scratch), CheckpointFolder(run_dir / "model").steps()[-1])
            written = Path(scratch, "model")
            size = sum(file.stat().st_size for file in written.iterdir())
            if out is None and size > pretrained.MOST_BYTES:
                raise UserError(
                    f"This model takes {size / 1e6:.1f} MB, and the bundled one may take "
                    f"{pretrained.MOST_BYTES / 1e6:g}. Pack it elsewhere, with --out."
                )
            shutil.rmtree(target / "model", ignore_errors=True)
            written.rename(target / "model")
    except OSError as error:
        raise UserError(
            f"{target} cannot be written: {error.strerror}. Give another --out."
        ) from None
    return size


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "train-eval-pack", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("run", type=Path, help="a perception run's folder")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: the bundled `street`")
    flags = parser.parse_args(argv)

    def command() -> None:
        out = flags.out and flags.out.expanduser()
        size = pack(flags.run, out)
        print(f"Wrote {size / 1e6:.2f} MB in {out or pretrained.STREET}")

    return console.run_command(command)


if __name__ == "__main__":
    sys.exit(main())
