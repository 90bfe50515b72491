"""Detection, tracking, mapping and localization from a sequential latent model."""

from interp_e2e_driving.utils.aliases import Aliases

# Where the modules and names of earlier releases are now. The old ones still import.
_MODULES = {
    "agents.latent_models": "interp_e2e_driving.agents.models",
    "benchmarks": "interp_e2e_driving.tools.benchmarks",
    "benchmarks.perceiver": "perception_driving.tools.perceiver_benchmark",
    "bindings": "interp_e2e_driving.config.bindings perception_driving.experiment",
    "evaluation.files": "interp_e2e_driving.outputs.evaluation_files",
    "reports": "interp_e2e_driving.outputs.report interp_e2e_driving.training",
    "reports.__main__": "interp_e2e_driving.tools.report",
    "reports.evaluations": "interp_e2e_driving.outputs.report.stored",
    "reports.scalars": "interp_e2e_driving.outputs.report.stored",
    "sweeps": "interp_e2e_driving.tools.sweeps",
    "sweeps.hparams": "interp_e2e_driving.tools.sweeps.tables",
}
_NAMES: dict[str, str] = {}

Aliases(__name__, _MODULES, _NAMES).install()
