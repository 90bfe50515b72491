"""Where the modules and names of earlier releases are now. The old ones still import."""

from interp_e2e_driving.utils.aliases import Aliases

_MODULES = {
    "benchmarks": "tools.benchmarks",
    "collection.batch": "collection.simulation",
    "collection.lane": "collection.stream_writer",
    "collection.process_group": "utils.processes",
    "collection.track": "collection.recorder collection.simulation collection.messages",
    "datasets.__main__": "tools.dataset",
    "doctor": "tools.doctor",
    "doctor.checks": "tools.doctor.__main__",
    "doctor.finding": "tools.doctor.probing",
    "training.actor": "agents.actor",
    "training.export": "outputs.export",
    "training.gin_files": "config.gin_files",
    "training.inputs": "agents.inputs",
    "training.job": "agents.job",
    "training.loaders": "config.loaders",
    "training.metrics": "outputs.metrics",
    "training.model_training": "agents.model_training",
    "training.model_videos": "outputs.model_videos",
    "training.py_environment": "config.py_environment",
    "training.reconstructions": "agents.reconstructions",
    "training.reinforcement": "agents.reinforcement",
    "training.replay_buffer": "agents.replay_buffer",
    "training.robot_loaders": "config.robot_loaders",
    "training.run_folder": "outputs.run_folder",
    "training.scripted": "config.scripted",
    "training.settings": "config.settings",
    "training.signatures": "config.signatures",
    "training.stretches": "agents.stretches",
    "training.wandb_mirror": "outputs.wandb_mirror",
    "utils.output": "utils.processes",
}
_NAMES = {"Lane": "StreamWriter", "Track": "EpisodeRecorder"}

ALIASES = Aliases(
    "interp_e2e_driving",
    {
        old: " ".join(f"interp_e2e_driving.{home}" for home in homes.split())
        for old, homes in _MODULES.items()
    },
    _NAMES,
)
