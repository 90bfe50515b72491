"""Makes the latent model that a run's settings ask for: a new one, or another run's."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

from tf_agents.specs import tensor_spec

from interp_e2e_driving.agents.job import Context
from interp_e2e_driving.agents.latent_sac.latent_sac_agent import Readout
from interp_e2e_driving.config.loaders import drives
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.networks.latent_model import LatentModel
from interp_e2e_driving.policies.latent_filter_policy import action_size
from interp_e2e_driving.utils.errors import UserError, unknown_name
from perception_driving.networks.catalogue import (
    KINDS,
    WITHOUT_HEADS,
    ModelSpec,
    StoredModel,
    read_spec,
)
from perception_driving.networks.grid.base import BIRDS_EYE_IMAGES
from perception_driving.networks.grid.grid_model import GridModel
from perception_driving.networks.grid.route_readout import route_features
from perception_driving.networks.perception_model import View


def model_spec(
    context: Context, inputs: Sequence[str], decoded: Sequence[str], heads: bool, pose: bool = False
) -> ModelSpec:
    """With `heads`, a perception model, which only the driving task can train."""
    settings, kind = context.settings, context.settings.what.model_network_ctor_type
    kinds = KINDS if heads else WITHOUT_HEADS
    if kind not in kinds:
        raise unknown_name("model_network_ctor_type for this run", kind, kinds)
    arguments = _fitting(context, inputs, decoded) | kinds[kind].options()
    discrete = tensor_spec.is_discrete(context.action_spec)
    if not heads:
        return ModelSpec(kind, arguments, None, discrete)
    assert context.task is not None
    arguments |= {
        "pixor_size": settings.observations.pixor_size,
        "reconstruct_pixor_state": pose,
        "perception_weight": settings.learning.perception_weight,
    }
    return ModelSpec(kind, arguments, dataclasses.asdict(View.of(context.task)), discrete)


def _fitting(context: Context, inputs: Sequence[str], decoded: Sequence[str]) -> dict[str, Any]:
    return {
        "input_names": list(inputs),
        "reconstruct_names": list(decoded),
        "obs_size": context.settings.observations.obs_size,
        "shapes": {n: context.observation_spec[n].shape.as_list() for n in (*inputs, *decoded)},
        "action_size": action_size(context.action_spec),
    }


class LatentModels:
    """What latent SAC can drive from."""

    def labels(self, settings: RunSettings, from_run: str | None) -> Sequence[str]:
        kind = settings.what.model_network_ctor_type
        spec = None if from_run is None else read_spec(from_run)
        if spec is None and kind not in (*WITHOUT_HEADS, "grid"):
            valid = [*WITHOUT_HEADS, "grid"]
            raise unknown_name("model_network_ctor_type for latent_sac", kind, valid)
        decoded = spec.arguments["reconstruct_names"] if spec else []
        if spec.view is None if spec else kind in WITHOUT_HEADS:
            return decoded
        if not drives(settings.what.env_name, settings.what.env_kwargs):
            raise UserError("A model with driving heads needs town-v0 or carla-v0.")
        pose = ["pixor_state"] if spec and spec.arguments["reconstruct_pixor_state"] else []
        return [*KINDS[spec.kind if spec else kind].model.label_names, *decoded, *pose]

    def build(
        self, context: Context, inputs: Sequence[str], masks: Sequence[str], from_run: str | None
    ) -> StoredModel:
        if from_run is not None:
            return _loaded(context, inputs, from_run)
        if context.settings.what.model_network_ctor_type in WITHOUT_HEADS:
            return StoredModel(model_spec(context, inputs, [*inputs, *masks], heads=False))
        if others := [name for name in inputs if name not in keys.SENSORS]:
            raise UserError(
                f"The grid model reads only sensors. Remove {others[0]!r} from input_names."
            )
        decoded = [name for name in (*inputs, *masks) if name in BIRDS_EYE_IMAGES]
        return StoredModel(model_spec(context, inputs, decoded, heads=True))

    def readout(self, model: LatentModel, name: str) -> Readout:
        if name == "state":
            return model.features
        if name != "route":
            raise unknown_name("LatentSacBuilder.readout", name, ["state", "route"])
        if not (isinstance(model, GridModel) and model.shows_route):
            raise UserError(
                "LatentSacBuilder.readout = 'route' needs the 'grid' model, decoding lidar or "
                "birdeye. Use that model, or the readout 'state'."
            )
        return functools.partial(route_features, model)


def _loaded(context: Context, inputs: Sequence[str], run_dir: str) -> StoredModel:
    stored = StoredModel.load(run_dir)
    spec = stored.spec
    if spec.kind == "single-frame":
        raise UserError(f"The model in {run_dir} has no memory. Start from a sequential one.")
    decoded = [n for n in spec.arguments["reconstruct_names"] if n in context.observation_spec]
    wanted = _fitting(context, inputs, decoded)
    if spec.view is not None and context.task is not None:
        wanted |= dataclasses.asdict(View.of(context.task))
        wanted["pixor_size"] = context.task.pixor_size
    held = spec.arguments | (spec.view or {})
    for name, value in wanted.items():
        if held[name] != value:
            raise UserError(
                f"The model in {run_dir} has {name} {held[name]}, and this run has {value}. "
                "Make them agree; step_seconds is dt × action_repeat."
            )
    return stored
