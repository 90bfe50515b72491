"""What the commands show on the terminal, and what they keep off it."""

import contextlib
import gc
import importlib
import logging
import os
import signal
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from tqdm import tqdm

from interp_e2e_driving.utils.errors import RunError, UserError


class _AboveBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = "Warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(label + record.getMessage(), file=sys.stderr)


def run_command(command: Callable[[], object], level: int = logging.INFO) -> int:
    """Runs a command's body with our log shown, and turns known failures into one message."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    for package in ("interp_e2e_driving", "perception_driving"):
        log = logging.getLogger(package)
        log.handlers, log.propagate = [_AboveBars()], False
        log.setLevel(level)
    try:
        command()
    except (UserError, RunError) as error:
        # gin appends the configurables that were being called to a message.
        message = str(error).split("\n  In call to configurable")[0]
        print(f"Error: {message}", file=sys.stderr)
        return 2 if isinstance(error, UserError) else 1
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 1
    return 0


@contextlib.contextmanager
def lasting_imports() -> Iterator[None]:
    """Keeps the garbage collector from searching TensorFlow's modules, as they load and after."""
    if "tensorflow" in sys.modules or not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        if "tensorflow" in sys.modules:
            gc.freeze()
        gc.enable()


@contextlib.contextmanager
def quiet_imports() -> Iterator[None]:
    """Holds back what libraries print as they load, native code too, unless loading fails."""
    sys.stderr.flush()
    with tempfile.TemporaryFile() as held, lasting_imports():
        terminal = os.dup(2)
        os.dup2(held.fileno(), 2)
        try:
            yield
        except Exception:
            held.seek(0)
            os.write(terminal, held.read())
            raise
        finally:
            sys.stderr.flush()
            os.dup2(terminal, 2)
            os.close(terminal)
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.ERROR)


def import_quietly(module: str) -> Any:
    with quiet_imports():
        return importlib.import_module(module)


@contextlib.contextmanager
def catching_signals(stop: Callable[[], object]) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM calls `stop`; a second one acts at once."""
    caught: list[int] = []

    def handle(number: int, frame: object) -> None:
        if caught:
            raise KeyboardInterrupt
        caught.append(number)
        stop()

    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, handle))
        yield


def progress_bar(label: str, total: float, **options: Any) -> tqdm:
    """A bar with the time left. In a log file it is redrawn only twice a minute."""
    interval = 0.2 if sys.stderr.isatty() else 30.0
    layout = "{desc:<10} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left{postfix}"
    return tqdm(
        desc=label,
        total=total,
        bar_format=layout,
        mininterval=interval,
        maxinterval=60,
        miniters=0,
        smoothing=0.05,
        dynamic_ncols=True,
        **options,
    )


def table(rows: Mapping[str, object]) -> str:
    """Names and values in two columns."""
    return aligned([(name, number(value)) for name, value in rows.items()])


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def number(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
