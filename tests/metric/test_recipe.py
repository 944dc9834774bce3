"""A number that can be cited, and the default distance as an object."""

import json
from collections import Counter

import numpy as np
import pytest
from support import ROOT, bends, gaits, line_table, walks

import temporal_vendi as tv
from temporal_vendi.core.episodes import Episodes
from temporal_vendi.distances.default.chart import Chart
from temporal_vendi.distances.default.windows import Windows
from temporal_vendi.metric import sets
from temporal_vendi.modes import grouping

TOP, LEFT = np.array([0, 1, 2, 3, 7, 11, 15]), np.array([0, 4, 8, 12, 13, 14, 15])
SETS = {
    "routes": lambda: bends([-3, 3, 7], np.random.default_rng(0), 300),
    "gaits": lambda: gaits([10, 24], np.random.default_rng(0)),
    "ids": lambda: [TOP, LEFT, TOP.repeat(2)] * 4,
    "strings": lambda: [["a", "b", "c"], ["a", "d"]] * 4,
}
ARGUMENTS = "distance", "sigma", "band", "q", "timing", "seed", "method", "groups", "include"


@pytest.mark.parametrize("options", [{}, {"q": 1, "seed": 3, "band": None, "timing": "keep"}])
@pytest.mark.parametrize("kind", SETS)
def test_the_recipe_gives_the_same_number_again(kind, options):
    result = tv.score(SETS[kind](), **options)
    recipe = json.loads(json.dumps(result.to_dict()["recipe"]))
    assert recipe.items() >= (options | {"version": tv.__version__, "distance": "auto"}).items()
    assert tv.score(SETS[kind](), **{key: recipe[key] for key in ARGUMENTS}).value == result.value


@pytest.mark.parametrize("kind", SETS)
def test_a_saved_default_distance_gives_the_same_number_and_digest(kind, tmp_path):
    first = tv.score(SETS[kind]())
    tv.save_distance(tmp_path / "d.npz", first.distance, first.sigma)
    held, read = (
        tv.score(SETS[kind](), own)
        for own in (first.distance, tv.load_distance(tmp_path / "d.npz"))
    )
    assert held.value == read.value == first.value
    assert held.recipe == read.recipe
    assert len(read.recipe["distance_sha256"]) == 64


def test_the_recipe_tells_tables_apart_and_says_what_a_distance_was_fitted_on():
    digests = {tv.score([TOP], k * line_table(16)).recipe["distance_sha256"] for k in (1, 2)}
    assert len(digests) == 2
    assert tv.compare([[TOP] * 4] * 3).sets[0].recipe["fitted_on_sets"] == 3


def test_the_paper_s_recipe_on_discrete_states_keeps_pace():
    result = tv.score(SETS["ids"](), "paper")
    assert result.value == tv.score(SETS["ids"](), "graph", None, 0.2, 2, timing="keep").value
    assert (result.recipe["distance"], result.timing) == ("paper", "keep")
    assert result.value > tv.score(SETS["ids"]()).value + 0.5


def test_the_paper_s_recipe_on_continuous_states_learns_a_one_way_quasimetric(monkeypatch):
    fit, episodes = tv.Quasimetric.fit, bends([-3, 3], np.random.default_rng(0), 16)
    monkeypatch.setattr(tv.Quasimetric, "fit", lambda *a, **options: fit(*a, steps=50, **options))
    expected = tv.score(episodes, fit(episodes, steps=50, reversible=False, device="cpu"))
    assert tv.score(episodes, "paper").value == expected.value


@pytest.mark.parametrize("kind", SETS)
def test_the_score_is_made_without_the_modes_and_they_without_it(kind, monkeypatch):
    expected = [mode.episodes.tolist() for mode in tv.score(SETS[kind]()).modes]
    with monkeypatch.context() as patch:
        patch.delattr(grouping.Grouping, "__init__")
        result = tv.score(SETS[kind]())
        assert result.interval[0] <= result.estimate
    monkeypatch.delattr("temporal_vendi.metric.problem.Gak")
    assert [mode.episodes.tolist() for mode in tv.find_modes(SETS[kind]())] == expected


def test_episodes_make_one_trip_through_score(monkeypatch):
    calls = Counter()

    def counted(owner, name):
        function = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a: calls.update([name]) or function(*a))

    counted(Episodes, "without_pauses")
    counted(Chart, "fit")
    counted(Windows, "describe")
    counted(sets, "matched")
    result = tv.score(gaits([8, 20], np.random.default_rng(0)))
    assert len(result.to_dict()["modes"]) == 2
    assert len(result.profile().tvs) == 7
    assert calls == {"without_pauses": 1, "fit": 1, "describe": 1, "matched": 1}


def test_a_saved_distance_meets_states_and_gaits_that_it_never_saw(tmp_path):
    rng = np.random.default_rng(0)
    for old, new in ([TOP] * 8, [TOP, LEFT] * 8), (gaits([20], rng), gaits([8, -30], rng)):
        first = tv.score(old)
        tv.save_distance(tmp_path / "d.npz", first.distance, first.sigma)
        result = tv.score(new, tv.load_distance(tmp_path / "d.npz"))
        assert (result.behaviours, result.value) == (2, pytest.approx(2, abs=0.2))


def test_a_distance_of_grid_cells_refuses_continuous_states():
    cells = tv.AutoDistance.fit([np.c_[np.divmod(route, 4)] for route in (TOP, LEFT)])
    with pytest.raises(ValueError, match="fitted on discrete states"):
        tv.score(SETS["routes"](), cells)


@pytest.mark.parametrize("size", [0.003, 300])
def test_a_partner_does_not_change_the_modes(size):
    partner = walks(np.random.default_rng(0), 64, 400, 3, size)
    assert tv.compare([SETS["gaits"](), partner]).sets[0].behaviours == 2


def test_the_seed_moves_the_score_by_little():
    scores = [tv.score(SETS["routes"](), seed=seed).value for seed in range(4)]
    assert max(scores) < 1.02 * min(scores)


def test_three_episodes_support_no_large_estimate():
    result = tv.score([[0] * 5, [1] * 5, [2] * 5], line_table(3), 1)
    assert 1 / result.similarity[0, 1] ** 2 > 1000
    assert result.estimate == 6


def test_whole_numbers_that_glide_are_positions_and_others_are_ids():
    rng = np.random.default_rng(0)
    result = tv.score([(100 * e[:, 0]).astype(int) for e in bends([-3, 3], rng, 8, length=20)])
    assert result.value == pytest.approx(2, rel=0.1)
    assert "read as positions" in result.warnings[0]
    names = rng.permutation(1000)
    ids = [names[np.r_[0, 20 * (k % 2) + np.arange(1, 20), 99]] for k in range(8)]
    assert (tv.score(ids).behaviours, tv.score(ids).warnings) == (2, [])


def test_a_kept_dimension_keeps_its_number(tmp_path):
    rng = np.random.default_rng(0)
    episodes = [np.c_[rng.normal(size=(40, 2)), e[:, ::-1]] for e in bends([-3, 3], rng, 16)]
    np.savez(tmp_path / "all.npz", *episodes)
    tv.load(tmp_path / "all.npz", dims=[1, 2, 3]).save(tmp_path / "three.npz")
    for name, dims in ("all", [2, 3]), ("three", [1, 2]):
        (text,) = tv.score(tv.load(tmp_path / f"{name}.npz", dims=dims)).differences
        assert "has dimension 3 " in text


def test_the_example_has_three_routes_and_no_warning():
    result = tv.score(tv.load(ROOT / "examples/rollouts.csv"))
    assert [len(mode.episodes) for mode in result.modes] == [33, 19, 12]
    assert result.warnings == []
