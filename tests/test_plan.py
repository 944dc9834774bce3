import shutil

import pytest
from support import ROOT

from tvs_experiments import jobs
from tvs_experiments.plan.targets import Plan
from tvs_experiments.settings import file_name


def rules_changed_by(overrides):
    def planned(text):
        return set(Plan({"hydra": text}, ROOT / "conf")._jobs)

    return {rule for rule, _ in planned(overrides) - planned("")} - {"table", "figure"}


def test_a_setting_reruns_only_what_depends_on_it():
    scorers = {"tvs", "approximations", "population_scores"}
    assert rules_changed_by("metric.q=1") == scorers
    assert rules_changed_by("metric.band=0.1") == {"gak", "runtimes", *scorers}
    assert rules_changed_by("paper.scores.small.all=9") == set()


def test_sweeps_multiply_and_lists_do_not():
    runs = Plan({"hydra": "metric.band=0.1,null metric.q=1,2 seeds=[0,1]"}, ROOT / "conf").runs(
        "all"
    )
    assert len({run["name"] for run in runs}) == 4
    assert [run["settings"]["metric"]["band"] for run in runs] == [0.1, 0.1, None, None]
    assert file_name(["a=[1,2]"]) != file_name(["a=_1,2_"])


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"scale": "smoke"}, "unknown --config key 'scale'"),
        ({"hydra": "scale=smok"}, "scale/smok"),
        ({"hydra": "+metric.bnad=1"}, "bnad"),
        ({"hydra": "metric.band=0.1,wide"}, "wide"),
        ({"hydra": "metric.band=20"}, "metric.band must lie from 0 to 1"),
        ({"hydra": "seeds=[1,1]"}, "different values"),
        ({"hydra": "metric.q=1 metric.q=2"}, "set twice"),
        ({"hydra": "mazes.small.layout=S.G"}, "mazes.small.layout"),
        ({"hydra": "mazes.small.agents.all=[lfet]"}, "mazes.small.agents.all"),
    ],
)
def test_bad_settings_are_named(config, cause):
    with pytest.raises(ValueError, match=cause):
        Plan(config, ROOT / "conf")


def test_a_maze_takes_one_file(tmp_path):
    conf = shutil.copytree(ROOT / "conf", tmp_path / "conf")
    (conf / "maze/ring.yaml").write_text('layout: "##### #.G.# #.#.# #.S.# #####"')
    plan = Plan({}, conf)
    (fig03,) = [job for job in plan._jobs.values() if job.file_name == "fig03.csv"]
    assert ["ring", "all"] in fig03.call["arguments"]["panels"]


def test_a_job_queued_before_an_edit_gets_a_readable_message():
    with pytest.raises(ValueError, match="changed since"):
        Plan({}, ROOT / "conf").job("gak", "small-000000000000")


def test_keys_follow_imported_code_but_not_comments(tmp_path):
    def digest(name, helper):
        (tmp_path / name).mkdir()
        (tmp_path / name / "stage.py").write_text("def run():\n    from helper import x")
        (tmp_path / name / "helper.py").write_text(helper)
        return jobs.source_digest("stage", tmp_path / name)

    assert digest("a", "x = 1") == digest("b", '"""Doc."""\nx = 1  # why') != digest("c", "x = 2")
