import shutil
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from support import ROOT

from tvs_experiments.config.overrides import as_yaml, expand, file_name, requested_overrides
from tvs_experiments.pipeline import sweeps


def runs_of(text, conf=ROOT / "conf"):
    return expand(requested_overrides({"hydra": text}), conf)


def test_sweeps_multiply_and_lists_do_not():
    runs = runs_of("metric.band=0.1,null metric.q=1,2 seeds=[0,1]")
    assert len({run.name for run in runs}) == 4
    assert [run.settings.metric.band for run in runs] == [0.1, 0.1, None, None]
    assert file_name(["a=[1,2]"]) != file_name(["a=_1,2_"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("scale=smok", "the nearest is scale=smoke$"),
        ("sacle=smoke", "the nearest is scale$"),
        ("+metric.bnad=1", "the nearest is metric.band$"),
        ("study.hyperparameters.gamma=1 sigma=3", "no key sigma; the nearest is metric.sigma$"),
        ("metric.band=0.1,wide", "metric.band: Value 'wide'"),
        ("metric.band=20", "metric.band must lie from 0 to 1"),
        ("metric.sigma=0", "metric.sigma"),
        ("seeds=[1,1]", "different values"),
        ("metric.q=1 metric.q=2", "set twice"),
        ("mazes.small.layout=S.G", "mazes.small.layout"),
        ("mazes.small.agents.all=[lfet]", "mazes.small.agents.all"),
        ("study.algorithm=trpo", "study.algorithm must be one of"),
        ("study.env=no_such_module:Maze-v0", "'no_such_module' is neither installed"),
        ("study.hyperparameters.seed=1", "is set by seeds"),
        ("study.repeats=5", "must divide study.episodes"),
        ("study=glob(pond*)", "sweeps over nothing"),
        ("'seeds=[0, 1]", "cannot be split"),
        ("-m metric.q=1,2", "commas alone make a sweep"),
        ("--cfg job", "snakemake config"),
        ("hydra/launcher=submitit_slurm", "workflow/profiles/slurm"),
    ],
)
def test_bad_settings_are_named(text, cause):
    with pytest.raises(ValueError, match=cause):
        runs_of(text)


def test_settings_in_the_wrong_place_are_named():
    with pytest.raises(ValueError, match="unknown --config key 'scale'"):
        requested_overrides({"scale": "smoke"})


def test_a_glob_sweeps_a_group():
    runs = runs_of("study=glob(*)")
    assert [run.overrides for run in runs] == [("study=default",), ("study=lake",)]
    assert runs[1].settings.study.env == "FrozenLake-v1"


# A `run` rule runs in another process, which gets its arguments through a shell as on a cluster.
SNAKEFILE = """
from tvs_experiments.config.overrides import requested_overrides

OVERRIDES = requested_overrides(config, workflow.config_settings)

rule:
    output: "overrides"
    run: open(output[0], "w").write("\\n".join(OVERRIDES))
"""


@pytest.mark.parametrize(
    ("text", "overrides"),
    [
        ("'seeds=[0, 1]'", ["seeds=[0, 1]"]),
        ("'seeds=[0] metric.q=1'", ["seeds=[0]", "metric.q=1"]),
        (
            """study.env_kwargs='{is_slippery: false}' study.policy="'${study.env}'\"""",
            ["study.env_kwargs={is_slippery: false}", "study.policy='${study.env}'"],
        ),
    ],
)
def test_overrides_reach_each_job_as_they_were_typed(text, overrides, tmp_path):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    line = [sys.executable, "-m", "snakemake", "--cores", "1", "--config", f"hydra={text}"]
    run = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert (tmp_path / "overrides").read_text().splitlines() == overrides
    assert len(expand(overrides, ROOT / "conf")) == 1


def test_the_printed_configuration_is_resolved():
    runs = runs_of("metric.sigma=50,100 approximations.episodes=${point_maze.rollouts}")
    points = list(yaml.safe_load_all(as_yaml(runs)))
    assert [point["metric"]["sigma"] for point in points] == [50, 100]
    assert points[0]["approximations"]["episodes"] == points[0]["point_maze"]["rollouts"]


def test_a_hyperparameter_can_be_for_one_algorithm_of_a_sweep():
    runs = runs_of(
        "study.algorithm=ppo,SAC study.hyperparameters.gamma=0.9 study.hyperparameters.sac.tau=0.1"
    )
    own = [run.settings.study.own_hyperparameters() for run in runs]
    assert own == [{"gamma": 0.9}, {"gamma": 0.9, "tau": 0.1}]


def test_a_maze_takes_one_file(tmp_path):
    conf = shutil.copytree(ROOT / "conf", tmp_path / "conf")
    (conf / "maze/ring.yaml").write_text('layout: "##### #.G.# #.#.# #.S.# #####"')
    assert "all" in runs_of("", conf)[0].settings.mazes["ring"].agents


def test_a_swept_key_never_duplicates_a_column():
    table = sweeps.with_point(pd.DataFrame({"seeds": [2], "tvs": [1.5]}), {"seeds": "[3,4]"})
    assert table.to_dict("records") == [{"seeds": "[3,4]", "n_seeds": 2, "tvs": 1.5}]


def test_the_sweep_plot_shows_each_score_and_its_spread():
    key, text = "metric.sigma", r"$\no_such_symbol$"
    table = pd.DataFrame({key: ["50", text], "tvs": [3.0, 2.0], "tvs_std": [0.5, 0.25]})
    figure = sweeps.plot(table, [key])
    figure.draw_without_rendering()
    line, _, (whiskers,) = figure.axes[0].containers[0]
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == ["50", text]
    assert list(line.get_ydata()) == [3, 2]
    assert [list(ends[:, 1]) for ends in whiskers.get_segments()] == [[2.5, 3.5], [1.75, 2.25]]
