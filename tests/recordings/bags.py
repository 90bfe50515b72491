"""Writes bags, with point clouds laid out as Velodyne's and Ouster's drivers publish them."""

import contextlib
import functools

import numpy as np
import pytest

from tests.recordings import street
from tests.recordings.street import pose

pytest.importorskip("rosbags", reason="needs the logs extra")
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

KINDS = {"ros1": "drive.bag", "ros2": "drive", "mcap": "drive"}
_DATATYPES = {"u2": 4, "u4": 6, "f4": 7}
# Bytes a point, and each field's type and offset.
VELODYNE = 22, {"intensity": ("f4", 12), "ring": ("u2", 16), "time": ("f4", 18)}
VELODYNE_PADDED = 32, {"intensity": ("f4", 16), "ring": ("u2", 20)}
OUSTER = (
    48,
    {
        "intensity": ("f4", 16),
        "t": ("u4", 20),
        "reflectivity": ("u2", 24),
        "ring": ("u2", 26),
        "ambient": ("u2", 28),
        "range": ("u4", 32),
    },
)
SENSOR = pose(0, 0, 1.9)
LIDAR = SENSOR @ pose(z=0.036, yaw=np.pi)  # Ouster's lidar frame faces its connector


@functools.cache
def _types(ros1):
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    if ros1:
        text = "geometry_msgs/TransformStamped[] transforms"
        store.register(get_types_from_msg(text, "tf2_msgs/msg/TFMessage"))
    return store


class Recorder:
    def __init__(self, writer, ros1):
        self._writer, self._ros1, self._connections = writer, ros1, {}
        self._store = _types(ros1)

    def make(self, kind, *values, **named):
        return self._store.types[kind.replace("/", "/msg/")](*values, **named)

    def record(self, topic, time, message):
        kind, store = message.__msgtype__, self._store
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(topic, kind, typestore=store)
        data = (store.serialize_ros1 if self._ros1 else store.serialize_cdr)(message, kind)
        self._writer.write(self._connections[topic], round(time * 1e9), data)

    def header(self, time, frame):
        stamp = self.make("builtin_interfaces/Time", int(time), round(time % 1 * 1e9))
        return self.make("std_msgs/Header", *[0] * self._ros1, stamp, frame)

    def cloud(self, topic, time, frame, points, layout=VELODYNE, rows=1, empty=np.nan, stamp=None):
        """With several `rows` it is organised: rays without a return stay, and rows are padded."""
        size, more = layout
        fields = {"x": ("f4", 0), "y": ("f4", 4), "z": ("f4", 8), **more}
        if rows > 1:
            width = len(points) // (rows - 1) + 1
            grid = np.full((rows * width, 4), empty, np.float32)
            grid[width : width + len(points)] = points
            points = grid
        formats, offsets = zip(*fields.values(), strict=True)
        point = np.dtype(
            {"names": [*fields], "formats": formats, "offsets": offsets, "itemsize": size}
        )
        data = np.full((len(points), size), 0xAB, np.uint8)
        for name, column in zip(("x", "y", "z", "intensity"), points.T, strict=True):
            data.view(point)[name][:, 0] = column
        data = np.pad(data.reshape(rows, -1), [(0, 0), (0, 8 * (rows > 1))], constant_values=0xCD)
        described = [
            self.make("sensor_msgs/PointField", name, offset, _DATATYPES[kind], 1)
            for name, (kind, offset) in fields.items()
        ]
        header = self.header(time if stamp is None else stamp, frame)
        shape = (rows, len(points) // rows, described, False, size, data.shape[1])
        message = self.make("sensor_msgs/PointCloud2", header, *shape, data.ravel(), rows == 1)
        self.record(topic, time + 0.02, message)

    def _parts(self, matrix, place="Vector3"):
        w, x, y, z = street.wxyz(matrix)
        turn = self.make("geometry_msgs/Quaternion", x, y, z, w)
        return self.make(f"geometry_msgs/{place}", *matrix[:3, 3]), turn

    def transforms(self, topic, time, *links):
        stamped = [
            self.make(
                "geometry_msgs/TransformStamped",
                self.header(time, parent),
                child,
                self.make("geometry_msgs/Transform", *self._parts(matrix)),
            )
            for parent, child, matrix in links
        ]
        self.record(topic, time, self.make("tf2_msgs/TFMessage", stamped))

    def odometry(self, topic, time, matrix):
        place = self.make("geometry_msgs/Pose", *self._parts(matrix, "Point"))
        still = self.make("geometry_msgs/Vector3", 0, 0, 0)
        twist = self.make("geometry_msgs/Twist", still, still)
        message = self.make(
            "nav_msgs/Odometry",
            self.header(time, "odom"),
            "base_link",
            self.make("geometry_msgs/PoseWithCovariance", place, np.zeros(36)),
            self.make("geometry_msgs/TwistWithCovariance", twist, np.zeros(36)),
        )
        self.record(topic, time, message)

    def camera(self, time, i, compressed=False, distortion=(0.0,) * 5):
        header, (height, width) = self.header(time, "optical"), (street.HEIGHT, street.WIDTH)
        if compressed:
            data = np.frombuffer(street.picture(i, "JPEG"), np.uint8)
            image = self.make("sensor_msgs/CompressedImage", header, "jpeg", data)
        else:
            data = street.pixels(i)[..., ::-1].ravel()
            image = self.make(
                "sensor_msgs/Image", header, height, width, "bgr8", 0, 3 * width, data
            )
        self.record("/front/image_raw" + "/compressed" * compressed, time + 0.05, image)
        matrices = street.K, np.eye(3), np.pad(street.K, [(0, 0), (0, 1)])
        whole = self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        lens = ("plumb_bob", np.array(distortion), *(matrix.ravel() for matrix in matrices))
        info = self.make("sensor_msgs/CameraInfo", header, height, width, *lens, 0, 0, whole)
        self.record("/front/camera_info", time + 0.05, info)


@contextlib.contextmanager
def recording(folder, kind):
    folder.mkdir(parents=True, exist_ok=True)
    path, storage = folder / KINDS[kind], rosbag2.StoragePlugin
    if kind == "ros1":
        writer = rosbag1.Writer(path)
    else:
        plugin = storage.MCAP if kind == "mcap" else storage.SQLITE3
        writer = rosbag2.Writer(path, version=9, storage_plugin=plugin)
    with writer:
        yield Recorder(writer, kind == "ros1")


def drive(folder, kind, scans=3, poses="/tf", mounts="/tf_static", also_lidar=None, **camera):
    """Poses come between the scans and late, as they do from a real vehicle."""
    links = (
        ("base_link", "os_sensor", SENSOR),
        ("/os_sensor", "os_lidar", np.linalg.inv(SENSOR) @ LIDAR),
        ("base_link", "optical", street.CAMERA),
    )
    with recording(folder, kind) as bag:
        for i in range(-1, scans):
            time = street.START + i * street.PERIOD
            if mounts == "/tf" or (mounts and i < 0):
                bag.transforms(mounts, time, *links)
            for topic in filter(None, ("/ouster/points", also_lidar) if i >= 0 else ()):
                bag.cloud(topic, time, "os_lidar", street.scan(i, LIDAR), OUSTER, 16)
            if i >= 0:
                bag.camera(time, i, **camera)
            later, place = time + 0.7 * street.PERIOD, street.ego(i + 0.7)
            if poses == "/tf":
                jumping = ("map", "odom", pose(x=5.0 * i))
                bag.transforms("/tf", later, ("odom", "base_link", place), jumping)
            elif poses:
                bag.odometry(poses, later, place)
    return folder
