"""Writes a finished run's export as ONNX and TFLite files, which need no TensorFlow."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from interp_e2e_driving.utils import console
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.records import replace_file

_FORMATS = ("onnx", "tflite")


def convert(run_dir: Path, forms: Sequence[str], out: Path | None = None) -> list[Path]:
    """Returns the files, which go into `out`, or else beside the SavedModel."""
    with console.quiet_imports():  # the converters print as they work, too
        import tensorflow as tf

        from interp_e2e_driving.outputs import export, portable
        from interp_e2e_driving.utils.checkpoint_folder import literal

    export.read_specs(run_dir)
    with console.quiet_imports():
        saved = tf.saved_model.load(str(literal(run_dir) / "export"))
        files = dict(file for form in forms for file in portable.converted(saved, form))
    out = out or run_dir / "export" / "portable"
    try:
        out.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            replace_file(out / name, content)
    except OSError as error:
        raise UserError(f"{out} cannot be written: {error.strerror}. Pass another --out.") from None
    return [out / name for name in sorted(files)]


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("train-eval-convert", description=__doc__)
    parser.add_argument("run", type=Path, help="such as logs/town-v0/quickstart")
    parser.add_argument("--to", nargs="+", choices=_FORMATS, default=_FORMATS, help="default: both")
    parser.add_argument("--out", type=Path, help="default: RUN/export/portable")
    flags = parser.parse_args(argv)
    return console.run_command(
        lambda: print(*convert(flags.run.expanduser(), flags.to, flags.out), sep="\n")
    )


if __name__ == "__main__":
    sys.exit(main())
