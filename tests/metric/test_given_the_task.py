"""Groups, weights, filters and the facts that join the state."""

import gymnasium
import numpy as np
import pytest
from support import bend, bends, groups, in_turn, routes

import temporal_vendi as tv


def by_goal(ways, seed=0, each=16):
    """Four goals in four directions, each reached in `ways` ways."""
    rng, episodes = np.random.default_rng(seed), []
    for goal in range(4):
        cos, sin = np.cos(goal * np.pi / 2), np.sin(goal * np.pi / 2)
        episodes += [e @ [[cos, sin], [-sin, cos]] for e in bends([3, -3][:ways], rng, each)]
    return tv.Rollouts(episodes, labels={"goal": np.repeat(list("NWSE"), each).tolist()})


@pytest.mark.parametrize("ways", [1, 2])
def test_groups_count_the_ways_to_one_goal(ways):
    result = tv.score(by_goal(ways), groups="goal")
    assert result.behaviours == pytest.approx(ways, rel=0.1)
    assert 1 + 0.3 * (ways - 1) <= result.value < ways + 0.05
    assert result.interval[0] <= result.estimate <= result.interval[1]
    assert result.pooled.behaviours == pytest.approx(4 * ways, rel=0.1)
    assert result.explained == pytest.approx(1 - np.log(result.value) / np.log(result.pooled.value))
    assert list(result.groups) == list("NWSE")
    assert not any("drives" in warning for warning in result.warnings)


def test_a_pooled_score_says_that_the_goal_drives_it():
    assert any('groups to "goal"' in text for text in tv.score(by_goal(1)).warnings)
    mixed = tv.Rollouts(routes(2), labels={"goal": [k // 16 for k in range(64)]})
    assert not any("drives" in text for text in tv.score(mixed).warnings)


@pytest.mark.parametrize(
    ("name", "is_task"),
    [("Task ID", True), ("goal_x", True), ("reached_goal", False), ("noise_level", False)],
)
def test_a_task_is_known_only_by_its_whole_name(name, is_task):
    episodes = tv.Rollouts(routes(2, 16), labels={name: np.arange(16) % 2})
    assert any("drives" in text for text in tv.score(episodes).warnings) == is_task


def test_a_group_scores_as_it_does_alone():
    episodes, labels = routes(4, 24), [k // 8 for k in range(24)]
    result = tv.score(episodes, "euclidean", 3, groups=labels)
    alone = [tv.score(episodes[k : k + 8], "euclidean", 3).value for k in (0, 8, 16)]
    assert [part.value for part in result.groups.values()] == pytest.approx(alone)
    assert result.value == pytest.approx(3 / sum(1 / value for value in alone))


class Homing(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-9, 9, (2,), np.float64)
    action_space = gymnasium.spaces.Box(-9, 9, (2,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.time = self.np_random.uniform(-5, 5, 2), 0
        return self.place, {}

    def step(self, action):
        self.place, self.time = self.place + action, self.time + 1
        return self.place, -1.0, False, self.time == 20, {"is_success": self.time == 20}


def homing(place):
    return -0.15 * place


@pytest.mark.parametrize("count", [16, 50, 64])
def test_one_policy_from_random_starts_is_one_behaviour(count, tvs):
    episodes = tv.collect(Homing(), homing, count)
    result = tv.score(episodes)
    assert (result.n, result.behaviours, result.value) == (count, 1, 1)
    assert result.pooled.value > 2
    assert [own.recipe["groups"] for own in (result, result.pooled)] == ["reset_seed", None]
    assert len(tv.find_modes(episodes)) == len(result.groups)
    episodes.save("own.npz")
    assert "TVS        1.00" in tvs("score", "own.npz")


def test_starts_that_are_not_repeated_get_a_warning():
    episodes = tv.collect(Homing(), homing, 64, repeats=1)
    assert len({tuple(episode[0]) for episode in episodes}) == 64
    assert any("start drives" in text for text in tv.score(episodes).warnings)


def test_resets_that_do_not_matter_are_pooled_unless_a_partner_s_do():
    own = tv.Rollouts(routes(2), labels={"reset_seed": np.arange(64) // 8})
    assert tv.score(own).value == tv.score(routes(2)).value
    assert not tv.score(own).groups
    sets = tv.compare([own, tv.collect(Homing(), homing, 64)]).sets
    assert [(len(result.groups), result.behaviours) for result in sets] == [(8, 2), (8, 1)]


def test_files_with_other_resets_are_not_scored_within_them(tmp_path):
    for k in (0, 1):
        labels = {"reset_seed": 100 * k + np.arange(32) // 8}
        tv.Rollouts(routes(2)[k::2], labels=labels).save(tmp_path / f"{k}.npz")
    both = tv.load(tmp_path / "*.npz")
    assert [tv.score(both, groups=own).behaviours for own in (None, "reset_seed")] == [2, 1]


@pytest.mark.parametrize("q", [0.5, 1, 2, np.inf])
def test_a_whole_weight_is_as_many_copies(q):
    episodes, weights = routes(4, 9, noise=0.05), [0, 1, 2, 3, 1, 0, 4, 1, 2]
    copies = [e for e, count in zip(episodes, weights, strict=True) for _ in range(count)]
    expected = tv.score(copies, "euclidean", 5, q=q).value
    assert tv.score(episodes, "euclidean", 5, q=q, weights=weights).value == pytest.approx(expected)


@pytest.mark.parametrize("method", ["stream", "sample"])
def test_the_methods_for_many_episodes_take_weights(method):
    episodes, weights = np.arange(4).repeat(3).reshape(4, 3).tolist() * 500, [1, 1, 6, 0] * 500
    result = tv.score(episodes, 99 * (1 - np.eye(4)), 1, weights=weights, method=method)
    assert abs(result.value - 64 / 38) <= result.error + 1e-9 <= 0.15


def test_failures_can_be_left_out_and_each_mode_shows_its_return():
    rng = np.random.default_rng(0)
    episodes = tv.Rollouts(
        bends([-3, 0, 3], rng, 30), returns=[5.0, -1.0, 2.0] * 10, success=[True, False, True] * 10
    )
    facts = {(m.mean_return, m.success_rate) for m in tv.score(episodes).modes}
    assert facts == {(5, 1), (-1, 0), (2, 1)}
    for options in ({"successes_only": True}, {"min_return": 0}, {"weights": "success"}):
        result = tv.score(episodes, **options)
        assert groups(result) == in_turn(3, 30) - {frozenset(range(1, 30, 3))}
        assert (result.n, result.success_rate) == (20, pytest.approx(2 / 3))
        assert np.isnan(result.novelty).tolist() == [False, True, False] * 10
    assert episodes.where(min_return=3).returns == [5] * 10


@pytest.mark.parametrize("fact", ["actions", "rewards"])
def test_actions_or_rewards_can_tell_episodes_apart(fact):
    rng = np.random.default_rng(0)
    values = [np.full(39, k % 2) + rng.normal(0, 0.02, 39) for k in range(24)]
    episodes = tv.Rollouts([bend(2, rng) for _ in values], **{fact: values})
    assert len(tv.score(episodes).modes) == 1
    assert groups(tv.score(episodes, include=fact)) == in_turn(2, 24)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"groups": [0, 1]}, "each of the 8 episodes"),
        ({"groups": list(range(8))}, "one episode"),
        ({"groups": [0.0] * 7 + [np.nan]}, "episode 7 has no group"),
        ({"groups": "goal"}, "goal"),
        ({"weights": [1] * 7}, "each of the 8 episodes"),
        ({"weights": [1] * 7 + [-1]}, "episode 7"),
        ({"weights": [0] * 8}, "0 for every"),
        ({"successes_only": True}, "success"),
        ({"min_return": 1}, "return"),
        ({"include": "actions"}, "actions"),
    ],
)
def test_bad_choices_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        tv.score(routes(2, 8), **options)


def test_facts_survive_saving(tmp_path):
    episodes = tv.collect(Homing(), lambda place: -0.1 * place, 4, repeats=2)
    episodes.save(tmp_path / "own.npz")
    read = tv.load(tmp_path / "own.npz")
    np.testing.assert_array_equal(read, episodes)
    np.testing.assert_array_equal(read.actions, [-0.1 * episode[:-1] for episode in episodes])
    assert (read.returns, read.success) == ([-20] * 4, [True] * 4)
    assert read.labels == {"reset_seed": [0, 0, 1, 1]}
    assert len(read.where(reset_seed=1)) == 2
