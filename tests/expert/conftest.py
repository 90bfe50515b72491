import dataclasses

import pytest

from interp_e2e_driving.environments.driving.expert.policy import ExpertDriver
from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.leaderboard import route_sets
from interp_e2e_driving.environments.leaderboard.lane_index import LaneIndex
from interp_e2e_driving.environments.leaderboard.planning import plan
from interp_e2e_driving.environments.leaderboard.route_files import (
    RouteSpec,
    ScenarioSpec,
    read_routes,
    routes_text,
)
from interp_e2e_driving.environments.town.env import make
from interp_e2e_driving.environments.town.maps import load_map

# Each route's scenario and its parameters, and the shipped scenario whose place it takes.
ROUTES = {
    "walker": ("DynamicObjectCrossing", {}, "HardBreakRoute"),
    "cyclist": ("VehicleTurningRoute", {}, "SignalizedJunctionRightTurn"),
    "runner": ("OppositeVehicleRunningRedLight", {}, "OppositeVehicleRunningRedLight"),
    "left": ("SignalizedJunctionLeftTurn", {}, "SignalizedJunctionLeftTurn"),
    "right": ("SignalizedJunctionRightTurn", {}, "SignalizedJunctionRightTurn"),
    "slippery": ("ControlLoss", {}, "HardBreakRoute"),
    "brake": ("HardBreakRoute", {}, "HardBreakRoute"),
    "pull_out": ("ParkingCutIn", {"distance": {"value": "25"}}, "HardBreakRoute"),
    "cut_in": ("HighwayCutIn", {}, "HighwayCutIn"),
    "parked": ("ParkedObstacle", {"distance": {"value": "25"}}, "ParkedObstacle"),
    "own": ("examples.mylab.scenarios:Dawdler", {"seconds": {"value": "6"}}, "HardBreakRoute"),
    "faulty": ("tests.expert.plug_ins:Faulty", {}, "HardBreakRoute"),
    "choosy": ("tests.expert.plug_ins:Choosy", {"fits": {"value": "False"}}, "HardBreakRoute"),
    "unknown": ("Meteor", {}, "HardBreakRoute"),
    "no_room": ("HighwayCutIn", {}, "VehicleTurningRoute"),
}


@pytest.fixture(scope="package")
def routes(tmp_path_factory):
    """A file of `ROUTES`: stretches of riverside's, each with one scenario."""
    index, places = LaneIndex(LaneGraph(load_map("riverside").network)), {}
    for spec in read_routes(route_sets.find_routes("riverside")):
        route = plan(index, spec)
        for each in spec.scenarios:
            at = round(route.locate(*each.trigger))
            if 50 < at < route.length - 100:
                places.setdefault(each.kind, (route.poses[at - 40 : at + 90 : 10], each.trigger))
    specs = [
        RouteSpec(name, "riverside", points, (), (ScenarioSpec(kind, name, trigger, parameters),))
        for name, (kind, parameters, place) in ROUTES.items()
        for points, trigger in [places[place]]
    ]
    path = tmp_path_factory.mktemp("routes") / "routes.xml"
    path.write_text(routes_text(specs))
    return path


@pytest.fixture(scope="package")
def drive(routes):
    """Lets the expert drive a route on empty roads. Gives the task and each step's snapshot."""
    pedals = {"continuous_accel_range": (-8, 3), "continuous_steer_range": (-0.5, 0.5)}
    channels = ExpertDriver.observations
    with make(routes=str(routes), number_of_vehicles=0, obs_channels=channels, **pedals) as env:
        usual = env.settings

        def run(name, until=lambda env: False, driver=None, **settings):
            env.settings, driver = dataclasses.replace(usual, **settings), driver or ExpertDriver()
            observation, _ = env.reset(seed=0, options={"route": name})
            env.action_space.seed(0)
            snapshots = []
            while not (env.referee.over or until(env)):
                observation = env.step(driver(observation, env.action_space))[0]
                snapshots.append(env.drive.snapshot)
            return env, snapshots

        yield run
