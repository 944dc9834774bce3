"""What a release promised: its signatures and settings, and the files that it wrote."""

import inspect
import json
import pkgutil
from dataclasses import asdict
from functools import reduce

import gymnasium as gym
import numpy as np
import pytest
from support import ROOT

import temporal_vendi as tv
from temporal_vendi.population import DQN, Population
from tvs_experiments.config.overrides import expand
from tvs_experiments.pipeline import store

RELEASE = ROOT / "tests/data/released/8a02f3d"
DEFAULTS = ROOT / "tests/data/released/60559ee"
EXPECTED, PIPELINE = (
    json.loads((RELEASE / f"{n}.json").read_text()) for n in ("expected", "pipeline")
)
SIGNATURES = json.loads((DEFAULTS / "signatures.json").read_text())


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_released_call_still_binds(name):
    now = inspect.signature(pkgutil.resolve_name(name)).parameters
    released = dict(SIGNATURES[name])
    assert {key: now[key].kind.name for key in released} == released
    positional = [key for key, kind in released.items() if kind == "POSITIONAL_OR_KEYWORD"]
    assert list(now)[: len(positional)] == positional
    added = [parameter for key, parameter in now.items() if key not in released and key[0] != "_"]
    assert [parameter for parameter in added if parameter.default is parameter.empty] == []


def test_released_settings_still_exist():
    settings = asdict(expand([], ROOT / "conf")[0].settings)
    for key in PIPELINE["config_keys"]:
        *groups, last = key.split(".")
        assert last in reduce(dict.__getitem__, groups, settings), key
    for choice in PIPELINE["config_groups"]:
        assert len(expand([choice], ROOT / "conf")) == 1


def test_the_maze_is_registered_by_its_released_path():
    assert gym.make("tvs_experiments.envs.grid_maze:TemporalVendi/Maze-v0", layout="#### #SG# ####")


@pytest.mark.parametrize("name", EXPECTED["scores"])
def test_a_released_distance_gives_the_score_that_it_gave(name):
    result = tv.score(tv.load(RELEASE / "episodes.npz"), tv.load_distance(RELEASE / f"{name}.npz"))
    assert result.value == pytest.approx(EXPECTED["scores"][name], rel=1e-6)
    assert result.behaviours == 2


@pytest.mark.parametrize("name", ["auto", "auto_ids", "auto_strings", "auto_frames"])
def test_a_released_default_distance_opens_and_finds_its_modes(name):
    expected = json.loads((DEFAULTS / "expected.json").read_text())["behaviours"][name]
    distance = tv.load_distance(DEFAULTS / f"{name}.npz")
    episodes = tv.load(DEFAULTS / f"{name.replace('auto', 'episodes')}.npz")
    result, fresh = tv.score(episodes, distance), tv.score(episodes)
    assert result.behaviours == pytest.approx(expected)
    assert result.sigma == pytest.approx(fresh.sigma)
    assert result.value == pytest.approx(fresh.value, rel=0.15)


def test_a_released_clustering_of_the_default_distance_gives_the_score_that_it_gave():
    expected = json.loads((DEFAULTS / "expected.json").read_text())["scores"]["clustered_auto"]
    distance = tv.load_distance(DEFAULTS / "clustered_auto.npz")
    assert tv.score(tv.load(DEFAULTS / "episodes.npz"), distance).value == pytest.approx(expected)


def test_a_released_population_acts_as_it_did():
    population = Population("FrozenLake-v1", DQN(), size=2)
    population.restore(RELEASE / "population.npz")
    actions = [[population.policy(m)(state) for state in range(16)] for m in range(2)]
    assert actions == EXPECTED["population_actions"]


def test_a_released_cache_file_opens_whole():
    sets = store.load(RELEASE / "cached_rollouts.npz")
    assert [entry["agent"] for entry in sets] == ["one_path", "left_paths", "two_paths", "all"]
    assert [np.shape(entry["episodes"]) for entry in sets] == [(32, 17, 2)] * 4
