"""`compare` takes a training run, not an episode, as one observation."""

import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from support import routes

import temporal_vendi as tv

APART = 99 * (1 - np.eye(8))


def trained(counts, rng, name="seed", each=16, **labels):
    """A run for each count, which takes so many routes."""
    episodes = [[route] * 2 for count in counts for route in rng.integers(count, size=each)]
    return tv.Rollouts(episodes, labels={name: np.arange(len(counts)).repeat(each), **labels})


def compared(*sets, **options):
    return tv.compare(sets, APART, 1, **options)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_test_holds_its_level_and_has_power(rng):
    def rejections(a, b, **options):
        draws = ([trained(rng.choice(c, 5), rng) for c in (a, b)] for _ in range(100))
        return np.mean([compared(*sets, **options).pairs[0].p_value < 0.05 for sets in draws])

    assert rejections([1, 2, 3, 4], [1, 2, 3, 4]) <= 0.08
    assert rejections([1, 2, 3, 4], [1, 2, 3, 4], runs=None) > 0.3
    assert rejections([1, 2], [3, 4]) > 0.7


def test_the_interval_and_the_test_are_student_s_over_the_runs(rng):
    comparison = compared(trained([2, 3, 2, 4], rng), trained([4, 6, 8, 5], rng))
    thetas = [[1 / run.estimate for run in result.groups.values()] for result in comparison.sets]
    low, high = stats.ttest_1samp(thetas[0], 0).confidence_interval()
    assert comparison.sets[0].interval == pytest.approx((1 / high, 1 / low))
    assert "runs" in comparison.sets[0].advice
    (pair,) = comparison.pairs
    assert pair.p_value == pytest.approx(stats.ttest_ind(*thetas, equal_var=False).pvalue)
    assert (pair.unit, pair.untested) == ("runs", None)


@pytest.mark.parametrize(
    ("name", "each", "unit"),
    [
        *((name, 8, "runs") for name in ("seed", "Training Seed", "run", "run_id", "trial")),
        *((name, 8, "episodes") for name in ("reset_seed", "seedling", "run_speed", "skill")),
        ("seed", 1, "episodes"),
    ],
)
def test_runs_are_known_by_a_whole_name_that_episodes_share(rng, name, each, unit):
    sets = [trained([2] * (24 // each), rng, name, each) for _ in range(2)]
    assert compared(*sets).pairs[0].unit == unit


def test_a_label_can_be_named_and_a_training_seed_overrules_a_seed(rng):
    sets = [trained([2] * 3, rng, "agent") for _ in range(2)]
    assert compared(*sets, runs="agent").pairs[0].unit == "runs"
    with pytest.raises(ValueError, match=r"set 0: .* no label 'agnet'"):
        compared(*sets, runs="agnet")
    sets = [trained([2] * 3, rng, training_seed=[7] * 48) for _ in range(2)]
    assert compared(*sets).pairs[0].unit == "episodes"


def test_too_few_runs_give_no_p_value_and_do_not_weigh_on_other_pairs(rng):
    comparison = compared(*(trained(c, rng) for c in ([1] * 3, [4] * 3, [4] * 2, [4])))
    tested, *others = comparison.pairs
    assert tested.p_value == tested.p_adjusted < 0.05
    assert all(math.isnan(pair.p_value) and pair.untested in comparison.warnings for pair in others)
    assert "needs 3 in each set, and set 0 has 3 and set 2 has 2" in others[0].untested
    assert comparison.sets[2].interval == (1, math.inf)
    assert comparison.to_dict()["pairs"][1]["p_value"] is None


def test_files_are_runs_or_shards_only_when_the_user_says_which(rng):
    sets = [trained([count] * 3, rng, "file") for count in (1, 4)]
    assert "set runs to file" in compared(*sets).pairs[0].untested
    for runs, unit in (("file", "runs"), (None, "episodes")):
        (pair,) = compared(*sets, runs=runs).pairs
        assert (pair.unit, pair.p_value < 0.05) == (unit, True)
    shards = [trained([count] * 3, rng, file=np.arange(48) // 8) for count in (1, 4)]
    assert compared(*shards).pairs[0].p_value < 0.05


@pytest.mark.parametrize(("name", "groups"), [("goal", "goal"), ("reset_seed", None)])
def test_tasks_are_told_apart_within_each_run(name, groups):
    labels = {"seed": np.arange(48) // 16, name: np.arange(48) % 4}
    by_task = tv.Rollouts([[k % 4] * 2 for k in range(48)], labels=labels)
    comparison = compared(by_task, by_task, groups=groups)
    result = comparison.sets[0]
    assert (len(result.groups), result.overlap.runs, comparison.pairs[0].p_value) == (12, 3, 1)
    assert (result.value, result.pooled.value) == pytest.approx((1, 4))


def test_the_command_says_what_it_took_as_runs(tvs):
    for name, count, runs in (("one", 1, 3), ("four", 4, 3), ("few", 4, 2)):
        labels = {"seed": np.arange(runs).repeat(16)}
        tv.Rollouts(routes(count, 16 * runs, 12), labels=labels).save(f"{name}.npz")
    printed = tvs("compare", "one.npz", "four.npz", "few.npz", "--report", "r.html")
    for text in (printed, Path("r.html").read_text("utf-8")):
        assert "each seed is taken as a training run" in text
        assert "four.npz is more diverse than one.npz" in text
        assert "one.npz and few.npz: not tested" in text
        assert "needs 3 in each set" in text
    assert tvs("compare", "one.npz", "few.npz", "--runs", "none", "--json")["pairs"][0]["p_value"]


def test_methods_are_not_set_apart_by_their_numbers_of_episodes(rng):
    def methods(*sizes):
        runs = {f"{n}": [trained([8], rng, each=n) for _ in range(8)] for n in sizes}
        return tv.compare_methods(runs, APART, 1)

    comparison = methods(8, 128)
    assert comparison.pairs[0].p_value > 0.05
    assert {run.n for method in comparison.methods for run in method.runs} == {8}
    assert "at most 8" in comparison.warnings[0]
    assert methods(120, 128).most_episodes is None
    with pytest.raises(ValueError, match="only 2 episodes"):
        methods(2, 128)
