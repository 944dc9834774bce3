import math

import numpy as np
import pytest
from support import line_table, routes

import temporal_vendi as tv
from temporal_vendi import baselines
from temporal_vendi.metric.intervals import matrix_overlap, p_value


def draw(rng, shares, n=64):
    return matrix_overlap(
        np.eye(len(shares)), np.arange(len(shares)).repeat(rng.multinomial(n, shares))
    )


def test_the_estimate_is_the_inverse_simpson_index_without_replacement():
    result = tv.score([[0]] * 3 + [[1]] * 2, line_table(2), 1e-3)
    assert result.estimate == pytest.approx(5 * 4 / (3 * 2 + 2 * 1))


@pytest.mark.parametrize("shares", [[0.5] * 2, [0.125] * 8, [0.98, 0.02], [0.7, 0.2, 0.1]])
def test_intervals_cover_the_truth(shares):
    rng, truth = np.random.default_rng(0), 1 / np.square(shares).sum()
    intervals = np.array([draw(rng, shares).interval for _ in range(500)])
    assert ((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])).mean() >= 0.9
    assert np.median(intervals[:, 1] / intervals[:, 0]) < 1.8


def test_the_test_holds_its_level_and_has_power():
    rng = np.random.default_rng(0)

    def rejections(a, b):
        return np.mean([p_value(draw(rng, a), draw(rng, b)) < 0.05 for _ in range(500)])

    assert rejections([0.7, 0.3, 0, 0], [0, 0, 0.3, 0.7]) <= 0.07
    assert rejections([0.5, 0.5], [0.25] * 4) > 0.95


def test_episodes_that_share_nothing_set_no_upper_bound():
    result = tv.score([[k] for k in range(9)], line_table(9), 1e-3)
    assert result.estimate == result.interval[1] == math.inf
    assert result.to_dict()["interval"][1] is None
    assert "More rollouts are needed" in result.advice


def test_compare_tests_diversity_not_routes():
    sets = {
        "two": routes(2),
        "other two": [-e for e in routes(2, seed=1)],
        "four": routes(4, seed=2),
    }
    comparison = tv.compare(sets)
    assert len({(result.sigma, id(result.distance)) for result in comparison.sets}) == 1
    same, fewer, _ = comparison.pairs
    assert same.p_value > 0.05
    assert fewer.p_value <= fewer.p_adjusted < 0.001
    assert fewer.difference == pytest.approx(-2, abs=0.4)


def test_compare_names_the_bad_set():
    with pytest.raises(ValueError, match="b: episode 3, step 0: state id 7"):
        tv.compare({"a": [[0]] * 4, "b": [[0], [0], [0], [7]]}, line_table(2), 1.0)


def test_baselines_on_cases_worked_by_hand():
    assert baselines.coverage([[0, 1], [1, 2]]) == 3
    assert baselines.coverage([[0.01, 0.04, 0.3]], resolution=0.1) == 2
    assert baselines.state_entropy([[0, 1], [1, 2]]) == pytest.approx(1.5 * math.log(2))
    assert baselines.policy_entropy([[1, 0], [0.5, 0.5]]) == pytest.approx(math.log(2) / 2)
    assert baselines.snd([[[1, 0]], [[0.25, 0.75]]]) == 0.75
    assert baselines.snd([[[0.0]], [[3.0]]], stds=[[[1.0]], [[5.0]]]) == 5
    assert baselines.dvd([[[0.0]], [[1.0]]]) == pytest.approx(1 - math.exp(-1))
    skills = np.arange(64) % 2
    assert baselines.diayn_accuracy(routes(2), skills) > 0.95
    assert baselines.diayn_accuracy(routes(1), skills) == pytest.approx(0.5, abs=0.06)


def test_pairwise_dtw_matches_tslearn():
    from tslearn.metrics import dtw_path_from_metric

    x, y = routes(1, 1, 9)[0], routes(2, 2, 14)[1]
    assert baselines.pairwise_dtw([x, y, y]) == pytest.approx(2 / 3 * dtw_path_from_metric(x, y)[1])
