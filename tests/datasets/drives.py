"""Small recorded drives."""

import dataclasses

from interp_e2e_driving.datasets import Description, DriveWriter, RecordedFrame, Town

SMALL = {"lidar_bin": 2.0, "pixor_size": 16}


def drive(number, frames=6, **changes):
    """The ego's world y is the drive's number. A car drives ahead of it at 20 m/s."""
    for t in range(frames):
        box = [8 + 2 * t, number, 0, 2, 1]
        frame = RecordedFrame([t, number, 0], [box], ["car"], lidar=[[8 + t, 0, 1, 0.3]])
        yield dataclasses.replace(frame, **changes)


def write(folder, place, numbers, **settings):
    writer = DriveWriter(folder, place, **SMALL | settings)
    for number in numbers:
        writer.add_drive(drive(number))
    return folder


def drives_in(frames):
    return set(frames["observation/pixor_state"][..., 1].ravel().tolist())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def collected(folder, town, numbers, env_name="town-v0", **task):
    """As a simulator would have described it."""
    about = Description.read(write(folder, "anywhere", numbers))
    towns = [list(dataclasses.astuple(Town.of(town)))]
    changes = {"env_name": env_name, "stream_towns": towns, "task": about.task | task}
    dataclasses.replace(about, **changes).write(folder)
    return folder
