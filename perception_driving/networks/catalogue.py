"""Gives the perception models their names and gin bindings, and loads a trained one."""

from pathlib import Path

from interp_e2e_driving.agents import MODELS, READOUTS
from interp_e2e_driving.agents.models import (
    PRETRAINED,
    WITH_DRIVING_HEADS,
    ModelSpec,
    StoredModel,
    bindable,
    read_spec,
)
from interp_e2e_driving.utils.errors import UserError
from perception_driving import pretrained
from perception_driving.networks import GridModel, ObjectModel, PerceptionModel, SingleFrameModel
from perception_driving.networks.grid.route_readout import route_features
from perception_driving.networks.sequential_latent_pixor_network import (
    PixorSLMHierarchical,
    PixorSLMNonHierarchical,
)

__all__ = ["ModelSpec", "StoredModel", "bindable", "load_model", "read_spec"]

_BIRDS_EYE = ("width", "blocks", "place_count", "place_spacing", "classes")
MODELS["grid"] = bindable(
    GridModel,
    *_BIRDS_EYE,
    "latent_size",
    "kl_weight",
    "blackout_rate",
    "route_weight",
    "reads_action",
    "forecasts",
)
MODELS["single-frame"] = bindable(SingleFrameModel, *_BIRDS_EYE)
MODELS["objects"] = bindable(ObjectModel, "width", "latent_size", "slots", "training_slots")
WITH_DRIVING_HEADS["hierarchical"] = bindable(
    PixorSLMHierarchical, "base_depth", "latent1_size", "latent2_size", "reads_action"
)
WITH_DRIVING_HEADS["non-hierarchical"] = bindable(
    PixorSLMNonHierarchical, "base_depth", "latent_size", "reads_action"
)
READOUTS["route"] = route_features
PRETRAINED["street"] = pretrained.STREET


def load_model(run_dir: str | Path) -> tuple[ModelSpec, PerceptionModel]:
    """The newest model of a perception run, or the bundled one for `street`."""
    stored = StoredModel.load(run_dir)
    if not isinstance(stored.model, PerceptionModel):
        raise UserError(f"The model in {run_dir} has no driving heads. Use its export/ instead.")
    return stored.spec, stored.model
