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
from same_numbers import tables
from support import ROOT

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
    assert list(claims) == ["id", "source", "paper", "ours", "verdict", "note"]
    assert claims.id.is_unique
    assert {"fig2_a", "fig3_multi_goal", "fig5_low", "fig5_high"} <= set(claims.id)
    assert json.loads((smoke / RUN / "provenance.json").read_text())["seeds"] == [0]
    assert not (smoke / "figures").exists()
    assert not list(smoke.glob("results/*.csv"))


def test_one_part_leaves_the_other_parts_rows_alone(copy):
    before = tables(copy)
    snakemake(copy, "discrete")
    assert tables(copy) == before


def test_a_sweep_reuses_agents_and_ends_in_one_table(copy):
    log = snakemake(copy, "discrete", hydra="scale=smoke metric.q=1,2")
    assert "rule tvs" in log
    assert "rule gak" not in log
    sweep = pd.read_csv(copy / "results/sweeps/scale=smoke+metric.q=1,2.discrete.csv")
    scores = sweep.query("environment == 'small' and agent == 'all'").groupby("metric.q").tvs.mean()
    assert scores[1] > scores[2] > 1


def test_a_typo_fails_before_any_job(tmp_path):
    assert "metric.bnad" in snakemake(tmp_path, hydra="metric.bnad=0.1", succeeds=False)
    assert not (tmp_path / "results").exists()


def test_a_damaged_cached_file_is_named(copy):
    (damaged,) = copy.glob("results/cache/table/fig02-*.csv")
    damaged.write_bytes(damaged.read_bytes()[:-20])
    assert f"{damaged.name} is damaged" in snakemake(copy, succeeds=False)


def test_the_report_has_captions(copy):
    snakemake(copy, "--report", "report.html")
    assert "rising diversity" in (copy / "report.html").read_text()


def test_killed_runs_resume_to_the_same_numbers(smoke, copy):
    cache = copy / "results/cache"
    lost = {"ppo": "entropy_*", "quasimetric": "learned_*", "gak": "seed_*"}
    for rule, pattern in [*lost.items(), ("*", "seed_*"), ("table", "fig05-*")]:
        for path in list(copy.glob(f"results/*/{rule}/{pattern}")):
            path.unlink()
    shutil.rmtree(copy / RUN)
    kept = {path: path.stat().st_mtime_ns for path in cache.glob("ppo/*.npz")}
    for rule, pattern in lost.items():
        line = command(copy, "--cores", "1", "--rerun-incomplete")
        run = subprocess.Popen(line, start_new_session=True, stderr=subprocess.DEVNULL)
        while not list(copy.glob(f"results/logs/{rule}/{pattern}")):
            assert run.poll() is None
            time.sleep(0.05)
        time.sleep(0.3)
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        snakemake(copy, "--unlock")
    snakemake(copy, "--rerun-incomplete")
    assert tables(copy) == tables(smoke)
    assert kept == {path: path.stat().st_mtime_ns for path in kept}


def test_the_ddm_target(tmp_path):
    snakemake(tmp_path, "ddm")
    for name in ("fig5", "fig6", "fig7", "paths", "return_tvs"):
        assert len(pd.read_csv(tmp_path / RUN / f"ddm_{name}.csv")) > 0
        assert (tmp_path / RUN / f"ddm_{name}.png").read_bytes().startswith(b"\x89PNG")
    claims = pd.read_csv(tmp_path / RUN / "ddm_claims.csv").set_index("id")
    assert claims.index.is_unique
    for method in ("tvs", "ddm", "independent"):
        assert float(claims.ours[f"all_routes_{method}"]) == 0  # this lake has only two
    sweep = pd.read_csv(tmp_path / "results/sweeps/scale=smoke.ddm.csv")
    assert set(sweep.learner) == {"dqn", "ppo", "td3"}
