"""The ray caster against a reference that only asks whether points are inside solids."""

import numpy as np
import pytest

from interp_e2e_driving.environments.driving import rig
from interp_e2e_driving.environments.town.rendering import solids as kinds
from interp_e2e_driving.environments.town.rendering.camera import Camera
from interp_e2e_driving.environments.town.rendering.lidar import Lidar
from interp_e2e_driving.environments.town.rendering.materials import surface_normal
from interp_e2e_driving.environments.town.rendering.raycast import GROUND, NOTHING, cast
from interp_e2e_driving.environments.town.rendering.shadows import ground_shadows
from interp_e2e_driving.environments.town.rendering.solids import Solid, as_records, as_table

POSE = (310.0, -42.0, 2.4)


def camera_fans(size):
    return Camera(rig.Rig.default(size).cameras[0]).fans


def inside(solid, points):
    flat = (points[..., 0] - solid.x + 1j * (points[..., 1] - solid.y)) * np.exp(-1j * solid.yaw)
    x, y = flat.real, flat.imag
    up = (points[..., 2] - solid.bottom) / (solid.top - solid.bottom)
    if solid.shape == kinds.SPHEROID:
        return (abs(flat) / solid.half_length) ** 2 + (2 * up - 1) ** 2 <= 1
    if solid.shape == kinds.WHEEL:
        return ((x / solid.half_length) ** 2 + (2 * up - 1) ** 2 <= 1) & (
            abs(y) <= solid.half_width
        )
    level = (up >= 0) & (up <= 1)
    if solid.shape == kinds.CYLINDER:
        return level & (abs(flat) <= solid.half_length)
    front, back = (solid.half_length - up * rake for rake in (solid.rake_front, solid.rake_back))
    return level & (abs(y) <= solid.half_width) & (x <= front) & (x >= -back)


def random_solids(rng, shapes):
    """Solids all around the sensor, one of them across the seam of its azimuths."""
    solids = []
    for index, shape in enumerate(shapes):
        bearing = np.pi if index == 0 else rng.uniform(-np.pi, np.pi) * (0.3 if index % 3 else 1)
        x, y = POSE[:2] + rng.uniform(4, 14) * np.array(
            [np.cos(POSE[2] + bearing), np.sin(POSE[2] + bearing)]
        )
        length, width, bottom, height = rng.uniform([0.4, 0.3, 0, 0.5], [2, 2, 2, 3])
        rakes = rng.uniform(0, length, 2) * (shape == kinds.BOX and index % 2)
        width = length if shape in (kinds.CYLINDER, kinds.SPHEROID) else width
        length = height / 2 if shape == kinds.WHEEL else length
        size = (length, width, bottom, bottom + height)
        solids.append(Solid(x, y, rng.uniform(-4, 4), *size, 1, 1, 1, shape, 0, *rakes))
    return solids


def along(fans, t):
    """World points at the (C, R, K) ray parameters."""
    flat = complex(*POSE[:2]) + t * (fans.forward + 1j * fans.right)[:, None, None] * np.exp(
        1j * POSE[2]
    )
    return np.stack([flat.real, flat.imag, fans.height + t * fans.slopes[:, None]], axis=-1)


@pytest.mark.parametrize(
    "fans", [camera_fans(20), Lidar(rig.Lidar(), 0.03).fans], ids=["camera", "lidar"]
)
@pytest.mark.parametrize("seed", [0, 2])
def test_rays_stop_at_the_first_surface(fans, seed):
    solids = random_solids(np.random.default_rng(seed), [0, 0, 1, 2, 3] * 3)
    records = as_records(as_table(solids))
    depth, hit = cast(records, POSE, fans)
    assert {solids[index].shape for index in hit[hit >= 0]} == {0, 1, 2, 3}

    on_the_way = along(fans, np.minimum(depth - 1e-6, 18)[..., None] * np.linspace(0, 1, 120))
    beyond = along(fans, depth[..., None] + 1e-6)[:, :, 0]
    assert (on_the_way[..., 2] > 0).all()
    assert (beyond[hit == GROUND][:, 2] < 0).all()
    assert (depth[hit == NOTHING] > fans.reach).all()
    for index, solid in enumerate(solids):
        assert not inside(solid, on_the_way).any()
        assert inside(solid, beyond[hit == index]).all()


def test_normals_are_square_to_the_surface_and_point_outwards():
    fans = camera_fans(20)
    solids = random_solids(np.random.default_rng(0), [0, 0, 1, 2, 3] * 3)
    records = as_records(as_table(solids))
    depth, hit = cast(records, POSE, fans)
    points = along(fans, depth[..., None])[:, :, 0]
    probes = np.random.default_rng(0).normal(size=(200, 3))
    assert (hit >= 0).sum() > 50
    for index, point in zip(hit[hit >= 0], points[hit >= 0], strict=True):
        solid = solids[index]
        turn = np.exp(1j * solid.yaw)
        local = complex(point[0] - solid.x, point[1] - solid.y) / turn
        x, y, z = surface_normal(records[index], local.real, local.imag, point[2])
        height = probes @ [(complex(x, y) * turn).real, (complex(x, y) * turn).imag, z]
        clear = abs(height) > 0.05
        assert (inside(solid, point + 1e-6 * probes) == (height < 0))[clear].all()


def test_the_ground_is_shaded_where_a_solid_hides_the_sun():
    fans = camera_fans(32)
    solids = random_solids(np.random.default_rng(3), [0, 2, 0, 2, 0, 2, 0])
    sun = np.array([0.48, 0.64, 0.6])
    shaded = ground_shadows(as_records(as_table(solids)), POSE, fans, tuple(sun))
    down = fans.slopes < 0
    ground = along(fans, np.broadcast_to(-fans.height / fans.slopes[:, None], (64, 64, 1)))
    to_sun = ground[:, down] + np.linspace(0, 9, 200)[:, None] * sun
    expected = np.any([inside(solid, to_sun).any(axis=-1) for solid in solids], axis=0)
    assert expected.sum() > 50
    assert (shaded[:, down] != expected).sum() <= 0.04 * expected.sum()
    assert not shaded[:, ~down].any()
