import numpy as np
import pytest
from support import bend, bends, line_table, routes

import temporal_vendi as tv
from temporal_vendi import plots
from temporal_vendi.cli import main


@pytest.mark.parametrize("distance", ["auto", "euclidean"])
@pytest.mark.parametrize("timing", ["keep", "ignore"])
def test_the_profile_is_the_score_at_each_sigma(distance, timing):
    episodes = bends([-3, 3, 7], np.random.default_rng(0), 12)
    result = tv.score(episodes, distance, q=1, timing=timing)
    profile = result.profile()
    assert result.sigma in profile.sigma
    expected = [tv.score(episodes, distance, s, q=1, timing=timing).value for s in profile.sigma]
    np.testing.assert_allclose(profile.tvs, expected)
    assert result.profile([1e12]).tvs == pytest.approx([1], rel=1e-6)
    with pytest.raises(ValueError, match="sigma"):
        result.profile([0])


def test_a_result_can_be_scored_again_and_read_by_the_numbers_given():
    episodes, weights = routes(3, 12), [0] + [1] * 11
    result = tv.score(episodes, "euclidean", 20, weights=weights)
    rest = tv.score(episodes[1:], "euclidean", 20)
    assert result.scored.numbers.tolist() == list(range(1, 12))
    assert result.similarity_of([5, 1]) == pytest.approx(rest.similarity[np.ix_([4, 0], [4, 0])])
    with pytest.raises(ValueError, match="episode 0 was not scored"):
        result.similarity_of([0])
    assert result.at_sigmas([5])[0].value == tv.score(episodes[1:], "euclidean", 5).value
    assert result.at_sigmas([5], most=4)[0].n == 4
    routes_alone = tv.score(episodes[1:], "euclidean", 20, timing="ignore")
    assert result.with_timing("ignore") == routes_alone.value
    assert result.rows()[0]["tvs"] == rest.value


def test_the_plot_draws_the_profile_under_any_name():
    from matplotlib.figure import Figure

    result = tv.score(bends([-3, 3], np.random.default_rng(0), 8))
    ax = plots.profile({"_$\\bad$": result}, Figure().subplots())
    np.testing.assert_array_equal(ax.lines[0].get_data(), result.profile())
    assert ax.get_legend().get_texts()[0].get_text() == "_$\\bad$"
    ax.figure.draw_without_rendering()


def test_compare_says_when_the_ranking_depends_on_sigma():
    far_pair, near_four, one = ([[k] * 5 for k in ids] * 16 for ids in ([0, 99], [0, 2, 4, 6], [0]))
    comparison = tv.compare({"far": far_pair, "near": near_four, "one": one}, line_table(100), 30)
    (warning,) = comparison.to_dict()["warnings"]
    assert warning.startswith("the ranking depends on sigma: far is more diverse at")


def test_the_command_and_the_report_say_it_too(tmp_path, capsys):
    rng, paths = np.random.default_rng(0), [str(tmp_path / name) for name in ("a.npz", "b.npz")]
    for path, sizes in zip(paths, ([-9, 9], [0, 1, 2, 3]), strict=True):
        np.savez(path, *(bend(size, rng, 10) for size in sizes * 12))
    options = ["--distance", "euclidean", "--sigma", "20", "--report", str(tmp_path / "r.html")]
    assert main(["compare", *paths, *options]) == 0
    assert "ranking depends on sigma" in capsys.readouterr().out
    assert "ranking depends on sigma" in (tmp_path / "r.html").read_text()
