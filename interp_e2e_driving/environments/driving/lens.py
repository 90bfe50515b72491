"""OpenCV's model of a lens, on a picture plane 1 m before the camera: x right, y down.

A fitted polynomial turns back on itself outside the picture, and `cv2.projectPoints` then puts
points from far to the side into the middle. Here those are NaN.
"""

import functools

import numpy as np

from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError

_LARGEST_RADIUS = 30.0  # 88° off the axis


def checked_distortion(name: str, value: object) -> tuple[float, ...]:
    """The coefficients in their plain form, which is empty for a lens without distortion."""
    if value is None or (isinstance(value, list | tuple | np.ndarray) and len(value) == 0):
        return ()
    coefficients = checks.reals(name, value)
    if len(coefficients) not in (4, 5, 8):
        raise UserError(
            f"{name} must be OpenCV's [k1, k2, p1, p2], perhaps followed by k3 or by k3 to k6, "
            f"but it has {len(coefficients)} numbers."
        )
    return coefficients if any(coefficients) else ()


def distort(ideal: np.ndarray, coefficients: tuple[float, ...]) -> np.ndarray:
    """Where the lens puts the (..., 2) points of a perfect pinhole."""
    if not coefficients:
        return ideal
    x, y, (p1, p2) = ideal[..., 0], ideal[..., 1], coefficients[2:4]
    squared = x * x + y * y
    squared = np.where(squared <= _valid_radius(coefficients) ** 2, squared, np.nan)
    gain = _radial_gain(squared, coefficients)
    right = x * gain + 2 * p1 * x * y + p2 * (squared + 2 * x * x)
    return np.stack([right, y * gain + 2 * p2 * x * y + p1 * (squared + 2 * y * y)], axis=-1)


def undistort(bent: np.ndarray, coefficients: tuple[float, ...]) -> np.ndarray:
    """The inverse of `distort`; NaN where no ray arrives."""
    if not coefficients or not bent.size:
        return bent
    import cv2  # here, as a worker whose lenses do not distort never needs it

    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 200, 1e-9)
    ideal = cv2.undistortPoints(
        bent.reshape(-1, 1, 2), np.eye(3), np.array(coefficients), criteria=until
    ).reshape(bent.shape)
    error = np.abs(distort(ideal, coefficients) - bent).max(axis=-1, keepdims=True)
    return np.where(error < 1e-4, ideal, np.nan)


def _radial_gain(squared: np.ndarray, coefficients: tuple[float, ...]) -> np.ndarray:
    k1, k2, _, _, k3, k4, k5, k6 = (*coefficients, 0.0, 0.0, 0.0, 0.0)[:8]
    return np.polyval([k3, k2, k1, 1], squared) / np.polyval([k6, k5, k4, 1], squared)


@functools.lru_cache(maxsize=64)
def _valid_radius(coefficients: tuple[float, ...]) -> float:
    """How far from the axis points still move outwards in the picture."""
    radii = np.tan(np.linspace(0, np.arctan(_LARGEST_RADIUS), 2000))
    turned = np.flatnonzero(np.diff(radii * _radial_gain(radii**2, coefficients)) <= 0)
    return float(radii[turned[0]]) if len(turned) else _LARGEST_RADIUS
