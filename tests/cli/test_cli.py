import io
import re
import sys

import numpy as np
import pandas as pd
import pytest
from support import ROOT, assert_episodes, route, routes, table_of

import temporal_vendi as tv

EXAMPLE = ROOT / "examples/rollouts.csv"


def test_score_agrees_with_the_library(tvs):
    expected = tv.score(tv.load(EXAMPLE), band=None, q=1)
    printed = tvs("score", EXAMPLE, "--band", "none", "--q", "1", "--json")
    assert printed.items() >= expected.to_dict().items()
    assert "columns x, y" in tvs("score", EXAMPLE)


def test_a_saved_distance_is_reused_with_its_sigma(tvs):
    first = tvs("score", EXAMPLE, "--sigma", 99, "--save-distance", "d.npz", "--json")
    second = tvs("score", EXAMPLE, "--distance", "d.npz", "--json")
    assert [own.pop("recipe")["distance"] for own in (first, second)] == ["auto", "AutoDistance"]
    assert second == first


def test_it_says_when_pace_drives_the_score(tvs):
    rng = np.random.default_rng(0)
    np.savez("paces.npz", *(route(0, rng.integers(30, 61), rng) for _ in range(32)))
    assert "pace drives" in tvs("score", "paces.npz", "--timing", "keep")
    assert "pace drives" not in tvs("score", "paces.npz")


def test_it_leads_with_the_behaviours_and_the_score(tvs):
    _, behaviours, score, difference, *_ = map(str.split, tvs("score", EXAMPLE).splitlines())
    assert (behaviours[:2], score[0]) == (["behaviours", "2.57"], "TVS")
    assert {"Behaviours", "TVS"} <= set(difference)


def test_python_gets_the_warnings_of_the_command(tvs):
    rng = np.random.default_rng(0)
    paces = [route(0, rng.integers(30, 61), rng) for _ in range(32)]
    paces[3][9, 1] = 1e4
    np.savez("paces.npz", *paces)
    printed = tvs("score", "paces.npz", "--json")["warnings"]
    assert len(printed) == 2  # from reading, and of the episode that was left out
    assert tv.score(tv.load("paces.npz")).warnings == printed
    assert tv.compare([tv.load("paces.npz"), routes(2)]).sets[0].warnings == printed


def test_a_report_without_the_matrix_still_has_the_modes(tvs, tmp_path):
    printed = tvs("score", EXAMPLE, "--method", "stream", "--report", "r.html", "--json")
    assert [len(mode["episodes"]) for mode in printed["modes"]] == [33, 19, 12]
    assert "Trajectories coloured by mode" in (tmp_path / "r.html").read_text()


def test_compare_writes_a_self_contained_escaped_report(tvs, tmp_path):
    name = "<img src=x> $\\bad$.npz"
    np.savez(name, *routes(1))
    np.savez("b.npz", *routes(4))
    printed = tvs("compare", name, "b.npz", "--json", "--report", "r.html")
    (pair,) = printed["pairs"]
    assert (pair["a"], pair["b"]) == (name, "b.npz")
    assert pair["difference"] < -2.5
    assert pair["p_value"] < 1e-6
    page = (tmp_path / "r.html").read_text()
    assert "&lt;img src=x&gt;" in page
    assert "<img src=x" not in page
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"] * 8


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["score", "absent.csv"], "no such file"),
        (["score", EXAMPLE, "--sigma", "-1"], "sigma"),
        (["score", EXAMPLE, "--distance", "eucldean"], "--distance takes"),
        (["score", EXAMPLE, "--report", "a", "--save-distance", "./a"], "the same file"),
        (["score", EXAMPLE, "--report", "absent/r.html"], "folder that exists"),
        (["compare", EXAMPLE], "at least two"),
    ],
)
def test_bad_input_exits_2_with_one_line(tvs, arguments, cause):
    (line,) = tvs(*arguments, status=2).splitlines()
    assert cause in line


def test_a_missing_extra_is_named(tvs, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert '"temporal-vendi[quasimetric]"' in tvs(
        "score", EXAMPLE, "--distance", "quasimetric", status=2
    )


def labelled_table(path, ways=(1, 2), seed=0):
    """For each goal, 12 episodes that take so many routes. Those of route 1 fail."""
    episodes = [e for count in ways for e in routes(count, 12, seed=seed)]
    table = table_of(episodes)
    table["goal"] = np.array(["left", "right"])[table.episode // 12]
    table["success"] = (table.episode % np.array(ways)[table.episode // 12] != 1).astype(int)
    table.to_csv(path, index=False)


def test_groups_and_filters(tvs):
    labelled_table("a.csv")
    printed = tvs("score", "a.csv", "--groups", "goal", "--json")
    assert [(g["group"], g["behaviours"]) for g in printed["groups"]] == [("left", 1), ("right", 2)]
    for option in (["--successes"], ["--weights", "success"]):
        printed = tvs("score", "a.csv", *option, "--json")
        assert (printed["n"], printed["behaviours"], printed["success_rate"]) == (18, 1, 0.75)
    printed = tvs("score", "a.csv", "--where", "goal=right", "--json")
    assert sorted(mode["episodes"][0] for mode in printed["modes"]) == [12, 13]
    assert "left" in tvs("score", "a.csv", "--where", "goal=rihgt", status=2)
    table = tvs("score", "a.csv", "--groups", "goal", "--table", "csv", "--rows", "groups")
    assert pd.read_csv(io.StringIO(table)).group.tolist() == ["left", "right"]


def test_methods_are_compared_by_their_files(tvs):
    for seed in range(3):
        labelled_table(f"one_{seed}.csv", (1, 1), seed)
        labelled_table(f"two_{seed}.csv", (2, 2), seed)
    printed = tvs("compare-methods", "one=one_*.csv", "two=two_*.csv", "--json")
    assert [method["tvs"] for method in printed["methods"]] == pytest.approx([1, 2], rel=0.03)
    assert printed["pairs"][0]["p_value"] < 0.01
    assert "tow_*.csv" in tvs("compare-methods", "one=one_*.csv", "two=tow_*.csv", status=2)


def test_select_saves_its_picks(tvs):
    printed = tvs("select", EXAMPLE, "-n", 3, "-o", "picked.npz", "--json")
    assert sorted(printed["modes"]) == [1, 2, 3]
    assert printed["episodes"] == tv.select(tv.load(EXAMPLE), 3).tolist()
    assert_episodes(tv.load("picked.npz"), tv.load(EXAMPLE).take(printed["episodes"]))
