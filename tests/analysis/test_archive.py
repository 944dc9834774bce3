import itertools
import math
import pickle
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import ROOT, bend, bends, gait, gaits, line_table, plain_log_gak, run_guide

import temporal_vendi as tv

SIDE = 9


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def novelties(archive, episodes):
    return np.array([archive.novelty(episode) for episode in episodes])


def plain_novelty(episode, members, table, sigma, band):
    def log(x, y):
        return plain_log_gak(x, y, table, sigma, band)

    logs = [log(episode, m) - (log(episode, episode) + log(m, m)) / 2 for m in members]
    similarity = min(1, math.exp(max(logs)))
    eigenvalues = np.linalg.eigvalsh([[1, similarity], [similarity, 1]]) / 2
    return 1 / np.square(eigenvalues).sum() - 1


def staircase(k):
    """Ids from corner to corner: k cells right, all the way down, then right."""
    cells = [(0, j) for j in range(k)] + [(i, k) for i in range(SIDE - 1)]
    return np.array(cells + [(SIDE - 1, j) for j in range(k, SIDE)]) @ [SIDE, 1]


def grid_walk(rng, length):
    steps = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])[rng.integers(4, size=length - 1)]
    return (np.vstack([[0, 0], steps]).cumsum(axis=0) % SIDE) @ [SIDE, 1]


@pytest.mark.parametrize("band", [0.2, None])
@pytest.mark.parametrize("states", [12, 400])  # with a table of all pairs, and without
def test_it_is_the_score_with_the_nearest_member_less_one(rng, band, states):
    table = line_table(states) * rng.uniform(0.5, 1.5, (states, states))
    episodes = [rng.integers(states, size=rng.integers(8, 14)) for _ in range(26)]
    members, sigma = episodes[:20], 2.0 * states
    archive = tv.Archive(members[:12], table, sigma, band)
    for member in members[12:]:
        archive.add(member)
    expected = [plain_novelty(e, members, table, sigma, band) for e in episodes[18:]]
    assert novelties(archive, episodes[18:]) == pytest.approx(expected, abs=1e-9)
    assert np.ptp(expected) > 0.1


def test_discrete_states_are_measured_along_the_moves_of_the_members_and_the_episode(rng):
    members = [grid_walk(rng, 12) for _ in range(10)]
    archive = tv.Archive(members[:1], "graph", sigma=30.0)
    for member in members[1:]:
        archive.add(member)
    for episode in (grid_walk(rng, 12) for _ in range(8)):
        table = np.where(np.eye(SIDE**2), 0, np.inf)
        for a, b in itertools.chain(*map(itertools.pairwise, [*members, episode])):
            table[a, b] = table[b, a] = 1
        for k in range(SIDE**2):
            table = np.minimum(table, table[:, k, None] + table[k])
        expected = plain_novelty(episode, members, table, 30.0, 0.2)
        assert archive.novelty(episode) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("timing", [None, "keep"])
def test_the_default_agrees_with_a_score_on_the_archive_s_scale(rng, timing, tmp_path):
    members, episode = bends([-3, 3], rng, 6), bend(1, rng, length=44)
    archive = tv.Archive(members, timing=timing)
    tv.save_distance(tmp_path / "scale.npz", archive.distance)
    scale = tv.load_distance(tmp_path / "scale.npz"), archive.sigma
    least = min(tv.score([episode, m], *scale, timing=timing).value for m in members)
    assert 0.1 < archive.novelty(episode) == pytest.approx(least - 1, abs=1e-6)


def drifting(size, rng):
    return bend(size, rng) + np.outer(rng.normal(0, 0.05, 40).cumsum(), [1, 0])


@pytest.mark.parametrize(
    "first",
    [
        lambda rng: [bend(0, rng)],
        lambda rng: [bend(0, rng, noise=0)] * 300,
        lambda rng: [bend(0, rng, noise=0) + np.outer(np.arange(40), [1e-16, 0])],
        lambda rng: [bend(0, rng, noise=0.01) for _ in range(32)],
        lambda rng: [drifting(0, rng) for _ in range(16)],
        lambda rng: bends([0, -4], rng, 300),
    ],
    ids=["one episode", "copies", "rounding", "noise", "drift", "two routes"],
)
def test_novelty_is_graded_however_little_the_first_episodes_vary(rng, first):
    members = first(rng)
    archive = tv.Archive(members)
    noisy, *others = novelties(archive, [bend(size, rng) for size in (0, 1, 2, 4, 12)])
    assert archive.novelty(members[0]) == 0
    assert noisy < 0.02
    assert np.all(np.diff([noisy, *others]) > 0)
    assert 0.05 < others[1] < 0.8
    assert others[-1] > 0.95
    assert archive.novelty(bend(0, rng) + 1e9) == pytest.approx(1)


def test_units_and_copies_do_not_count_where_the_episodes_show_the_scale(rng):
    members, episodes = bends([-3, 3], rng), [bend(size, rng) for size in (0, 2, 6)]
    expected = novelties(tv.Archive(members), episodes)
    assert novelties(tv.Archive(members + members[:1] * 200), episodes) == pytest.approx(expected)
    stretched = tv.Archive([member * [1000, 1] for member in members])
    assert novelties(stretched, np.multiply(episodes, [1000, 1])) == pytest.approx(
        expected, abs=0.1
    )


def test_noise_in_large_units_hides_no_route(rng):
    def observed(size):
        return np.c_[bend(size, rng), rng.normal(0, 1000, 40)]

    archive = tv.Archive([observed(3) for _ in range(16)])
    assert archive.novelty(observed(3)) < 0.05 < 0.8 < archive.novelty(observed(-3))


@pytest.mark.parametrize("count", [1, 16])
def test_a_gait_is_new_by_its_pattern_and_not_by_its_phase(rng, count):
    archive = tv.Archive(gaits([20], rng, count))
    same, slower, backwards = novelties(archive, [gait(period, rng) for period in (20, 40, -20)])
    assert same < 0.02 < 0.1 < slower < 0.8 < backwards


def test_a_joint_that_was_idle_counts_in_wide_states(rng):
    def episode(swing):
        t = np.linspace(0, 1, 60)[:, None]
        states = np.hstack([np.sin(3 * t * np.arange(1, 13)), np.zeros((60, 12))])
        states[:, 20:21] += swing * np.sin(np.pi * t)
        return states + rng.normal(0, 0.02, states.shape)

    archive = tv.Archive([episode(0) for _ in range(8)])
    assert archive.novelty(episode(0)) < 0.02 < 0.5 < archive.novelty(episode(8))


def sprite(k):
    frames = np.zeros((20, 24, 24), np.uint8)
    for t, x in enumerate(np.round(4 + 2 * k * np.sin(np.linspace(0, np.pi, 20))).astype(int)):
        frames[t, t : t + 3, x : x + 3] = 255
    return frames


def plan(k):
    return [*"abcdefgh"[: 8 - k], *"stuvwxyz"[:k]]


def cells(k):
    return np.column_stack(np.divmod(staircase(k), SIDE))


def unequal(a, b):
    return 3.0 * (a != b)


KINDS = {
    "ids": (staircase, {}),
    "ids, paper": (staircase, {"distance": "paper"}),
    "ids, no pace": (staircase, {"distance": "graph", "timing": "ignore"}),
    "ids, map": (staircase, {"distance": tv.GridDistance(np.ones((SIDE, SIDE)))}),
    "cells": (cells, {}),
    "cells, graph": (cells, {"distance": "graph"}),
    "cells, euclidean": (cells, {"distance": "euclidean", "timing": "ignore"}),
    "strings": (plan, {}),
    "strings, function": (plan, {"distance": unequal, "sigma": 8.0}),
    "frames": (sprite, {}),
    "encoder": (cells, {"encoder": np.sqrt}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_episode_with_states_never_seen_before(kind):
    make, options = KINDS[kind]
    archive = tv.Archive([make(0)], **options)
    sigma, episodes = archive.sigma, [make(k) for k in (0, 1, 3, 8)]
    values = novelties(archive, episodes)
    assert values[0] == 0 < values[1] < values[2] < values[3] <= 1
    assert values[1] < 0.85 < values[3]
    assert novelties(archive, episodes[::-1])[::-1].tolist() == values.tolist()
    restored = pickle.loads(pickle.dumps(archive))
    restored.add(episodes[3])
    assert restored.novelty(episodes[3]) == 0
    assert (restored.sigma, len(restored), len(archive)) == (sigma, 2, 1)


def test_a_far_member_leaves_other_novelties_alone(rng):
    archive, episode = tv.Archive(bends([3], rng)), bend(1, rng)
    before = archive.novelty(episode)
    archive.add(bend(300, rng))
    assert archive.novelty(episode) == pytest.approx(before, abs=1e-12)


def test_an_empty_archive_and_an_agent_that_was_stuck():
    archive = tv.Archive()
    assert (archive.novelty([0, 1]), len(archive), archive.sigma) == (1, 0, None)
    archive.add([0, 0, 0])
    assert archive.novelty([0]) == 0 < archive.novelty([0, 1]) < archive.novelty(range(6))


@pytest.mark.parametrize("first", [1, 600])
def test_a_flood_fills_no_memory_and_drowns_no_rare_behaviour(rng, first):
    common = bends([3], rng, first + 150)
    archive = tv.Archive([*common[:first], bend(-3, rng)], capacity=8)
    archive.add(bend(0, rng))
    sizes = []
    for episode in common[first:]:
        archive.add(episode)
        sizes.append(len(pickle.dumps(archive)))
    assert (len(archive), archive.novelty(common[-1])) == (8, 0)
    assert sizes[-1] < 1.05 * sizes[10]
    assert novelties(archive, [bend(size, rng) for size in (-3, 0, 3)]).max() < 0.02


def test_ever_new_states_fill_no_memory():
    archive, sizes = tv.Archive([np.arange(10)], capacity=8), []
    for k in range(1, 60):
        archive.add(episode := np.r_[0, 10 * k + np.arange(9)])
        assert archive.novelty(episode) == 0
        sizes.append(len(pickle.dumps(archive)))
    assert sizes[-1] < 1.05 * sizes[10]


def test_a_slow_drift_leaves_a_trail(rng):
    archive, sizes = tv.Archive(bends([-3, 3], rng, 4), capacity=16), np.linspace(-3, 3, 150)
    assert archive.novelty(bend(0, rng)) > 0.3
    for size in sizes:
        archive.add(bend(size, rng))
    assert novelties(archive, [bend(size, rng) for size in sizes[::10]]).max() < 0.03


def test_it_copies_what_it_is_given():
    table, first, second = line_table(10), np.arange(5), np.arange(5, 10)
    archive = tv.Archive([first], table, 5.0)
    archive.add(second)
    episodes = [first.copy(), second.copy(), first + 2]
    before = novelties(archive, episodes).tolist()
    table[:], first[:], second[:] = 0, 0, 0
    assert novelties(archive, episodes).tolist() == before


@pytest.mark.parametrize(
    ("episode", "cause"),
    [
        ([[0, 0], [np.nan, 1]], "step 1 holds NaN"),
        (np.zeros((5, 3)), "holds states of width 2, and the episode holds states of width 3"),
        ([1, 2, 3], "episode holds integer state ids"),
        (["go", "stop"], "episode holds strings"),
        ([], "is empty"),
        (None, "not numeric"),
        (np.zeros((3, 40, 2)), r"has shape \(3, 40, 2\)"),
    ],
)
def test_a_bad_episode_changes_nothing(rng, episode, cause):
    archive, other = tv.Archive(bends([3], rng, 4)), bend(1, rng)
    before = archive.novelty(other)
    for call in (archive.novelty, archive.add):
        with pytest.raises(ValueError, match=cause):
            call(episode)
    assert (len(archive), archive.novelty(other)) == (4, before)


def test_bad_settings_and_states_outside_the_distance(rng):
    for options in ({"capacity": 1}, {"sigma": 0}, {"band": 2}, {"timing": "fast"}):
        with pytest.raises(ValueError, match=next(iter(options))):
            tv.Archive([], **options)
    with pytest.raises(ValueError, match="state id 12 is outside"):
        tv.Archive([[0, 1]], line_table(5)).add([0, 12])
    with pytest.raises(ValueError, match="are discrete, and the episode's are not"):
        tv.Archive([cells(0)], "graph").novelty(bend(0, rng))


def test_the_page_s_code_prints_what_it_says(tmp_path):
    (printed,) = run_guide("docs/novelty.md", tmp_path)
    shown = re.findall(r"print\(.*\)  # ([\d.]+)", (ROOT / "docs/novelty.md").read_text())
    assert printed.split() == shown


def test_the_page_s_figures_are_the_benchmark_s():
    page = " ".join((ROOT / "docs/novelty.md").read_text().split())
    speed, memory, routes = (
        pd.read_csv(ROOT / f"benchmarks/results/novelty_{name}.csv")
        for name in ("speed", "memory", "routes")
    )
    for r in speed.itertuples():
        assert (
            f"| {r.episodes:,} | {r.score_ms:,.0f} | {r.novelty_ms:.1f} | {r.ratio:.1%} |" in page
        )
    for r in memory.itertuples():
        assert f"| {r.adds:,} | {r.pickled_kb:,.0f} | {r.peak_mb} | {r.add_ms:.1f} |" in page
    for agent, rows in routes.groupby("agent"):
        counts = (f"{(rows[route] > 0.5).sum()} of {len(rows)}" for route in ("north", "south"))
        assert f"| {agent.capitalize()} | {' | '.join(counts)} |" in page


@pytest.mark.expensive
def test_the_example_takes_a_second_route_only_with_the_bonus():
    printed = subprocess.check_output(
        [sys.executable, ROOT / "examples/second_route.py"], text=True
    )
    without, with_bonus = re.findall(r"(\d+)% north, (\d+)% south", printed)
    assert int(without[0]) > 80
    assert int(with_bonus[1]) > 80
