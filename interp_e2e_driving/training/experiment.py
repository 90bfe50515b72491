"""`train_eval`, the function that gin configures: it hands the chosen agent to the one loop."""

import shlex
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import gin

from interp_e2e_driving.agents import make_builder
from interp_e2e_driving.config.gin_files import refuse_training_from_run
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.config.signatures import takes_fields_of
from interp_e2e_driving.outputs.report import scores, write_report
from interp_e2e_driving.outputs.run_folder import run_path
from interp_e2e_driving.training.runner import Runner


@gin.configurable(
    module="perception_driving.experiment",
    denylist=["root_dir", "experiment_name", "started", "on_built"],
)
@takes_fields_of(*RunSettings.groups().values())
def train_eval(
    root_dir: str | Path = "logs",
    experiment_name: str = "run",
    started: float | None = None,
    on_built: Callable[[Sequence[str]], None] = lambda ignored: None,
    **bindings: Any,
) -> dict[str, float]:
    """Runs, prints the results, and returns the newest value of every scalar.

    Args:
        started: the `time.time()` from which `time_limit_minutes` counts; by default, now.
        on_built: called once the environments and the agent have read their bindings. It is
            given those of this function that are not at their default, and that the agent ignores.
    """
    settings = RunSettings.from_bindings(bindings)
    if "training" not in gin.get_bindings(train_eval):  # so it is the caller's own argument
        refuse_training_from_run(bindings.get("training"), bindings.get("from_run"), "This call")
    folder = run_path(root_dir, settings.experiment.env_name, experiment_name)
    builder = make_builder(settings.experiment.agent_name)
    ignored = [name for name in builder.ignores if not settings.is_default(name)]
    runner = Runner(settings, builder, folder, started or time.time())
    scalars = runner.run(lambda: on_built(ignored))
    report = write_report(folder)
    print(scores.as_text(scalars), end="")
    print(f"\nThe run is in {folder}: see {report.name}.")
    print(f"Curves and GIFs: tensorboard --logdir {shlex.quote(str(root_dir))}")
    return scalars
