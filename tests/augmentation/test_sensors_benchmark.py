import numpy as np
import tensorflow as tf

from interp_e2e_driving.collection import Episode, EpisodeSummary
from interp_e2e_driving.environments.driving import objects
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.replay import PackedFrames
from perception_driving.filtering import SceneFilter
from perception_driving.networks.perception_model import PerceptionModel, View
from perception_driving.tools import sensors_benchmark

SHAPES = {"camera": (8, 8, 3), "lidar": (8, 8, 3)}
CARS = np.float32([[5, 0, 0, 2, 1], [5, 5, 0, 2, 1], [-5, 0, 0, 2, 1], [-5, 5, 0, 2, 1]])


class Fussy(PerceptionModel):
    """Finds a car each for a bright picture, any picture, a recorded camera, and a lidar."""

    input_names, reconstruct_names, action_size, view = tuple(SHAPES), (), 2, View()
    optional_names, candidate_share = ("recorded",), 1.0
    imagine = decode = loss = None

    def initial_state(self, batch_size):
        return {"found": tf.zeros([batch_size, 4])}

    def observe(self, state, observation, action, first, noise=None):
        camera, lidar = (observation[name][:, 0, 0, 0] for name in SHAPES)
        found = [camera > 30, camera > 0, observation["recorded"][:, 0] > 0, lidar > 0]
        return {"found": tf.cast(tf.stack(found, 1), tf.float32)}

    def perceive(self, state):
        return {"scores": state["found"], "boxes": CARS + 0 * state["found"][..., None]}


def test_each_fault_reaches_the_model_and_leaves_the_episode_whole():
    frame = {name: np.full(shape, 200, np.uint8) for name, shape in SHAPES.items()}
    frame["vehicles"] = np.column_stack([np.ones(4), np.arange(4), CARS, np.ones((4, 3))])
    frame["recorded"] = objects.recorded(pose=False)
    frames = {f"observation/{name}": np.stack([x] * 12) for name, x in frame.items()}
    episodes = [Episode(0, PackedFrames.pack(frames), EpisodeSummary(0.0, 11, {}))]
    scene_filter = SceneFilter(Fussy(), SHAPES)
    scores = {
        name: sensors_benchmark.score(scene_filter, episodes, fault, BirdsEye(64))["ap_0.5"]
        for name, fault in sensors_benchmark.faults(list(SHAPES), 0.15).items()
    }
    camera = {"camera_dimmed": 0.75, "camera_black": 0.5, "camera_missing": 0.25}
    assert scores == {"intact": 1.0, "lidar_missing": 0.75, **camera}
    assert list(sensors_benchmark.faults(["heights", "odometry"], 0.15)) == ["intact"]
