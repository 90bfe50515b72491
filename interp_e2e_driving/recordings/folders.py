"""A folder of .pcd or .bin scans, one file each, with Supervisely's labels if it has them."""

import contextlib
import functools
import logging
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np

from interp_e2e_driving.recordings import files, supervisely
from interp_e2e_driving.recordings.choices import Choices
from interp_e2e_driving.recordings.reader import Found, Reader
from interp_e2e_driving.recordings.scan import Scan
from interp_e2e_driving.utils.errors import UserError

_DATE = re.compile(r"(?<!\d)(\d{4})\D?(\d\d)\D?(\d\d)[T _-](\d\d)\D?(\d\d)\D?(\d\d)(?:[._-](\d+))?")
_SECONDS_AND_NANOSECONDS = re.compile(r"(?<!\d)([1-9]\d{8,9})[_-](\d{9})(?!\d)")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_SMALLEST_STAMP = 1e8  # a smaller whole number counts frames
_LONGEST_PERIOD = 5.0  # s
_SAMPLE_FLOATS = 84_000
_LEAST_CONTRAST = 0.02
_log = logging.getLogger(__name__)


def find_episode(path: Path) -> Iterator[Found]:
    """Supervisely keeps the scans in a folder beside their labels and pictures."""
    if supervisely.is_episode(path):
        yield from (Found(path, log.open) for log in find(path / supervisely.SCANS))


def find(path: Path) -> Iterator[Found]:
    for suffix in (".pcd", ".bin"):
        alone = [path] if path.is_file() and path.suffix.lower() == suffix else []
        if scans := alone or files.listed(path, suffix):
            yield Found(path, functools.partial(ScanFolder, path, scans))
            return


def times_in_names(names: Sequence[str]) -> np.ndarray | None:
    """Seconds, if every name holds a timestamp of its own."""
    stamps = [_stamp(name) for name in names]
    if None in stamps or len(set(stamps)) < len(stamps):
        return None
    times = np.array(stamps)
    # The unit is seconds, or the thousandth, millionth or billionth that gives a lidar's rate.
    size = np.median(np.diff(np.sort(times))) / _LONGEST_PERIOD if len(times) > 1 else None
    for unit in (1, 1e3, 1e6, 1e9):
        if (times[0] / 1e10 if size is None else size) < unit:
            return times / unit
    return None


def _stamp(name: str) -> float | None:
    if parts := _SECONDS_AND_NANOSECONDS.search(name):
        return float(".".join(parts.groups()))
    date = _DATE.search(name)
    number = max(
        _NUMBER.findall(name.replace(date[0], " ") if date else name), key=len, default="0"
    )
    if float(number) >= _SMALLEST_STAMP or ("." in number and number == name):
        return float(number)
    if date:
        year, month, day, hour, minute, second, fraction = date.groups("0")
        with contextlib.suppress(ValueError):
            whole = np.datetime64(f"{year}-{month}-{day}T{hour}:{minute}:{second}", "s")
            return float(whole.astype(np.int64)) + float(f"0.{fraction}")
    return None


def _times_by_count(names: Sequence[str], period: float) -> np.ndarray:
    """A gap in the numbering is a dropped frame."""
    numbers = np.array([float(["0", *re.findall(r"\d+", name)][-1]) for name in names])
    steps = np.diff(numbers)
    if not len(steps) or steps.min() <= 0:
        return period * np.arange(len(names))
    return period * (numbers - numbers[0]) / steps.min()


def floats_a_point(paths: Sequence[Path]) -> int:
    """Only with the right number do the columns differ: any other mixes them evenly."""
    with files.reading(paths[0]):
        sizes = [path.stat().st_size for path in paths]
        sample = paths[int(np.argmax(sizes))]
        values = np.abs(np.fromfile(sample, "<f4", min(max(sizes) // 4, _SAMPLE_FLOATS)))
    values = np.log1p(np.nan_to_num(values, posinf=0).astype(np.float64))
    widths = [width for width in range(3, 9) if len(values) >= 2 * width]
    if widths and values.var() and np.mean(values > np.log(1e6)) < 0.3:
        shares = {
            n: values[: len(values) // n * n].reshape(-1, n).mean(0).var() / values.var()
            for n in widths
        }
        if (best := max(shares.values())) > _LEAST_CONTRAST:  # a multiple does as well
            return next(n for n in widths if shares[n] > 0.95 * best)
    raise UserError(
        f"{sample} does not look like a scan of float32 points with x, y, z and 1 or 2 more "
        "numbers each. If it is one, say how many numbers a point has: --point_floats=N."
    )


class ScanFolder(Reader):
    def __init__(self, path: Path, scans: list[Path], choices: Choices) -> None:
        super().__init__(path, choices)
        suffix = scans[0].suffix.lower()
        self.format = f"{suffix} scans"
        names = [scan.stem.removesuffix(".pcd") for scan in scans]
        times = None if choices.rate else times_in_names(names)
        if times is None:
            times = _times_by_count(names, choices.period)
            if not choices.rate and len(scans) > 1:
                _log.info("The scans' names hold no times. Taking 10 a second; see --rate.")
        order = np.argsort(times, kind="stable")
        self._files, self._times = [scans[i] for i in order], times[order]
        self._floats = 0
        if suffix == ".bin":
            self._floats = choices.point_floats or floats_a_point(scans)
            files.check_bins(scans, self._floats)
        self._episode = None
        if scans[0].parent.name == supervisely.SCANS and supervisely.is_episode(
            home := scans[0].parents[1]
        ):
            self._episode = supervisely.Episode(home, self._files)
            self.name, self.has_labels = home.name, self._episode.has_labels
            self.pinholes = self._episode.pinholes

    def __len__(self) -> int:
        return len(self._files)

    def read(self, start: int, cameras: Collection[str]) -> Iterator[Scan]:
        episode = self._episode
        for index, file in enumerate(self._files[start:], start):
            yield Scan(
                index,
                float(self._times[index]),
                files.read_bin(file, self._floats) if self._floats else files.read_pcd(file),
                images=episode.images(file, cameras) if episode else {},
                labels=episode.labels(file) if episode else None,
            )
