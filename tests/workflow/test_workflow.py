"""The real DAG at scale=smoke."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
import yaml
from same_numbers import tables
from support import ROOT

import temporal_vendi as tv

RUN = "results/runs/scale=smoke"


def command(folder, *arguments, hydra="scale=smoke"):
    where = ["--snakefile", ROOT / "Snakefile", "--directory", folder]
    return [sys.executable, "-m", "snakemake", *arguments, *where, "--config", f"hydra={hydra}"]


def snakemake(folder, *arguments, hydra="scale=smoke", succeeds=True, **options):
    line = command(folder, *arguments, "--cores", "all", hydra=hydra)
    run = subprocess.run(line, capture_output=True, text=True, **options)
    assert (run.returncode == 0) == succeeds, run.stderr[-5000:]
    return run.stderr


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    folder, temp = tmp_path_factory.mktemp("with space"), tmp_path_factory.mktemp("temp")
    snakemake(folder, env=os.environ | {"TMPDIR": str(temp)})
    assert list(temp.iterdir()) == []
    return folder


@pytest.fixture
def copy(smoke, tmp_path):
    return shutil.copytree(smoke, tmp_path / "copy")


def test_smoke_makes_every_figure_and_publishes_nothing(smoke):
    for number in range(1, 12):
        assert len(pd.read_csv(smoke / RUN / f"fig{number:02}.csv")) > 0
        assert (smoke / RUN / f"fig{number:02}.png").read_bytes().startswith(b"\x89PNG")
    claims = pd.read_csv(smoke / RUN / "claims.csv")
    assert list(claims)[:7] == ["id", "source", "paper", "ours", "verdict", "note", "kind"]
    assert claims.id.is_unique
    assert pd.read_csv(smoke / RUN / "layouts.csv").family.nunique() == 3
    assert {"fig2_a", "fig3_multi_goal", "fig5_low", "fig5_high"} <= set(claims.id)
    assert json.loads((smoke / RUN / "provenance.json").read_text())["seeds"] == [0]
    article = (smoke / RUN / "article.html").read_text()
    assert "<code>scale=smoke</code>" in article
    assert all(f"<code>{name}</code>" in article for name in claims.id)
    assert not (smoke / "figures").exists()
    assert not list(smoke.glob("results/*.csv"))


def test_one_part_leaves_the_other_parts_rows_alone(copy):
    before = tables(copy)
    snakemake(copy, "discrete")
    assert tables(copy) == before


def test_a_sweep_reuses_agents_and_ends_in_one_table_and_plot(copy):
    log = snakemake(copy, "fig06", hydra="scale=smoke metric.sigma=50,100")
    assert "rule gak" in log
    assert "rule rollouts" not in log
    path = copy / "results/sweeps/scale=smoke+metric.sigma=50,100.fig06.csv"
    sweep = pd.read_csv(path).query("agent == 'all' and sigma_source == 'given'")
    assert sweep.sigma.tolist() == sweep["metric.sigma"].tolist() == [50, 100]
    assert sweep.tvs.iloc[0] > sweep.tvs.iloc[1] > 1
    assert path.with_suffix(".png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.expensive
def test_other_settings_give_another_article(smoke, copy):
    snakemake(copy, "article", hydra="scale=smoke metric.sigma=500 metric.band=null metric.q=1")
    (other,) = copy.glob("results/runs/*sigma=500*/article.html")
    score = pd.read_csv(other.with_name("claims.csv"), index_col="id").ours["fig3_multi_goal"]
    sentence = f"Eight paths to four goals score {score:.3g} in"
    assert sentence in other.read_text()
    assert sentence not in (smoke / RUN / "article.html").read_text()


def test_the_configuration_is_printed_without_running(tmp_path):
    line = command(tmp_path, "config", "--cores", "1", hydra="metric.sigma=50")
    printed = subprocess.run(line, capture_output=True, check=True).stdout
    assert yaml.safe_load(printed)["metric"]["sigma"] == 50
    assert not (tmp_path / "results/runs").exists()


def test_a_typo_gets_one_line_before_any_job(tmp_path):
    (line,) = snakemake(tmp_path, hydra="metric.bnad=0.1", succeeds=False).splitlines()
    assert line.endswith("no key metric.bnad; the nearest is metric.band")
    assert not (tmp_path / "results").exists()


def test_a_file_asked_for_by_its_path_is_made_once_and_then_kept_true(smoke, copy):
    figure, table = f"{RUN}/fig07.png", f"{RUN}/claims.csv"
    (copy / figure).unlink()
    (copy / table).write_text("as if committed from other code")
    snakemake(copy, figure, table)
    for path in figure, table:
        assert (copy / path).read_bytes() == (smoke / path).read_bytes()
    assert "Nothing to be done" in snakemake(copy, figure, table)


@pytest.mark.parametrize(
    ("target", "advice"),
    [("figures/fig07.png", f"ask for {RUN}/fig07.png"), ("metric.q=1", "write --config hydra=")],
)
def test_a_target_that_cannot_be_meant_gets_advice(tmp_path, target, advice):
    assert advice in snakemake(tmp_path, target, succeeds=False).splitlines()[-1]


def test_a_damaged_cached_file_is_named(copy):
    (damaged,) = copy.glob("results/cache/grid/tables-*/fig02.csv")
    damaged.write_bytes(damaged.read_bytes()[:-20])
    assert f"{damaged.name} is damaged" in snakemake(copy, succeeds=False)


@pytest.mark.expensive
def test_the_report_has_captions(copy):
    snakemake(copy, "--report", "report.html")
    assert "rising diversity" in (copy / "report.html").read_text()


@pytest.mark.expensive
def test_killed_runs_resume_to_the_same_numbers(smoke, copy):
    maze = copy / "results/cache/point_maze"
    for folder in [*maze.glob("entropy_*"), *maze.glob("seed_*"), *maze.glob("tables-*")]:
        shutil.rmtree(folder)
    shutil.rmtree(copy / "results/logs")
    shutil.rmtree(copy / RUN)
    kept = {path: path.stat().st_mtime_ns for path in maze.glob("*/agent.npz")}
    assert kept
    for rule in ("ppo", "quasimetric", "gak"):
        line = command(copy, "--cores", "1", "--rerun-incomplete")
        run = subprocess.Popen(line, start_new_session=True, stderr=subprocess.DEVNULL)
        while not list(copy.glob(f"results/logs/{rule}/**/*.log")):
            assert run.poll() is None
            time.sleep(0.05)
        time.sleep(0.3)
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        snakemake(copy, "--unlock")
    snakemake(copy, "--rerun-incomplete")
    assert tables(copy) == tables(smoke)
    assert kept == {path: path.stat().st_mtime_ns for path in kept}


@pytest.mark.expensive
def test_the_ddm_target(tmp_path):
    snakemake(tmp_path, "ddm")
    for name in ("fig5", "fig6", "fig7", "paths", "return_tvs", "robustness", "gaits"):
        assert len(pd.read_csv(tmp_path / RUN / f"ddm_{name}.csv")) > 0
        assert (tmp_path / RUN / f"ddm_{name}.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / RUN / "ddm_gaits.gif").read_bytes().startswith(b"GIF8")
    claims = pd.read_csv(tmp_path / RUN / "ddm_claims.csv").set_index("id")
    assert claims.index.is_unique
    for method in ("tvs", "ddm", "independent"):
        assert float(claims.ours[f"all_routes_{method}"]) == 0  # this lake has only two
    sweep = pd.read_csv(tmp_path / "results/sweeps/scale=smoke.ddm.csv")
    assert set(sweep.learner) == {"dqn", "ppo", "td3"}


OWN_MODULE = """
import gymnasium

gymnasium.register("Pond-v0", "gymnasium.envs.toy_text:FrozenLakeEnv", max_episode_steps=20)
"""


@pytest.mark.expensive
def test_a_study_of_the_users_own_environment(tmp_path):
    (tmp_path / "pond.py").write_text(OWN_MODULE)
    sweep = "study.env=pond:Pond-v0 study.env_kwargs.desc=[SF,FG] study.algorithm=a2c,dqn"
    snakemake(tmp_path, "study", hydra=f"scale=smoke {sweep}")
    (folder,) = tmp_path.glob("results/studies/*")
    table = pd.read_csv(folder / "checkpoints.csv")
    assert table["study.algorithm"].tolist() == ["a2c"] * 3 + ["dqn"] * 3
    assert table.step.tolist() == [0, 100, 200] * 2
    assert set(table.sigma.round(2)) == {round(tv.load_distance(folder / "distance.npz").sigma, 2)}
    assert (folder / "training.png").read_bytes().startswith(b"\x89PNG")
    assert "algorithm=dqn, seed=0" in (folder / "report.html").read_text()
    assert len(list(tmp_path.glob("results/sweeps/*.study.*"))) == 3  # csv, png and pdf

    (tmp_path / "pond.py").write_text(OWN_MODULE.replace("20", "30"))
    line = command(tmp_path, "study", "--dry-run", hydra=f"scale=smoke {sweep}")
    assert "rule study_training" in subprocess.check_output(line, text=True)
