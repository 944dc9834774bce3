"""A policy gets its observations on the scale of its training, or it is refused."""

import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import NormalizeObservation
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import temporal_vendi as tv
from temporal_vendi.sb3 import TVSCallback


def pendulum():
    return gymnasium.make("Pendulum-v1", max_episode_steps=10)


def trained(env):
    return PPO("MlpPolicy", env, n_steps=32, batch_size=32, n_epochs=1, seed=0).learn(32)


def played(env, model):
    return np.array(tv.collect(env, model, 2, deterministic=True))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A model that is still in its VecNormalize, and the files of both."""
    folder = tmp_path_factory.mktemp("saved")
    model = trained(VecNormalize(DummyVecEnv([pendulum])))
    model.save(folder / "model.zip")
    model.get_env().save(folder / "statistics.pkl")
    return model, folder / "model.zip", folder / "statistics.pkl"


@pytest.mark.parametrize("own", [lambda: None, pendulum])
def test_a_model_loaded_without_its_statistics_is_refused(saved, own):
    with pytest.raises(ValueError, match="was trained under VecNormalize"):
        tv.collect(pendulum(), PPO.load(saved[1], own()), 2)


def test_the_callback_refuses_it_too(saved):
    model = PPO.load(saved[1], pendulum())
    with pytest.raises(ValueError, match="was trained under VecNormalize"):
        model.learn(32, TVSCallback(pendulum()), reset_num_timesteps=False)


def test_the_callback_refuses_it_when_the_timesteps_start_anew(saved):
    with pytest.raises(ValueError, match="was trained under VecNormalize"):
        PPO.load(saved[1], pendulum()).learn(32, TVSCallback(pendulum()))


def test_a_new_normaliser_is_no_substitute(saved):
    env = VecNormalize(DummyVecEnv([pendulum]))
    for given, own in [(env, None), (env, env), (pendulum(), env)]:
        with pytest.raises(ValueError, match="VecNormalize has seen no observations"):
            tv.collect(given, PPO.load(saved[1], own), 2)


def test_the_statistics_may_come_with_the_model_or_with_the_environment(saved):
    model, file, statistics = saved
    loaded = VecNormalize.load(statistics, DummyVecEnv([pendulum]))
    drifted = VecNormalize(DummyVecEnv([pendulum]))
    drifted.reset()
    mean, expected = drifted.obs_rms.mean.copy(), played(model.get_env(), model)
    for env, policy in [
        (pendulum(), model),
        (drifted, model),
        (loaded, PPO.load(file)),
        (pendulum(), PPO.load(file, loaded)),
    ]:
        np.testing.assert_allclose(played(env, policy), expected, atol=1e-6)
    np.testing.assert_array_equal(drifted.obs_rms.mean, mean)


def test_a_model_that_was_trained_without_statistics_is_refused_with_them(saved):
    with pytest.raises(ValueError, match="trained without VecNormalize"):
        tv.collect(VecNormalize.load(saved[2], DummyVecEnv([pendulum])), trained(pendulum()), 2)


class Far(gymnasium.Env):
    action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def __init__(self, space):
        self.observation_space = space

    def reset(self, **options):
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), 0.0, True, False, {}


@pytest.mark.parametrize(
    "space",
    [
        gymnasium.spaces.Box(-np.inf, np.inf, (2,), np.float64),
        gymnasium.spaces.Box(50, 60, (2,)),
        gymnasium.spaces.Dict(place=gymnasium.spaces.Box(50, 60, (2,))),
    ],
)
def test_an_off_policy_model_shows_it_by_its_last_observation(space, tmp_path):
    def loaded(env):
        policy = "MlpPolicy" if space.shape else "MultiInputPolicy"
        SAC(policy, env, buffer_size=10).learn(8).save(tmp_path / "model.zip")
        return SAC.load(tmp_path / "model.zip")

    assert len(tv.collect(Far(space), loaded(Far(space)), 2)) == 2
    with pytest.raises(ValueError, match="was trained under VecNormalize"):
        tv.collect(Far(space), loaded(VecNormalize(DummyVecEnv([lambda: Far(space)]))), 2)


def test_a_model_lends_the_statistics_of_gymnasiums_wrapper():
    model = trained(own := NormalizeObservation(pendulum()))
    before = copy.deepcopy(own.obs_rms)
    np.testing.assert_allclose(
        played(NormalizeObservation(pendulum()), model), played(own, model), atol=1e-6
    )
    np.testing.assert_equal(vars(own.obs_rms), vars(before))
    with pytest.raises(ValueError, match="trained under NormalizeObservation"):
        tv.collect(pendulum(), model, 2)


def test_a_function_is_refused_under_statistics_that_were_never_fitted():
    with pytest.raises(ValueError, match="NormalizeObservation has seen no observations"):
        tv.collect(NormalizeObservation(pendulum()), lambda _: np.zeros(1), 2)
