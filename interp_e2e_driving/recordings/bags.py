"""ROS 1 bags, ROS 2 bags and MCAP files, by the rosbags library."""

import collections
import contextlib
import dataclasses
import functools
import itertools
import logging
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from interp_e2e_driving.environments.driving.rig import FROM_OPTICAL, FROM_Y_LEFT
from interp_e2e_driving.recordings import files, geometry
from interp_e2e_driving.recordings import ros_messages as ros
from interp_e2e_driving.recordings.calibration import camera_name, nearest
from interp_e2e_driving.recordings.choices import Choices, choose
from interp_e2e_driving.recordings.extra import logs_extra
from interp_e2e_driving.recordings.reader import Found, Reader
from interp_e2e_driving.recordings.ros_frames import Frames, Trajectory
from interp_e2e_driving.recordings.scan import Picture, Scan
from interp_e2e_driving.utils.errors import UserError

_SUFFIXES = (".bag", ".mcap", ".db3")
_VEHICLE_FRAMES = ("base_link", "base_footprint")
_WORLD_FRAMES = ("odom", "odom_combined", "map", "world", "earth", "utm")
_PREVIEW_SECONDS = 5.0  # of /tf after the first scan, from which the tree of frames is learned
_WAIT_SECONDS = 0.6  # for the poses and pictures that were recorded after their scan
_log = logging.getLogger(__name__)


def find_folder(path: Path) -> Iterator[Found]:
    if (path / "metadata.yaml").exists() and files.listed(path, *_SUFFIXES, ".zstd"):
        yield Found(path, functools.partial(Bag, [path]))


def find_files(path: Path) -> Iterator[Found]:
    """A recorder that splits its bag numbers the parts from _0, and they are one log."""
    alone = [path] if path.is_file() and path.suffix in _SUFFIXES else []
    parts = collections.defaultdict(list)
    for file in alone or files.listed(path, *_SUFFIXES):
        first = file.with_stem(re.sub(r"_\d+$", "_0", file.stem))
        parts[first if first in parts else file].append(file)
    for first, paths in parts.items():
        yield Found(first, functools.partial(Bag, paths))


@dataclasses.dataclass
class _Recent:
    """What a pass over the bag has seen lately, so that memory does not grow with its length."""

    frames: Frames = dataclasses.field(default_factory=Frames)
    odometry: Trajectory = dataclasses.field(default_factory=Trajectory)
    images: dict[str, collections.deque[tuple[float, Any]]] = dataclasses.field(
        default_factory=lambda: collections.defaultdict(collections.deque)
    )


class Bag(Reader):
    def __init__(self, paths: list[Path], choices: Choices) -> None:
        super().__init__(paths[0], choices)
        self._paths, self.name = paths, paths[0].name if paths[0].is_dir() else paths[0].stem
        self.format = {".bag": "ROS 1 bag", ".mcap": "MCAP"}.get(self.path.suffix, "ROS 2 bag")
        self.mount_is_known = False
        self._world: str | None = None  # the frame of /tf that poses are given in
        self._odometry: str | None = None  # or else their topic
        self._image_topics: dict[str, str] = {}  # by camera
        with self._opened() as bag:
            self._types = {name: t.msgtype for name, t in bag.topics.items() if t.msgcount}
            self._lidar = self._lidar_topic()
            self._length = bag.topics[self._lidar].msgcount
            recorded, cloud = self._first(bag, self._lidar)
            ros.points(cloud, f"{self._lidar} in {self.path}")
            self._frame = ros.frame(cloud)
            frames = self._preview(bag, recorded + _PREVIEW_SECONDS)
            chain = frames.chain(self._frame)
            if vehicle := next((f for f in chain if f.split("/")[-1] in _VEHICLE_FRAMES), None):
                self.mount = frames.pose(vehicle, self._frame)
            if self.wants_own_poses:
                self._find_poses(bag, frames, vehicle)
            self._find_cameras(bag, frames)

    def __len__(self) -> int:
        return int(self._length)

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Any]:
        with logs_extra("Reading a bag"):
            import apsw
            from rosbags import rosbag1, rosbag2
            from rosbags.highlevel import AnyReader, AnyReaderError
            from rosbags.typesys import Stores, get_typestore
        failures = (AnyReaderError, rosbag1.ReaderError, rosbag2.ReaderError, apsw.Error)
        with files.reading(self.path, RuntimeError, AssertionError):
            try:
                # Bags from before ROS 2 Iron do not carry their messages' definitions.
                types = get_typestore(Stores.ROS2_HUMBLE)
                with AnyReader(self._paths, default_typestore=types) as bag:
                    yield bag
            except failures as error:
                raise self._unreadable(str(error).rstrip(".")) from None

    def _unreadable(self, cause: str) -> UserError:
        if "Profile is not ros2" in cause:
            return UserError(
                f"{self.path} does not hold ROS 2 messages, and only those are read from MCAP. "
                "If it was converted from a ROS 1 bag, give that bag."
            )
        mend = {"ROS 1 bag": "rosbag reindex", "MCAP": "mcap recover"}
        return UserError(
            f"{self.path} is cut short or damaged ({cause}). Copy it again, or mend a copy of it "
            f"with `{mend.get(self.format, 'ros2 bag reindex')}`."
        )

    def _topics(self, *types: str) -> list[str]:
        return [topic for topic, kind in self._types.items() if kind in types]

    def _lidar_topic(self) -> str:
        if not (clouds := self._topics(ros.CLOUD)):
            held = "".join(f"\n  {topic} ({kind})" for topic, kind in self._types.items())
            raise UserError(
                f"{self.path} has no PointCloud2 topic. If it holds a lidar's raw packets, play "
                f"it through the lidar's driver and record the points. It has:{held or ' nothing'}"
            )
        return choose(clouds, self.choices.lidar, "lidar", "lidar topics", self.path)

    @staticmethod
    def _messages(bag: Any, topics: Collection[str]) -> Iterator[tuple[Any, float, bytes]]:
        """Each message's connection, time of recording and bytes."""
        if connections := [each for each in bag.connections if each.topic in topics]:
            for connection, nanoseconds, data in bag.messages(connections):
                yield connection, nanoseconds / 1e9, data

    def _first(self, bag: Any, topic: str) -> tuple[float, Any]:
        for connection, recorded, data in self._messages(bag, [topic]):
            return recorded, bag.deserialize(data, connection.msgtype)
        raise self._unreadable(f"the messages of {topic} are missing")

    def _preview(self, bag: Any, until: float) -> Frames:
        frames, topics = Frames(), self._topics(*ros.TRANSFORMS)
        static = [topic for topic in topics if topic.endswith("tf_static")]
        for connection, recorded, data in self._messages(bag, set(topics) - set(static)):
            if recorded > until:
                break
            _add_transforms(frames, bag.deserialize(data, connection.msgtype), recorded)
        for connection, _, data in self._messages(bag, static):
            _add_transforms(frames, bag.deserialize(data, connection.msgtype), None)
        return frames

    def _find_poses(self, bag: Any, frames: Frames, vehicle: str | None) -> None:
        if self._frame.split("/")[-1] in _WORLD_FRAMES:
            raise UserError(
                f"The points of {self._lidar} are in the frame {self._frame!r}, which does not "
                "move with the vehicle. Give a topic with the lidar's own scans: --lidar=TOPIC."
            )
        # ROS 1 repeats fixed mounts on /tf, so a link there need not lead to the world. The
        # lowest world is taken, since `odom` is smooth where `map` jumps.
        for child, parent in itertools.pairwise(frames.chain(vehicle or self._frame)):
            named = parent.split("/")[-1] in _WORLD_FRAMES and not frames.is_static(child)
            if self.choices.poses is None and (named or frames.moves(child)):
                self._world, self._body, self.own_poses = parent, child, "/tf"
                self._body_from_points = frames.pose(child, self._frame)
                return
        if topics := self._topics(ros.ODOMETRY):
            topic = choose(topics, self.choices.poses, "poses", "odometry topics", self.path)
            self._odometry = self.own_poses = topic
            self.choices = dataclasses.replace(self.choices, poses=topic)
            body = self._first(bag, topic)[1].child_frame_id.lstrip("/")
            self._body_from_points = frames.pose(body or vehicle or "", self._frame)

    def _find_cameras(self, bag: Any, frames: Frames) -> None:
        infos, taken = self._topics(ros.CAMERA_INFO), set()
        for topic in sorted(self._topics(ros.IMAGE, ros.COMPRESSED_IMAGE), key=_picture_rank):
            home = topic.removesuffix("/compressed").rpartition("/")[0]
            if home in taken or not ros.is_picture(image := self._first(bag, topic)[1]):
                continue
            taken.add(home)
            info_topic = next((t for t in infos if t.rpartition("/")[0] == home), None)
            if info_topic is None:
                _log.warning("Leaving out %s: there is no CameraInfo beside it.", topic)
                continue
            info = self._first(bag, info_topic)[1]
            frame = ros.frame(info) or ros.frame(image)
            if (pose := frames.pose(self._frame, frame)) is None:
                _log.warning("Leaving out %s: /tf does not link %r to the lidar.", topic, frame)
                continue
            # Pictures should be in an optical frame, but many drivers name one with z up.
            up = self.mount[2, :3] if self.mount is not None else np.array([0, 0, 1])
            if up @ pose[:3, 2] > 0.7:
                pose = pose @ FROM_Y_LEFT @ FROM_OPTICAL
            height, width = ros.picture(image, f"A picture of {topic}").pixels.shape[:2]
            name = camera_name(home)
            rectified = "rect" in topic.removeprefix(home)
            if pinhole := ros.pinhole(name, info, (width, height), rectified, pose):
                self.pinholes.append(pinhole)
                self._image_topics[name] = topic
            else:
                _log.warning("Leaving out %s: it is uncalibrated, or has a fisheye lens.", topic)

    def read(self, start: int, cameras: Collection[str]) -> Iterator[Scan]:
        topics = {self._lidar, *(self._image_topics[name] for name in cameras)}
        if self._world:
            topics |= {t for t in self._topics(*ros.TRANSFORMS) if not t.endswith("tf_static")}
        if self._odometry:
            topics.add(self._odometry)
        recent, index = _Recent(), 0
        waiting: collections.deque[tuple[int, float, Any]] = collections.deque()
        with self._opened() as bag:
            for connection, recorded, data in self._messages(bag, topics):
                while waiting and recorded > waiting[0][1] + _WAIT_SECONDS:
                    yield self._scan(*waiting.popleft(), recent, cameras)
                if connection.topic != self._lidar:
                    _remember(
                        recent, connection, bag.deserialize(data, connection.msgtype), recorded
                    )
                    continue
                if index >= start:
                    waiting.append((index, recorded, bag.deserialize(data, connection.msgtype)))
                index += 1
            if index < len(self):
                raise self._unreadable(f"it has {index} of its {len(self)} scans")
            for cloud in waiting:
                yield self._scan(*cloud, recent, cameras)

    def _scan(
        self, index: int, recorded: float, cloud: Any, recent: _Recent, cameras: Collection[str]
    ) -> Scan:
        time = ros.stamp(cloud, recorded)
        # A lidar may stamp by a clock of its own, which began when it was switched on.
        moments = (time, recorded)
        images: dict[str, Picture] = {}
        for name in cameras:
            shots = recent.images[topic := self._image_topics[name]]
            times = np.array([shot for shot, _ in shots])
            if near := [i for moment in moments if (i := nearest(times, moment)) is not None]:
                images[name] = ros.picture(shots[near[0]][1], f"A picture of {topic}")
        poses = (pose for moment in moments if (pose := self._pose(recent, moment)) is not None)
        points = ros.points(cloud, f"{self._lidar} in {self.path}")
        return Scan(index, time, points, pose=next(poses, None), images=images)

    def _pose(self, recent: _Recent, time: float) -> np.ndarray | None:
        if self._world:
            body = recent.frames.pose(self._world, self._body, time)
        else:
            body = recent.odometry.at(time)
        if body is None:
            return None
        if self._body_from_points is not None:
            return geometry.mirrored(body @ self._body_from_points)
        # The bag does not say where the lidar is. While that is worked out there is no rig yet.
        rig = getattr(self, "rig", None)
        return geometry.mirrored(body) @ rig.lidar.mount.matrix if rig else None


def _picture_rank(topic: str) -> tuple[bool, bool, str]:
    """Of one camera's topics, colour is best, and then rectified."""
    return "color" not in topic.rpartition("image")[2], "rect" not in topic, topic


def _add_transforms(frames: Frames, message: Any, recorded: float | None) -> None:
    for link in message.transforms:
        pose = ros.pose(link.transform.translation, link.transform.rotation)
        time = None if recorded is None else ros.stamp(link, recorded)
        frames.add(ros.frame(link), link.child_frame_id.lstrip("/"), pose, time)


def _remember(recent: _Recent, connection: Any, message: Any, recorded: float) -> None:
    if connection.msgtype in ros.TRANSFORMS:
        _add_transforms(recent.frames, message, recorded)
    elif connection.msgtype == ros.ODOMETRY:
        pose = ros.pose(message.pose.pose.position, message.pose.pose.orientation)
        recent.odometry.add(ros.stamp(message, recorded), pose)
    else:
        shots = recent.images[connection.topic]
        shots.append((ros.stamp(message, recorded), message))
        while abs(shots[-1][0] - shots[0][0]) > 2 * _WAIT_SECONDS:
            shots.popleft()
