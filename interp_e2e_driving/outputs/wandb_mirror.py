"""Copies a run's results to Weights & Biases, from a thread that the run never waits for."""

import importlib
import importlib.util
import io
import json
import logging
import os
import queue
import secrets
import shlex
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gin

from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError, unknown_name
from interp_e2e_driving.utils.records import replace_file

_LOG = logging.getLogger(__name__)
_MODES = ("online", "offline")
_BACKLOG_BYTES = 256_000_000  # that wait for the library; beyond it, new entries are dropped
_SCALAR_BYTES = 200
_CONNECTING_S = 30.0
_CLOSING_S, _HURRIED_CLOSING_S = 300.0, 3.0

_Task = Callable[[Any, Any], None]  # is given the library and its run


@gin.configurable("wandb", module="interp_e2e_driving.training.wandb_mirror")
@dataclass
class WandbMirror:
    project: str | None = None  # None is off
    entity: str | None = None  # None is the account's default
    mode: str = "online"  # or "offline", for `wandb sync` later
    upload_model: bool = False  # whether export/ becomes an artifact

    def __post_init__(self) -> None:
        self._tasks: queue.Queue[tuple[_Task, int] | None] = queue.Queue()
        self._sent_bytes = self._served_bytes = 0  # one thread writes each
        self._thread: threading.Thread | None = None
        if self.project is None:
            return
        checks.text("wandb.project", self.project)
        checks.flag("wandb.upload_model", self.upload_model)
        if self.mode not in _MODES:
            raise unknown_name("wandb.mode", self.mode, _MODES)
        found = importlib.util.find_spec("wandb")
        if found is None or found.origin is None:  # the latter is just a folder of that name
            raise UserError("wandb.project needs the wandb package. Run scripts/setup.sh wandb.")

    def start(self, folder: Path, config: Mapping[str, Any]) -> None:
        """Opens the folder's W&B run, which is the same one each time."""
        if self.project is None:
            return
        stored = folder / "wandb_id.txt"
        if not stored.exists():
            replace_file(stored, secrets.token_hex(8))
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        plain = json.loads(json.dumps(config, default=repr))  # such as @LinearSchedule()
        arguments = (folder, stored.read_text().strip(), plain)
        self._thread = threading.Thread(target=self._serve, args=arguments, daemon=True)
        self._thread.start()

    def add_scalars(self, step: int, scalars: Mapping[str, float]) -> None:
        entry = {"step": step, **scalars}
        self._send(lambda _, run: run.log(entry), _SCALAR_BYTES * len(entry))

    def add_gifs(self, step: int, name: str, gifs: list[bytes]) -> None:
        def log(wandb: Any, run: Any) -> None:
            run.log({"step": step, name: [wandb.Video(io.BytesIO(g), format="gif") for g in gifs]})

        self._send(log, sum(map(len, gifs)))

    def add_model(self, folder: Path) -> None:
        if self.upload_model:
            self._send(lambda _, run: run.log_artifact(str(folder), f"export-{run.id}", "model"))

    def close(self, hurried: bool) -> None:
        if self._thread is not None:
            self._tasks.put(None)
            self._thread.join(_HURRIED_CLOSING_S if hurried else _CLOSING_S)
            if self._thread.is_alive():
                _LOG.warning("W&B has not got everything yet. `wandb sync` sends the rest.")

    def _send(self, task: _Task, size: int = 0) -> None:
        fits = self._sent_bytes + size - self._served_bytes <= _BACKLOG_BYTES
        if fits and self._thread is not None and self._thread.is_alive():
            self._sent_bytes += size
            self._tasks.put((task, size))

    def _serve(self, folder: Path, run_id: str, config: dict[str, Any]) -> None:
        try:
            wandb = importlib.import_module("wandb")
            run = self._open(wandb, folder, run_id)
            run.config.update(config, allow_val_change=True)
            # W&B's own step only grows, and a resumed run repeats some of ours.
            run.define_metric("*", step_metric="step")
            for task, size in iter(self._tasks.get, None):
                task(wandb, run)
                self._served_bytes += size
            run.finish()
        except Exception as error:
            _LOG.warning("Going on without W&B: %s", error)

    def _open(self, wandb: Any, folder: Path, run_id: str) -> Any:
        """An online run if that is asked for and can be had, and otherwise an offline one."""

        def init(mode: str) -> Any:
            settings = wandb.Settings(console="off", silent=True, init_timeout=_CONNECTING_S)
            return wandb.init(
                project=self.project,
                entity=self.entity,
                mode=mode,
                id=run_id,
                resume="allow",
                name=folder.name,
                dir=str(folder),
                settings=settings,
            )

        if (asked := os.environ.get("WANDB_MODE")) in ("offline", "disabled"):
            return init(asked)
        if self.mode == "online":
            try:
                # Only `init` has a time limit, so it is left to check the key. A prompt that timed
                # out would disable the library.
                if not wandb.login(verify=False, prompt=False):
                    raise PermissionError("run `wandb login` first")
                return init("online")
            except Exception as error:
                _LOG.warning(
                    "W&B goes offline (%s). All is kept; send it later with: wandb sync %s",
                    str(error).strip().partition("\n")[0].rstrip("."),
                    f"{shlex.quote(str(folder))}/wandb/offline-run-*",
                )
                wandb.teardown()  # or its service would hold on to the run's id
        return init("offline")
