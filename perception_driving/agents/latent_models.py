"""The latent models that latent SAC can drive from: new ones, or a perception run's."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.networks.latent_model import LatentModel
from interp_e2e_driving.networks.sequential_latent_network import (
    SequentialLatentModelHierarchical,
    SequentialLatentModelNonHierarchical,
)
from interp_e2e_driving.policies.latent_filter_policy import action_size
from interp_e2e_driving.training.job import Context
from interp_e2e_driving.training.loaders import DRIVING_LOADERS
from interp_e2e_driving.training.settings import RunSettings
from interp_e2e_driving.utils.errors import UserError, unknown_name
from perception_driving.networks.catalogue import KINDS, ModelSpec, bindable, load_model, read_spec
from perception_driving.networks.grid.base import BIRDS_EYE_IMAGES
from perception_driving.networks.perception_model import View

_WITHOUT_HEADS = {
    "hierarchical": bindable(
        SequentialLatentModelHierarchical, "base_depth", "latent1_size", "latent2_size"
    ),
    "non-hierarchical": bindable(SequentialLatentModelNonHierarchical, "base_depth", "latent_size"),
}


class LatentModels:
    def labels(self, settings: RunSettings, from_run: str | None) -> Sequence[str]:
        kind = settings.what.model_network_ctor_type
        if from_run is None and kind in _WITHOUT_HEADS:
            return ()
        if from_run is None and kind != "grid":
            raise unknown_name(
                "model_network_ctor_type for latent_sac", kind, [*_WITHOUT_HEADS, "grid"]
            )
        if settings.what.env_name not in DRIVING_LOADERS:
            raise UserError("The grid model and perception runs' models need town-v0 or carla-v0.")
        if from_run is None:
            return KINDS[kind].model.label_names
        spec = read_spec(from_run)
        pose = ["pixor_state"] if spec.arguments["reconstruct_pixor_state"] else []
        return [*KINDS[spec.kind].model.label_names, *spec.arguments["reconstruct_names"], *pose]

    def build(
        self, context: Context, inputs: Sequence[str], masks: Sequence[str], from_run: str | None
    ) -> tuple[LatentModel, dict[str, Any]]:
        settings, kind = context.settings, context.settings.what.model_network_ctor_type
        arguments: dict[str, Any] = {
            "input_names": list(inputs),
            "reconstruct_names": [*inputs, *masks],
            "obs_size": settings.observations.obs_size,
            "shapes": {n: context.observation_spec[n].shape.as_list() for n in (*inputs, *masks)},
            "action_size": action_size(context.action_spec),
        }
        if from_run is None and kind in _WITHOUT_HEADS:
            arguments |= _WITHOUT_HEADS[kind].options()
            return _WITHOUT_HEADS[kind].model(**arguments), {
                "model_network_ctor_type": kind,
                **arguments,
            }
        assert context.task is not None
        if others := [name for name in inputs if name not in keys.SENSORS]:
            raise UserError(
                f"This model reads only sensors. Remove {others[0]!r} from input_names."
            )
        view = dataclasses.asdict(View.of(context.task))
        if from_run is not None:
            return _stored(from_run, arguments | view | {"pixor_size": context.task.pixor_size})
        arguments |= KINDS[kind].options() | {
            "reconstruct_names": [n for n in (*inputs, *masks) if n in BIRDS_EYE_IMAGES],
            "pixor_size": settings.observations.pixor_size,
            "reconstruct_pixor_state": False,
            "perception_weight": settings.learning.perception_weight,
        }
        spec = ModelSpec(kind, arguments, view, discrete_actions=False)
        return spec.build(), spec.identity


def _stored(run_dir: str, wanted: dict[str, Any]) -> tuple[LatentModel, dict[str, Any]]:
    spec, model = load_model(run_dir)
    if not model.has_dynamics:
        raise UserError(f"The model in {run_dir} has no memory. Start from a sequential one.")
    stored = spec.arguments | spec.view
    for name in ("input_names", "obs_size", "pixor_size", "action_size", *spec.view):
        if stored[name] != wanted[name]:
            raise UserError(
                f"The model in {run_dir} has {name} {stored[name]}, and this run has "
                f"{wanted[name]}. Make them agree; step_seconds is dt × action_repeat."
            )
    return model, spec.identity
