import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from stable_baselines3 import PPO
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import temporal_vendi as tv
from temporal_vendi.sb3 import TVSCallback


class Counter(gymnasium.Env):
    """Counts from 0 to `end`, in one array that it reuses."""

    action_space = gymnasium.spaces.Discrete(2)
    observation_space = gymnasium.spaces.Dict(count=gymnasium.spaces.Box(0, 9, (2,), np.float64))

    def __init__(self, end=3):
        self.end = end

    def reset(self, *, seed=None, options=None):
        self.count = np.zeros(2)
        return {"count": self.count}, {}

    def step(self, action):
        self.count += 1
        return {"count": self.count}, 1.0, bool(self.count[0] == self.end), False, {}


PAIR = [lambda: Counter(2), lambda: Counter(7)]


@pytest.mark.parametrize(
    "make",
    [
        *(lambda mode=mode: SyncVectorEnv(PAIR, autoreset_mode=mode) for mode in AutoresetMode),
        lambda: DummyVecEnv(PAIR),
        lambda: VecNormalize(DummyVecEnv(PAIR)),
    ],
)
def test_vector_episodes_are_whole_raw_and_unbiased(make):
    rollouts = tv.collect(make(), lambda _: np.zeros(2, int), 5, dims=[0])
    assert [episode.tolist() for episode in rollouts] == [list(range(n)) for n in (3, 8, 3, 8, 3)]
    assert rollouts.returns == [2, 7, 2, 7, 2]


def test_a_single_environment_keeps_its_final_state():
    assert tv.collect(Counter(), lambda _: 0, 2, key="count")[1][:, 0].tolist() == [0, 1, 2, 3]


def test_the_callback_logs_under_one_sigma_and_leaves_training_alone(tmp_path):
    def train(callback):
        model = PPO("MlpPolicy", "CartPole-v1", n_steps=64, n_epochs=1, seed=0, device="cpu")
        model.set_logger(configure(str(tmp_path), ["csv"]))
        return model.learn(192, callback=callback).policy.parameters_to_vector()

    plain = train(None)
    callback = TVSCallback(gymnasium.make("CartPole-v1"), every=64, episodes=8)
    np.testing.assert_array_equal(train(callback), plain)
    assert [step for step, _ in callback.history] == [64, 128, 192]
    assert len({result.sigma for _, result in callback.history}) == 1
    header = (tmp_path / "progress.csv").read_text().splitlines()[0].split(",")
    assert {"eval/tvs", "eval/tvs_mean_reward"} <= set(header)
