"""Control characters in a user's text never reach the terminal."""

import io
import re
import sys

import numpy as np
import pytest
from support import ROOT, routes

import temporal_vendi as tv
from temporal_vendi.cli import main

ODD = "é\x1b[2J\x07\r\x9b\u202e"


@pytest.fixture(autouse=True)
def files(tvs):
    for k in range(3):
        labels = {"goal": [f"{ODD}\n{n % 4 // 2}" for n in range(16)], ODD: np.arange(16) % 2}
        episodes = tv.Rollouts(routes(2, 16, 12, seed=k), ODD, [ODD], labels=labels)
        episodes.columns, episodes.ids = [f"x{ODD}", f"y{ODD}"], [f"{ODD}\t{n}" for n in range(16)]
        episodes.save(f"{ODD}{k}.npz")


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
@pytest.mark.parametrize(
    "arguments",
    [
        ["inspect", f"{ODD}0.npz"],
        ["score", f"{ODD}0.npz", "--groups", "goal"],
        *(["score", f"{ODD}0.npz", "--table", form] for form in ("csv", "markdown", "latex")),
        ["compare", f"{ODD}0.npz", f"{ODD}1.npz"],
        ["compare-methods", f"a{ODD}=*.npz", "b=*.npz"],
        ["select", f"{ODD}0.npz", "-n", "2"],
        ["score", f"{ODD}absent\udcff"],
        ["score", f"{ODD}0.npz", "--where", "goal=none"],
        ["score", "a.npz", f"--{ODD}"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_all_output_is_escaped_in_any_encoding(arguments, encoding, monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, newline="", write_through=True)
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, stream)
    try:
        main(arguments)
    except SystemExit as stop:
        assert stop.code == 2
    printed = stream.buffer.getvalue().decode(encoding)
    assert "x1b" in printed
    assert "codec" not in printed
    assert re.sub("[\t\n]", "", printed).isprintable()


def test_a_report_takes_a_name_that_the_locale_cannot_decode(tmp_path):
    comparison = tv.compare({"\udcc3\udca9": routes(1, 4), ODD: routes(2, 4)})
    tv.write_report("r.html", comparison)
    assert (tmp_path / "r.html").read_text("utf-8").replace("\n", "").isprintable()


def test_select_names_its_picks_as_the_source_does(tvs):
    picks = tvs("select", f"{ODD}0.npz", "-n", 2, "--json", "-o", "picks.npz")
    assert picks["ids"] == [f"{ODD}\t{n}" for n in picks["episodes"]] == tv.load("picks.npz").ids
    rows = [line.split("\t") for line in tvs("select", "picks.npz", "-n", 2).splitlines()[1:]]
    assert {name for name, _, _ in rows} == {repr(name)[1:-1] for name in picks["ids"]}


def test_only_one_module_prints():
    modules = (ROOT / "src/temporal_vendi/cli").glob("*.py")
    printing = {path.name for path in modules if re.search(r"\bprint\(", path.read_text("utf-8"))}
    assert printing == {"terminal.py"}
