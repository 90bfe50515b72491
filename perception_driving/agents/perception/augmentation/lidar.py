"""Thins the lidar's images, and moves `heights`, of which only the lit pixels are visited."""

import numba
import numpy as np

from interp_e2e_driving.environments.driving import keys

_EDGES = np.array(keys.HEIGHT_EDGES_M)


def thin_image(images: np.ndarray, share: float, rng: np.random.Generator) -> None:
    """Empties this share of the pixels of (T, S, S, 3) `lidar`, in place. The route stays."""
    images[..., :2] *= rng.random((*images.shape[:-1], 1), np.float32) >= share


def change_heights(
    images: np.ndarray,
    matrix: np.ndarray,
    scale: float,
    thinning: float,
    noise_m: float,
    rng: np.random.Generator,
) -> None:
    """Changes (T, S, S, 8) `heights` in place.

    The pixels move as `Similarity.move_images` would move them by its (2, 3) pixel `matrix`, and
    their heights grow by `scale`. A pixel's eight bytes are handled as one number.
    """
    for image in images:
        pixels = image.view(np.uint64).reshape(-1)
        places = np.flatnonzero(pixels != 0)
        lit, lots = pixels.take(places), rng.bit_generator.random_raw(len(places))
        _degrade(lit, lit.view(np.uint8).reshape(-1, 8), lots, thinning, scale, noise_m, _EDGES)
        image.fill(0)
        _put_back(pixels, len(image), places, lit, matrix)


@numba.njit(cache=True, nogil=True)
def _put_back(
    pixels: np.ndarray, size: int, places: np.ndarray, values: np.ndarray, matrix: np.ndarray
) -> None:
    """Gives each value to the pixels whose centres its moved square holds: at most 2 by 2."""
    a, b, c, d = matrix[0, 0], matrix[0, 1], matrix[1, 0], matrix[1, 1]
    half = (a * a + b * b) / 2  # of the square's side, times the scale
    row = 0
    for k in range(len(values)):
        value, place = values[np.uint64(k)], places[np.uint64(k)]  # unsigned indices are faster
        while place >= (row + 1) * size:
            row += 1
        column = place - row * size
        u, v = a * column + b * row + matrix[0, 2], c * column + d * row + matrix[1, 2]
        if not (value and -1 < u < size and -1 < v < size):
            continue
        left, top = min(int(u), size - 2), min(int(v), size - 2)
        along, across = a * (left - u) + c * (top - v), b * (left - u) + d * (top - v)
        for i in range(2):
            for j in range(2):
                held = (abs(along + a * j + c * i) < half) & (abs(across + b * j + d * i) < half)
                # A product, since a branch would cost more.
                pixels[np.uint64((top + i) * size + left + j)] |= value * np.uint64(held)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _degrade(
    values: np.ndarray,
    slices: np.ndarray,
    lots: np.ndarray,
    thinning: float,
    scale: float,
    noise_m: float,
    edges: np.ndarray,
) -> None:
    """`slices` (N, 8) are the bytes of `values` (N,), and `lots` 64 random bits for each.

    A slice tells only its highest point. Filled slices on top of each other are taken for one
    upright surface, of which only the top moves: moving each would tear gaps into it.
    """
    count, spread = slices.shape[1], noise_m * 6**0.5 / 65536
    levels_per_m = 128 / (edges[1] - edges[0])
    for p in range(len(values) if scale != 1 or noise_m != 0 else 0):
        bits = np.int64(lots[p])
        noise = spread * ((bits >> 16 & 65535) - (bits & 65535))  # triangular
        if values[p] < 256:  # the ground alone, as in most pixels, which stays the ground
            level = 192 + scale * (slices[p, 0] - 191.5) + noise * levels_per_m
            slices[p, 0] = min(max(int(level), 128), 255)
            continue
        filled, top = np.int64(values[p] >> np.uint64(7)) & 0x0101010101010101, -1
        while filled:
            bottom = top = top + 1
            while filled & 0x0101 == 0x0101:
                top, filled = top + 1, filled >> 8
            is_top, filled = filled & 1, filled >> 8
            if not is_top:
                continue
            share = (slices[p, top] - 127.5) / 128
            height = scale * (edges[top] + share * (edges[top + 1] - edges[top])) + noise
            height, new = max(height, edges[0]), top
            while height < edges[new]:
                slices[p, new], new = 0, new - 1
            while new < count and height >= edges[new + 1]:
                if bottom == top == new:
                    slices[p, new] = 0
                new += 1
            if new < count and (new == top or not slices[p, new]):
                share = (height - edges[new]) / (edges[new + 1] - edges[new])
                slices[p, new] = min(128 + int(128 * share), 255)
    for p in range(len(values)):
        values[p] *= np.uint64(np.int64(lots[p] >> np.uint64(48)) >= int(thinning * 65536))
