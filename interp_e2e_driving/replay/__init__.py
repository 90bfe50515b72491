"""Stored experience: compressed chunks on disk, sampled as windows of frames."""

from interp_e2e_driving.replay.frames import (
    FIRST,
    LAST,
    MID,
    OBSERVATION,
    Frames,
    PackedFrames,
    Spec,
)
from interp_e2e_driving.replay.store import ReplayStore
from interp_e2e_driving.replay.windows import WHOLE, NoWindowsError, Span, Windows

__all__ = [
    "FIRST",
    "LAST",
    "MID",
    "OBSERVATION",
    "WHOLE",
    "Frames",
    "NoWindowsError",
    "PackedFrames",
    "ReplayStore",
    "Span",
    "Spec",
    "Windows",
]
