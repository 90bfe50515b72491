"""Where a run's frames come from: simulators that it steps, or a data set that is there."""

import abc
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from interp_e2e_driving.agents import Job
from interp_e2e_driving.collection import Episode, Policy
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.datasets import Description
from interp_e2e_driving.replay import Windows
from interp_e2e_driving.training.devices import usable_cores

_MOST_DECODERS = 8


def decoding(settings: RunSettings) -> dict[str, Any]:
    """The arguments with which a run opens stored frames."""
    threads = min(settings.device.num_threads or usable_cores(), _MOST_DECODERS)
    return {"frame_cache_mb": settings.data.replay_cache_mb, "threads": threads}


class Experience(abc.ABC):
    """Making one checks its settings, and starts nothing. The defaults suit fixed frames."""

    discount = 1.0
    identity: dict[str, Any]  # JSON; what makes the training frames alike
    evaluation_towns: Sequence[str]
    windows: Windows  # what training draws from, once it has begun

    @abc.abstractmethod
    def open(self) -> Description:
        """Starts what is needed, and says what its frames hold."""

    @abc.abstractmethod
    def play(self, seed: int, numbers: Sequence[int], policy: Policy) -> list[Episode]:
        """Evaluation episodes, none of whose frames reach training."""

    @abc.abstractmethod
    def check_windows(self, frames: int) -> None:
        """Refuses windows that it cannot supply."""

    def follow(self, identity: Mapping[str, Any]) -> None:
        """Before `open`, takes the identity of the stored run that goes on or is evaluated."""

    def begin(self, folder: Path, seed: int, job: Job, state: Mapping[str, Any] | None) -> None:
        """Gets ready to supply this job, in this run's folder. `state` is about to be restored."""

    def fill(self, step: int, save: Callable[[], None]) -> bool:
        """Gathers what training needs before it starts. Returns whether anything was added."""
        return False

    def advance(self, step: int) -> None:
        """Gathers one iteration's share."""

    def recover(self) -> bool:
        """Replaces frames that were found damaged in training. Returns whether there were any."""
        return False

    def settle(self) -> None:
        """Waits for what has been asked for."""

    def flush(self) -> None:
        """Writes what is only in memory."""

    def scalars(self) -> dict[str, float]:
        """Totals, and the rate since the last call."""
        return {}

    def save(self, write: Callable[[dict[str, Any]], None]) -> None:
        """Hands `write` the JSON from which `restore` goes on."""
        write({})

    def restore(self, state: Mapping[str, Any]) -> None:
        """Goes back to a saved state."""

    def close(self) -> None:
        """Ends what `open` and `begin` started."""
