"""Adds to a town's lanes what a driver must know of them: neighbours, limits and stop lines."""

import dataclasses
from collections.abc import Sequence

from interp_e2e_driving.environments.driving.lane_graph import side_of
from interp_e2e_driving.environments.driving.polyline import Polyline
from interp_e2e_driving.environments.driving.world import RoadNetwork, StopLine
from interp_e2e_driving.environments.town.sumo_net import SumoLane


def regulated(
    network: RoadNetwork, sumo_lanes: Sequence[SumoLane], signal_links: Sequence[tuple[str, int]]
) -> RoadNetwork:
    """`sumo_lanes` has one for each of the network's lanes, and `signal_links` for each signal."""
    index = {lane: number for number, lane in enumerate(sumo_lanes)}
    signals = {link: number for number, link in enumerate(signal_links)}
    lanes, stop_lines = list(network.lanes), []
    for number, (lane, source) in enumerate(zip(network.lanes, sumo_lanes, strict=True)):
        if lane.kind != "driving":
            continue
        road = [] if lane.in_junction else [x for x in source.edge.driving_lanes if x in index]
        beside = {}
        for other in road:
            if abs(road.index(other) - road.index(source)) == 1:
                beside[side_of(lane, network.lanes[index[other]])] = index[other]
        lanes[number] = dataclasses.replace(
            lane, left=beside.get("left"), right=beside.get("right"), speed_limit=source.speed
        )
        # An approach has one head, so all of its lanes obey what that shows.
        shown = [signals[x[:2]] for each in road for x in each.signal_links if x[:2] in signals]
        if source.stop_sign or (shown and source.signal_links):
            signal = None if source.stop_sign else shown[0]
            stop_lines.append(StopLine(number, Polyline(lane.centre).length, signal))
    return dataclasses.replace(network, lanes=tuple(lanes), stop_lines=tuple(stop_lines))
