"""The stages that explain a claim, against values that are found in another way."""

from dataclasses import asdict
from itertools import combinations_with_replacement, product
from math import comb, sqrt

import numpy as np
import pytest
from support import ROOT

import temporal_vendi as tv
from temporal_vendi.steps import prepared_kernel
from tvs_experiments.config.ddm import DDM_METHODS
from tvs_experiments.config.overrides import expand
from tvs_experiments.ddm.runs import batches
from tvs_experiments.ddm.theorem import behaviours, enumerate_populations
from tvs_experiments.envs.lake import Lake
from tvs_experiments.point_maze.split import halving_gap, stretched

SETTINGS = expand([], ROOT / "conf")[0].settings
POND = "SFF FHF FFG"


def alignments(first, second):
    """Delannoy's number, for episodes of so many states."""
    m, n = first - 1, second - 1
    return sum(comb(m, k) * comb(n, k) * 2**k for k in range(min(m, n) + 1))


@pytest.mark.parametrize("length", [10, 60, 240])
def test_the_counts_of_alignments_do_not_cancel(length):
    def similarity(gap):
        own = alignments(length, length) * alignments(length + gap, length + gap)
        return sqrt(alignments(length, length + gap) ** 2 / own)

    gap = halving_gap(length)
    assert similarity(gap) < 0.5 <= similarity(gap - 1)
    assert gap == pytest.approx(1.45 * sqrt(length), abs=1.5)


def test_stretching_keeps_the_ends_and_the_share_of_a_pause():
    assert stretched(np.array([0, 0, 0, 1, 2]), 13).tolist() == [0] * 8 + [1] * 3 + [2] * 2


def test_a_prepared_kernel_gives_the_similarities_of_a_score():
    rng = np.random.default_rng(0)
    episodes = [rng.normal(size=(length, 2)) for length in (21, 20, 23, 22)]
    episodes.append(episodes[0])
    whole, picks = tv.score(episodes, "euclidean", 30).similarity, [4, 2, 0, 1]
    found = prepared_kernel(episodes, "euclidean", 30)(picks)
    np.testing.assert_allclose(found, whole[np.ix_(picks, picks)], rtol=1e-9)


def test_the_enumeration_has_what_every_deterministic_policy_does():
    lake, expected = Lake("SFF FHG"), {}
    for actions in product(range(4), repeat=4):
        cell, path, earned, ended = lake.reset()[0], [0], 0, False
        while not ended and len(path) < 8:
            cell, reward, ended, *_ = lake.step(actions[cell])
            earned, path = earned + reward * 0.9 ** (len(path) - 1), [*path, cell]
        expected[frozenset(path)] = max(earned, expected.get(frozenset(path), 0))
    assert behaviours("SFF FHG", 0.9) == expected


def test_a_worse_policy_enters_the_best_population_at_the_beta_that_is_reported():
    found = behaviours(POND, 0.9)

    def is_all_optimal(beta):
        def objective(members):
            matrix = np.cov([[cell in visited for cell in range(9)] for visited in members])
            diversity = np.linalg.det(matrix + 1e-3 * np.eye(3))
            return (1 - beta) * sum(map(found.get, members)) + beta * diversity

        best = max(combinations_with_replacement(found, 3), key=objective)
        return all(found[member] == 0.9**3 for member in best)

    (beta,) = enumerate_populations(POND, 0.9, [3]).actual_beta
    assert is_all_optimal(beta - 1e-4)
    assert not is_all_optimal(beta + 1e-4)


def test_a_lake_with_too_many_policies_is_refused():
    with pytest.raises(ValueError, match="too many"):
        enumerate_populations(SETTINGS.ddm.tasks["lake_open"].layout, 0.9, [3])


def test_ddm_s_ablations_have_the_same_trials_and_all_of_a_task_s_methods_the_same_seeds():
    trials = asdict(SETTINGS.ddm.tasks["lake_8x8"])["trials"]
    assert all(trials[method] == trials["ddm"] for method in DDM_METHODS)
    seeds = {}
    for batch in batches(SETTINGS):
        seeds.setdefault(batch.task, {}).setdefault((batch.method, batch.size), set()).update(
            batch.seeds
        )
    assert {
        task: len(set(map(frozenset, of.values()))) for task, of in seeds.items()
    } == dict.fromkeys(seeds, 1)
