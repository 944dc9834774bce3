import math

import numpy as np
import pytest
from support import line_table, route, routes

import temporal_vendi as tv
from temporal_vendi.core import limits

TABLE = line_table(4)
ORDERS = [0, 0.1, 0.999999999, 1, 1.5, 2, 2000, math.inf]


@pytest.mark.parametrize("q", [0.5, 1, 2, 5, math.inf])
def test_vendi_matches_the_vendi_score_package(q):
    from vendi_score import vendi

    points = np.random.default_rng(0).normal(size=(12, 3))
    matrix = np.exp(-np.linalg.norm(points[:, None] - points, axis=2))
    expected = vendi.score_K(matrix, q="inf" if q == math.inf else q)
    assert tv.vendi(matrix, q) == pytest.approx(expected)


@pytest.mark.parametrize("q", ORDERS)
@pytest.mark.parametrize("modes", [1, 3])
def test_equal_modes_are_counted_at_every_order(q, modes):
    assert tv.vendi(np.kron(np.eye(modes), np.ones((40, 40))), q) == pytest.approx(modes)
    assert tv.score([[k] * 5 for k in range(modes)] * 9, TABLE, 1e-3, q=q).value == pytest.approx(
        modes
    )


def test_counts_stand_for_copies():
    matrix, rows = np.array([[1, 0.3], [0.3, 1]]), [0, 0, 0, 1]
    assert tv.vendi(matrix, 1, counts=[3, 1]) == pytest.approx(
        tv.vendi(matrix[np.ix_(rows, rows)], 1)
    )


def test_clamping_near_order_one_is_not_silent():
    with pytest.warns(RuntimeWarning, match="use q=1"):
        tv.vendi([[1, 1, 0], [1, 1, 1], [0, 1, 1]], 1.01)


@pytest.mark.parametrize("seed", range(3))
def test_order_of_episodes_and_threads_change_nothing(seed):
    rng = np.random.default_rng(seed)
    episodes = [route(k % 3, rng.integers(30, 36), rng) for k in range(50)]
    order = rng.permutation(50)
    one, two = tv.score(episodes, threads=1), tv.score([episodes[k] for k in order], threads=2)
    np.testing.assert_allclose(two.similarity, one.similarity[np.ix_(order, order)], atol=1e-12)


@pytest.mark.parametrize(
    ("episodes", "options", "cause"),
    [
        ([], {}, "no episodes"),
        ([[0], []], {}, "episode 1 is empty"),
        ([[0.0, 1.0], [1.0, np.nan]], {}, "episode 1, step 1 holds NaN"),
        ([[0, 1], [1, 4]], {"distance": TABLE}, "episode 1, step 1: state id 4 is outside"),
        ([[0, -1]], {"distance": TABLE}, "episode 0, step 1: state id -1"),
        ([[0, 1.5]], {"distance": TABLE, "sigma": 1}, "state id 1.5"),
        ([np.zeros((3, 2)), np.zeros((3, 4))], {}, r"episode 0 has shape \(3, 2\).*\(3, 4\)"),
        ([0, 1, 2], {}, "single number"),
        ([[None]], {}, "not numeric"),
        ([[0, 1]], {"sigma": 0}, "sigma"),
        ([[0, 1]], {"sigma": np.nan}, "sigma"),
        ([[0, 1]], {"band": 20}, "band"),
        ([[0, 1]], {"q": -1}, "order q"),
        ([[0, 1]], {"timing": "skip"}, "timing"),
        ([[0, 1]], {"method": "stream", "q": 1}, "only at q=2"),
        ([[0, 1]], {"distance": "manhattan"}, "named distance"),
        ([[0, 1]], {"distance": np.zeros((2, 3))}, "square"),
        ([[0, 1]], {"distance": -TABLE}, r"negative value.* at \[0, 1\]"),
        ([[0, 1]], {"distance": lambda a, b: a, "sigma": 1}, "every pair"),
        ([[0, 0], [1, 1]], {"distance": "graph"}, "set sigma"),
        ([np.zeros(limits.MAX_LENGTH + 1)], {}, "over the limit"),
        ([np.arange(20_000)], {}, "20,000 different states exceed"),
    ],
)
def test_bad_input_names_its_cause(episodes, options, cause):
    with pytest.raises(ValueError, match=cause):
        tv.score(episodes, **options)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [([[1, 0.2], [0.3, 1]], "symmetric"), ([[2]], "diagonal"), ([[np.nan]], "NaN"), ([], "square")],
)
def test_a_bad_similarity_matrix_is_refused(matrix, cause):
    with pytest.raises(ValueError, match=cause):
        tv.vendi(matrix)


def test_a_table_of_similarities_is_refused():
    with pytest.raises(ValueError, match="as similarities do"):
        tv.score([[0, 1], [1, 2]], np.exp(-TABLE), 2.0)


def test_warnings_appear_only_when_due():
    assert tv.score([[0, 1, 2], [0, 1, 3]], TABLE, 2.0).warnings == []
    (lost,) = tv.score([[0] * 5, [0] * 5, [0] * 9], TABLE, 2.0).warnings
    assert lost.startswith("66.7% of episode pairs")
    uneven = [[0, 1, 2, 3], [0, 1, 1, 2, 3], [0, 1, 2, 2, 3]]
    clipped, negative = tv.score([*uneven, [0, 1, 2, 3, 3, 3]], TABLE, 10, q=1).warnings[-2:]
    assert "clipped" in clipped
    assert "negative eigenvalues" in negative


def test_numerical_notes_that_change_nothing_are_details():
    rng = np.random.default_rng(0)
    result = tv.score([route(k % 3, rng.integers(38, 42), rng) for k in range(64)], "graph")
    assert result.warnings == []
    assert "clipped" in result.details[0]


def test_an_agent_that_never_moves_does_one_thing():
    assert tv.score([np.ones((9, 3))] * 4).value == 1


def test_ignoring_timing_ranks_routes_above_paces():
    rng = np.random.default_rng(0)
    paces = [route(0, rng.integers(30, 61), rng) for _ in range(64)]
    assert tv.score(paces, timing="keep").value > tv.score(routes(2), timing="keep").value
    assert tv.score(paces).value == pytest.approx(1, abs=0.05)
    assert tv.score(routes(2)).value == pytest.approx(2, abs=0.05)


def test_ignoring_timing_removes_pauses_exactly():
    episodes = [[0, 1, 2, 3], [0, 0, 0, 0, 1, 2, 3], [0, 1, 1, 2, 3, 3]]
    assert tv.score(episodes, TABLE, 1.0, timing="ignore").value == 1


def test_modes_have_their_shares_and_a_member_as_representative():
    rng = np.random.default_rng(0)
    modes = tv.score([route(k, 40, rng) for k in [2, 0, 0, 0] * 8]).modes
    assert [mode.share for mode in modes] == [0.75, 0.25]
    assert [mode.representative % 4 == 0 for mode in modes] == [False, True]


def test_streaming_equals_the_matrix():
    episodes = routes(3, 90, 12, noise=0.05) * 2
    exact, streamed = (tv.score(episodes, "euclidean", 4.0, method=m) for m in ("exact", "stream"))
    assert streamed.value == pytest.approx(1 / (exact.similarity**2).mean())
    assert streamed.interval == pytest.approx(exact.interval)
    assert "not clamped" in streamed.warnings[-1]
    with pytest.raises(ValueError, match="no similarity matrix"):
        _ = streamed.similarity


@pytest.mark.parametrize(("method", "q"), [("sample", 2), ("nystrom", 1), ("nystrom", math.inf)])
def test_approximations_are_close_and_labelled(method, q):
    episodes = routes(4, 2000, 16, noise=0.02)
    exact = tv.score(episodes, q=q)
    result = tv.score(episodes, exact.distance, exact.sigma, q=q, method=method)
    assert result.value == pytest.approx(exact.value, rel=0.02)
    assert abs(result.value - exact.value) <= result.error + 1e-9
    assert "approximation" in result.warnings[-1]
