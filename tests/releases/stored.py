"""What a release stores, and what is read from it. All of it goes through public names.

Run as a script, with a release's checkout as PYTHONPATH, this records that release:
`python tests/releases/stored.py tests/training/stored_runs/VERSION`. Never change a recording.
"""

import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import gymnasium
import numpy as np

from interp_e2e_driving.datasets import Dataset, DriveWriter, RecordedFrame

STORED = Path(__file__).resolve().parents[1] / "training" / "stored_runs"

_ALL = """
train_eval.num_iterations = 60
train_eval.initial_collect_steps = 40
train_eval.batch_size = 4
train_eval.model_batch_size = 2
train_eval.model_learning_rate = 5e-3
train_eval.sequence_length = 2
train_eval.log_interval = 30
train_eval.num_eval_episodes = 1
train_eval.num_images_per_summary = 0
"""
_TOWN = """
train_eval.obs_size = 32
load_town_env.number_of_vehicles = 150
load_town_env.max_time_episode = 7
"""
_PENDULUM = """
train_eval.env_name = 'Pendulum-v1'
train_eval.env_kwargs = {'max_episode_steps': 10}
"""
_PUBLISHED = "{0}.base_depth = 1\n{0}.latent1_size = 2\n{0}.latent2_size = 6\n"
RUNS = {
    "town-v0/collect": f"""{_TOWN}
include 'agents/perception.gin'
{_PUBLISHED.format("PixorSLMHierarchical")}
train_eval.extra_names = ['birdeye', 'vh_clas', 'vh_regr']
train_eval.num_iterations = 0
train_eval.num_eval_episodes = 0
""",
    "town-v0/from_data": f"""
train_eval.obs_size = 32
train_eval.dataset_dir = ['town-v0/collect', 'drives']
train_eval.dataset_eval_share = 0.3
train_eval.reconstruct_names = []
{_PUBLISHED.format("PixorSLMHierarchical")}
""",
    "town-v0/latent_sac": f"""{_TOWN}
include 'agents/latent_sac.gin'
train_eval.input_names = ['camera', 'lidar', 'odometry']
train_eval.model_network_ctor_type = 'grid'
train_eval.initial_model_train_steps = 50
GridModel.width = 8
GridModel.latent_size = 2
GridModel.place_count = 16
GridModel.route_weight = 150.0
LatentSacBuilder.width = 8
LatentSacBuilder.model_optimizer = 'muon'
LatentSacBuilder.readout = 'route'
LatentSacBuilder.scripted_start = True
LatentSacBuilder.cache_size = 16
""",
    "Pendulum-v1/latent_sac": f"""{_PENDULUM}
train_eval.agent_name = 'latent_sac'
LatentSacBuilder.width = 8
{_PUBLISHED.format("SequentialLatentModelHierarchical")}
""",
    "Pendulum-v1/sac": f"""{_PENDULUM}
train_eval.agent_name = 'sac'
SacBuilder.width = 8
SacBuilder.lstm_size = 4
SacBuilder.standardize = True
SacBuilder.actor_learning_rate = 5e-3
""",
    "Pendulum-v1/ppo": f"""{_PENDULUM}
train_eval.agent_name = 'ppo'
train_eval.collect_steps_per_iteration = 16
train_eval.num_iterations = 5
PpoBuilder.width = 8
PpoBuilder.lstm_size = 4
PpoBuilder.learning_rate = 5e-3
""",
}


def write_drives(folder):
    """Three made-up drives along a curve, beside two vehicles."""
    writer = DriveWriter(folder, place="campus", camera_fov_deg=90, lidar_bin=1.0)
    ground = np.random.RandomState(0).uniform([-12, -16, 0], [20, 16, 2], (300, 3))
    image = np.indices((24, 40, 3)).sum(0).astype(np.uint8)
    for drive in range(3):
        writer.add_drive(
            RecordedFrame(
                (0.5 * t, drive, 0.02 * t),
                [[8 + 0.3 * t, 3, 0.1, 2.2, 0.9], [-4, drive - 5, 1.5, 2.5, 1.0]],
                ["van", 7],
                camera=image * (t + 1) // 2,
                lidar=ground - [0.5 * t, 0, 0],
                action=(1.0, 0.02 * drive),
            )
            for t in range(4 + drive)
        )


def frames_of(folders):
    """Every frame of a data set, and how it splits."""
    dataset = Dataset(folders)
    episodes = [dataset.read(episode).frames for episode in dataset.episodes]
    frames = {key: np.concatenate([episode[key] for episode in episodes]) for key in episodes[0]}
    held_out = [dataset.episodes.index(episode) for episode in dataset.split(0.3).held_out]
    return frames | {"held_out": np.array(held_out)}


def default_episode():
    """The first steps of the town as it is when nothing is set."""
    with gymnasium.make("interp_e2e_driving.environments:town-v0") as env:
        steps = [env.reset(seed=0)[0] | {"reward": 0.0}]
        for _ in range(12):
            observation, reward, *_ = env.step(np.array([2.0, 0.05], np.float32))
            steps.append(observation | {"reward": reward})
    return {key: np.stack([step[key] for step in steps[::4]]) for key in steps[0]}


def inputs_for(run):
    """The start of an episode that this run could have met. Two of them keep no replay."""
    dataset = Dataset(run.with_name({"from_data": "collect", "ppo": "sac"}.get(run.name, run.name)))
    frames = dataset.read(dataset.episodes[0]).frames
    inputs = {key.removeprefix("observation/"): values[:5] for key, values in frames.items()}
    return inputs | {"first": inputs["step_type"] == 0}


def export_outputs(run, inputs):
    import tensorflow as tf

    model = tf.saved_model.load(str(run / "export"))
    step = model.signatures.get("act") or model.signatures["observe"]
    names = [name for name in step.structured_input_signature[1] if not name.startswith("state_")]
    state, steps = model.signatures["initial_state"](), []
    for t in range(len(inputs["first"])):
        steps.append(step(**state, **{n: tf.constant(inputs[n][t : t + 1]) for n in names}))
        state = {name: steps[-1].pop(name) for name in state}
    return {name: np.concatenate([step[name] for step in steps]) for name in steps[0]}


def perceiver_outputs(run, inputs):
    from perception_driving.inference import Perceiver

    perceiver, steps = Perceiver.load(run), []
    for t, action in enumerate(inputs["action"]):
        seen = perceiver.step({name: inputs[name][t] for name in perceiver.input_names}, action)
        # Further down, scores lie so close that another processor may order them otherwise.
        surest = {name: getattr(seen, name)[:1] for name in ("boxes", "scores", "velocities")}
        steps.append(surest | {name: getattr(seen, name) for name in ("roadmap", "pose", "speed")})
    known = [name for name, value in steps[0].items() if value is not None]
    return {name: np.stack([step[name] for step in steps]) for name in known}


def _train(name):
    Path("tiny.gin").write_text(_ALL + RUNS[name])
    flags = ["--gin_file=tiny.gin", "--root_dir=.", f"--experiment_name={Path(name).name}"]
    start = "import sys, train_eval; sys.argv[0] = 'train-eval'; sys.exit(train_eval.main())"
    subprocess.run([sys.executable, "-c", start, *flags], check=True)
    for path in [Path("tiny.gin"), *Path(name).glob("events.*"), Path(name, "report.html")]:
        path.unlink(missing_ok=True)  # they name the machine, and nothing reads them back


def _record_folders(target):
    target.mkdir()
    write_drives("drives")
    for name in RUNS:
        _train(name)
    shutil.make_archive(str(target / "folders"), "xztar", owner="root", group="root")


def _record_outputs(target):
    shutil.copytree(STORED / "format-1", "town-v0/format-1")
    outputs = {"default episode": default_episode()}
    for folders in ("drives", "town-v0/collect", "town-v0/collect+drives"):
        outputs[folders] = frames_of(folders.split("+"))
    for specs in Path().glob("*/*/export/specs.json"):
        run = specs.parents[1]
        outputs[f"{run} inputs"] = inputs = inputs_for(run)
        outputs[f"{run} export"] = export_outputs(run, inputs)
        if json.loads((run / "run.json").read_text())["data"]["task"]:
            outputs[f"{run} perceiver"] = perceiver_outputs(run, inputs)
    flat = {f"{part}:{key}": x for part, arrays in outputs.items() for key, x in arrays.items()}
    np.savez_compressed(target / "outputs.npz", **flat)


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        _record_folders(folder)
        _record_outputs(folder)
