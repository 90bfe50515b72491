"""Where the modules and names of earlier releases are now. The old ones still import."""

from interp_e2e_driving.utils.aliases import Aliases

_MODULES = {
    "agents.model_learner": "agents.world_model",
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
    "networks.recurrent": "networks.actor_critic",
    "training.feeds": "training.simulator_experience",
    "training.model_training": "agents.world_model",
    "training.reinforcement": "agents",
    "training.reinforcement.job": "agents.reinforcement",
    "training.reinforcement.latent_sac": "agents.latent_sac.builder",
    "training.reinforcement.model_free": "agents agents.reinforcement networks.actor_critic",
    "training.simulators": "training.simulator_experience",
    "training.sources": "training.simulator_experience training.dataset_experience",
    "training.export": "outputs.export",
    "training.gin_files": "config.gin_files",
    "training.inputs": "agents.inputs",
    "training.job": "agents.job",
    "training.loaders": "config.loaders",
    "training.metrics": "outputs.metrics",
    "training.model_videos": "outputs.model_videos",
    "training.py_environment": "config.py_environment",
    "training.reconstructions": "agents.reconstructions",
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
_NAMES = {
    **dict.fromkeys(("ModelFreeBuilder", "ReinforcementBuilder"), "OffPolicyBuilder"),
    **dict.fromkeys(("Feed", "Source"), "Experience"),
    **dict.fromkeys(("LiveFeed", "SimulatorSource"), "SimulatorExperience"),
    "DatasetSource": "DatasetExperience",
    "Lane": "StreamWriter",
    "Readout": "ValueNetwork",
    "Shape": "NetworkSize",
    "SoftBuilder": "SacBuilder",
    "Track": "EpisodeRecorder",
    "What": "Experiment",
}

ALIASES = Aliases(
    "interp_e2e_driving",
    {
        old: " ".join(f"interp_e2e_driving.{home}" for home in homes.split())
        for old, homes in _MODULES.items()
    },
    _NAMES,
)
