"""Which jobs a target needs, and which of them a change reruns. These runs are all dry."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from snakemake.target_jobs import parse_target_jobs_cli_args
from snakemake_interface_executor_plugins.utils import TargetSpec, encode_target_jobs_cli_args
from support import ROOT, committed

from tvs_experiments.pipeline import code
from tvs_experiments.planning.cache import Cache, folder_name

TRAINING = {"soft_value_iteration", "ppo", "quasimetric", "population", "study_training"}
EVERYTHING = ("all", "ddm", "study")
STUDY_OUTPUTS = {"study_table", "study_figure", "study_report", "study_methods"}  # in one folder


def jobs(checkout, *targets, hydra="scale=smoke"):
    """Each job's rule, by its output. A job whose output is unchanged would not run again."""
    line = [sys.executable, "-m", "snakemake", *targets, "--dry-run", "--config", f"hydra={hydra}"]
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    run = subprocess.run(line, cwd=checkout, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    found = re.findall(r"rule (\w+):\n(?:    input: .*\n)?    output: (\S+)", run.stdout)
    return {output.rstrip(","): rule for rule, output in found}


def clone(folder):
    for name in ("src", "conf", "workflow", "figures"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "Snakefile", folder)
    return folder


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return clone(tmp_path_factory.mktemp("original"))


@pytest.fixture(scope="module")
def before(original):
    return jobs(original, *EVERYTHING)


@pytest.fixture
def checkout(tmp_path):
    return clone(tmp_path)


def rerun(before, checkout, overrides=""):
    after = jobs(checkout, *EVERYTHING, hydra=f"scale=smoke {overrides}")
    return {rule for output, rule in after.items() if output not in before}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def append(path, line):
    path.write_text(f"{path.read_text()}\n{line}\n")


def test_each_stage_has_a_rule_of_its_name(before):
    named = {"rollouts", "sigma_calibration", "grid_discretisation", "gak", "tvs", "baselines"}
    assert named | TRAINING <= set(before.values())


def test_one_figure_needs_only_its_own_jobs(original):
    rules = sorted(jobs(original, "fig06", hydra="").values())
    assert rules == [
        *("gak", "paths_figure", "paths_table", "rollouts", "shortest_paths"),
        *("sigma_calibration", "soft_value_iteration", "tvs"),
    ]


def test_a_fresh_clone_rebuilds_the_files_that_the_release_published(original):
    released = json.loads((ROOT / "tests/data/released/8a02f3d/pipeline.json").read_text())
    for target, files in released["targets"].items():
        needed = jobs(original, *{target} - {"all"}, hydra="")  # all is the default
        assert set(files) <= {Path(output).name for output in needed}


def test_every_committed_result_is_a_target_by_its_path(original):
    shutil.copytree(
        ROOT / "results",
        original / "results",
        ignore=lambda _, names: [n for n in names if not n.endswith(".csv")],
    )
    paths = [
        p.relative_to(original)
        for p in [*original.glob("figures/*"), *original.glob("results/*.csv")]
        if p.suffix != ".pdf"
    ]
    assert len(paths) > 40
    planned = jobs(original, *paths, hydra="")
    assert {Path(output) for output, rule in planned.items() if rule == "publish"} == set(paths)


@pytest.mark.parametrize(
    ("overrides", "again", "kept"),
    [
        ("metric.q=1", {"tvs", "population_scores", "study_scores"}, {"gak", "study_distance"}),
        ("metric.sigma=50", {"gak", "tvs"}, {"grid_discretisation", "sigma_calibration"}),
        ("paper.scores.small.all=9", {"grid_claims"}, {"gak", "tvs"}),
    ],
)
def test_a_setting_reruns_only_what_depends_on_it(before, original, overrides, again, kept):
    rules = rerun(before, original, overrides)
    assert again <= rules
    assert not rules & (kept | TRAINING)


def test_comments_readers_and_exported_tables_rerun_nothing(before, checkout):
    library = checkout / "src/temporal_vendi"
    append(library / "gak/lanes.py", "# a comment")
    append(library / "io/formats/delimited.py", "EDITED = 1")
    append(library / "cli/score.py", "EDITED = 1")
    edit(library / "core/tables.py", "textasciitilde", "sim")
    assert rerun(before, checkout) == set()


def test_a_template_reruns_the_report(before, checkout):
    append(checkout / "src/temporal_vendi/reporting/templates/parts.html", "<p>edited</p>")
    append(checkout / "src/tvs_experiments/article/templates/parts.html", "<p>edited</p>")
    assert rerun(before, checkout) == STUDY_OUTPUTS | {"article_page"}


def test_the_article_follows_what_ddm_published_and_never_trains_it(checkout):
    (checkout / "results").mkdir()
    for table in ROOT.glob("results/ddm_*.csv"):
        shutil.copy(table, checkout / "results")
    first = jobs(checkout, "article", hydra="")
    assert "population" not in first.values()
    append(checkout / "results/ddm_claims.csv", "")
    second = jobs(checkout, "article", hydra="")
    assert [rule for output, rule in second.items() if output not in first] == ["article_page"]


def test_the_tests_between_methods_and_resuming_rerun_only_a_study(before, checkout):
    append(checkout / "src/temporal_vendi/analysis/effects.py", "EDITED = 1")
    assert rerun(before, checkout) == STUDY_OUTPUTS
    append(checkout / "src/tvs_experiments/study/snapshot.py", "EDITED = 1")
    rules = rerun(before, checkout)
    assert "study_training" in rules  # in a new folder, with nothing to resume from
    assert all(rule.startswith("study_") for rule in rules)


def test_names_modes_and_a_new_version_retrain_nothing(before, checkout):
    library = checkout / "src/temporal_vendi"
    edit(library / "io/names.py", "a row number", "the number of a row")
    append(library / "modes/separation.py", "EDITED = 1")
    append(library / "version.py", "__version__ += '.post1'")
    rules = rerun(before, checkout)
    assert {"study_rollouts", "study_scores", "population_scores"} <= rules
    assert not rules & TRAINING


def test_restyling_reruns_only_the_figures(before, checkout):
    append(checkout / "src/tvs_experiments/shared/style.py", "EDITED = 1")
    figures = {rule for rule in before.values() if rule.endswith(("_figure", "_video"))}
    assert rerun(before, checkout) == figures | STUDY_OUTPUTS | {"article_page"}


def test_an_edit_to_the_kernel_scores_again(before, checkout):
    append(checkout / "src/temporal_vendi/gak/lanes.py", "EDITED = 1")
    rules = rerun(before, checkout)
    assert {"gak", "tvs", "population_scores", "study_scores"} <= rules
    assert not rules & {"ppo", "rollouts", "study_training"}


def test_an_upgrade_reruns_what_uses_that_package(before, checkout):
    upgraded = checkout / "src/stable_baselines3-99.0.dist-info"
    upgraded.mkdir()
    (upgraded / "METADATA").write_text("Name: stable_baselines3\nVersion: 99.0\n")
    rules = rerun(before, checkout)
    assert {"ppo", "study_training"} <= rules
    assert not rules & {"soft_value_iteration", "rollouts", "sigma_calibration"}


@pytest.mark.parametrize(
    "line", ["from . import helper", "from .helper import x", "def run():\n import own.helper"]
)
def test_digests_follow_each_kind_of_import(tmp_path, monkeypatch, line):
    def digests(folder, helper):
        (package := tmp_path / folder / "own").mkdir(parents=True)
        for name, text in {"__init__": "", "stage": line, "helper": helper}.items():
            (package / f"{name}.py").write_text(text)
        monkeypatch.chdir(package.parent)
        code._source_root.cache_clear()
        return code.dependencies(["own.stage"])

    assert digests("a", "x = 1") == digests("b", '"""Doc."""\nx = 1') != digests("c", "x = 2")


def test_provenance_sees_a_modified_checkout(checkout):
    def recorded():
        script = "import json; from tvs_experiments.pipeline.provenance import commit; "
        line = [sys.executable, "-B", "-c", script + "print(json.dumps(commit()))"]
        return json.loads(subprocess.check_output(line, cwd=checkout / "src"))

    head = committed(checkout)
    (checkout / "figures/fig01.png").write_text("a result is no code")
    assert recorded() == {"commit": head, "modified": False}
    append(checkout / "conf/config.yaml", "# edited")
    assert recorded() == {"commit": head, "modified": True}


def test_a_job_queued_before_an_edit_gets_a_readable_message():
    with pytest.raises(ValueError, match="changed since"):
        Cache(None).setting(["small-0000000000"], "layout")


def test_a_cluster_job_can_parse_its_folders():
    name = folder_name("env=a:B-v0, sigma=[1,2]", [])
    (job,) = parse_target_jobs_cli_args(
        encode_target_jobs_cli_args([TargetSpec("gak", {"k": name})])
    )
    assert job.wildcards_dict == {"k": name}
