"""What each target builds, for every point of the sweep."""

import re
import sys
from dataclasses import asdict
from filecmp import cmp
from pathlib import Path
from typing import Any

from tvs_experiments.config.overrides import Run, file_name, swept_keys
from tvs_experiments.planning.article import article_target
from tvs_experiments.planning.cache import Cache, Place, Target, combined
from tvs_experiments.planning.ddm import ddm_targets
from tvs_experiments.planning.grid import grid_folders, grid_targets, layouts_target
from tvs_experiments.planning.metric import summary_folders
from tvs_experiments.planning.point_maze import (
    point_maze_folders,
    point_maze_targets,
    quasimetric_ablations,
)
from tvs_experiments.planning.study import study_advice, study_folders, study_target

_SETTING = r"[+~]*[\w.]+=.*"


class Plan:
    """A target is a name, such as `fig07`, or the path of a file that one of those publishes."""

    def __init__(self, cache: Cache, overrides: list[str], runs: list[Run]) -> None:
        self._overrides, self._runs = overrides, runs
        scores, files = study_folders(cache, runs)
        self._targets = [
            _targets_of(cache, run) | {"study": study_target(cache, scores[run.name])}
            for run in runs
        ]
        self._study_files = {
            f"studies/{file_name(overrides)}/{place}": path for place, path in files.items()
        }
        self._has_advised = False
        self.names = list(dict.fromkeys(name for targets in self._targets for name in targets))
        self.paths = self._paths()

    def _paths(self) -> dict[str, tuple[Run | None, str]]:
        """By where a file is published, its run and its path in the cache."""
        paths: dict[str, tuple[Run | None, str]] = {
            f"results/{place}": (None, cached) for place, cached in self._study_files.items()
        }
        for run, targets in zip(self._runs, self._targets, strict=True):
            # `all` comes first, and its tables hold the rows of both kinds of maze.
            for target, cached in ((name, f) for name, t in targets.items() for f in t.files):
                folders = [f"results/runs/{run.name}"]
                if not run.overrides and target != "study":
                    folders.append("figures" if cached.endswith((".png", ".gif")) else "results")
                for folder in folders:
                    paths.setdefault(f"{folder}/{Path(cached).name}", (run, cached))
        return paths | {
            path.removesuffix(".png") + ".pdf": source
            for path, source in paths.items()
            if path.endswith(".png")
        }

    def publication(self, target: str) -> dict[str, Any]:
        """The arguments of `publish`."""
        if target in self.paths:
            run, cached = self.paths[target]
            runs = [] if run is None else [_described(run, Target([cached]))]
            together = {k: v for k, v in self._study_files.items() if v == cached}
            target = Path(cached).name
        else:
            by_run = zip(self._runs, self._targets, strict=True)
            runs = [
                _described(run, targets[target]) for run, targets in by_run if target in targets
            ]
            together = self._study_files if target == "study" else {}
        sweep = {"sweep": file_name(self._overrides), "swept": swept_keys(self._runs)}
        return {"target": target, "runs": runs, "together": together, **sweep}

    def needed(self, target: str) -> list[str]:
        """Its files in the cache."""
        publication = self.publication(target)
        if publication["together"] and not self._has_advised:  # this comes before any job
            self._has_advised = True
            for advice in study_advice(self._runs):
                print(f"study: {advice}.", file=sys.stderr)
        paths = [path for run in publication["runs"] for path in (*run["files"], run["scores"])]
        return list(dict.fromkeys(filter(None, [*paths, *publication["together"].values()])))

    def is_stale(self, path: str) -> bool:
        """Whether a published file is not what this code and these settings give."""
        cached = Path(self.paths[path][1]).with_suffix(Path(path).suffix)
        return not (Path(path).exists() and cached.exists() and cmp(path, cached, shallow=False))

    @property
    def pattern(self) -> str:
        """Matches the paths, and the mistakes that `check` explains."""
        names = "|".join(sorted({re.escape(Path(path).name) for path in self.paths}))
        return "|".join([*map(re.escape, self.paths), f"(?:figures|results)/(?:{names})", _SETTING])

    def check(self, path: str) -> None:
        if path in self.paths:
            return
        if re.fullmatch(_SETTING, path):
            raise ValueError(f"{path} is a setting, not a target: write --config hydra='{path}'")
        other = next(other for other in self.paths if Path(other).name == Path(path).name)
        raise ValueError(f"{path} is not made with these settings: ask for {other}")


def _described(run: Run, target: Target) -> dict[str, Any]:
    """A run's scores are needed only for a sweep's table, which any override asks for."""
    return {
        "name": run.name,
        "overrides": list(run.overrides),
        "point": run.point,
        "settings": asdict(run.settings),
        "files": target.files,
        "scores": target.scores if run.overrides else "",
    }


def _targets_of(cache: Cache, run: Run) -> dict[str, Target]:
    settings = run.settings
    targets = _paper_targets(cache, run) | ddm_targets(cache, settings)
    clipped = [path for path in targets["routes"].files if path.endswith("_clipped.csv")]
    ablations = clipped + quasimetric_ablations(cache, settings) + targets["ddm_ablations"].files
    return targets | {"ablations": Target(ablations)}


def _paper_targets(cache: Cache, run: Run) -> dict[str, Target]:
    settings = run.settings
    (grid, shown), (point, seeds) = (
        grid_folders(cache, settings),
        point_maze_folders(cache, settings),
    )

    def scores_of(mazes: list[Place]) -> str:
        return cache.path(summary_folders(cache, settings, mazes), "scores_table")

    in_grid = grid_targets(cache, grid, shown, scores_of)
    in_grid["layouts"] = layouts_target(cache, settings)
    in_point_maze = point_maze_targets(cache, point, scores_of(seeds))

    def summaries(mazes: list[Place], parts: list[Place]) -> dict[str, Target]:
        place = summary_folders(cache, settings, mazes, parts)
        scores = cache.path(place, "scores_table")
        return {
            "fig08": Target(cache.outputs(place, "fig08_table", "fig08_figure"), scores),
            "scores": Target([scores], scores),
            "sigma": Target(cache.outputs(place, "sigma_table")),
            "claims": Target(cache.outputs(place, "claims_table"), scores),
        }

    single = in_grid | in_point_maze | summaries(shown["mazes"] + seeds, [grid, point])
    everything = article_target(cache, run, combined(single, "scores"))
    return {
        "all": everything,
        "article": everything,
        "discrete": combined(in_grid | summaries(shown["mazes"], [grid]), "scores"),
        "continuous": combined(in_point_maze | summaries(seeds, [point]), "scores"),
        **single,
    }
