import random
from contextlib import closing

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import FrameStackObservation, NormalizeObservation, NormalizeReward
from gymnasium.wrappers.vector import DictInfoToList
from minigrid.wrappers import FlatObsWrapper, ImgObsWrapper
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack, VecNormalize

import temporal_vendi as tv
from temporal_vendi.collecting.environments import make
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


def fitted(normaliser):
    normaliser.reset()
    return normaliser


@pytest.mark.parametrize(
    "make",
    [
        *(lambda mode=mode: SyncVectorEnv(PAIR, autoreset_mode=mode) for mode in AutoresetMode),
        lambda: DummyVecEnv(PAIR),
        *(lambda m=m: DictInfoToList(SyncVectorEnv(PAIR, autoreset_mode=m)) for m in AutoresetMode),
        lambda: fitted(VecNormalize(DummyVecEnv(PAIR))),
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


def stacked():
    return VecFrameStack(VecNormalize(DummyVecEnv([Echo])), 2)


def test_the_callback_checks_its_set_up_before_training():
    shared = Echo()
    for training, own, cause in [
        (shared, shared, "an environment of its own"),
        (stacked(), VecFrameStack(DummyVecEnv([Echo]), 2), "in the same place"),
        (VecFrameStack(DummyVecEnv([Echo]), 2), Echo(), "frame stack"),
        (NormalizeObservation(Echo()), Echo(), "trained under NormalizeObservation"),
        (Echo(), NormalizeObservation(Echo()), "wrap both alike"),
        (Echo(), VecNormalize(DummyVecEnv([Echo])), "wrap both alike"),
    ]:
        model = PPO("MlpPolicy", training)
        with pytest.raises(ValueError, match=cause):
            model.learn(100, TVSCallback(own))
        assert model.num_timesteps == 0


class Screen(Echo):
    observation_space = gymnasium.spaces.Box(0, 255, (36, 36, 3), np.uint8)

    def reset(self, **options):
        return self.drawn(super().reset(**options)[0]), {}

    def step(self, action):
        state, *rest = super().step(action)
        return self.drawn(state), *rest

    def drawn(self, state):
        frame = np.zeros((36, 36, 3), np.uint8)
        frame[int(8 * state[0]), int(12 * state[1]), 0] = 255
        return frame


@pytest.mark.parametrize(
    ("policy", "make"),
    [
        ("MlpPolicy", stacked),
        ("CnnPolicy", Screen),
        ("MlpPolicy", lambda: NormalizeObservation(Echo())),
    ],
)
def test_the_callback_scores_wrapped_and_image_environments(policy, make):
    callback = TVSCallback(make(), every=16, episodes=8)
    PPO(policy, make(), n_steps=16, batch_size=16, n_epochs=1).learn(32, callback)
    assert [step for step, _ in callback.history] == [16, 32]


def test_a_graph_grows_with_the_states_that_are_visited():
    lake = gymnasium.make("FrozenLake-v1")
    callback = TVSCallback(lake, tv.GraphDistance.fit([np.array([0, 1])]), 2.0, every=16)
    PPO("MlpPolicy", "FrozenLake-v1", n_steps=16, batch_size=16, seed=0).learn(16, callback)
    assert callback.history[0][1].value > 1


def wrapped(end=4):
    scaled = NormalizeObservation(Paid(end))
    scaled.obs_rms.update(np.eye(2))
    return FrameStackObservation(NormalizeReward(scaled), 3)


class Paid(Echo):
    def step(self, action):
        state, _, *rest = super().step(action)
        return state, 7.0, *rest


@pytest.mark.parametrize("shape", SHAPES)
def test_what_happened_is_recorded_beneath_the_wrappers(shape):
    env = SHAPES[shape]([wrapped, lambda: wrapped(7)])
    rollouts = tv.collect(env, lambda _: 2 if shape == "single" else np.full(2, 2), 5)
    for episode, actions, rewards in zip(rollouts, rollouts.actions, rollouts.rewards, strict=True):
        assert episode.tolist() == [[0, 0]] + [[t, 2] for t in range(1, len(episode))]
        assert (actions.tolist(), rewards.tolist()) == (
            [2] * len(actions),
            [7] * (len(episode) - 1),
        )


def test_wrappers_in_another_process_are_refused():
    with closing(AsyncVectorEnv([wrapped])) as env, pytest.raises(ValueError, match="process"):
        tv.collect(env, lambda _: np.zeros(1, int), 1)


@pytest.mark.parametrize("shape", SHAPES)
def test_repeats_share_their_start(shape):
    env = SHAPES[shape]([lambda: gymnasium.make("CartPole-v1")] * 2)
    rollouts = tv.collect(env, lambda _: 0 if shape == "single" else np.zeros(2, int), 6, repeats=2)
    starts = [gymnasium.make("CartPole-v1").reset(seed=k)[0] for k in rollouts.labels["reset_seed"]]
    np.testing.assert_array_equal([episode[0] for episode in rollouts], starts)
    assert rollouts.labels["reset_seed"] == [0, 0, 1, 1, 2, 2]


def test_an_ant_keeps_its_place_and_its_goal():
    with make("AntMaze_UMaze-v5", max_episode_steps=3) as env:
        rollouts = tv.collect(env, lambda _: np.zeros(8), 2)
        first = env.reset(seed=0)[0]
    assert set(first["achieved_goal"]) <= set(rollouts[0][0])
    assert not set(first["desired_goal"]) & set(rollouts[0][0])
    assert rollouts.success == [False, False]
    assert tuple(first["desired_goal"]) in [own[0] for own in rollouts.labels.values()]


@pytest.mark.parametrize("shape", [name for name in SHAPES if name != "sb3"])  # it takes no text
def test_minigrid_gives_the_agents_cell(shape):
    env = SHAPES[shape]([lambda: make("MiniGrid-Empty-5x5-v0", max_steps=3)])
    for episode in tv.collect(env, lambda _: 2 if shape == "single" else np.full(1, 2), 2):
        assert episode.tolist() == [[1, 1], [2, 1], [3, 1], [3, 1]]


@pytest.mark.parametrize("shape", ["single", "sb3"])
@pytest.mark.parametrize("wrapper", [FlatObsWrapper, ImgObsWrapper])
def test_minigrid_gives_the_cell_beneath_the_wrappers_that_a_network_needs(shape, wrapper):
    env = SHAPES[shape]([lambda: wrapper(make("MiniGrid-Empty-5x5-v0", max_steps=3))])
    for episode in tv.collect(env, lambda _: 2 if shape == "single" else np.full(1, 2), 2):
        assert episode.tolist() == [[1, 1], [2, 1], [3, 1], [3, 1]]


@pytest.mark.parametrize("kind", [AsyncVectorEnv, lambda makers: SubprocVecEnv(makers, "fork")])
def test_only_a_minigrid_is_refused_in_another_process(kind):
    with closing(kind([Echo])) as env:
        assert len(tv.collect(env, lambda _: np.zeros(1, int), 1)) == 1
    grid = kind([lambda: ImgObsWrapper(make("MiniGrid-Empty-5x5-v0"))])
    with closing(grid), pytest.raises(ValueError, match="agent's cell"):
        tv.collect(grid, lambda _: np.zeros(1, int), 1)


@pytest.mark.parametrize("name", ["FetchReach-v4", "HandReach-v3", "FrankaKitchen-v1"])
def test_a_robot_starts_or_names_the_mujoco_that_it_needs(name):
    try:
        make(name).close()
    except ValueError as error:
        assert "install mujoco==3.3.7" in str(error)


class Won(Echo):
    def step(self, action):
        *rest, _ = super().step(action)
        return *rest, {"is_success": True} if self.time == 7 else {}


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("wrapper", [DictInfoToList, lambda env: env])
def test_success_is_read_from_infos_of_either_form(mode, wrapper):
    env = wrapper(SyncVectorEnv([Won, lambda: Won(7)], autoreset_mode=mode))
    assert tv.collect(env, lambda _: np.zeros(2, int), 4).success == [False, True, False, True]


def test_pythons_generator_is_seeded_and_put_back():
    def actions(seed):
        return np.ravel(tv.collect(Echo(), lambda _: random.randrange(3), 8, seed=seed).actions)

    before = random.getstate()
    assert actions(0).tolist() == actions(0).tolist() != actions(1).tolist()
    assert random.getstate() == before


class Windy(Echo):
    def step(self, action):
        return super().step(random.randrange(3))


def test_the_callback_leaves_an_environment_that_draws_from_pythons_generator_alone():
    def train(callback):
        model = PPO("MlpPolicy", Windy(), n_steps=16, batch_size=16, n_epochs=1, seed=0)
        return model.learn(32, callback).policy.parameters_to_vector()

    np.testing.assert_array_equal(train(TVSCallback(Windy(), every=10, episodes=4)), train(None))


class Scattered(Echo):
    def reset(self, **options):
        self.place = np.float32([random.randrange(20), random.randrange(20)])
        return super().reset(**options)[0] + self.place, {}

    def step(self, action):
        state, *rest = super().step(0)
        return state + self.place, *rest


@pytest.mark.parametrize("episodes", [3, 15])
def test_the_logged_range_is_finite_and_holds_the_logged_score(episodes, tmp_path):
    model = PPO("MlpPolicy", Scattered(), n_steps=16, batch_size=16, n_epochs=1, seed=0)
    model.set_logger(configure(str(tmp_path), ["csv", "json", "log"]))
    callback = TVSCallback(Scattered(), "euclidean", 1.0, every=16, episodes=episodes)
    model.learn(16, callback)
    row, (_, result) = pd.read_csv(tmp_path / "progress.csv").iloc[0], callback.history[0]
    assert row["eval/tvs_low"] <= row["eval/tvs"] == pytest.approx(result.value)
    assert (result.interval[0] > result.value) == (episodes == 15)
    assert not np.isinf(row).any()
    assert np.isnan(row["eval/tvs_high"]) == np.isinf(result.interval[1])
