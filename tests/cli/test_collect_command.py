import sys

import gymnasium
import numpy as np
import pytest
import sb3_contrib
import stable_baselines3
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

import temporal_vendi as tv
from temporal_vendi.collecting.models import ALGORITHMS

CARTPOLE = ("--env", "CartPole-v1", "-o", "out.npz", "--episodes", 2)


class Masked(gymnasium.Wrapper):
    def action_masks(self):
        return np.array([True, False])


@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_algorithm_is_told_from_its_file(tvs, name):
    is_discrete = "DQN" in name or name == "MaskablePPO"
    env = "CartPole-v1" if is_discrete else "Pendulum-v1"
    options = {} if name in ("A2C", "ARS") or name.endswith("PO") else {"buffer_size": 10}
    kind = getattr(stable_baselines3, name, None) or getattr(sb3_contrib, name)
    model = kind("MlpLstmPolicy" if "Recurrent" in name else "MlpPolicy", env, **options)
    model.save("model.zip")
    wrapper = ["--wrapper", "test_collect_command.Masked"] * (name == "MaskablePPO")
    shared = "--episodes", 1, "--deterministic", "--env-kwargs", '{"max_episode_steps": 8}'
    tvs("collect", "model.zip", "--env", env, "-o", "out.npz", *shared, *wrapper)
    own = gymnasium.make(env, max_episode_steps=8)
    expected = tv.collect(Masked(own), model, 1, deterministic=True)
    np.testing.assert_allclose(tv.load("out.npz"), expected, atol=1e-5)


def test_a_normalised_model_needs_its_statistics(tvs):
    scaled = VecNormalize(DummyVecEnv([lambda: gymnasium.make("CartPole-v1")]))
    model = PPO("MlpPolicy", VecFrameStack(scaled, 2), n_steps=64, n_epochs=1, seed=0).learn(64)
    model.save("model.zip")
    scaled.save("vecnormalize.pkl")
    bare = "collect", "model.zip", *CARTPOLE, "--frame-stack", 2
    assert "--vec-normalize vecnormalize.pkl" in tvs(*bare, status=2)
    given = "collect", "model.zip", *CARTPOLE, "--vec-normalize", "vecnormalize.pkl"
    assert "--frame-stack" in tvs(*given, status=2)
    tvs(*given, "--frame-stack", 2)
    for read, expected in zip(
        tv.load("out.npz"), tv.collect(model.get_env(), model, 2), strict=True
    ):
        np.testing.assert_array_equal(read, expected)


def test_a_model_whose_rewards_alone_were_normalised_needs_no_statistics(tvs):
    scaled = VecNormalize(DummyVecEnv([lambda: gymnasium.make("CartPole-v1")]), norm_obs=False)
    model = PPO("MlpPolicy", scaled, n_steps=64, n_epochs=1, seed=0).learn(64)
    model.save("model.zip")
    assert "--vec-normalize none" in tvs("collect", "model.zip", *CARTPOLE, status=2)
    tvs("collect", "model.zip", *CARTPOLE, "--vec-normalize", "none")
    assert tv.load("out.npz").returns == tv.collect(scaled, model, 2).returns


def test_an_off_policy_model_is_refused_beside_statistics(tvs):
    scaled = VecNormalize(DummyVecEnv([lambda: gymnasium.make("CartPole-v1")]))
    stable_baselines3.DQN("MlpPolicy", scaled, buffer_size=10, seed=0).learn(8).save("model.zip")
    scaled.save("vecnormalize.pkl")
    assert "trained under VecNormalize" in tvs("collect", "model.zip", *CARTPOLE, status=2)


def test_a_missing_sb3_contrib_is_named(tvs, monkeypatch):
    sb3_contrib.TRPO("MlpPolicy", "CartPole-v1").save("model.zip")
    monkeypatch.setitem(sys.modules, "sb3_contrib", None)
    message = tvs("collect", "model.zip", *CARTPOLE, status=2)
    assert "is a TRPO model, which needs sb3-contrib: run pip install sb3-contrib" in message


def test_the_help_says_that_a_model_runs_code(tvs, capsys):
    with pytest.raises(SystemExit):
        tvs("collect", "--help")
    assert "runs the code that is pickled" in " ".join(capsys.readouterr().out.split())


def test_what_is_no_model_is_refused(tvs):
    np.savez("data.npz", np.zeros(3))
    assert "not a model" in tvs("collect", "data.npz", *CARTPOLE, status=2)
