"""TVS as the signal, and the two ways in which a learner is renewed."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import pytest
from scipy.stats import energy_distance

import temporal_vendi as tv
from temporal_vendi import population as tvp
from temporal_vendi.population.signals.tvs import crowding_relief

TOP, LEFT = (0, 1, 2, 5, 8), (0, 3, 6, 7, 8)


def lake():
    return gym.make("FrozenLake-v1", desc=["SFF", "FHF", "FFG"], is_slippery=False)


class Line(gym.Env):
    """Pays for the first action alone, while the second sets the state."""

    observation_space = gym.spaces.Box(-9, 9, (1,))
    action_space = gym.spaces.Box(-1, 1, (2,))

    def reset(self, seed=None, options=None):
        self.steps = 0
        return np.zeros(1, "f"), {}

    def step(self, action):
        self.steps += 1
        return action[1:], 1 + float(action[0]), False, self.steps == 8, {}


def walk(states, reward=1.0, success=True):
    steps = len(states) - 1
    rewards = np.full(steps, reward)
    return tvp.Episode(np.array(states), np.zeros(steps, int), rewards, True, {}, success)


def started(latest, signal, env=lake, learner=tvp.DQN()):  # noqa: B008
    signal = tvp.Population(env, learner, signal, size=len(latest)).signal
    for buffer, episodes in zip(signal.team.buffer, latest, strict=True):
        buffer.extend(episodes)
    return signal


def test_it_pays_for_a_new_route_but_not_for_a_copy_dawdling_or_failure():
    tried = [walk(LEFT), walk(TOP), walk((0, 0, 0, *TOP)), walk((0, 3, 4), success=False)]
    latest = [tried, [walk(TOP)], [walk(TOP)]]
    values = started(latest, tvp.TVS(sigma=8.0)).guide(latest)[0].contributions
    pair = tv.score([np.array(TOP), np.array(LEFT)], "graph", 8.0, None).value
    assert 1.2 < pair < 1.9
    np.testing.assert_allclose(values, [pair - 1, 0, 0, np.nan], atol=1e-4)


def test_a_route_that_one_other_learner_has_earns_nothing_however_rare_it_is():
    latest = [[walk(LEFT)], [walk(LEFT)], *([walk(TOP)] for _ in range(4))]
    assert started(latest, tvp.TVS()).guide(latest)[0].contributions == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_relief_predicts_the_score_after_a_copy(seed):
    points = np.random.default_rng(seed).normal(size=5)
    kernel = np.exp(-np.abs(points[:, None] - points))
    blocks = [[np.full((3, 3), value) for value in row] for row in kernel]
    relief = crowding_relief(blocks)
    for child, parent in np.argwhere(~np.eye(5, dtype=bool)):
        rows = np.where(np.arange(5) == child, parent, np.arange(5))
        predicted = 25 / (np.square(kernel).sum() - 2 * relief[child, parent])
        assert predicted == pytest.approx(tv.vendi(kernel[np.ix_(rows, rows)]))
    assert relief.diagonal() == pytest.approx(0)


@pytest.mark.parametrize(
    ("tops", "reward", "options", "copies"),
    [
        (4, 1.0, {}, True),
        (3, 1.0, {}, False),  # three and two are as even as five can be
        (4, 0.5, {}, False),  # the rare route earns too little
        (4, 1.0, {"copy_period": None}, False),
        (4, 1.0, {"beta": 0}, False),
    ],
)
def test_a_crowded_learner_copies_a_lone_one_that_earns_as_much(tops, reward, options, copies):
    latest = [[walk(TOP) if m < tops else walk(LEFT, reward) for _ in "ab"] for m in range(5)]
    guidance = started(latest, tvp.TVS(sigma=1.0, **options)).guide(latest)
    assert [g.parent for g in guidance] == [4 if copies else None, *[None] * 4]


def test_state_values_are_the_slope_of_the_energy_distance():
    rng = np.random.default_rng(0)
    latest = [[walk(rng.normal(mean, 1, (40, 1)))] for mean in (0, 1)]
    signal = started(latest, tvp.TVS(0.5, "auto", credit="state"), Line, tvp.PPO())
    (values,) = signal.guide(latest)[0].state_values
    own, other = (episodes[0].states[:, 0] for episodes in latest)
    slopes = [energy_distance(own, other, 1 + 1e-4 * row) for row in np.eye(40)]
    assert np.corrcoef(values, slopes)[0, 1] > 0.98


def test_credit_by_state_parts_two_learners_where_the_reward_is_indifferent():
    def gap(signal):
        learner = tvp.PPO(64, 32, 0.5, 0.5, 0.01, hidden=8, epochs=2, envs=8)
        population = tvp.Population(Line, learner, signal, size=2)
        population.train(steps=1500)
        first, second = (episodes[0].states[1:].mean() for episodes in population.evaluate(1))
        return abs(first - second)

    assert gap(tvp.TVS(0.5, "euclidean", credit="state")) > 1.8 > 1 > gap(None)


def test_keep_frees_a_learner_that_earns_too_little_and_pushes_one_that_has_some_to_spare():
    latest = [[walk(TOP, reward)] for reward in (-1.0, -1.05, -1.5)]
    signal = started(latest, tvp.TVS(keep=0.9))
    for _ in range(30):
        weights = [guidance.weight for guidance in signal.guide(latest)]
    assert weights == pytest.approx([0, 4, 0.1])


@dataclass
class Adopt(tvp.Signal):
    def guide(self, latest):
        return [tvp.Guidance(parent=1), tvp.Guidance()]


def test_a_copy_acts_as_its_parent_under_its_parent_s_statistics():
    def env():
        return gym.wrappers.NormalizeObservation(Line())

    population = tvp.Population(env, tvp.PPO(16, 16, hidden=8, envs=2), Adopt(), size=2)
    population._learners[0].update = population._learners[1].update = lambda *_: None
    population.train(steps=17)
    seen = np.ones(1, "f")
    np.testing.assert_array_equal(*(population.policy(m)(seen) for m in range(2)))
    population._collect(1)
    population._renew(0, 1)
    np.testing.assert_equal(population._weights_of(0), population._weights_of(1))


class Stubborn(tvp.Learner):
    """Repeats one plan, which reaches the goal only in every third learner that is made."""

    def __init__(self, made):
        self.plan = {0: 2, 1: 2, 2: 1, 5: 1} if len(made) % 3 == 0 else {0: 2, 1: 1}
        made.append(self)

    def act(self, features, explore):
        return np.array([self.plan[state] for state in features.argmax(axis=1)])

    def update(self, episodes, guidance):
        pass

    def weights(self):
        return {}

    def set_weights(self, weights):
        pass


@pytest.mark.parametrize(("patience", "failures"), [(None, 12), (4, 8), (5, 10)])
def test_only_a_learner_that_keeps_failing_starts_afresh(patience, failures):
    made = []
    population = tvp.Population(
        lake, lambda *_: Stubborn(made), size=2, success=lambda e: e.rewards[-1], patience=patience
    )
    population.train(episodes=12)
    first, second = (records["success"].tolist() for records in population.history)
    assert first == [True] * 12
    assert second == [False] * failures + [True] * (12 - failures)


def test_restarts_resume_to_the_same_numbers(tmp_path):
    judged = []

    def train(**more):
        def success(episode):
            judged.append(episode)
            if len(judged) == 50:
                raise KeyboardInterrupt
            return False

        population = tvp.Population(lake, tvp.DQN(batch_size=8), success=success, patience=16)
        population.train(episodes=40, **more)
        return population._weights()

    with pytest.raises(KeyboardInterrupt):
        train(checkpoint=tmp_path / "state", checkpoint_seconds=0)
    np.testing.assert_equal(train(checkpoint=tmp_path / "state"), train())
