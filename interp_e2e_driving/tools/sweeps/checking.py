"""Checks a sweep's settings before any trial starts, with the code that a run checks them by."""

import contextlib
import logging
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import gin
import tensorflow as tf

from interp_e2e_driving import training
from interp_e2e_driving.agents import make_builder
from interp_e2e_driving.config import gin_files
from interp_e2e_driving.config.loaders import load_environments
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.config.signatures import takes_fields_of
from interp_e2e_driving.environments.simulators import find_simulator
from interp_e2e_driving.tools.sweeps.space import Axis, Variant
from interp_e2e_driving.utils import registry
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.gin_text import read_bindings

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Checked:
    """A variant whose settings are valid."""

    variant: Variant
    settings: RunSettings
    config: str  # all its bindings as one gin file
    fewest_workers: int  # as many as its lists of towns or hosts need


def check(
    files: Sequence[str], bindings: Sequence[str], axes: Sequence[Axis], variant: Variant
) -> Checked:
    """Reads the variant's bindings and checks their values, which takes milliseconds."""
    # Every variant names all swept plug-ins first, so that the bindings of any of them are known.
    plug_ins = [
        f"{axis.binding}={value!r}"
        for axis in axes
        for value in axis.values
        if any(map(registry.is_path, tf.nest.flatten(value)))
    ]
    with _blaming(variant):
        gin_files.load(files, [*bindings, *plug_ins, *variant.bindings])
        config = "\n".join([*plug_ins, gin.config_str()])
        for macro in (name for name in variant.values if "." not in name):
            if not re.search(rf"%{macro}\b", config):
                raise UserError(
                    f"{macro} is not a binding, and no binding uses a macro %{macro}. Give the "
                    "whole name, as train_eval.py --list_bindings prints it."
                )
        settings = train_eval(**gin.get_bindings(training.train_eval))
        if settings.workers.ray_address is not None:
            raise UserError(
                "train_eval.ray_address would put a trial's workers outside its share. Remove it, "
                "and give the sweep --ray_address."
            )
        builder = make_builder(settings.experiment.agent_name)
        environments = load_environments(settings, builder.channels(settings))
        fewest = max(1, *(len(environment.recipe.per_worker) for environment in environments))
        return Checked(variant, settings, config, fewest)


def check_by_building(variants: Sequence[Checked], axes: Sequence[Axis]) -> None:
    """Builds the simulator and the agent, which finds a missing map or an impossible shape.

    That takes seconds, so it is done once for each listed value that is not a fraction.
    """
    with contextlib.suppress(RuntimeError):  # TensorFlow is running already
        tf.config.set_visible_devices([], "GPU")  # this process would hold their memory
    listed = [axis.binding for axis in axes if not axis.distribution]
    tried: set[str] = set()
    read: set[str] = set()
    buildable = [checked for checked in variants if _can_be_built_here(checked)]
    for checked in buildable:
        values = checked.variant.values
        news = {"", *(f"{n}={values[n]!r}" for n in listed if not _is_fraction(values[n]))} - tried
        if news:
            tried |= news
            read |= _build(checked)
    for axis in axes if buildable and len(buildable) == len(variants) else ():
        if _short(axis.binding) not in read:
            _LOG.warning("%s is swept, but these runs do not read it.", axis.binding)


@takes_fields_of(*RunSettings.groups().values())
def train_eval(**bindings: Any) -> RunSettings:
    """The settings as the real `train_eval` takes them. Messages show this function's name."""
    return RunSettings.from_bindings(bindings)


class _BuiltError(Exception):
    """Ends a run once it is built, before it has written anything."""


def _build(checked: Checked) -> set[str]:
    """Returns the names of the bindings that were read."""

    def stop(ignored: object) -> None:
        raise _BuiltError

    size = min(checked.settings.workers.size, checked.fewest_workers)
    here = {"num_workers": 0, "num_envs": size, "learner_gpus": 0}
    with _blaming(checked.variant), tempfile.TemporaryDirectory() as scratch:
        gin.parse_config(checked.config)
        for name, value in here.items():
            gin.bind_parameter(f"train_eval.{name}", value)
        logging.disable(logging.WARNING)  # each trial's log will have them
        try:
            training.train_eval(scratch, on_built=stop)
        except _BuiltError:
            pass
        finally:
            logging.disable(logging.NOTSET)
        return set(map(_short, read_bindings(gin.operative_config_str())))


def _can_be_built_here(checked: Checked) -> bool:
    settings = checked.settings
    simulator = find_simulator(settings.experiment.env_name)
    # Those need a server or a GPU, which the machine that starts a sweep may not have.
    return not (simulator.exclusive or simulator.batched or settings.workers.envs_per_gpu)


def _is_fraction(value: object) -> bool:
    return isinstance(value, float) and not value.is_integer()


def _short(binding: str) -> str:
    """Without its scope and its module."""
    return ".".join(binding.rpartition("/")[2].split(".")[-2:])


@contextlib.contextmanager
def _blaming(variant: Variant) -> Iterator[None]:
    """Gives the variant a fresh gin, and names it in any message."""
    gin.clear_config()
    try:
        yield
    except UserError as error:
        message = str(error)
        for binding in variant.bindings:
            message = message.removeprefix(f"--gin_param={binding}: ")
        raise UserError(f"With {variant.label}: {message}") from None
    finally:
        gin.clear_config()
