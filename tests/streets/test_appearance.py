"""The camera's solids stand where the lidar's parts do."""

import numpy as np
import pytest

from interp_e2e_driving.environments.town.rendering import solids as s
from interp_e2e_driving.environments.town.rendering.raycast import Fans, cast
from interp_e2e_driving.environments.town.streets import furniture, people, sizes
from interp_e2e_driving.environments.town.streets import parts as p
from interp_e2e_driving.environments.town.streets.appearance import as_solids, fixed_solids
from interp_e2e_driving.environments.town.streets.passers_by import PassersBy
from interp_e2e_driving.environments.town.streets.street import Street
from interp_e2e_driving.environments.town.streets.vehicles import vehicle
from tests.streets.test_figures import fleet, surface

FIGURES = {
    "car": lambda rng: vehicle(rng, sizes.Size(4.4, 1.7, 1.5, "saloon")),
    "walker": lambda rng: people.pedestrian(rng, 0.9, 0.6, 1.5),
    "cyclist": lambda rng: people.cyclist(rng, 1.76, 0.6),
    "long bush": lambda rng: p.ellipsoid(0, 0, 0.7, 0.5, 1.5, 0.6),
    "roof": lambda rng: p.box(0, 0, 1, 2, 2, 1, rake_side=1),
    "leaning pole": lambda rng: p.rod((-1, 0, 0), (1, 1, 2), 0.05),
}


@pytest.mark.parametrize("name", FIGURES)
def test_the_camera_sees_a_figure_where_the_lidar_does(name):
    parts = p.place(FIGURES[name](np.random.default_rng(0)), 7.0, 1.0, 1.0, owner=1)
    azimuths, slopes = np.linspace(-0.6, 0.6, 300), np.linspace(-0.3, 0.2, 120)
    fans = Fans(np.cos(azimuths), np.sin(azimuths), azimuths, slopes, 1.5, 50.0)
    depth, hit = cast(s.as_records(as_solids(parts)), (0.0, 0.0, 0.0), fans)
    column, row = np.nonzero(hit >= 0)
    rays = np.column_stack([fans.forward[column], fans.right[column], slopes[row]])
    seen = rays * depth[column, row, None] + (0, 0, 1.5)
    scanned = surface(parts, (0.0, 0.0, 1.5))[0]
    for measure in (np.min, np.max, np.mean):
        np.testing.assert_allclose(
            measure(seen, axis=0)[1:], measure(scanned, axis=0)[1:], atol=0.2
        )
    assert seen[:, 0].min() == pytest.approx(scanned[:, 0].min(), abs=0.3)


@pytest.mark.parametrize("yaw", [0.0, np.pi])
def test_every_vehicle_shows_its_lamps(yaw):
    rng, right, slopes = (
        np.random.default_rng(0),
        np.linspace(-0.07, 0.07, 90),
        np.linspace(-0.06, 0, 40),
    )
    fans = Fans(np.ones(90), right, np.arctan(right), slopes, 1.7, 50.0)
    for size in fleet(400):
        parts = p.place(vehicle(rng, size, occupied=True), 20 + size.length / 2, 0.0, yaw, owner=1)
        solids = s.as_records(as_solids(parts))
        hit = cast(solids, (0.0, 0.0, 0.0), fans)[1]
        assert (solids["red"][hit[hit >= 0]] > 1.05).sum() >= 10, size


def test_a_wire_fence_hides_nothing():
    fences = p.box([0, 5], 0, 0, 2, 2, 0.01, p.Material(passes=np.array([0.85, 0.1])))
    assert as_solids(fences)[:, 0].tolist() == [5]


def test_lamps_are_known_and_a_traffic_light_shows_the_signal_of_its_stop_line():
    rng, none = np.random.default_rng(0), np.zeros((0, 5))
    parts = p.join([p.place(furniture.traffic_light(rng), [0, 90], 2.7), furniture.lamp(rng)])
    street = Street(parts, none, np.zeros(0, int), none, PassersBy([]), none)
    signals = np.array([[0.0, 3.0, np.pi], [0.0, 0.0, 0.0]])
    solids = s.as_records(fixed_solids(street, signals))
    (head,) = solids[solids["material"] == s.SIGNAL]
    assert (head["variant"], np.cos(head["yaw"])) == (1, -1)
    assert (solids["material"] == s.LAMP).sum() == 1
