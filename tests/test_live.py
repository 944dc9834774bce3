import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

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
    assert {"eval/tvs", "eval/tvs_low", "eval/tvs_high", "eval/tvs_mean_reward"} <= set(header)


class Echo(gymnasium.Env):
    """Shows the time and the last action. Only the action time % 3 is legal."""

    observation_space = gymnasium.spaces.Box(-9, 9, (2,), np.float32)
    shared_spaces = gymnasium.spaces.Box(-9, 9, (1,)), gymnasium.spaces.Discrete(3)

    def __init__(self, end=4, discrete=True):
        self.end, self.action_space = end, self.shared_spaces[discrete]

    def reset(self, *, seed=None, options=None):
        self.time = 0
        return np.float32([0, 0]), {}

    def step(self, action):
        self.time += 1
        return np.float32([self.time, np.ravel(action)[0]]), 0.0, self.time == self.end, False, {}

    def action_masks(self):
        return np.arange(3) == self.time % 3


SHAPES = {
    "single": lambda makers: makers[0](),
    "sb3": DummyVecEnv,
    **{m.value: lambda makers, m=m: SyncVectorEnv(makers, autoreset_mode=m) for m in AutoresetMode},
}


@pytest.fixture(params=SHAPES)
def echoes(request):
    """Copies of unequal length, so that their episodes start at different times."""
    return lambda **options: SHAPES[request.param]([lambda n=n: Echo(n, **options) for n in (4, 7)])


def test_a_maskable_model_takes_only_legal_actions(echoes):
    for episode in tv.collect(echoes(), MaskablePPO("MlpPolicy", Echo()), 6):
        assert episode[1:, 1].tolist() == [t % 3 for t in range(len(episode) - 1)]


def test_a_maskable_model_is_refused_without_masks():
    with pytest.raises(ValueError, match="action_masks"):
        tv.collect("CartPole-v1", MaskablePPO("MlpPolicy", "CartPole-v1"), 1)


def test_a_recurrent_model_remembers_an_episode_and_no_more(echoes):
    model = RecurrentPPO("MlpLstmPolicy", env := Echo(7, discrete=False), seed=0)
    states, memory = [env.reset()[0]], None
    for _ in range(7):
        action, memory = model.predict(states[-1], memory, deterministic=True)
        states.append(env.step(action)[0])
    for episode in tv.collect(echoes(discrete=False), model, 6, deterministic=True):
        np.testing.assert_allclose(episode, states[: len(episode)], rtol=1e-3, atol=1e-7)


def test_gsde_draws_noise_once_an_episode(echoes):
    model = PPO("MlpPolicy", Echo(discrete=False), use_sde=True, seed=0)
    for weights in model.policy.mlp_extractor.parameters():  # so that only the noise moves it
        weights.data.fill_(0 if weights.ndim > 1 else 0.1)
    actions = [episode[1:, 1] for episode in tv.collect(echoes(discrete=False), model, 8)]
    assert all(np.ptp(own) < 1e-5 for own in actions)
    assert len({own[0] for own in actions}) == 8


@pytest.mark.parametrize(
    ("algorithm", "discrete", "options"),
    [
        (DQN, True, {"learning_starts": 8, "exploration_final_eps": 0.5}),
        (SAC, False, {"learning_starts": 8, "batch_size": 4, "use_sde": True, "train_freq": 6}),
        (PPO, False, {"n_steps": 16, "batch_size": 16, "use_sde": True}),
    ],
)
def test_the_callback_changes_no_algorithms_training(algorithm, discrete, options):
    def train(callback):
        model = algorithm("MlpPolicy", Echo(discrete=discrete), seed=0, **options)
        return model.learn(32, callback=callback)

    watched = train(TVSCallback(Echo(discrete=discrete), sigma=1, every=10, episodes=4))
    np.testing.assert_array_equal(
        *(m.policy.parameters_to_vector() for m in (watched, train(None)))
    )
    first, second = (tv.collect(Echo(discrete=discrete), watched, 8) for _ in range(2))
    np.testing.assert_array_equal(first, second)


def test_the_callback_checks_its_set_up_before_training():
    def stacked():
        return VecFrameStack(VecNormalize(DummyVecEnv([Echo])), 2)

    shared = Echo()
    for training, own, cause in [
        (shared, shared, "an environment of its own"),
        (stacked(), stacked(), "outermost"),
        (stacked(), VecFrameStack(DummyVecEnv([Echo]), 2), "outermost"),
    ]:
        model = PPO("MlpPolicy", training)
        with pytest.raises(ValueError, match=cause):
            model.learn(100, TVSCallback(own))
        assert model.num_timesteps == 0
