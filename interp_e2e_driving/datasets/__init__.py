"""Replay folders as data sets: describing, combining, splitting and writing them."""

from interp_e2e_driving.datasets.description import Description, Town
from interp_e2e_driving.datasets.reader import Dataset
from interp_e2e_driving.datasets.writer import DriveWriter, RecordedFrame

__all__ = ["Dataset", "Description", "DriveWriter", "RecordedFrame", "Town"]
