"""Files that a release wrote, and the scores that it gave with them."""

import json

import pytest
from support import ROOT

import temporal_vendi as tv

RELEASE = ROOT / "tests/data/released/8a02f3d"
SCORES = json.loads((RELEASE / "expected.json").read_text())["scores"]


@pytest.mark.parametrize("name", SCORES)
def test_a_released_distance_gives_the_score_that_it_gave(name):
    result = tv.score(tv.load(RELEASE / "episodes.npz"), tv.load_distance(RELEASE / f"{name}.npz"))
    assert result.value == pytest.approx(SCORES[name], rel=1e-6)
    assert result.behaviours == 2
