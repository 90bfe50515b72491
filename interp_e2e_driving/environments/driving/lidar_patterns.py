"""The beams of real spinning lidars, and the setting that chooses among them."""

from typing import NamedTuple

import numpy as np

from interp_e2e_driving.utils import checks

Mix = tuple[tuple[str, float], ...]  # names, each with its weight


class Pattern(NamedTuple):
    elevations_deg: tuple[float, ...]  # ascending
    columns: tuple[int, ...]  # rays of each beam in one turn, at each of the usual settings
    range_noise_m: float  # a typical standard deviation
    beam_offset_m: float  # the same of the range error that each beam keeps


def _even(lowest: float, highest: float, count: int) -> tuple[float, ...]:
    return tuple(np.linspace(lowest, highest, count).tolist())


def _pandar(dense_beams: int) -> tuple[float, ...]:
    return (-25, -19, *_even(-14, -7, 8), *_even(-6, 2, dense_beams), 3, 5, 8, 11, 15)


_VLP32C = (
    *(-25, -15.639, -11.31, -8.843, -7.254, -6.148, -5.333, -4.667),
    *_even(-4, 1.667, 18),
    *(2.333, 3.333, 4.667, 7, 10.333, 15),
)
PATTERNS = {
    "hdl64e": Pattern((*_even(-24.33, -8.83, 32), *_even(-8.33, 2, 32)), (2083,), 0.018, 0.03),
    "hdl32e": Pattern(_even(-30.67, 10.67, 32), (1085, 2170), 0.015, 0.01),
    "vlp16": Pattern(_even(-15, 15, 16), (1800,), 0.015, 0.01),
    "vlp32c": Pattern(_VLP32C, (1800,), 0.015, 0.01),
    "ouster64": Pattern(_even(-22.5, 22.5, 64), (1024, 2048), 0.02, 0.005),
    "ouster128": Pattern(_even(-22.5, 22.5, 128), (1024, 2048), 0.02, 0.005),
    "pandar40": Pattern(_pandar(25), (1800,), 0.012, 0.005),
    "pandar64": Pattern(_pandar(49), (1800,), 0.012, 0.005),
}
USUAL_MIX: Mix = (
    ("hdl64e", 0.5),
    ("hdl32e", 0.08),
    ("vlp16", 0.05),
    ("vlp32c", 0.06),
    ("ouster64", 0.06),
    ("ouster128", 0.05),
    ("pandar40", 0.13),
    ("pandar64", 0.07),
)


def check_mix(name: str, value: object) -> Mix:
    """From a name, a list of names or of (name, weight), or a dict of names and weights."""
    return checks.mix(name, value, "lidar", list(PATTERNS))
