"""The package as pip installs it, run in an empty folder."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT, committed

import temporal_vendi as tv

RUN = "results/runs/scale=smoke"


def installed(folder, how):
    """The folder that pip filled, and the commit that it came from if it knows that."""
    source, site, ignored = (
        folder / "source",
        folder / "site",
        shutil.ignore_patterns("__pycache__"),
    )
    for name in ("src", "conf", "workflow"):
        shutil.copytree(ROOT / name, source / name, ignore=ignored)
    for name in ("Snakefile", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    commit = committed(source)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps"]
    origin = f"git+{source.as_uri()}" if how == "git" else source
    subprocess.run([*pip, "--no-build-isolation", "--target", site, origin], check=True)
    shutil.rmtree(source)
    return site, commit if how == "git" else None


def pipeline(site, folder, *arguments, hydra="scale=smoke"):
    line = [sys.executable, site / "bin/tvs-pipeline", *arguments, "--config", f"hydra={hydra}"]
    environment = os.environ | {"PYTHONPATH": str(site)}
    run = subprocess.run(line, cwd=folder, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, (run.stdout + run.stderr)[-5000:]
    return run.stdout + run.stderr


def test_a_wheel_holds_the_workflow_and_its_profile(tmp_path):
    site, _ = installed(tmp_path, "wheel")
    assert (site / f"temporal_vendi-{tv.__version__}.dist-info").is_dir()
    assert (site / "temporal_vendi/reporting/templates/sets.html").is_file()
    assert (site / "tvs_experiments/article/templates/article.html").is_file()
    for profile in (["--profile", "slurm"], ["--profile=workflow/profiles/slurm"]):
        printed = pipeline(site, tmp_path, "fig02", "--dry-run", *profile)
        assert str(site / "tvs_experiments/bundled/workflow/profiles/slurm") in printed
        assert "rule gak" in printed


@pytest.mark.expensive
@pytest.mark.parametrize("how", ["wheel", "git"])
def test_the_installed_pipeline_makes_a_figure_a_sweep_and_a_study(tmp_path, how):
    site, commit = installed(tmp_path, how)
    committed(tmp_path)  # the user's own repository, which is not where the code came from
    (folder := tmp_path / "empty").mkdir()
    pipeline(site, folder, "fig02", "study", "--cores", "all")
    pipeline(site, folder, "fig02", "--cores", "all", hydra="scale=smoke metric.sigma=50,100")
    assert (folder / RUN / "fig02.png").read_bytes().startswith(b"\x89PNG")
    assert (folder / "results/sweeps/scale=smoke+metric.sigma=50,100.fig02.png").is_file()
    assert "<table>" in (folder / "results/studies/scale=smoke/report.html").read_text()
    assert json.loads((folder / RUN / "provenance.fig02.json").read_text())["commit"] == commit
