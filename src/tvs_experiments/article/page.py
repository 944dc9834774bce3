"""The article as one page, which needs no other file."""

import base64
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from tvs_experiments.article import tables
from tvs_experiments.pipeline import store
from tvs_experiments.shared.verdicts import SIGNIFICANCE, TOLERANCE


def write(files: list[str], settings: dict[str, Any], overrides: list[str], path: str) -> None:
    page = render([Path(file) for file in files], settings, overrides)
    store.write_bytes(Path(path), page.encode())


def render(files: list[Path], settings: dict[str, Any], overrides: list[str]) -> str:
    """`files` are the tables and figures, which the templates know by their stems."""
    environment = Environment(
        loader=PackageLoader("tvs_experiments.article"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["n"] = shown
    results = {file.stem: store.read_table(file) for file in files if file.suffix == ".csv"}
    images = {file.stem: file.read_bytes() for file in files if file.suffix == ".png"}
    environment.globals |= {
        "results": results,
        "claims": results["claims"].set_index("id"),
        "images": {name: base64.b64encode(image).decode() for name, image in images.items()},
        "tables": tables,
        "settings": settings,
        "overrides": overrides,
        "tolerance": TOLERANCE,
        "significance": SIGNIFICANCE,
    }
    return environment.get_template("article.html").render()


def shown(value: Any, form: str = "") -> str:
    """A number, by default to three digits or as a whole. Text stays as it is."""
    if pd.isna(value):
        return ""
    number = pd.to_numeric(value, errors="coerce")
    if not isinstance(number, Real) or pd.isna(number):
        return str(value)
    is_short = float(f"{number:.3g}") == number  # its last zeros would claim a false precision
    usual = ",.0f" if abs(float(number)) >= 99.95 else ".3g" if is_short else "#.3g"
    return format(number, form or usual).replace("-", "−")
