"""report.html: a run on one self-contained page, and the parts that a sweep's page shares."""

from interp_e2e_driving.outputs.report.run_report import write_report

__all__ = ["write_report"]
