"""A run's folder: where it is, who may write to it, and what run.json says of it."""

import contextlib
import dataclasses
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock

from interp_e2e_driving import __version__
from interp_e2e_driving.datasets.description import Description, with_towns_resolved
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.records import read_record, write_record

FORMAT_VERSION = 1
_NAME_BYTES = 255
_PACKAGES = ("tensorflow", "tf-agents", "numpy", "gymnasium", "libsumo", "ray", "carla")


def run_path(root_dir: str | Path, env_name: str, experiment_name: str) -> Path:
    """`<root_dir>/<env_name>/<experiment_name>`, which is always inside `root_dir`."""
    name = Path(experiment_name)
    if name.is_absolute() or ".." in name.parts or not name.parts:
        raise UserError(
            f"The experiment name {experiment_name!r} is not a folder inside root_dir. "
            "Give a plain name, and use --root_dir to choose the place."
        )
    folder = Path(root_dir).expanduser() / re.sub(r"[/\\]|^\.", "_", env_name) / name
    if max(len(os.fsencode(part)) for part in folder.parts) > _NAME_BYTES:
        raise UserError(
            f"A folder's name holds at most {_NAME_BYTES} bytes. Pass a shorter --experiment_name "
            "or --root_dir."
        )
    return folder


@contextlib.contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Makes the folder and keeps other processes out. If nothing gets written, it goes again."""
    made = [path for path in (folder, *folder.parents) if not os.path.exists(path)]
    lock = filelock.FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise UserError(
            f"Another process is using {folder}. Wait for it, or pass another --experiment_name."
        ) from None
    except OSError as error:
        raise UserError(
            f"The run's folder {folder} cannot be written ({error.strerror}). "
            "Pass another --root_dir."
        ) from None
    try:
        yield
    finally:
        unused = made and [path.name for path in folder.iterdir()] == [".lock"]
        if unused:
            (folder / ".lock").unlink()
        lock.release()
        with contextlib.suppress(OSError):
            for path in made if unused else []:
                path.rmdir()


def read_run(folder: Path) -> dict[str, Any] | None:
    """run.json, or None for a new run."""
    path = folder / "run.json"
    if not path.exists():
        return None
    run = read_record(path, FORMAT_VERSION)
    return run | {"identity": with_towns_resolved(run["identity"], run["data"]["env_name"])}


def check_same(folder: Path, stored: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    """Refuses to go on where a setting that the stored weights or data depend on has changed."""
    changed = [
        f"{name} was {stored[name]!r} and is now {value!r}"
        for name, value in now.items()
        if name in stored and stored[name] != value
    ]
    if changed:
        raise UserError(
            f"{folder} holds a run with other settings: {'; '.join(changed)}. "
            "Put them back, or pass another --experiment_name."
        )


def write_run(
    folder: Path,
    seed: int,
    identity: Mapping[str, Any],
    data: Description,
    plug_ins: Mapping[str, str],
) -> None:
    record = {
        "seed": seed,
        "command": sys.argv,
        "identity": identity,
        "data": dataclasses.asdict(data),
        "versions": {"python": sys.version.split()[0], "interp-e2e-driving": __version__}
        | _package_versions(),
        "plug_ins": plug_ins,
        "git_revision": _git_revision(),
    }
    write_record(folder / "run.json", FORMAT_VERSION, record)


def evaluation_folder(folder: Path, step: int) -> Path:
    """`eval/<step>`, or a new folder inside it if that step has been evaluated before."""
    first = folder / "eval" / str(step)
    path, repeats = first, 0
    while (path / "metrics.json").exists():
        repeats += 1
        path = first / f"repeat-{repeats}"
    path.mkdir(parents=True, exist_ok=True)
    return path


def drop_evaluations_after(folder: Path, step: int) -> None:
    """They are of weights that were lost."""
    for path in (folder / "eval").glob("*"):
        if path.name.isdecimal() and int(path.name) > step:
            shutil.rmtree(path)


def _package_versions() -> dict[str, str]:
    versions = {}
    for name in _PACKAGES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions


def _git_revision() -> str | None:
    root = Path(__file__).parents[2]
    if not (root / ".git").exists():
        return None
    command = ["git", "-C", str(root), "describe", "--always", "--dirty", "--abbrev=40"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
