"""The folders of the rules in metric.smk."""

from collections.abc import Sequence
from dataclasses import asdict

from tvs_experiments.config.schema import Settings
from tvs_experiments.planning.cache import Cache, Place


def metric_folders(cache: Cache, settings: Settings, environment: str) -> Place:
    metric, stated = settings.metric, settings.paper.calibration.get(environment, {})
    label = f"band={metric.band}" + (f",sigma={metric.sigma:g}" if metric.sigma else "")
    kernel = {"sigma": metric.sigma, "paper_sigma": stated.get("sigma"), "band": metric.band}
    order = {"q": metric.q, "jitters": metric.jitters}
    return cache.folder("gak", label, **kernel) | cache.folder("tvs", f"q={metric.q:g}", **order)


def summary_folders(
    cache: Cache, settings: Settings, mazes: list[Place], parts: Sequence[Place] = ()
) -> Place:
    """`mazes` are the places that were scored, and `parts` those that hold claims."""
    paper = asdict(settings.paper)
    claims = [{key: part[key] for key in ("part", "tables")} for part in parts]
    return {
        **cache.folder("scores_table", "tables", mazes=mazes, parts=claims, **paper),
        **cache.folder("fig08_figure", "figures"),
    }
