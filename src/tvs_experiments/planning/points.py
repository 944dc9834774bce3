"""The points of a study's sweep, and which of them can be shown on one scale."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tvs_experiments.config.overrides import Run
from tvs_experiments.config.schema import Settings


def states(settings: Settings) -> dict[str, Any]:
    """Points that agree in these have states of one kind, and share a distance and a sigma."""
    study = settings.study
    return {key: getattr(study, key) for key in ("env", "wrappers", "key", "dims", "distance")}


def metric(settings: Settings) -> dict[str, Any]:
    """The options of `score`. Points that agree in these too share a plot and a report."""
    options = {key: getattr(settings.metric, key) for key in ("sigma", "band", "q")}
    return options | {"timing": settings.study.timing}


def grouped(runs: Sequence[Run], by: Callable[[Settings], object]) -> list[list[Run]]:
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(repr(by(run.settings)), []).append(run)
    return list(groups.values())


def label(point: Mapping[str, object]) -> str:
    """Short enough for a legend."""
    prefixes = "study.hyperparameters.", "study.env_kwargs.", "study."
    parts = []
    for key, value in point.items():
        key = key.lstrip("+")
        start = next((len(prefix) for prefix in prefixes if key.startswith(prefix)), 0)
        parts.append(f"{key[start:]}={value}")
    return ", ".join(parts)
