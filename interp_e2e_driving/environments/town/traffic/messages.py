"""What passes between a world and its traffic process: JSON one way, float64 buffers back."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# An actor's row: id, centre x, centre y, yaw, half length, half width, speed, style.
ROW_SIZE = 8


@dataclass(frozen=True)
class Setup:
    """What is the same in every episode."""

    net_path: str
    step_s: float
    vehicles: int
    walkers: int
    sight_m: float  # actors are reported within this range, and come and go outside it
    signal_links: Sequence[tuple[str, int]]
    jam_rate: float = 0.0  # the share of episodes that start in a `Jam`
    cyclists: int = 0  # besides `vehicles`
    changes_lane: bool = (
        False  # whether the ego may; traffic then expects it in any lane of its road
    )
    varied_sizes: bool = False  # as in `streets.sizes`, in place of the few `VEHICLE_STYLES`
    radius_m: float | None = None  # actors are kept this near the ego; None is the whole map
    start_near: bool = False  # whether vehicles start around the ego, and not all over the map


@dataclass(frozen=True)
class Ego:
    x: float
    y: float
    yaw: float
    half_length: float
    half_width: float
    speed: float


@dataclass(frozen=True)
class Orders:
    """What scenarios ask for a step."""

    vehicles: Sequence[Sequence[float]] = ()  # rows of scripted actors, as they are after it
    walkers: Sequence[Sequence[float]] = ()
    signals: Sequence[tuple[int, int]] = ()  # each held signal's index and state
    cleared: Sequence[int] = ()  # the ids of ordinary vehicles to remove


@dataclass(frozen=True, eq=False)
class Report:
    """The actors in sight, and the state of the whole town."""

    vehicles: np.ndarray  # (N, ROW_SIZE)
    walkers: np.ndarray  # (M, ROW_SIZE)
    signal_states: np.ndarray  # (L,) as in `Scene`
    vehicles_in_town: int

    def to_bytes(self) -> bytes:
        head = (len(self.vehicles), len(self.walkers), self.vehicles_in_town)
        parts = (head, self.vehicles.ravel(), self.walkers.ravel(), self.signal_states)
        return np.concatenate(parts, dtype=np.float64).tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Report":
        values = np.frombuffer(data).copy()
        vehicles, walkers, in_town = (int(value) for value in values[:3])
        end = 3 + (vehicles + walkers) * ROW_SIZE
        rows = values[3:end].reshape(-1, ROW_SIZE)
        return cls(rows[:vehicles], rows[vehicles:], values[end:].astype(np.uint8), in_town)


def reset_request(setup: Setup, seed: int, ego: Ego, route: Sequence[str]) -> bytes:
    """`route` holds the ids of SUMO lanes."""
    request = {"setup": dataclasses.asdict(setup), "seed": seed, "ego": vars(ego), "route": route}
    return json.dumps(request).encode()


def step_request(ego: Ego, orders: Orders | None = None) -> bytes:
    return json.dumps({"ego": vars(ego), "orders": vars(orders) if orders else {}}).encode()
