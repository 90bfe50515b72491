"""A sweep's trials, and what its folder remembers of each."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from interp_e2e_driving.config.settings import Experiment
from interp_e2e_driving.outputs.run_folder import run_path
from interp_e2e_driving.tools.sweeps.checking import Checked
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.gin_text import Reference, read_bindings, same_value
from interp_e2e_driving.utils.records import read_record, replace_file, write_record

FORMAT_VERSION = 1
UNFINISHED, FINISHED, FAILED = "unfinished", "finished", "failed"
_TIME_LIMIT = "train_eval.time_limit_minutes"
_LENGTHS = {"train_eval.num_iterations": Experiment.num_iterations, _TIME_LIMIT: None}  # defaults
_WITHOUT_EFFECT_ON_SCORES = {
    f"train_eval.{name}"
    for name in (
        *("max_restarts", "start_timeout_s", "step_timeout_s"),
        *("gpu_allow_growth", "gpu_memory_limit", "num_threads"),
    )
}


@dataclass(eq=False)
class Trial:
    """One variant with one seed. `<sweep>/trials/` holds its gin file, its log and its status."""

    sweep_folder: Path
    checked: Checked
    seed: int
    status: str = UNFINISHED
    error: str = ""
    extensions: int = 0  # how often it was lengthened after finishing under a time limit

    @property
    def name(self) -> str:
        return f"{self.checked.variant.name}-seed{self.seed}"

    @property
    def label(self) -> str:
        return ", ".join([*self.checked.variant.bindings, f"seed {self.seed}"])

    @property
    def folder(self) -> Path:
        """The ordinary run folder."""
        return run_path(self.sweep_folder, self.checked.settings.experiment.env_name, self.name)

    def file(self, suffix: str) -> Path:
        return self.sweep_folder / "trials" / f"{self.name}.{suffix}"

    def recall(self) -> None:
        """Takes up what an earlier command has done. Refuses work done under other settings."""
        if not self.file("gin").exists() or not self.folder.exists():
            return
        try:
            before = read_bindings(self.file("gin").read_text(encoding="utf-8"))
        except ValueError:
            raise UserError(f"{self.file('gin')} is damaged. Restore it from a copy.") from None
        now = read_bindings(self._config)
        changed = {
            name
            for name in {*before, *now} - _WITHOUT_EFFECT_ON_SCORES
            if name not in before or name not in now or not same_value(before[name], now[name])
        }
        if others := sorted(changed - set(_LENGTHS)):
            changes = "; ".join(
                f"{name} was {_shown(before, name)} and is now {_shown(now, name)}"
                for name in others
            )
            raise UserError(
                f"{self.sweep_folder} holds trials with other settings: {changes}. "
                "Put them back, or pass another --experiment_name."
            )
        for name, default in _LENGTHS.items():
            if name in changed and _length(now, name, default) < _length(before, name, default):
                raise UserError(
                    f"{self.sweep_folder} holds longer trials: {name} was {_shown(before, name)} "
                    f"and is now {_shown(now, name)}. Training cannot be undone, so they would "
                    "not compare with shorter ones. Put it back, or pass another --experiment_name."
                )
        if self.file("json").exists():
            record = read_record(self.file("json"), FORMAT_VERSION)
            self.extensions = record.get("extensions", 0)
            if not changed:
                self.status, self.error = record["status"], record["error"]
            elif record["status"] == FINISHED and before.get(_TIME_LIMIT) is not None:
                self.extensions += 1  # a finished run gets its whole time limit anew

    def begin(self) -> None:
        """Fixes the trial's bindings, so that editing a gin file cannot reach a running sweep."""
        self.record(UNFINISHED)  # first, or a kill could leave new bindings marked as finished
        replace_file(self.file("gin"), self._config)

    def record(self, status: str, error: str = "") -> None:
        self.status, self.error = status, error
        self.file("json").parent.mkdir(exist_ok=True)
        record = {"status": status, "error": error, "extensions": self.extensions}
        write_record(self.file("json"), FORMAT_VERSION, record)

    @property
    def _config(self) -> str:
        return f"{self.checked.config}\ntrain_eval.seed = {self.seed}\n"


def _length(bindings: dict[str, Any], name: str, default: int | None) -> float:
    value = bindings.get(name, default)
    while isinstance(value, Reference):  # a macro
        value = bindings.get(value.text.removeprefix("%"))
    return math.inf if value is None else value


def _shown(bindings: dict[str, object], name: str) -> str:
    return repr(bindings[name]) if name in bindings else "not set"
