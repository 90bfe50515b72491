"""Data sets of replay folders and imported logs: describing, combining, splitting and writing."""

from interp_e2e_driving.datasets.description import Description, Town
from interp_e2e_driving.datasets.drives import open_recording
from interp_e2e_driving.datasets.importer import import_log
from interp_e2e_driving.datasets.reader import Dataset
from interp_e2e_driving.datasets.scans import ScanObserver
from interp_e2e_driving.datasets.writer import DriveWriter, RecordedFrame

__all__ = [
    "Dataset",
    "Description",
    "DriveWriter",
    "RecordedFrame",
    "ScanObserver",
    "Town",
    "import_log",
    "open_recording",
]
