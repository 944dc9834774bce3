"""The laws of the default score, which docs/score.md states, on both kinds of states."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest
from support import bend, bends, gait, gaits, groups, in_turn, walks

import temporal_vendi as tv
from temporal_vendi.population import TVS, Episode


@pytest.fixture(params=range(2))
def rng(request):
    return np.random.default_rng(request.param)


def through(corners):
    """The cells on the way from each corner to the next."""
    cells = [np.array(corners[0])]
    for corner in corners[1:]:
        while tuple(cells[-1]) != corner:
            cells.append(cells[-1] + np.sign(corner - cells[-1]))
    return np.array(cells)


def grid_lane(offset, rng, noise=0):
    """From (0, 0) to (0, 20) along a column. `noise` is the chance of a step aside and back."""
    x = round(offset)
    cells = through([(0, 0), (x, 0), (x, 20), (0, 20)])
    slips = [[c, c + rng.choice([-1, 1]) * np.array([1, 0]), c] for c in cells]
    return np.concatenate([own[: 1 + 2 * (rng.random() < noise)] for own in slips])


def open_lane(offset, rng, noise=0):
    return bend(offset, rng, noise=0.02 + noise)


def grid_gait(fast, steps, rng):
    """Round one of two loops of states that touch, from any phase."""
    loop = np.array([0, 10, 11, 12, 13, 14]) if fast else np.arange(8)
    return loop[(rng.integers(len(loop)) + np.arange(steps)) % len(loop)]


def open_gait(fast, steps, rng):
    return gait(8 if fast else 20, rng, steps, size=1 + fast)


class World(NamedTuple):
    lane: object
    gait: object


WORLDS = {"discrete": World(grid_lane, grid_gait), "continuous": World(open_lane, open_gait)}


@pytest.fixture(params=WORLDS)
def world(request):
    return WORLDS[request.param]


def values(*sets, **options):
    return np.array([result.value for result in tv.compare(list(sets), **options).sets])


def on_open_ground(*sets):
    """Time-to-reach knows only the steps that were taken, so on a grid a last set takes all."""
    if sets[0][0].dtype.kind == "f":
        return values(*sets)
    rows = [through([(-11, y), (11, y)]) for y in range(21)]
    return values(*sets, rows + [through([(x, 0), (x, 20)]) for x in range(-11, 12)])[:-1]


def test_the_paper_s_grid_sets_come_out_as_under_its_own_recipe():
    def path(lower, upper, side):
        corners = (0, 9), (lower, 9), (lower, 6), (4, 6), (4, 4), (upper, 4), (upper, 1), (0, 1)
        return through(corners) * [side, 1]

    left, right = ([path(a, b, side) for a in (1, 4) for b in (1, 4)] for side in (-1, 1))
    sets = left * 8, [left[0], right[0]] * 16, (left + right) * 4
    assert values(*sets) == pytest.approx(values(*sets, distance="paper"), rel=1e-9)
    assert values(*sets) == pytest.approx([1.67, 1.99, 3.32], rel=0.02)


def test_routes_whose_lengths_differ_by_little_keep_every_step():
    routes = [grid_lane(x, np.random.default_rng(0)) for x in (10, 11, -11, -11)]
    waiting = [np.r_[e, e[-1:].repeat(43 - len(e), axis=0)] for e in routes]
    expected = tv.score(waiting, "paper")
    np.testing.assert_allclose(tv.score(routes).similarity, expected.similarity)


def test_two_far_routes_score_above_many_near_ones(world, rng):
    far, near = ([world.lane(x, rng) for x in own] for own in ([-8, 8] * 16, [6, 7, 8, 9] * 8))
    assert np.diff(on_open_ground(near, far)) > 0.3


def test_a_wide_fan_scores_above_lanes_inside_it(world, rng):
    fan = [world.lane(x, rng) for x in rng.uniform(-9, 9, 64)]
    assert np.diff(on_open_ground([world.lane(x, rng) for x in [-2, -1, 1, 2] * 16], fan)) > 0.5


def assert_steady(scores, largest_step):
    assert np.diff(scores).min() > -0.03
    assert np.diff(scores).max() < largest_step


def test_the_score_rises_steadily_as_a_gap_widens(world, rng):
    scores = on_open_ground(*([world.lane(x, rng) for x in (-gap, gap) * 8] for gap in range(12)))
    assert scores[[0, -1]] == pytest.approx([1, 2], abs=0.05)
    assert_steady(scores, 0.45)


def test_the_score_does_not_jump_where_the_modes_part(rng):
    own = rng.normal(0, 0.15, 32)
    sets = [
        [open_lane(x + gap * (-1) ** k, rng) for k, x in enumerate(own)]
        for gap in np.arange(13) / 15
    ]
    results = tv.compare(sets).sets
    assert [result.behaviours for result in results[::12]] == [1, 2]
    assert_steady([result.value for result in results], 0.3)


def test_the_score_rises_steadily_as_episodes_of_a_new_route_are_added(world, rng):
    old, new = ([world.lane(x, rng) for _ in range(24)] for x in (-6, 6))
    scores = [tv.score(old + new[:count]).value for count in range(25)]
    assert scores[::24] == pytest.approx([1, 2], abs=0.1)
    assert_steady(scores, 0.12)


def test_the_score_moves_steadily_as_noise_grows(world):
    def noisy(noise):
        rng = np.random.default_rng(0)
        return tv.score([world.lane(x, rng, noise) for x in (-6, 6) * 16]).value

    scores = [noisy(noise) for noise in np.linspace(0, 0.3, 11)]
    assert np.abs(np.diff(np.log(scores))).max() < 0.15
    assert max(scores) < 1.6 * scores[0]


def test_the_order_of_two_gaits_counts_and_their_phase_does_not(world, rng):
    def play(fast_first):
        return np.concatenate([world.gait(fast, 200, rng) for fast in (fast_first, not fast_first)])

    one, both = (tv.score([play(own) for own in orders * 12]) for orders in ([0, 0], [0, 1]))
    assert (one.behaviours, both.behaviours) == (1, 2)
    assert one.value < 1.05
    assert both.value > (1.4 if world.gait is open_gait else 1.08)


@pytest.mark.parametrize("length", [50, 200, 2000])
def test_one_gait_scores_one_at_any_length(length, rng):
    assert tv.score(gaits([20], rng, length=length)).value < 1.15


@pytest.mark.parametrize("count", [12, 300])
def test_repeating_or_reordering_the_set_changes_nothing(world, count, rng):
    episodes = [world.lane(x, rng, 0.05) for x in rng.choice([-6, 2, 6], count)]
    expected = tv.score(episodes)
    for changed in (episodes * 3, [episodes[k] for k in rng.permutation(count)]):
        assert tv.score(changed).value == pytest.approx(expected.value, rel=1e-5)
        assert tv.score(changed).behaviours == pytest.approx(expected.behaviours)


def test_the_units_of_each_dimension_change_nothing(world, rng):
    episodes = [world.lane(x, rng, 0.05) for x in rng.choice([-6, 2, 6], 24)]
    changed = tv.score([episode * [1e-6, 1e3] + [0, 5e4] for episode in episodes])
    assert changed.value == pytest.approx(tv.score(episodes).value, rel=1e-5)
    assert groups(changed) == groups(tv.score(episodes))


SETS = {
    "one route": lambda rng: bends([3], rng),
    "three routes": lambda rng: bends([-3, 3, 7], rng),
    "one gait": lambda rng: gaits([20], rng),
    "four gaits": lambda rng: gaits([10, 15, 24, -24], rng),
    "cells": lambda rng: [grid_lane(x, rng) for x in (-6, 2, 6) * 10],
    "ids": lambda rng: [grid_lane(x, rng) @ [1, 40] for x in (-6, 2, 6) * 10],
}
CONTINUOUS, ROUTES = list(SETS)[:4], list(SETS)[:2]


def each(change):
    return lambda episodes, rng: [change(episode, rng) for episode in episodes]


def resampled(episode, times):
    steps = np.linspace(0, 1, len(episode))
    return np.column_stack([np.interp(times, steps, column) for column in episode.T])


def at_any_pace(episode, rng):
    return resampled(episode, np.linspace(0, 1, rng.integers(30, 120)) ** rng.uniform(0.7, 2))


def with_velocity(episode, rng):
    path = resampled(episode, np.linspace(0, 1, rng.choice([20, 80])))
    return np.c_[path, np.gradient(path, axis=0)]


def with_noisy_wait(episode, rng):
    step = rng.integers(len(episode))
    return np.insert(episode, step, rng.normal(episode[step], 0.02, (100, episode.shape[1])), 0)


def with_spike(episodes, rng):
    return [*episodes, np.where(np.arange(len(episodes[0]))[:, None] == 20, -9999, episodes[0])]


def with_diverged(episodes, rng):
    return [*episodes, episodes[0] * np.geomspace(1, 1e9, len(episodes[0]))[:, None]]


NOT_BEHAVIOUR = {
    "pauses": (SETS, each(lambda e, rng: e.repeat(rng.geometric(0.4, len(e)), axis=0))),
    "a held end": (SETS, each(lambda e, rng: np.r_[e, e[-1:].repeat(rng.integers(400), axis=0)])),
    "pace": (ROUTES, each(at_any_pace)),
    "pace that the state shows": (ROUTES, each(with_velocity)),
    "a noisy wait": (CONTINUOUS, each(with_noisy_wait)),
    "one decimal": (CONTINUOUS, each(lambda e, rng: e.round(1))),
    "whole numbers": (CONTINUOUS, each(lambda e, rng: (100 * e).astype(int))),
    "the rate": (CONTINUOUS, each(lambda e, rng: resampled(e, np.linspace(0, 1, 10 * len(e))))),
    "a wild value": ([*CONTINUOUS, "cells"], with_spike),
    "a diverged episode": ([*CONTINUOUS, "cells"], with_diverged),
    "an episode far away": (CONTINUOUS, lambda episodes, rng: [*episodes, episodes[0] + 1e6]),
    "noise": (CONTINUOUS, each(lambda e, rng: np.c_[e, rng.normal(size=(len(e), 50))])),
    "a constant": ([*CONTINUOUS, "cells"], each(lambda e, rng: np.c_[e, np.full(len(e), 0.1)])),
}


@pytest.mark.parametrize(
    ("change", "kind"), [(name, kind) for name, own in NOT_BEHAVIOUR.items() for kind in own[0]]
)
def test_what_is_not_behaviour_moves_the_score_by_under_5_percent(change, kind, rng):
    episodes = SETS[kind](rng)
    expected, changed = tv.score(episodes), tv.score(NOT_BEHAVIOUR[change][1](episodes, rng))
    assert changed.value == pytest.approx(expected.value, rel=0.05)
    assert changed.behaviours == pytest.approx(expected.behaviours, rel=0.1)


@pytest.mark.parametrize("noise", ["normal", "coins"])
def test_noise_beside_the_cells_of_a_grid_is_no_behaviour(noise, rng):
    def play(offset):
        draws = rng.normal(size=(33, 5))
        return np.c_[grid_lane(offset, rng), draws if noise == "normal" else draws > 0]

    one, two = (tv.score(list(map(play, own * 16))) for own in ([6, 6], [-6, 6]))
    assert [one.value, two.value] == pytest.approx([1, 2], rel=0.05)


@pytest.mark.parametrize("count", [1, 9])
def test_diverged_episodes_are_left_out_and_counted(count, rng):
    episodes = bends([-3, -1, 1, 3], rng)
    for episode in episodes[:count]:
        episode[20:] += np.geomspace(1, 1e6, 20)[:, None] * rng.normal(size=2)
    result = tv.score(episodes)
    assert result.value == tv.score(episodes[count:]).value
    assert result.to_dict()["left_out"] == count
    assert result.warnings[0].startswith(f"{count} of the 32 episodes diverged")
    assert tv.select(episodes, 4).min() >= count
    assert tv.log_gak(episodes).shape == (32, 32)


def test_a_diverged_episode_earns_nothing_as_a_training_signal(rng):
    paths = with_diverged(bends([-3, 3], rng, 8), rng)
    episodes = [Episode(path, path[1:], np.zeros(len(path) - 1), True, {}) for path in paths]
    latest = [[*episodes[:8:2], episodes[8]], episodes[1:8:2]]
    signal, spaces = TVS(distance="auto"), SimpleNamespace(state_width=2)
    signal.start(
        SimpleNamespace(iteration=1, spaces=spaces, learners=latest, recent=latest.__getitem__)
    )
    *sound, diverged = signal.guide(latest)[0].contributions
    assert diverged == 0 and min(sound) > 0.1


def test_runners_among_agents_that_stand_still_have_not_diverged(rng):
    result = tv.score(walks(rng, 20, 40, step=0.005) + bends([3], rng, 12))
    assert result.n == 32
    assert groups(result) == {frozenset(range(20)), frozenset(range(20, 32))}


@pytest.mark.parametrize("flips", ["each episode", "each step"])
@pytest.mark.parametrize("count", [1, 2])
def test_q_and_minus_q_are_one_rotation(count, flips, rng):
    def play(k):
        half, axis = np.linspace(0, 0.6, 40)[:, None], np.eye(3)[k % count] * 0.6 + [0, 0, 0.8]
        return np.c_[bend(2, rng), np.sin(half) * axis, np.cos(half)]

    plain = [play(k) for k in range(32)]
    signs = rng.choice([-1, 1], (32, 1 if flips == "each episode" else 40, 1))
    flipped = tv.score([np.c_[e[:, :2], s * e[:, 2:]] for e, s in zip(plain, signs, strict=True)])
    assert flipped.value == pytest.approx(tv.score(plain).value)
    assert groups(flipped) == in_turn(count, 32)


@pytest.mark.parametrize("turn", [1, 2 * np.pi, 360, 4096])
@pytest.mark.parametrize("count", [1, 2])
def test_an_angle_may_wrap(count, turn, rng):
    # The heading hovers at the wrap, which each episode crosses at its own times.
    plain = [
        np.c_[e, turn * (0.5 + 0.05 * np.sin(e[:, 1]) + rng.normal(0, 0.02) + e[:, 0] / 400)]
        for e in bends([-3, 3][:count], rng)
    ]
    wrapped = [np.c_[e[:, :2], (e[:, 2] + turn / 2) % turn - turn / 2] for e in plain]
    assert tv.score(wrapped).value == pytest.approx(tv.score(plain).value, rel=0.05)
    assert groups(tv.score(wrapped)) == in_turn(count, 32)


def beside_a_route(values):
    return lambda odd, rng: np.c_[1000 * bend(2, rng), values(odd, rng)]


STEPS = np.arange(40)
SMALL_DIFFERENCES = {
    "an event of one step": beside_a_route(lambda odd, rng: odd * (STEPS == 20)),
    "an event in noise, at about one time": beside_a_route(
        lambda odd, rng: odd * (rng.integers(19, 22) == STEPS) + rng.normal(0, 0.01, 40)
    ),
    "an event in a gait": lambda odd, rng: np.c_[gait(20, rng), odd * (np.arange(200) == 99)],
    "a switch that is pressed": beside_a_route(lambda odd, rng: odd * (STEPS > 30)),
    "a noisy switch": beside_a_route(
        lambda odd, rng: np.clip(odd * (STEPS > 30) + rng.normal(0, 0.02, 40), 0, 1)
    ),
    "a switch that stays": beside_a_route(lambda odd, rng: np.full(40, odd)),
    "a switch on a grid": lambda odd, rng: np.c_[grid_lane(3, rng), odd * (np.arange(27) > 22)],
    "a step aside": lambda odd, rng: np.insert(np.arange(20), 9, [9, 99][: 2 * odd]),
    "a skipped call": lambda odd, rng: [c for c in "abcdefghijkl" if c != "f" or not odd],
    "two places": lambda odd, rng: np.tile([5.0 * odd, 1], (20, 1)),
    "two noisy places": lambda odd, rng: rng.normal([5 * odd, 1], 0.01, (20, 2)),
    "one-hot states": lambda odd, rng: (
        np.eye(6)[[0, 1 + odd, 3 + odd, 5]] + rng.normal(0, 0.01, (4, 6))
    ),
    "two ids": lambda odd, rng: np.full(20, odd),
}


@pytest.mark.parametrize("difference", SMALL_DIFFERENCES)
def test_a_small_difference_that_repeats_counts(difference, rng):
    play = SMALL_DIFFERENCES[difference]
    one, two = (tv.score([play(odd, rng) for odd in own * 16]) for own in ([0, 0], [0, 1]))
    assert (one.behaviours, groups(two)) == (1, in_turn(2, 32))
    assert two.value > one.value + 0.01


@pytest.mark.parametrize("steps", [1, 2, 3])
def test_an_event_of_a_few_episodes_is_no_wild_value(steps, rng):
    jump = 8 * np.isin(STEPS, 20 + np.arange(steps))
    result = tv.score(
        [np.c_[bend(2, rng), rng.normal(0, 0.01, 40) + jump * (k % 5 == 0)] for k in range(40)]
    )
    assert result.behaviours == pytest.approx(1 / (0.8**2 + 0.2**2))
