"""Lets a model label a log for its own training. The labels are model-labelled: nobody saw them."""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import gin
import numpy as np

from interp_e2e_driving.datasets.scans import Observed, ScanObserver
from interp_e2e_driving.environments.driving import keys, labels
from interp_e2e_driving.environments.driving.points import Sweep
from interp_e2e_driving.environments.driving.rig import transform
from interp_e2e_driving.recordings import Log
from interp_e2e_driving.recordings.scan import Label
from interp_e2e_driving.utils.boxes import to_ego_frame, to_world_frame
from perception_driving.inference import Perceiver
from perception_driving.utils import pixor
from perception_driving.utils.track_labels import Followed, Track, TrackRules
from perception_driving.utils.tracker import UNTRACKED, Tracker, Tracking

_STRETCH_FRAMES = 500  # are labelled together, which bounds the memory
_HEIGHTS_M = (0.25, 2.25)  # of a label's floor and roof; they serve only to count its points
_FAINTEST_SCORE = 0.1  # that continues a track here


class _Frame(NamedTuple):
    time: float
    pose: np.ndarray  # x, y, yaw, by adding up the odometry
    sweep: Sweep  # without its points


@gin.configurable
@dataclass(frozen=True)
class SteadyTracks(TrackRules):
    """For `train_eval.dataset_labeller`: labels a drive with the model's own steady tracks."""

    def __call__(self, log: Log, model: str) -> Iterator[tuple[Label, ...]]:
        """The labels of each scan."""
        perceiver = Perceiver.load(model)
        channels = tuple(dict.fromkeys([*perceiver.task.channels, "odometry"]))
        observer = ScanObserver(log.rig, dataclasses.replace(perceiver.task, obs_channels=channels))
        scans = (seen for _, seen in observer.follow(log.scans(cameras=observer.cameras)))
        ids = itertools.count()
        for _, stretch in itertools.groupby(_numbered(scans), lambda pair: pair[0]):
            frames, tracks = self._tracks(perceiver, (seen for _, seen in stretch))
            times = np.array([frame.time for frame in frames])
            followed = [
                (next(ids), name, found)
                for name, track in tracks
                if (found := self.follow(track, times))
            ]
            yield from _by_frame(followed, frames)

    def _tracks(
        self, perceiver: Perceiver, stretch: Iterable[Observed]
    ) -> tuple[list[_Frame], list[tuple[str, Track]]]:
        """A tracker of its own also follows the boxes that are too unsure for the model's."""
        rules = Tracking(min(self.doubtful_score, self.steady_score), _FAINTEST_SCORE)
        tracker, time, pose = Tracker(perceiver.view.step_seconds, rules), 0.0, np.zeros(3)
        frames, rows = [], defaultdict(list)
        for observed in stretch:
            if observed.first:
                perceiver.reset()
            seen, sweep = perceiver.step(observed.observation), observed.sweep
            motion, interval = (observed.observation[n] for n in ("odometry", keys.INTERVAL))
            time, pose = time + float(interval[0]), to_world_frame([*motion, 0, 0], pose)[0, :3]
            classes = np.array([keys.CLASSES.index(name) for name in seen.classes], int)
            ids, _ = tracker.update(
                seen.boxes, seen.scores, motion, seen.velocities, classes, float(interval[0])
            )
            boxes, hits = (
                to_world_frame(seen.boxes, pose),
                labels.lidar_hits(seen.boxes, sweep.points),
            )
            for i in np.flatnonzero(ids != UNTRACKED):
                row = time, boxes[i], seen.scores[i], hits[i], pose[:2]
                rows[str(seen.classes[i]), ids[i]].append(row)
            empty = np.zeros((0, 3), np.float32)
            frames.append(_Frame(time, pose, dataclasses.replace(sweep, points=empty, kept=empty)))
        columns = {key: map(np.array, zip(*track, strict=True)) for key, track in rows.items()}
        return frames, [(name, Track(*track)) for (name, _), track in columns.items()]


def _numbered(scans: Iterable[Observed]) -> Iterator[tuple[int, Observed]]:
    """Each scan with the index at which its stretch starts."""
    start = 0
    for index, seen in enumerate(scans):
        if seen.first or index - start == _STRETCH_FRAMES:
            start = index
        yield start, seen


def _by_frame(
    followed: Sequence[tuple[int, str, Followed]], frames: Sequence[_Frame]
) -> Iterator[tuple[Label, ...]]:
    """Where a broken track gives one object twice, the surer piece stays."""
    found = defaultdict(list)
    for number, name, track in followed:
        for index, box, sure in zip(track.frames, track.boxes, track.sure, strict=True):
            found[index].append((box, sure + track.score, name, number, not sure))
    for index, frame in enumerate(frames):
        here = found[index]
        boxes = to_ego_frame([row[0] for row in here], frame.pose)
        kept = pixor.suppress(boxes, [row[1] for row in here])
        yield tuple(_label(frame.sweep, boxes[i], *here[i][2:]) for i in kept)


def _label(sweep: Sweep, box: np.ndarray, name: str, number: int, ignore: bool) -> Label:
    """From the ego frame to the lidar's."""
    to_lidar, (floor, roof) = np.linalg.inv(sweep.mount.matrix), _HEIGHTS_M
    x, y, z = transform(to_lidar, sweep.on_ground(box[:2], (floor + roof) / 2)).tolist()
    ahead = to_lidar[:2, :2] @ (np.cos(box[2]), np.sin(box[2]))
    size = 2 * float(box[3]), 2 * float(box[4]), roof - floor
    return Label(name, (x, y, z), size, float(np.arctan2(ahead[1], ahead[0])), number, ignore)
