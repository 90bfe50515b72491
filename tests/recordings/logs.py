"""Writes the made-up drive in each format that is a folder of files. Each returns its folder."""

import json

import numpy as np
from scipy.spatial.transform import Rotation

from tests.recordings import street
from tests.recordings.street import CAMERA, K, ego, pose

inv = np.linalg.inv
THINGS = ((street.CAR, street.CAR_SIZE), (street.WALKER, street.WALKER_SIZE))
KITTI_LIDAR = pose(z=1.73)
KITTI_GPS = pose(-0.8, 0.3, 0.9, yaw=0.05)
KITTI_CAMERA_0 = CAMERA @ pose(x=0.5)  # the colour camera is to its left
KITTI_RECTIFY = pose(yaw=0.03, pitch=0.05)
KITTI_DRIVE = "2020_09_13_drive_0001_sync"
AXLE = pose(x=-1.4)
BACKWARDS = pose(z=1.8, yaw=np.pi)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict | list):
        content = json.dumps(content)
    path.write_bytes(content.encode() if isinstance(content, str) else bytes(content))


def _words(values):
    return " ".join(f"{value:.12g}" for value in np.ravel(values))


def _rows(**rows):
    return "".join(f"{name}: {_words(values)}\n" for name, values in rows.items())


def _oxts(i):
    gps = ego(i) @ KITTI_GPS
    east, north, up = gps[:3, 3]
    degrees_a_metre = np.degrees(1 / 6378137)
    place = 49 + north * degrees_a_metre, 8 + east * degrees_a_metre / np.cos(np.radians(49))
    speeds = ((ego(i + 0.5) - ego(i - 0.5)) @ KITTI_GPS)[1::-1, 3] / street.PERIOD  # north, east
    return _words([*place, 110 + up, 0, 0, street.yaw_of(gps), *speeds, *[0] * 22]) + "\n"


_TO_CAMERA = inv(KITTI_RECTIFY) @ inv(KITTI_CAMERA_0) @ KITTI_LIDAR
_FROM_GPS = inv(KITTI_LIDAR) @ KITTI_GPS
_PROJECTION = K @ (inv(CAMERA) @ KITTI_CAMERA_0)[:3]


def kitti_raw(folder, scans=3):
    day = folder / KITTI_DRIVE[:10]
    drive, times = day / KITTI_DRIVE, ""
    for name, matrix in (("velo_to_cam", _TO_CAMERA), ("imu_to_velo", _FROM_GPS)):
        rows = _rows(R=matrix[:3, :3], T=matrix[:3, 3])
        write(day / f"calib_{name}.txt", "calib_time: 15-Mar-2012 11:37:16\n" + rows)
    size, rectify = (street.WIDTH, street.HEIGHT), KITTI_RECTIFY[:3, :3]
    cameras = _rows(R_rect_00=rectify, S_rect_02=size, P_rect_02=_PROJECTION)
    write(day / "calib_cam_to_cam.txt", cameras)
    for i in range(scans):
        write(drive / f"velodyne_points/data/{i:010}.bin", street.scan(i, KITTI_LIDAR).tobytes())
        write(drive / f"image_02/data/{i:010}.png", street.picture(i))
        write(drive / f"oxts/data/{i:010}.txt", _oxts(i))
        times += f"2020-09-13 12:26:{40 + i * street.PERIOD:.9f}\n"
    write(drive / "velodyne_points/timestamps.txt", times)
    tracks = ""
    for name, (box, (length, width, height)) in zip(("Van", "Pedestrian"), THINGS, strict=True):
        seen = [inv(ego(i) @ KITTI_LIDAR) @ box @ pose(z=-height / 2) for i in range(scans)]
        poses = "".join(
            f"<item><tx>{m[0, 3]}</tx><ty>{m[1, 3]}</ty><tz>{m[2, 3]}</tz>"
            f"<rz>{street.yaw_of(m)}</rz></item>"
            for m in seen
        )
        tracks += (
            f"<item><objectType>{name}</objectType><h>{height}</h><w>{width}</w><l>{length}</l>"
            f"<first_frame>0</first_frame><poses>{poses}</poses></item>"
        )
    xml = f"<boost_serialization><tracklets>{tracks}</tracklets></boost_serialization>"
    write(drive / "tracklet_labels.xml", xml)
    return folder


def _kitti_labels(i):
    for name, (box, size) in zip(("Car", "Pedestrian"), THINGS, strict=True):
        floor = inv(ego(i) @ KITTI_CAMERA_0) @ box @ pose(z=-size[2] / 2)
        turn = np.arctan2(-floor[2, 0], floor[0, 0])
        yield f"{name} 0 0 0 0 0 9 9 {_words([*size[::-1], *floor[:3, 3], turn])}\n"
    yield "DontCare -1 -1 -10 120 40 150 46 -1 -1 -1 -1000 -1000 -1000 -10\n"


def kitti_tracking(folder, scans=3, sequence="0003"):
    rows = _rows(
        R_rect=KITTI_RECTIFY[:3, :3], Tr_velo_cam=_TO_CAMERA[:3], Tr_imu_velo=_FROM_GPS[:3]
    )
    write(folder / f"calib/{sequence}.txt", _rows(P2=_PROJECTION) + rows.replace(":", ""))
    write(folder / f"oxts/{sequence}.txt", "".join(map(_oxts, range(scans))))
    lines = [f"{i} {n} {line}" for i in range(scans) for n, line in enumerate(_kitti_labels(i))]
    write(folder / f"label_02/{sequence}.txt", "".join(lines))
    for i in range(scans):
        write(folder / f"velodyne/{sequence}/{i:06}.bin", street.scan(i, KITTI_LIDAR).tobytes())
        write(folder / f"image_02/{sequence}/{i:06}.png", street.picture(i))
    return folder


def kitti_object(folder, scans=3):
    """As the four archives unpack, each by itself."""
    rows = _rows(P2=_PROJECTION, R0_rect=KITTI_RECTIFY[:3, :3], Tr_velo_to_cam=_TO_CAMERA[:3])
    for i in range(scans):
        for part, suffix, content in (
            ("calib", "txt", rows + "\n"),
            ("label_2", "txt", "".join(_kitti_labels(i))),
            ("velodyne", "bin", street.scan(i, KITTI_LIDAR).tobytes()),
            ("image_2", "png", street.picture(i)),
        ):
            write(folder / f"data_object_{part}/training/{part}/{i:06}.{suffix}", content)
    return folder


def nuscenes(folder, scans=3, key_frames=None):
    def placed(token, matrix, **more):
        turn, place = street.wxyz(matrix), matrix[:3, 3].tolist()
        return {"token": token, "rotation": turn, "translation": place, **more}

    lidar = pose(-0.45, 0, 1.84, yaw=-np.pi / 2)  # x to the right, as nuScenes' is
    key_frames = range(scans) if key_frames is None else key_frames
    names = ("vehicle.car", "human.pedestrian.adult", "movable_object.trafficcone")
    things = (*THINGS, (street.FIRST @ pose(5, 5), (0.3, 0.3, 0.7)))
    tables = {
        "scene": [{"token": "s", "name": "scene-0001"}],
        "sample": [{"token": f"k{i}", "scene_token": "s"} for i in key_frames],
        "sensor": [
            {"token": "lidar", "channel": "LIDAR_TOP", "modality": "lidar"},
            {"token": "camera", "channel": "CAM_FRONT", "modality": "camera"},
        ],
        "calibrated_sensor": [
            placed("lidar", inv(AXLE) @ lidar, sensor_token="lidar", camera_intrinsic=[]),
            placed(
                "camera", inv(AXLE) @ CAMERA, sensor_token="camera", camera_intrinsic=K.tolist()
            ),
        ],
        "ego_pose": [placed(f"p{i}", ego(i) @ AXLE) for i in range(scans)],
        "category": [{"token": name, "name": name} for name in names],
        "instance": [{"token": name, "category_token": name} for name in names],
        "attribute": [],
        "sample_data": [],
        "sample_annotation": [
            placed(f"{name}{i}", box, sample_token=f"k{i}", instance_token=name)
            | {"size": [width, length, height], "attribute_tokens": []}
            for i in key_frames
            for name, (box, (length, width, height)) in zip(names, things, strict=True)
        ],
    }
    for i in reversed(range(scans)):
        points = np.pad(street.scan(i, lidar), [(0, 0), (0, 1)], constant_values=7)
        for sensor, name, content in (
            ("lidar", f"samples/LIDAR_TOP/{i}.pcd.bin", points.tobytes()),
            ("camera", f"samples/CAM_FRONT/{i}.jpg", street.picture(i, "JPEG")),
        ):
            write(folder / name, content)
            tables["sample_data"].append(
                {
                    "token": name,
                    "filename": name,
                    "sample_token": f"k{min(k for k in key_frames if k >= i)}",
                    "is_key_frame": i in key_frames,
                    "calibrated_sensor_token": sensor,
                    "ego_pose_token": f"p{i}",
                    "timestamp": round((street.START + i * street.PERIOD) * 1e6),
                }
            )
    for name, rows in tables.items():
        write(folder / f"v1.0-mini/{name}.json", rows)
    return folder


def _nanoseconds(i):
    return int(street.START) * 10**9 + round(i * street.PERIOD * 1e9)


def argoverse(folder, scans=3):
    import pyarrow
    from pyarrow import feather

    def table(name, rows):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        made = pyarrow.table(rows) if isinstance(rows, dict) else pyarrow.Table.from_pylist(rows)
        feather.write_feather(made, folder / name)

    def placed(matrix, **more):
        names = ("qw", "qx", "qy", "qz", "tx_m", "ty_m", "tz_m")
        return dict(zip(names, [*street.wxyz(matrix), *matrix[:3, 3]], strict=True)) | more

    axle, boxes, camera = AXLE @ pose(z=0.33), [], "ring_front_center"
    for i in range(scans):
        stamp = _nanoseconds(i)
        columns = dict(zip(("x", "y", "z", "intensity"), street.scan(i, axle).T, strict=True))
        table(f"sensors/lidar/{stamp}.feather", columns)
        write(folder / f"sensors/cameras/{camera}/{stamp + 9000}.jpg", street.picture(i, "JPEG"))
        for name, (box, size) in zip(("REGULAR_VEHICLE", "PEDESTRIAN"), THINGS, strict=True):
            sides = dict(zip(("length_m", "width_m", "height_m"), size, strict=True))
            about = {"timestamp_ns": stamp, "track_uuid": name, "category": name, **sides}
            boxes.append(placed(inv(ego(i) @ axle) @ box, **about))
    table("annotations.feather", boxes)
    poses = [placed(ego(i) @ axle, timestamp_ns=_nanoseconds(i)) for i in np.arange(0, scans, 0.5)]
    table("city_SE3_egovehicle.feather", poses)
    mounts = [placed(inv(axle) @ CAMERA, sensor_name=camera)]
    table("calibration/egovehicle_SE3_sensor.feather", mounts)
    lens = {"fx_px": K[0, 0], "fy_px": K[1, 1], "cx_px": K[0, 2], "cy_px": K[1, 2]}
    size = {"width_px": street.WIDTH, "height_px": street.HEIGHT}
    table("calibration/intrinsics.feather", [{"sensor_name": camera, **lens, **size}])
    road = street.moved(street.FIRST, [(-20, -2, 0), (40, -2, 0), (40, 7, 0), (-20, 7, 0)])
    area = {"area_boundary": [dict(zip("xyz", point, strict=True)) for point in road]}
    write(folder / "map/log_map_archive_made_up.json", {"drivable_areas": {"1": area}})
    return folder


def pcd(points):
    header = (
        "VERSION 0.7\nFIELDS x y z intensity\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\n"
        f"WIDTH {len(points)}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {len(points)}\n"
    )
    return f"{header}DATA binary\n".encode() + points.tobytes()


def supervisely(folder, scans=5):
    """No poses, and a lidar that faces backwards."""

    def xyz(values):
        return dict(zip("xyz", map(float, values), strict=True))

    names, frames = [f"lidar1_{_nanoseconds(i)}.pcd" for i in range(scans)], []
    for i, name in enumerate(names):
        write(folder / "pointcloud" / name, pcd(street.scan(i, BACKWARDS)))
        picture = folder / "related_images" / name.replace(".", "_") / "cam0.jpeg"
        write(picture, street.picture(i, "JPEG"))
        sensor = {
            "extrinsicMatrix": (inv(CAMERA) @ BACKWARDS)[:3].ravel().tolist(),
            "intrinsicMatrix": K.ravel().tolist(),
        }
        about = {"meta": {"deviceId": "CAM_FRONT", "sensorsData": sensor}}
        write(picture.with_suffix(".jpeg.json"), about)
        figures = []
        for key, (box, (length, width, height)) in zip("ab", THINGS, strict=True):
            cuboid = inv(ego(i) @ BACKWARDS) @ box @ pose(yaw=-np.pi / 2)
            shape = {
                "position": xyz(cuboid[:3, 3]),
                "rotation": xyz(Rotation.from_matrix(cuboid[:3, :3]).as_euler("xyz")),
                "dimensions": xyz((width, length, height)),
            }
            figures.append({"objectKey": key, "geometryType": "cuboid_3d", "geometry": shape})
        frames.append({"index": i, "figures": figures})
    objects = [{"key": "a", "classTitle": "car"}, {"key": "b", "classTitle": "pedestrian"}]
    write(folder / "annotation.json", {"objects": objects, "frames": frames})
    write(folder / "frame_pointcloud_map.json", dict(enumerate(names)))
    return folder


def bins(folder, scans=5, mount=KITTI_LIDAR, name="scan{}.bin", floats=4):
    for i in range(scans):
        points = np.pad(street.scan(i, mount), [(0, 0), (0, floats - 4)], constant_values=i)
        write(folder / name.format(i), points.tobytes())
    return folder
