"""The files that are written a frame at a time. Each has `add` and `close`."""

import json
from collections.abc import Generator
from pathlib import Path

import cv2
import numpy as np
import shapely

from interp_e2e_driving.environments.driving.rig import FROM_OPTICAL, FROM_Y_LEFT
from interp_e2e_driving.recordings.extra import logs_extra
from perception_driving.tools.perceive import drawing
from perception_driving.tools.perceive.frames import Frame

_FRAMES_TO_PACE = 6  # from which the video's rate is taken
_STILLS_A_SECOND = 2.0
_RERUN_REACH_M, _RERUN_PICTURE_WIDTH = 80.0, 960
_Y_LEFT = np.array([1, -1, 1], np.float32)


class Detections:
    def __init__(self, path: Path) -> None:
        self._file = path.open("w", encoding="utf-8")

    def add(self, frame: Frame) -> None:
        seen = frame.seen
        line = {
            "frame": frame.index,
            "time": round(frame.time, 6),
            "boxes": seen.boxes.round(4).tolist(),
            "scores": seen.scores.round(6).tolist(),
            "classes": seen.classes.tolist(),
            "track_ids": seen.track_ids.tolist(),
            "velocities": seen.velocities.round(3).tolist(),
        }
        self._file.write(json.dumps(line) + "\n")

    def close(self) -> None:
        self._file.close()


class Video:
    """An H.264 MP4 with a frame a scan, which plays at the lidar's rate."""

    def __init__(self, path: Path, window: shapely.Polygon, continuous: bool) -> None:
        with logs_extra("The video, which --no_video leaves out,"):
            import imageio_ffmpeg
        self._path, self._continuous, self._start = path, continuous, imageio_ffmpeg.write_frames
        self._painter = drawing.Painter(window)
        self._waiting: list[Frame] = []
        self._writer: Generator[None, np.ndarray | None, None] | None = None

    def add(self, frame: Frame) -> None:
        self._waiting.append(frame)
        if self._writer or len(self._waiting) == _FRAMES_TO_PACE:
            self._flush()

    def _flush(self) -> None:
        frames, self._waiting = self._waiting, []
        if not self._writer:
            cameras = (frame.picture[0] for frame in frames if frame.picture)
            self._shape = next(((camera.width, camera.height) for camera in cameras), None)
            self._first_time = frames[0].time
        for frame in frames:
            image = self._painter.draw(frame, frame.time - self._first_time, self._shape)
            if not self._writer:
                period = np.median(np.diff([f.time for f in frames])) if len(frames) > 1 else 0
                paced = self._continuous and period > 0
                self._writer = self._start(
                    str(self._path),
                    image.shape[1::-1],
                    fps=np.clip(1 / period, 1, 60) if paced else _STILLS_A_SECOND,
                    codec="libx264",
                    quality=None,
                    macro_block_size=2,
                    output_params=["-preset", "ultrafast", "-crf", "26", "-threads", "1"],
                )
                self._writer.send(None)
            self._writer.send(image)

    def close(self) -> None:
        if self._waiting:
            self._flush()
        if self._writer:
            self._writer.close()


class RerunRecording:
    """A file for Rerun's viewer, which is not started. It is in the ego frame, with y left."""

    def __init__(self, path: Path) -> None:
        with logs_extra("--rerun"):
            import rerun
        self._rerun, self._stream = rerun, rerun.RecordingStream("train-eval-perceive")
        self._stream.save(path)
        self._stream.log("ego", rerun.ViewCoordinates.FLU, static=True)

    def add(self, frame: Frame) -> None:
        rerun, stream, seen = self._rerun, self._stream, frame.seen
        stream.set_time("scan", sequence=frame.index)
        stream.set_time("time", timestamp=frame.time)
        points = frame.points[np.hypot(*frame.points[:, :2].T) < _RERUN_REACH_M]
        places = frame.over_ground(points[:, :2], points[:, 2]) * _Y_LEFT
        stream.log("ego/points", rerun.Points3D(places, colors=drawing.shaded(points[:, 2])))
        rows = np.flatnonzero(seen.tracked)
        names = [f"{seen.classes[i]} {seen.track_ids[i]} ({seen.scores[i]:.2f})" for i in rows]
        colours = [drawing.COLOURS[name] for name in seen.classes[rows]]
        self._boxes("detections", frame, seen.boxes[rows], seen.classes[rows], colours, names)
        if truth := frame.truth:
            self._boxes("labels", frame, truth.boxes, np.asarray(truth.classes), [drawing.LABEL])
        else:
            stream.log("ego/labels", rerun.Clear(recursive=False))
        if frame.picture:
            self._picture(frame)

    def _boxes(
        self,
        name: str,
        frame: Frame,
        boxes: np.ndarray,
        classes: np.ndarray,
        colours: list[drawing.Colour],
        labels: list[str] | None = None,
    ) -> None:
        boxes = frame.in_ego_frame(boxes)
        halves = np.array([drawing.HEIGHTS_M[name] / 2 for name in classes])
        turns = np.outer(np.sin(-boxes[:, 2] / 2), (0, 0, 1, 0))
        turns[:, 3] = np.cos(boxes[:, 2] / 2)
        shapes = self._rerun.Boxes3D(
            centers=frame.over_ground(boxes[:, :2], halves) * _Y_LEFT,
            half_sizes=np.column_stack([boxes[:, 3:], halves]),
            quaternions=turns,
            colors=np.array(colours, np.uint8).reshape(-1, 3),
            labels=labels,
        )
        self._stream.log(f"ego/{name}", shapes)

    def _picture(self, frame: Frame) -> None:
        assert frame.picture
        rerun, (camera, pixels) = self._rerun, frame.picture
        camera = camera.resized(min(camera.width, _RERUN_PICTURE_WIDTH))
        size = camera.width, camera.height
        pose = FROM_Y_LEFT @ camera.mount.matrix @ FROM_OPTICAL
        lens = rerun.Pinhole(
            focal_length=camera.intrinsics[:2],
            principal_point=camera.intrinsics[2:],
            resolution=size,
        )
        place = rerun.Transform3D(translation=pose[:3, 3], mat3x3=pose[:3, :3])
        picture = rerun.Image(cv2.resize(pixels, size)).compress(jpeg_quality=85)
        self._stream.log("ego/camera", place)
        self._stream.log("ego/camera/picture", lens, picture)

    def close(self) -> None:
        self._stream.disconnect()
