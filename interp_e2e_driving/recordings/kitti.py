"""KITTI's raw drives, tracking sequences and object frames (Geiger, Lenz, Stiller, Urtasun)."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np

from interp_e2e_driving.recordings import files, geometry, kitti_files
from interp_e2e_driving.recordings.choices import Choices
from interp_e2e_driving.recordings.kitti_files import Numbers, View
from interp_e2e_driving.recordings.reader import Found, Reader
from interp_e2e_driving.recordings.scan import Picture, Scan
from interp_e2e_driving.utils.errors import UserError

_CAMERA = "front"
_LIDAR_HEIGHT = 1.73  # m
_USUAL_SIZE = (1242, 375)
_LEVELS_ABOVE = 4
_SIGNS = ("calib", "label_2", "label_02")  # without one, `velodyne` is just a folder of scans


def find(path: Path) -> Iterator[Found]:
    if _numbered(path / "velodyne_points" / "data"):
        yield Found(path, functools.partial(RawDrive, path))
    elif _numbered(path / "velodyne") and _part(path, *_SIGNS):
        yield Found(path, functools.partial(ObjectFrames, path))
    elif path.parent.name == "velodyne" and _numbered(path) and _part(path.parents[1], *_SIGNS):
        yield Found(path, functools.partial(TrackingSequence, path))


def _numbered(folder: Path) -> list[Path]:
    return [path for path in files.listed(folder, ".bin") if path.stem.isdecimal()]


def _part(split: Path, *names: str) -> Path | None:
    """A folder of a split such as `training`, also where each archive was unpacked by itself."""
    apart = sorted(split.parent.parent.glob(f"data_*/{split.name}"))
    homes = [split, *(apart if split.parent.name.startswith("data_") else ())]
    return files.first_existing(home / name for home in homes for name in names)


class _Kitti(Reader):
    def __init__(self, path: Path, scans: Path, choices: Choices) -> None:
        super().__init__(path, choices)
        self._scans, self._files = scans, _numbered(scans)
        self._floats = choices.point_floats or 4
        files.check_bins(self._files, self._floats)
        self._pictures: dict[str, Path] = {}
        self.mount = geometry.rigid(None, (0, 0, _LIDAR_HEIGHT))

    def __len__(self) -> int:
        return len(self._files)

    def _find_pictures(self, folder: Path | None) -> None:
        found = files.listed(folder, *files.PICTURE_SUFFIXES) if folder else []
        self._pictures = {path.stem: path for path in found}

    def _images(self, scan: Path, cameras: Collection[str]) -> dict[str, Picture]:
        path = self._pictures.get(scan.stem)
        return {_CAMERA: files.read_picture(path)} if path and _CAMERA in cameras else {}

    def _picture_size(self, scan: Path) -> tuple[int, int]:
        path = self._pictures.get(scan.stem) or next(iter(self._pictures.values()), None)
        return files.picture_size(path) if path else _USUAL_SIZE

    def _calibration(self, name: str, folders: Sequence[Path]) -> Numbers:
        if self.choices.calibration:
            folders = [Path(self.choices.calibration).expanduser()]
        if path := files.first_existing(folder / name for folder in folders):
            return Numbers(path)
        alone = "a copy of " if self._scans == self.path else ""
        raise UserError(
            f"The calibration file {name} is missing from {folders[0]}. KITTI offers it as a "
            "download of its own: put it there, or name its folder with --calibration=DIR. "
            f"To go on without camera, labels and GPS, give {alone}{self._scans} as the log."
        )


class RawDrive(_Kitti):
    format = "KITTI raw"

    def __init__(self, path: Path, choices: Choices) -> None:
        super().__init__(path, path / "velodyne_points" / "data", choices)
        day, above = path.name[:10], [path, *path.parents[:_LEVELS_ABOVE]]
        beside = ("", "calib", day, f"{day}_calib", f"{day}_calib/{day}")
        homes = [folder / name for folder in above for name in beside]
        archive = path.name.replace("_sync", "_tracklets")
        label_homes = [path, *(folder / archive / day / path.name for folder in above)]
        tracklets = files.first_existing(home / "tracklet_labels.xml" for home in label_homes)
        number = next((n for n in "2301" if (path / f"image_0{n}" / "data").is_dir()), "2")
        self._find_pictures(path / f"image_0{number}" / "data")

        if self._pictures or tracklets:
            cameras = self._calibration("calib_cam_to_cam.txt", homes)
            to_camera = self._calibration("calib_velo_to_cam.txt", homes).rigid()
            to_lidar = np.linalg.inv(geometry.rigid(cameras.row(9, "R_rect_00")) @ to_camera)
            width, height = map(int, cameras.row(2, f"S_rect_0{number}"))
            projection = cameras.row(12, f"P_rect_0{number}").reshape(3, 4)
            view = View(projection, to_lidar, (width, height))
            self.pinholes = [view.pinhole(_CAMERA)] if self._pictures else []
        self.has_labels = tracklets is not None
        self._labels = kitti_files.read_tracklets(tracklets) if tracklets else {}
        self._labelled = view.whole() if tracklets else None
        self._oxts = {file.stem: file for file in files.listed(path / "oxts" / "data", ".txt")}
        if self._oxts and self.wants_own_poses:
            self.own_poses = "OXTS"
            self._gps_from_lidar = np.linalg.inv(
                self._calibration("calib_imu_to_velo.txt", homes).rigid()
            )
            self._origin = " ".join(files.read_lines(next(iter(self._oxts.values()))))
        self._times = self._read_times(path / "velodyne_points" / "timestamps.txt")

    def _read_times(self, path: Path) -> list[float]:
        frames = [int(file.stem) for file in self._files]
        if not path.exists():
            return [frame * self.choices.period for frame in frames]
        lines = files.read_lines(path)
        if len(lines) <= frames[-1]:  # an excerpt may list only the scans that it has
            lines = [line for line in lines if line.strip()]
            if len(lines) != len(frames):
                raise files.damaged(path, f"it has {len(lines)} times for {len(frames)} scans")
            frames = list(range(len(lines)))
        with files.reading(path):
            times = np.array([lines[frame].strip() for frame in frames], "datetime64[ns]")
        if np.isnat(times).any():
            raise files.damaged(path, f"line {frames[np.isnat(times).argmax()] + 1} is empty")
        return (times.astype(np.int64) / 1e9).tolist()

    def read(self, start: int, cameras: Collection[str]) -> Iterator[Scan]:
        for index, file in enumerate(self._files[start:], start):
            yield Scan(
                index,
                self._times[index],
                files.read_bin(file, self._floats),
                pose=self._pose(self._oxts.get(file.stem)),
                images=self._images(file, cameras),
                labels=tuple(self._labels.get(int(file.stem), ())) if self.has_labels else None,
                labelled=self._labelled,
            )

    def _pose(self, path: Path | None) -> np.ndarray | None:
        if path is None or not self.own_poses:
            return None
        with files.reading(path):
            pose = kitti_files.oxts_pose(" ".join(files.read_lines(path)), self._origin)
        return geometry.mirrored(pose @ self._gps_from_lidar)


def _view(numbers: Numbers, size: tuple[int, int]) -> View:
    """The left colour camera, from a calibration file of the tracking or the object data."""
    to_camera = geometry.from_rows(numbers.row(12, "Tr_velo_to_cam", "Tr_velo_cam"))
    rectify = geometry.rigid(numbers.row(9, "R0_rect", "R_rect"))
    return View(numbers.row(12, "P2").reshape(3, 4), np.linalg.inv(rectify @ to_camera), size)


class TrackingSequence(_Kitti):
    format = "KITTI tracking"

    def __init__(self, path: Path, choices: Choices) -> None:
        super().__init__(path, path, choices)
        split, text = path.parents[1], f"{path.name}.txt"
        self.name = f"{split.name}-{path.name}"
        numbers = self._calibration(text, [_part(split, "calib") or split / "calib"])
        self._find_pictures(_part(split, f"image_02/{path.name}"))
        self._view = _view(numbers, self._picture_size(self._files[0]))
        self.pinholes = [self._view.pinhole(_CAMERA)] if self._pictures else []
        self._label_file = _part(split, f"label_02/{text}")
        self._rows: dict[int, list[str]] = defaultdict(list)
        if self._label_file:
            self.has_labels = True
            with files.reading(self._label_file):
                for line in filter(str.strip, files.read_lines(self._label_file)):
                    self._rows[int(line.split()[0])].append(line)
        self._poses: list[np.ndarray] = []
        if (oxts := _part(split, f"oxts/{text}")) and self.wants_own_poses:
            self.own_poses = "OXTS"
            to_gps = np.linalg.inv(
                geometry.from_rows(numbers.row(12, "Tr_imu_velo", "Tr_imu_to_velo"))
            )
            lines = list(filter(str.strip, files.read_lines(oxts)))
            with files.reading(oxts):
                poses = [kitti_files.oxts_pose(line, lines[0]) for line in lines]
            self._poses = [geometry.mirrored(pose @ to_gps) for pose in poses]

    def read(self, start: int, cameras: Collection[str]) -> Iterator[Scan]:
        for index, file in enumerate(self._files[start:], start):
            frame, labels, labelled = int(file.stem), None, None
            if self._label_file:
                with files.reading(self._label_file):
                    rows = [(int(row[1]), row[2:]) for row in map(str.split, self._rows[frame])]
                    labels, labelled = kitti_files.labels_in_view(rows, self._view)
            yield Scan(
                index,
                frame * self.choices.period,
                files.read_bin(file, self._floats),
                pose=self._poses[frame] if frame < len(self._poses) else None,
                images=self._images(file, cameras),
                labels=labels,
                labelled=labelled,
            )


class ObjectFrames(_Kitti):
    """Unrelated moments. The rig is the first frame's; labels use each frame's own calibration."""

    format = "KITTI object"
    continuous = False
    _IDS_A_FRAME = 1000

    def __init__(self, path: Path, choices: Choices) -> None:
        super().__init__(path, path / "velodyne", choices)
        self._calibrations = [_part(path, "calib") or path / "calib"]
        # The later names are those of tools that record this layout from CARLA.
        self._find_pictures(_part(path, "image_2", "image"))
        self._label_folder = _part(path, "label_2", "kitti_label", "label")
        self.has_labels = self._label_folder is not None
        first = self._frame_view(self._files[0])
        self.pinholes = [first.pinhole(_CAMERA)] if self._pictures else []

    def _frame_view(self, file: Path) -> View:
        numbers = self._calibration(f"{file.stem}.txt", self._calibrations)
        return _view(numbers, self._picture_size(file))

    def read(self, start: int, cameras: Collection[str]) -> Iterator[Scan]:
        for index, file in enumerate(self._files[start:], start):
            labels, labelled = None, None
            if self._label_folder and (path := self._label_folder / f"{file.stem}.txt").exists():
                view = self._frame_view(file)
                with files.reading(path):
                    rows = filter(None, map(str.split, files.read_lines(path)))
                    numbered = enumerate(rows, index * self._IDS_A_FRAME)
                    labels, labelled = kitti_files.labels_in_view(numbered, view)
            yield Scan(
                index,
                index * self.choices.period,
                files.read_bin(file, self._floats),
                images=self._images(file, cameras),
                labels=labels,
                labelled=labelled,
            )
