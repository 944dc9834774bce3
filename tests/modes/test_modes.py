import pickle

import numpy as np
import pytest
from support import bend, bends, gait, gaits, groups, in_turn, line_table, routes, walks

import temporal_vendi as tv
from temporal_vendi.distances.default.windows import Clock, Windows
from temporal_vendi.modes.separation import Test as Separation
from temporal_vendi.modes.separation import cluster


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


ONE_BEHAVIOUR = {
    "scatter": lambda rng: bend(rng.normal(3, 0.5), rng),
    "an even fan": lambda rng: bend(rng.uniform(-3, 3), rng),
    "two paces": lambda rng: bend(3, rng, rng.choice([20, 80]), noise=0.01),
    "any phase": lambda rng: gait(20, rng),
    "two lengths": lambda rng: gait(20, rng, rng.choice([100, 400])),
    "any amplitude": lambda rng: gait(20, rng, size=rng.uniform(0.5, 1.5)),
}


@pytest.mark.parametrize("kind", ONE_BEHAVIOUR)
def test_one_behaviour_is_one_mode(kind, rng):
    result = tv.score([ONE_BEHAVIOUR[kind](rng) for _ in range(48)])
    assert (len(result.modes), result.behaviours) == (1, 1)


@pytest.mark.parametrize("distance", ["auto", "graph", "euclidean"])
def test_routes_are_found_at_any_pace(distance, rng):
    episodes = [bend([-3, 3, 7][k % 3], rng, rng.integers(20, 90)) for k in range(36)]
    assert groups(tv.score(episodes, distance)) == in_turn(3, 36)


def test_velocities_do_not_bring_pace_back(rng):
    paths = [bend([-3, 3][k % 2], rng, rng.choice([30, 60]), noise=0.002) for k in range(32)]
    episodes = [np.c_[path, np.gradient(path, axis=0)] for path in paths]
    assert groups(tv.score(episodes)) == in_turn(2, 32)


@pytest.mark.parametrize("distance", ["auto", "euclidean"])
def test_gaits_on_the_same_ground_are_found_at_any_phase(distance, rng):
    episodes = gaits([10, 15, 24, -24], rng, length=100)
    assert groups(tv.score(episodes, distance)) == in_turn(4, 32)


def test_routes_and_gaits_in_one_set(rng):
    kinds = [bends([-3], rng), bends([3], rng), gaits([10], rng), gaits([25], rng)]
    episodes = [kinds[k % 4][k][:, :2] for k in range(32)]
    assert groups(tv.score(episodes)) == in_turn(4, 32)


def test_a_walking_body_shows_both_its_route_and_its_gait(rng):
    joints = rng.normal(size=(3, 27))
    bodies = [
        np.c_[bend([-3, 3][k % 2], rng, 200), gait([10, 20][k // 2 % 2], rng) @ joints]
        for k in range(32)
    ]
    result = tv.score(bodies)
    assert groups(result) == in_turn(4, 32)


def test_the_range_holds_routes_that_are_not_repeated():
    assert tv.score(routes(4, episodes=4)).behaviours_range[1] > 1.9


@pytest.mark.parametrize("width", [2, 17, 400])
@pytest.mark.parametrize("count", [1, 2, 4, 8])
def test_k_behaviours_are_counted_in_any_width(count, width):
    rng = np.random.default_rng(0)
    for episodes in (
        bends(2 * np.arange(count) - 5, rng, 48),
        gaits([8, 12, 18, 27, -8, -12, -18, -27][:count], rng, 48, length=100),
    ):
        mixing = rng.normal(size=(episodes[0].shape[1], width))
        wide = [e @ mixing + rng.normal(0, 0.05, (len(e), width)) for e in episodes]
        result = tv.score(wide if width > 2 else [e[:, :2] for e in episodes])
        assert count / 1.25 < result.behaviours < count * 1.25


def test_a_route_is_found_behind_a_long_noisy_stay_at_the_goal(rng):
    episodes = [np.r_[e, rng.normal([0, 10], 0.04, (600, 2))] for e in bends([-3, 3, 7], rng)]
    assert groups(tv.score(episodes)) == in_turn(3, 32)


def test_the_same_places_in_another_order_or_direction_are_other_routes(rng):
    left, right = (np.r_[bend(size, rng, noise=0), bend(0, rng, noise=0)[::-1]] for size in (-6, 6))
    for pair in (
        [np.r_[left, right], np.r_[right, left]],
        [left[:40], left[39::-1]],
        [left, left[::-1]],
    ):
        episodes = [pair[k % 2] + rng.normal(0, 0.04, pair[0].shape) for k in range(16)]
        assert groups(tv.score(episodes)) == in_turn(2, 16)


def test_failures_all_round_do_not_join_the_routes(rng):
    result = tv.score(bends([-3, 3, 7], rng, 48) + walks(rng, 8, 60))
    assert in_turn(3, 48) <= groups(result)


def test_modes_follow_the_distance_given(rng):
    lanes = [bend(0, rng, noise=0) + np.array([x, 0]) for x in np.linspace(-1, 1, 32)]

    def straight(a, b):
        return np.linalg.norm(a[:, None] - b, axis=2)

    def walled(a, b):
        return straight(a, b) + 5 * (a[:, :1] * b[:, 0] < 0)

    def blind_to_x(a, b):
        return straight(a[:, 1:], b[:, 1:])

    assert len(tv.score(lanes, straight, 100).modes) == 1
    assert groups(tv.score(lanes, walled, 100)) == {frozenset(range(16)), frozenset(range(16, 32))}
    assert len(tv.score(bends([-3, 3], rng), blind_to_x, 100).modes) == 1


def test_the_eight_routes_round_a_grid_s_small_and_large_loops():
    walkable = np.zeros((13, 13), bool)
    walkable[[0, 12]] = walkable[:, [0, 12]] = True
    walkable[[4, 8], :5] = walkable[[4, 8], 8:] = True
    walkable[:5, [4, 8]] = walkable[8:, [4, 8]] = True

    def path(first, second, mirrored):
        corners = np.array(
            [(0, 6), (0, first), (4, first), (4, 0), (8, 0), (8, second), (12, second), (12, 6)]
        )
        covered = np.r_[0, np.abs(np.diff(corners, axis=0)).sum(axis=1).cumsum()]
        rows, columns = (np.interp(np.arange(covered[-1] + 1), covered, c) for c in corners.T)
        return np.c_[rows, 12 - columns if mirrored else columns].astype(int)

    episodes = [path(a, b, side) for a in (0, 4) for b in (0, 4) for side in (0, 1)] * 4
    assert groups(tv.score(episodes, tv.GridDistance(walkable))) == in_turn(8, 32)
    assert groups(tv.score([episode @ [13, 1] for episode in episodes])) == in_turn(8, 32)


@pytest.mark.parametrize("rare", [1, 3])
def test_a_rare_behaviour_is_a_mode(rare, rng):
    for usual, odd in [(bends([3], rng, 60), bend(-3, rng)), (gaits([20], rng, 60), gait(8, rng))]:
        result = tv.score(usual + [odd + rng.normal(0, 0.04, odd.shape) for _ in range(rare)])
        assert [len(mode.episodes) for mode in result.modes] == [60, rare]
        assert result.behaviours == pytest.approx((60 + rare) ** 2 / (60**2 + rare**2))


def test_a_far_episode_does_not_hide_a_rare_one(rng):
    result = tv.score([*bends([3], rng), bend(-3, rng), 100 * bend(3, rng)])
    assert [len(mode.episodes) for mode in result.modes] == [32, 1, 1]


@pytest.mark.parametrize("distance", ["auto", "euclidean"])
def test_modes_beyond_the_matrix_keep_a_rare_one(distance):
    rng = np.random.default_rng(0)
    episodes = bends([-3, 3], rng, 4400, length=12) + bends([8], rng, 2, length=12)
    result = tv.score([episode.round(1) for episode in episodes], distance, method="sample")
    assert groups(result) == {*in_turn(2, 4400), frozenset([4400, 4401])}
    assert all(mode.representative in mode.episodes for mode in result.modes)


def test_two_or_three_episodes_are_parted_by_a_plain_difference(rng):
    assert tv.score(bends([3], rng, 3)).behaviours == 1
    assert tv.score(bends([-3, 3], rng, 2)).behaviours == 2


def test_stability_tells_a_clear_split_from_a_marginal_one():
    def at(gap):
        rng = np.random.default_rng(0)
        return tv.score([bend(3 + gap * (k % 2) + rng.normal(0, 0.2), rng) for k in range(32)])

    results = [at(gap) for gap in np.arange(0, 3, 0.1)]
    marginal, clear = next(r for r in results if len(r.modes) == 2), results[-1]
    assert [mode.stability for mode in clear.modes] == [1, 1]
    assert clear.behaviours_range == (2, 2)
    assert marginal.modes[0].stability < 0.9
    assert marginal.behaviours_range[0] < 1.1
    assert results[results.index(marginal) - 1].behaviours_range[1] >= 1.9


def test_with_nothing_ever_apart_but_the_last_two_groups_the_joins_are_scipy_s(rng, monkeypatch):
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import cdist

    points = rng.normal(size=(30, 3))
    monkeypatch.setattr(
        "temporal_vendi.modes.separation.are_apart",
        lambda gaps, usual, a, b, test: len(a) + len(b) == 30,
    )
    labels = cluster([cdist(points, points, "sqeuclidean")], Separation(3, 0))
    expected = fcluster(linkage(points, "ward"), 2, "maxclust")
    np.testing.assert_array_equal(labels == labels[0], expected == expected[0])


@pytest.mark.filterwarnings("ignore:logm")
def test_a_pattern_is_the_logarithm_of_the_weighted_covariance(rng):
    from scipy.linalg import logm

    points, weights = rng.normal(size=(50, 3)), rng.dirichlet(np.ones(48))
    both = np.c_[points[1:-1], points[2:] - points[:-2]]
    covariance = np.cov(both.T, aweights=weights, bias=True)
    expected = 0.8 * logm(np.eye(6) + covariance / 0.03**2) / 2
    (pattern,) = Windows(1, 1, 2).patterns(points, Clock(np.arange(1.0, 49), 1), weights[None])
    assert pattern[0] == pytest.approx(expected[0, 0])
    assert np.linalg.norm(pattern) == pytest.approx(np.linalg.norm(expected))


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.filterwarnings("error")
def test_any_small_input_gets_a_whole_answer(seed):
    rng = np.random.default_rng(seed)
    width, levels = rng.choice([0, 1, 2, 20]), rng.choice([1, 2, 5, 1000])
    shapes = [
        (rng.choice([1, 2, 3, 9]), width)[: 1 + (width > 0)] for _ in range(rng.integers(1, 9))
    ]
    unit = rng.choice([1, 1e-140, 0.1, 1e140]) if width else 1
    episodes = [rng.integers(levels, size=shape) * unit for shape in shapes]
    for distance in ("auto", "euclidean" if width else line_table(1000)):
        result = tv.score(episodes, distance, 400, timing=rng.choice(["keep", "ignore"]))
        members = np.concatenate([mode.episodes for mode in result.modes])
        assert sorted(members) == list(range(len(episodes)))
        assert all(0 < mode["stability"] <= 1 for mode in result.to_dict()["modes"])
        assert 1 <= result.behaviours <= len(episodes)


def test_a_result_survives_pickling_before_its_modes_are_read():
    result = pickle.loads(pickle.dumps(tv.score(routes(2), "euclidean")))
    assert (result.behaviours, result.warnings) == (2, [])
