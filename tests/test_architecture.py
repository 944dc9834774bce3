"""The import rules of docs/architecture.md, and the docstrings behind the API reference."""

import ast
import graphlib
import importlib
import inspect
import re
import subprocess
import sys

import pytest
from support import ROOT

SOURCE = ROOT / "src"
PUBLIC = [
    "temporal_vendi",
    *(f"temporal_vendi.{name}" for name in ("baselines", "plots", "population", "sb3", "steps")),
]
TREES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_bytes()
    )
    for path in SOURCE.rglob("*.py")
}


def imported(tree):
    """Dotted names, whether they are imported at the top or inside a function."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


IMPORTS = {module: set(imported(tree)) for module, tree in TREES.items()}


@pytest.mark.parametrize(
    ("modules", "forbidden"),
    [
        (r".*", r"snakemake"),
        (r"(?!tvs_experiments\.(config\.overrides|study\.setup)).*", r"hydra|omegaconf"),
        (r"temporal_vendi.*", r"tvs_experiments"),
        (r"temporal_vendi\.core.*", r"temporal_vendi\.(?!core)\w+"),
        (r"temporal_vendi\.distances.*", r"temporal_vendi\.(modes|gak|metric|analysis)"),
        (r"temporal_vendi\.modes.*", r"temporal_vendi\.(gak|metric|analysis)"),
    ],
)
def test_imports_go_one_way(modules, forbidden):
    chosen = [module for module in IMPORTS if re.fullmatch(modules, module)]
    assert chosen
    pattern = re.compile(rf"({forbidden})\b")
    assert [(m, name) for m in chosen for name in IMPORTS[m] if pattern.match(name)] == []


def test_there_is_no_import_circle():
    def module_of(name):
        return name if name in TREES else name.rpartition(".")[0]

    graph = {m: {module_of(name) for name in names} & set(TREES) for m, names in IMPORTS.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(TREES)


def public_names():
    for path in PUBLIC:
        module = importlib.import_module(path)
        yield from ((f"{path}.{name}", getattr(module, name)) for name in module.__all__)


def test_the_experiments_use_only_public_names():
    allowed = {*PUBLIC, *dict(public_names())}
    used = {name for m, names in IMPORTS.items() if m.startswith("tvs_") for name in names}
    assert {name for name in used if name.startswith("temporal_vendi")} - allowed == set()


def loaded_by(script, folder=ROOT):
    line = [sys.executable, "-c", f"import sys\n{script}\nprint(*sys.modules)"]
    return set(subprocess.check_output(line, text=True, cwd=folder).split())


def test_the_library_and_the_command_load_no_extra():
    loaded = loaded_by("import temporal_vendi.cli\nfrom temporal_vendi import *")
    assert "numba" in loaded
    assert not loaded & {"torch", "hydra", "gymnasium", "matplotlib", "pandas"}


def test_reading_the_snakefile_loads_neither_torch_nor_numba(tmp_path):
    script = f"""
from pathlib import Path
from snakemake.api import ResourceSettings, SnakemakeApi
with SnakemakeApi() as api:
    snakefile = Path({str(ROOT / "Snakefile")!r})
    api.workflow(ResourceSettings(cores=1), snakefile=snakefile).list_rules()
"""
    loaded = loaded_by(script, tmp_path)
    assert "hydra" in loaded
    assert not loaded & {"torch", "numba"}


def test_figures_import_no_stage():
    figures = [module for module in TREES if module.endswith("figures")]
    loaded = loaded_by(f"import {', '.join(figures)}")
    assert len(figures) > 4
    assert not loaded & {"torch", "numba", "stable_baselines3", "gymnasium"}


def documented():
    """Public functions and classes, and those classes' own public methods."""
    for name, value in public_names():
        if callable(value) and name != "temporal_vendi.Result":  # which users never construct
            yield name, value
        if inspect.isclass(value):
            own = [key for key in vars(value) if not key.startswith("_")]
            members = ((f"{name}.{key}", getattr(value, key)) for key in own)
            yield from (pair for pair in members if callable(pair[1]))


def test_public_names_explain_every_argument():
    missing = []
    for name, value in documented():
        text = inspect.getdoc(value) or ""
        arguments = {key for key in inspect.signature(value).parameters if key[0] != "_"} - {"self"}
        unexplained = [key for key in arguments if not re.search(rf"^ +\**{key}:", text, re.M)]
        if unexplained or not text:
            missing.append((name, unexplained))
    assert missing == []
