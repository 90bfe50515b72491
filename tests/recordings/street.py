"""A made-up street and a drive through it, in right-handed frames, with none of the readers' code.

Nothing in it is symmetric, so a wrong axis or sign shows.
"""

import io

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

START = 1_600_000_000.0  # s
PERIOD = 0.1
STEP, TURN = 0.6, 0.02  # m and rad a scan; the turn is to the left
CAR_SIZE, WALKER_SIZE = (4.4, 1.8, 1.5), (0.8, 0.6, 1.8)
WIDTH, HEIGHT = 160, 80
K = np.array([[90.0, 0, 78], [0, 90, 42], [0, 0, 1]])


def pose(x=0.0, y=0.0, z=0.0, yaw=0.0, pitch=0.0, roll=0.0):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler("ZYX", (yaw, pitch, roll)).as_matrix()
    matrix[:3, 3] = x, y, z
    return matrix


def moved(matrix, points):
    return np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]


def yaw_of(matrix):
    return float(np.arctan2(matrix[1, 0], matrix[0, 0]))


def wxyz(matrix):
    return Rotation.from_matrix(matrix[:3, :3]).as_quat(scalar_first=True).tolist()


FIRST = pose(yaw=0.7)
CAR = FIRST @ pose(15, 4, 0.75, yaw=0.4)  # ahead and to the left
WALKER = FIRST @ pose(11, -3, 0.9, yaw=-1.0)
# On the vehicle, with x to the right, y down and z ahead.
CAMERA = pose(0.5, 0.1, 1.6) @ np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def ego(i):
    """The vehicle's middle, on the ground, at scan `i`, which need not be whole."""
    radius = STEP / TURN
    return FIRST @ pose(radius * np.sin(TURN * i), radius * (1 - np.cos(TURN * i)), yaw=TURN * i)


def _surface(random, box, size, count):
    points = random.uniform(-0.48, 0.48, (count, 3))
    points[np.arange(count), random.integers(3, size=count)] = random.choice([-0.48, 0.48], count)
    return moved(box, points * size)


def _world():
    random = np.random.default_rng(0)
    ground = np.column_stack([random.uniform(-25, 30, (5000, 2)), np.zeros(5000)])
    houses = [
        _surface(random, FIRST @ pose(x, y, 2.5, yaw=x), (6, 4, 5), 300)
        for x, y in [(-12, 11), (-3, -12), (5, 13), (14, -11), (25, 14), (28, -5), (-17, -7)]
    ]
    things = _surface(random, CAR, CAR_SIZE, 300), _surface(random, WALKER, WALKER_SIZE, 60)
    return np.concatenate([ground, *houses, *things])


WORLD = _world()


def scan(i, mount):
    """(N, 4) float32 in the frame of a lidar at `mount` on the vehicle."""
    xyz = moved(np.linalg.inv(ego(i) @ mount), WORLD)
    return np.column_stack([xyz, np.full(len(xyz), 0.25)]).astype(np.float32)


def pixels(i):
    """Blue, with a red spot on the car's middle."""
    u, v, depth = K @ (np.linalg.inv(ego(i) @ CAMERA) @ CAR)[:3, 3]
    u, v = round(u / depth), round(v / depth)
    image = np.full((HEIGHT, WIDTH, 3), (0, 0, 200), np.uint8)
    image[v - 3 : v + 4, u - 3 : u + 4] = (255, 0, 0)
    return image


def picture(i, kind="PNG"):
    out = io.BytesIO()
    Image.fromarray(pixels(i)).save(out, kind, quality=95, subsampling=0)
    return out.getvalue()
