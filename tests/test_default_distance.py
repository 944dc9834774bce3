"""Seeded properties of the score with no options."""

import numpy as np
import pytest
from support import ROOT, bend, bends, gait, gaits, groups, in_turn, walks

import temporal_vendi as tv

SETS = {
    "one route": lambda rng: bends([3], rng),
    "three routes": lambda rng: [
        bend([-3, 3, 7][k % 3], rng, rng.integers(38, 42)) for k in range(32)
    ],
    "one gait": lambda rng: gaits([20], rng),
    "four gaits": lambda rng: gaits([10, 15, 24, -24], rng),
}


@pytest.fixture(params=range(2))
def rng(request):
    return np.random.default_rng(request.param)


def each(change):
    return lambda episodes, rng: [change(episode, rng) for episode in episodes]


def interpolated(episode, rng):
    times = np.linspace(0, len(episode) - 1, 10 * len(episode))
    return np.column_stack([np.interp(times, np.arange(len(episode)), c) for c in episode.T])


def with_spike(episodes, rng):
    episodes = [episode.copy() for episode in episodes]
    episodes[5][20, 0] = -999
    return episodes


def with_diverged(episodes, rng):
    return [*episodes, episodes[0] * np.geomspace(1, 1e9, len(episodes[0]))[:, None]]


NOT_BEHAVIOUR = {
    "each row twice": each(lambda e, rng: e.repeat(2, axis=0)),
    "some rows again": each(lambda e, rng: e.repeat(rng.integers(1, 4, len(e)), axis=0)),
    "a held last state": each(lambda e, rng: np.r_[e, e[-1:].repeat(rng.integers(400), axis=0)]),
    "two decimals": each(lambda e, rng: e.round(2)),
    "one decimal": each(lambda e, rng: e.round(1)),
    "whole numbers": each(lambda e, rng: (100 * e).astype(int)),
    "ten times the rate": each(interpolated),
    "a wild value": with_spike,
    "a diverged episode": with_diverged,
    "a wandering dimension": each(lambda e, rng: np.c_[e, rng.normal(0, 1e-4, len(e)).cumsum()]),
    "a drifting dimension": each(lambda e, rng: np.c_[e, rng.normal(0, 1e-5) * np.arange(len(e))]),
    "an offset": each(lambda e, rng: np.c_[e, np.full(len(e), rng.choice([0, 0.01]))]),
    "dimensions of noise": each(lambda e, rng: np.c_[e, rng.normal(size=(len(e), 50))]),
    "units": each(lambda e, rng: np.c_[1e-6 * e[:, 0], 1e3 * e[:, 1:] + 5e4]),
}


@pytest.mark.parametrize("change", NOT_BEHAVIOUR)
@pytest.mark.parametrize("kind", SETS)
def test_what_is_not_behaviour_moves_the_score_by_under_15_percent(kind, change, rng):
    episodes = SETS[kind](rng)
    changed = tv.score(NOT_BEHAVIOUR[change](episodes, rng))
    assert changed.value == pytest.approx(tv.score(episodes).value, rel=0.15)


@pytest.mark.parametrize("size", [0.003, 0.3, 300])
@pytest.mark.parametrize("kind", SETS)
def test_an_unrelated_partner_changes_neither_score_nor_modes(kind, size, rng):
    episodes = SETS[kind](rng)
    partner = walks(rng, 64, 400, episodes[0].shape[1], size)
    alone, beside = tv.score(episodes), tv.compare([episodes, partner]).sets[0]
    assert beside.value == pytest.approx(alone.value, rel=0.15)
    assert groups(beside) == groups(alone)


@pytest.mark.parametrize("length", [50, 200, 2000])
@pytest.mark.parametrize("periods", [[20], [10, 15, 24, -24]])
def test_gaits_score_their_number_at_any_length(periods, length, rng):
    result = tv.score(gaits(periods, rng, length=length))
    assert result.value == pytest.approx(len(periods), rel=0.07)


def test_single_cycles_out_of_step_are_one_gait(rng):
    assert tv.score(gaits([40], rng, length=40)).value == pytest.approx(1, rel=0.15)


@pytest.mark.parametrize("turn", [2 * np.pi, 360])
@pytest.mark.parametrize("count", [1, 2])
def test_an_angle_may_wrap(count, turn, rng):
    # The heading hovers at the wrap, which each episode crosses at its own times.
    plain = [
        np.c_[e, turn * (0.5 + 0.05 * np.sin(e[:, 1]) + rng.normal(0, 0.02) + e[:, 0] / 400)]
        for e in bends([-3, 3][:count], rng)
    ]
    wrapped = [np.c_[e[:, :2], (e[:, 2] + turn / 2) % turn - turn / 2] for e in plain]
    assert tv.score(wrapped).value == pytest.approx(tv.score(plain).value, rel=0.15)
    assert groups(tv.score(wrapped)) == in_turn(count, 32)


def test_the_warning_names_the_wild_episode(rng):
    episodes = bends([-3, 3], rng)
    (spike,) = tv.score(with_spike(episodes, rng)).warnings
    assert "episode 5 (step 20)" in spike
    assert tv.score(with_diverged(episodes, rng)).warnings[0].startswith("episode 32 went")


def test_a_dimension_that_fades_out_is_named(rng):
    (warning,) = tv.score(NOT_BEHAVIOUR["a wandering dimension"](bends([3], rng), rng)).warnings
    assert warning.startswith("state dimensions 2 only drift")


@pytest.mark.parametrize("angle", [0, np.pi / 4])
@pytest.mark.parametrize(("gap", "count"), [(0, 1), (0.3, 2)])
def test_a_wall_parts_near_routes_and_scattered_starts_do_not(gap, count, angle, rng):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    offsets = gap * (np.arange(32) % 2) + rng.normal(0, 0.01, 32)
    episodes = [(bend(0, rng, noise=1e-4) + np.array([x, 0])) @ turn for x in offsets]
    assert tv.score(episodes).value == pytest.approx(count, rel=0.05)


@pytest.mark.parametrize("width", [2, 17, 400])
@pytest.mark.parametrize("count", [1, 2, 4, 8])
def test_k_behaviours_score_near_k_in_any_width(count, width, rng):
    for episodes in (
        bends(2 * np.arange(count) - 5, rng, 48),
        gaits([8, 12, 18, 27, -8, -12, -18, -27][:count], rng, 48, length=100),
    ):
        mixing = rng.normal(size=(episodes[0].shape[1], width))
        wide = [e @ mixing + rng.normal(0, 0.05, (len(e), width)) for e in episodes]
        narrow = [e[:, :2] for e in episodes]
        assert tv.score(wide if width > 2 else narrow).value == pytest.approx(count, rel=0.1)


def test_twice_as_many_behaviours_rank_higher(rng):
    for make, kinds in [(bends, [-3, 0, 3, 7]), (gaits, [10, 15, 24, -24])]:
        (pair,) = tv.compare([make(kinds, rng), make(rng.permutation(kinds)[:2], rng)]).pairs
        assert pair.difference == pytest.approx(2, abs=0.5)
        assert pair.p_value < 0.01


def test_spread_within_one_behaviour_counts_in_the_score_alone(rng):
    narrow, wide = ([bend(rng.uniform(-s, s), rng) for _ in range(64)] for s in (1, 6))
    comparison = tv.compare([narrow, wide])
    assert [result.behaviours for result in comparison.sets] == [1, 1]
    assert comparison.sets[1].value > 1.2 * comparison.sets[0].value


def test_two_random_walks_are_about_half_alike_as_in_eq_7(rng):
    similarity = tv.score(walks(rng, 64)).similarity
    assert 0.3 < np.median(similarity[np.triu_indices(64, 1)]) < 0.6


def test_the_seed_moves_the_score_by_little_and_within_the_interval(rng):
    for episodes in (
        bends([-3, 3, 7], rng, 400),
        [gait(rng.choice([9, 20]), rng, 80) for _ in range(400)],
    ):
        results = [tv.score(episodes, seed=seed) for seed in range(4)]
        values = [result.estimate for result in results]
        assert max(values) < 1.02 * min(values)
        assert all(r.interval[0] <= min(values) <= max(values) <= r.interval[1] for r in results)


def test_whole_numbers_that_glide_are_positions_and_others_are_ids(rng):
    column = [(100 * e[:, 0]).astype(int) for e in bends([-3, 3], rng, 8, length=20)]
    result = tv.score(column)
    assert result.value == pytest.approx(2, rel=0.1)
    assert "read as positions" in result.warnings[0]
    names = rng.permutation(1000)
    ids = [names[np.r_[0, 20 * (k % 2) + np.arange(1, 20), 99]] for k in range(8)]
    assert (tv.score(ids).behaviours, tv.score(ids).warnings) == (2, [])


def test_repeated_and_held_ids_change_nothing(rng):
    ids = [
        np.r_[0, 20 * (k % 2) + np.arange(1, 20), 99].repeat(rng.choice([1, 1, 2], 21))
        for k in range(16)
    ]
    changed = [np.r_[e.repeat(10), np.full(rng.integers(500), 99)] for e in ids]
    assert tv.score(changed).value == pytest.approx(tv.score(ids).value, rel=0.1)


def test_a_saved_default_distance_counts_behaviours_that_it_never_saw(rng, tmp_path):
    tv.save_distance(tmp_path / "d.npz", tv.AutoDistance.fit(gaits([20], rng)))
    result = tv.score(gaits([8, 12, 30], rng, 30), tv.load_distance(tmp_path / "d.npz"))
    assert result.value == pytest.approx(3, rel=0.05)


def test_a_sigma_meant_for_another_distance_is_not_silent(rng):
    assert 'use the distance "graph"' in tv.score(bends([3], rng), sigma=20).warnings[0]


def test_the_example_scores_its_three_routes_with_no_warning():
    result = tv.score(tv.load(ROOT / "examples/rollouts.csv"))
    assert [len(mode.episodes) for mode in result.modes] == [33, 19, 12]
    assert result.value == pytest.approx(result.behaviours, rel=0.02)
    assert result.warnings == []


@pytest.mark.parametrize("change", ["each row twice", "a held last state", "two decimals"])
def test_the_graph_distance_does_not_take_measurements_for_a_lattice(change, rng):
    episodes = [bend(3, rng, noise=0.01).round(3) for _ in range(64)]
    result = tv.score(NOT_BEHAVIOUR[change](episodes, rng), "graph", timing="ignore")
    assert result.value == pytest.approx(1, rel=0.15)
