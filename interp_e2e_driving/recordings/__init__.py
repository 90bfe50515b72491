"""Readers of real driving logs. No TensorFlow is imported."""

from interp_e2e_driving.recordings.log import Log
from interp_e2e_driving.recordings.scan import OTHER, Label, Picture, Scan

__all__ = ["OTHER", "Label", "Log", "Picture", "Scan"]
