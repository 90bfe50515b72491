"""Readers of real driving logs. No TensorFlow is imported."""

from interp_e2e_driving.recordings.choices import add_log_flags, log_choices
from interp_e2e_driving.recordings.formats import open_log
from interp_e2e_driving.recordings.log import Log
from interp_e2e_driving.recordings.scan import OTHER, Label, Picture, Scan

__all__ = ["OTHER", "Label", "Log", "Picture", "Scan", "add_log_flags", "log_choices", "open_log"]
