import csv
import io
from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from support import bends, routes

import temporal_vendi as tv

NAME = "=a_b|c & 50% <i>*x*</i> \\"


@pytest.fixture(scope="module")
def methods():
    counts = {"few": [1, 2, 1, 1], NAME: [3, 4, 3, 2]}
    runs = {n: [routes(c, 24, seed=s) for s, c in enumerate(own)] for n, own in counts.items()}
    return tv.compare_methods(runs)


def test_seeds_are_the_unit(methods):
    few, many = methods.methods
    assert many.scores == pytest.approx([3, 4, 3, 2], rel=0.05)
    assert many.iqm == pytest.approx(stats.trim_mean(many.scores, 0.25))
    assert many.interval == pytest.approx(stats.ttest_1samp(many.scores, 0).confidence_interval())
    (pair,) = methods.pairs
    welch = stats.ttest_ind(few.scores, many.scores, equal_var=False)
    assert pair.p_value == pytest.approx(welch.pvalue)
    assert pair.improvement == stats.mannwhitneyu(few.scores, many.scores).statistic / 16


def test_too_few_seeds_and_pooled_sets_are_refused():
    with pytest.raises(ValueError, match="needs 3, not 2"):
        tv.compare_methods({"a": [routes(1, 8)] * 2, "b": [routes(1, 8)] * 3})
    with pytest.raises(ValueError, match="one set of episodes"):
        tv.compare_methods({"a": routes(1, 8), "b": routes(2, 8)})


def test_a_name_stays_text_in_every_table(methods, tmp_path):
    assert methods.to_frame().method.tolist() == ["few", NAME]
    assert list(csv.reader(io.StringIO(methods.to_csv())))[2][0] == "'" + NAME
    assert r"=a\_b\|c \& 50% \<i\>\*x\*\</i\> \\" in methods.to_markdown()
    assert r"=a\_b\textbar{}c \& 50\% \textless{}i" in methods.to_latex()
    assert len(methods.to_frame("seeds")) == 8
    tv.write_report(tmp_path / "r.html", methods)
    assert "<i>" not in (tmp_path / "r.html").read_text()


def test_a_report_matches_sets_by_name(tmp_path):
    rng = np.random.default_rng(0)
    sets = {"A": rng.random((6, 5, 8, 8)), "B": rng.random((7, 5, 8, 8))}
    comparison = tv.compare(sets)
    tv.write_report(tmp_path / "1.html", comparison, sets)
    tv.write_report(tmp_path / "2.html", comparison, dict(reversed(sets.items())))
    assert (tmp_path / "1.html").read_text() == (tmp_path / "2.html").read_text()
    with pytest.raises(ValueError, match="of B are missing"):
        tv.write_report(tmp_path / "3.html", comparison, {"A": sets["A"]})


def rare_modes():
    """Episodes 40 to 45 are of two rare routes."""
    rng = np.random.default_rng(0)
    return bends([0], rng, 40) + bends([4], rng, 3) + bends([-4], rng, 3)


def test_select_covers_rare_modes_and_novelty_finds_them():
    assert np.digitize(np.sort(tv.select(rare_modes(), 3)), [40, 43]).tolist() == [0, 1, 2]
    novelty = tv.score(rare_modes()).novelty
    assert np.median(novelty[:40]) == pytest.approx(1 / 40, rel=0.15)
    assert novelty[40:] == pytest.approx([1 / 3] * 6, rel=0.15)


def test_quality_decides_within_a_mode_and_zero_rules_out():
    quality = np.ones(46)
    quality[[7, 41]], quality[43:] = 1.5, 0
    assert sorted(tv.select(rare_modes(), 2, quality=quality)) == [7, 41]
    with pytest.raises(ValueError, match="from the 43"):
        tv.select(rare_modes(), 44, quality=quality)


@pytest.mark.parametrize("seed", range(4))
def test_select_comes_near_the_best_of_all_subsets(seed):
    episodes = list(np.random.default_rng(seed).normal(size=(12, 8, 2)).cumsum(axis=1))
    squares = tv.score(episodes, "euclidean", 25).similarity ** 2
    best = min(squares[np.ix_(own, own)].sum() for own in combinations(range(12), 4))
    picks = tv.select(episodes, 4, "euclidean", 25)
    assert squares[np.ix_(picks, picks)].sum() <= 1.03 * best
