"""The ROS messages that a drive is made of, as arrays."""

from typing import Any

import cv2
import numpy as np

from interp_e2e_driving.recordings import files, geometry
from interp_e2e_driving.recordings.calibration import Pinhole
from interp_e2e_driving.recordings.scan import Picture

CLOUD = "sensor_msgs/msg/PointCloud2"
IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
ODOMETRY = "nav_msgs/msg/Odometry"
TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")

_FIELD_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), 1))
# Bytes a pixel, and the conversion. OpenCV names a Bayer pattern by its second row, ROS its first.
ENCODINGS = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "8uc3": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "8uc1": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2RGB),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
}
LENSES = ("", "plumb_bob", "rational_polynomial")


def stamp(message: Any, recorded: float) -> float:
    """Seconds. Some drivers leave the header empty, and then the time of recording stands in."""
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9 or recorded


def frame(message: Any) -> str:
    return str(message.header.frame_id).lstrip("/")


def pose(place: Any, turn: Any) -> np.ndarray:
    wxyz = (turn.w, turn.x, turn.y, turn.z)
    return geometry.from_quaternion(
        wxyz if any(wxyz) else (1, 0, 0, 0), (place.x, place.y, place.z)
    )


def points(cloud: Any, origin: str) -> np.ndarray:
    """`Scan.points` from a PointCloud2, whose points and rows may both be padded."""
    if not cloud.width * cloud.height:
        return np.zeros((0, 4), np.float32)
    order = ">" if cloud.is_bigendian else "<"
    fields = {field.name: field for field in cloud.fields if field.datatype in _FIELD_TYPES}
    point = np.dtype(
        {
            "names": list(fields),
            "formats": [order + _FIELD_TYPES[field.datatype] for field in fields.values()],
            "offsets": [field.offset for field in fields.values()],
            "itemsize": cloud.point_step,
        }
    )
    # Some drivers leave row_step at 0, or at the size of the whole cloud.
    packed = cloud.width * cloud.point_step
    padded = cloud.row_step > packed and cloud.row_step * cloud.height <= len(cloud.data)
    strides = (cloud.row_step if padded else packed, cloud.point_step)
    rows = np.ndarray((cloud.height, cloud.width), point, cloud.data, strides=strides)
    return files.named_points(rows, origin)


def is_picture(image: Any) -> bool:
    """False for depth images, video packets and the like."""
    if hasattr(image, "encoding"):
        return image.encoding.lower() in ENCODINGS
    return bytes(image.data[:3]) in (b"\xff\xd8\xff", b"\x89PN")


def picture(image: Any, origin: str) -> Picture:
    """From an Image or a CompressedImage."""
    if not hasattr(image, "encoding"):
        return Picture(image.data.tobytes(), origin)
    depth, conversion = ENCODINGS[image.encoding.lower()]
    shape = (image.height, image.width, depth)
    pixels = np.ndarray(shape, np.uint8, image.data, strides=(image.step, depth, 1)).copy()
    return Picture(pixels if conversion is None else cv2.cvtColor(pixels, conversion))


def pinhole(
    name: str, info: Any, size: tuple[int, int], rectified: bool, points_from_camera: np.ndarray
) -> Pinhole | None:
    """From a CameraInfo, for pictures of `size`. None if it is not calibrated."""
    # ROS 1 spells these in capitals.
    k, d, p = (np.array(getattr(info, n, getattr(info, n.upper(), ())), float) for n in "kdp")
    if rectified and p[0]:
        matrix, d = p.reshape(3, 4)[:, :3], np.empty(0)
        # Only the second camera of a stereo pair has an offset there.
        offset = -np.linalg.solve(matrix, p[3::4])
        points_from_camera = points_from_camera @ geometry.rigid(None, offset)
    elif k[0] and (info.distortion_model in LENSES or not d.any()):
        matrix = k.reshape(3, 3)
    else:
        return None
    shrink = np.diag([size[0] / (info.width or size[0]), size[1] / (info.height or size[1]), 1])
    distortion = tuple(d[:8].tolist()) if d.any() else ()
    return Pinhole(name, *size, shrink @ matrix, points_from_camera, distortion)
