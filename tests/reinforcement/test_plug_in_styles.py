"""Plug-ins as people write them, which is not always as the tutorial does."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import gin
import pytest
import tensorflow as tf
import tf_keras
from tf_agents.agents.tf_agent import LossInfo

from interp_e2e_driving.agents import Rate, SacBuilder, job, make_builder
from interp_e2e_driving.config import gin_files
from interp_e2e_driving.networks import Head, LatentModel, Loss, Noise, Window
from interp_e2e_driving.outputs.model_videos import model_videos
from interp_e2e_driving.utils.errors import UserError
from perception_driving.networks import GridModel
from tests.reinforcement.synthetic import Copy, job_of, wages

if TYPE_CHECKING:
    from pathlib import Path


@dataclass(frozen=True)
class Patient(SacBuilder):
    gamma: float = 0.999
    notes: Path | None = None
    own_rate: Rate | None = None


class Undeclared(SacBuilder):
    tau = 0.5


class Layered(LatentModel):
    """It keeps two of the constructor's arguments, and has `heads` and a counter of its own."""

    imagine, decode = Copy.imagine, Copy.decode

    def __init__(self, input_names, reconstruct_names, **given):
        super().__init__(**given)
        self.heads = {name: tf_keras.layers.Dense(*self.shapes[name]) for name in input_names}

    def initial_state(self, batch_size):
        return {"seen": tf.zeros([batch_size, 2]), "age": tf.zeros([batch_size], tf.int32)}

    def observe(self, state, observation, action, first, noise=None):
        return {"seen": observation["state"], "age": state["age"] + 1}

    def loss(self, window, noise, carry, dtype=None):
        seen = window.observation["state"]
        error = tf.reduce_mean((self.heads["state"](seen) - seen) ** 2)
        return Loss({"error": error}, carry, {"seen": seen})


class Pay(Head):
    def __init__(self, model):
        super().__init__(model)
        self.layer = tf_keras.layers.Dense(1)

    def loss(self, model, states, window):
        return {"pay": tf.reduce_mean((self.layer(states["seen"])[..., 0] - window.reward) ** 2)}


class Unreduced(Head):
    def loss(self, model, states, window):
        return {"pay": window.reward}


class NoType(Copy):
    def loss(self, window, noise, carry):
        return super().loss(window, noise, carry)


class TermsAlone(Copy):
    def loss(self, *args):
        return super().loss(*args)[0]


class CarriesItsAction(Copy):
    def initial_carry(self, batch_size):
        return {"action": tf.zeros([batch_size, 1])}


class Closed(GridModel):
    def __init__(self, input_names, reconstruct_names):
        super().__init__(input_names, reconstruct_names)


def job_with(model, *heads, agent="perception", bindings=()):
    heads = [f"{__name__}:{head}" for head in heads]
    chosen = f"train_eval.model_network_ctor_type = '{__name__}:{model}'"
    return job_of(agent, chosen, f"train_eval.heads = {heads}", *bindings)


def builder_of(name, *bindings):
    gin.clear_config()
    gin_files.load([], [f"train_eval.agent_name = '{__name__}:{name}'", *bindings])
    return make_builder(f"{__name__}:{name}")


@pytest.mark.parametrize(
    ("agent", "xla"),
    [
        ("perception", True),
        ("latent_sac", False),
        pytest.param("latent_sac", True, marks=pytest.mark.slow),
    ],
)
def test_keras_layers_have_their_weights_before_the_first_checkpoint_and_learn(
    agent, xla, tmp_path, monkeypatch
):
    if xla:  # as with a card, to which batches are sent ahead
        monkeypatch.setattr("interp_e2e_driving.agents.job.Context.gpu", "/CPU:0")
    made = job_with("Layered", "Pay", agent=agent, bindings=[f"train_eval.xla = {xla}"])
    weights = made.agent.learner.model.trainable_variables
    before = [weight.numpy() for weight in weights]
    assert len(before) == 4
    made.start(wages(tmp_path))
    made.train()
    made.stop()
    assert all((weight.numpy() != old).any() for weight, old in zip(weights, before, strict=True))


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (["NoType"], r"must define loss\(self, window, noise, carry, dtype\)"),
        (["TermsAlone"], r"TermsAlone.loss must return Loss\("),
        (["Copy", "Pay"], r"Copy.loss must return Loss\("),
        (["Layered", "Unreduced"], "Unreduced.loss must be a dict of scalars"),
        (["CarriesItsAction"], "'action' in CarriesItsAction.initial_carry is taken"),
        (["Closed"], r"take \*\*options"),
    ],
)
def test_a_model_that_cannot_work_is_refused_before_anything_is_collected(parts, words):
    with pytest.raises(UserError, match=words):
        job_with(*parts)


def test_a_model_that_decodes_nothing_has_no_videos():
    model = Copy()
    model.input_names = model.reconstruct_names = ("camera",)
    window = Window({"camera": tf.zeros([1, 2, 8, 8, 3])}, None, tf.zeros([1, 2], tf.bool))
    assert model_videos(model, window, Noise((0, 0))) == {}


def test_a_builders_bindings_reach_its_subclass_and_the_operative_config_repeats_them(tmp_path):
    bindings = ("SacBuilder.width = 16", "SacBuilder.gamma = 0.5", "SacBuilder.tau = 0.1")
    builder = builder_of("Patient", *bindings, "Patient.tau = 0.2", "Patient.notes = 'here'")
    assert (builder.width, builder.gamma, builder.tau) == (16, 0.999, 0.2)
    (tmp_path / "again.gin").write_text(gin.operative_config_str())
    assert builder_of("Patient", f"include '{tmp_path}/again.gin'") == builder
    with pytest.raises(UserError, match=r"Patient\.own_rate"):
        builder_of("Patient", "Patient.own_rate = -1")


def test_a_default_that_python_ignores_is_named(monkeypatch):
    said = []
    monkeypatch.setattr(job._LOG, "warning", lambda *parts: said.append(parts[1:]))
    builder_of("Patient")
    builder_of("Undeclared")
    assert said == [("tau", "Undeclared")]


@pytest.mark.parametrize(
    ("extra", "logged"), [((), {"loss"}), ({"a_loss": 2.0}, {"loss", "a_loss"})]
)
def test_an_agent_may_report_its_terms_in_a_dict_or_not_at_all(extra, logged, tmp_path):
    made = job_of("dqn", "*.lstm_size = 0", discrete=True)
    made.agent.train = lambda experience: LossInfo(tf.constant(1.0), extra)
    made.start(wages(tmp_path, discrete=True))
    assert set(made.train()) == logged
