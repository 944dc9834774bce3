import re
import subprocess
import sys

import pytest
from support import ROOT


@pytest.mark.parametrize(
    ("files", "forbidden", "allowed"),
    [
        ("**/*.py", "snakemake", None),
        ("**/*.py", "hydra|omegaconf", "settings.py"),
        ("temporal_vendi/**/*.py", "tvs_experiments", None),
        ("temporal_vendi/modes/*.py", r"temporal_vendi\.distances", None),
        ("tvs_experiments/figures/*.py", r"tvs_experiments\.(agents|stages|envs)", None),
    ],
)
def test_import_rules(files, forbidden, allowed):
    pattern = re.compile(rf"^\s*(from|import) ({forbidden})\b", re.MULTILINE)
    paths = list((ROOT / "src").glob(files))
    assert paths
    assert [p.name for p in paths if p.name != allowed and pattern.search(p.read_text())] == []


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("temporal_vendi.cli", {"torch", "hydra", "gymnasium", "matplotlib", "pandas"}),
        ("tvs_experiments.plan.targets", {"torch", "numba"}),
    ],
)
def test_imports_stay_light(module, heavy):
    code = f"import sys, {module}; print(*sys.modules)"
    assert not heavy & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
