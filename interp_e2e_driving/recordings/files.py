"""The files that logs are made of, and what is said when one is damaged."""

import contextlib
import json
import os
import re
import struct
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from interp_e2e_driving.recordings.extra import logs_extra
from interp_e2e_driving.recordings.scan import Picture
from interp_e2e_driving.utils.errors import UserError

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")
_DAMAGE = (ValueError, LookupError, TypeError, SyntaxError, EOFError, struct.error)
_INTENSITY_FIELDS = ("intensity", "i", "reflectivity", "signal")


@contextlib.contextmanager
def reading(path: Path, *also: type[Exception]) -> Iterator[None]:
    """Around the parsing of one file: turns a failure into a message that names the file."""
    failures: tuple[type[Exception], ...] = (OSError, *_DAMAGE, *also)
    try:
        yield
    except UserError:
        raise
    except FileNotFoundError as error:
        raise UserError(f"{error.filename or path} is missing. Restore it.") from None
    except PermissionError as error:
        raise UserError(f"{error.filename or path} may not be read. Ask for access.") from None
    except failures as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise damaged(path, cause.partition("\n")[0].rstrip(".")[:200]) from None


def damaged(path: Path, cause: str) -> UserError:
    return UserError(f"{path} is cut short or damaged ({cause}). Copy it again from its source.")


def natural_order(name: str) -> list[int | str]:
    """A key that sorts scan2 before scan10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", name))]


def listed(folder: Path, *suffixes: str) -> list[Path]:
    """A folder's files with these endings in natural order, without hidden ones; [] if none."""
    with contextlib.suppress(OSError):
        names = [n for n in os.listdir(folder) if n[0] != "." and n.lower().endswith(suffixes)]
        return [folder / name for name in sorted(names, key=natural_order)]
    return []


def first_existing(paths: Iterable[Path]) -> Path | None:
    return next((path for path in paths if path.exists()), None)


def read_lines(path: Path) -> list[str]:
    with reading(path):
        return path.read_text(encoding="utf-8-sig").splitlines()


def read_json(path: Path, object_hook: Callable[[dict], Any] | None = None) -> Any:
    with reading(path):
        return json.loads(path.read_bytes(), object_hook=object_hook)


def read_picture(path: Path) -> Picture:
    with reading(path):
        return Picture(path.read_bytes(), str(path))


def picture_size(path: Path) -> tuple[int, int]:
    """Width and height."""
    with reading(path), Image.open(path) as image:
        return image.size


def check_bins(paths: Iterable[Path], floats: int) -> None:
    """Refuses a scan that ends within a point, before any work is done on the others."""
    for path in paths:
        with reading(path):
            size = path.stat().st_size
        if not size or size % (4 * floats):
            cause = f"its {size} bytes are not a whole number of points of {floats} floats"
            raise UserError(
                f"{path} is cut short: {cause if size else 'it is empty'}. Copy it again, or "
                "remove it to go on without that scan."
            )


def read_bin(path: Path, floats: int) -> np.ndarray:
    """`Scan.points` from a file of float32 rows that begin with x, y, z and intensity."""
    with reading(path):
        return as_points(*np.fromfile(path, "<f4").reshape(-1, floats).T[:4])


def read_pcd(path: Path) -> np.ndarray:
    """`Scan.points` from a Point Cloud Library file, in any of its three encodings."""
    with logs_extra("Reading .pcd files"):
        from pypcd4 import PointCloud
    with reading(path, RuntimeError):
        cloud = PointCloud.from_path(path)
        rows = np.atleast_1d(cloud.pc_data)
        if len(rows) != cloud.metadata.points:
            raise damaged(path, f"it has {len(rows)} of its {cloud.metadata.points} points")
    return named_points(rows, str(path))


def named_points(rows: np.ndarray, origin: str) -> np.ndarray:
    """`Scan.points` from a structured array of any shape."""
    names = {name.lower(): name for name in rows.dtype.names or ()}
    if not names.keys() >= set("xyz"):
        raise UserError(f"{origin} has the fields {', '.join(names)}. It needs x, y and z.")
    wanted = [*"xyz", *[name for name in _INTENSITY_FIELDS if name in names][:1]]
    return as_points(*(rows[names[name]].ravel() for name in wanted))


def as_points(*columns: np.ndarray) -> np.ndarray:
    """(N, 4) from x, y, z and perhaps intensity, without rays that had no return.

    Drivers mark those with NaN or with the origin.
    """
    x, y, z = columns[:3]
    returned = np.isfinite(x) & np.isfinite(y) & np.isfinite(z) & ((x != 0) | (y != 0) | (z != 0))
    points = np.zeros((len(x), 4), np.float32)
    for i, column in enumerate(columns):
        points[:, i] = column
    points[~np.isfinite(points[:, 3]), 3] = 0
    return points if returned.all() else points[returned]
