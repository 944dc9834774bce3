"""The workflow's targets, for every point of a sweep."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tvs_experiments.jobs import Job
from tvs_experiments.plan import continuous, ddm, discrete
from tvs_experiments.plan.part import Part, by_file_name, figure, table
from tvs_experiments.schema import Settings
from tvs_experiments.settings import expand, file_name, requested_overrides


class Plan:
    def __init__(self, config: Mapping[str, Any], conf: Path) -> None:
        overrides = requested_overrides(config)
        self.sweep = file_name(overrides)
        self._runs = [(run, _targets(run.settings)) for run in expand(overrides, conf)]
        self.wants_gpu = any(run.settings.quasimetric.gpu for run, _ in self._runs)
        seen: set[str] = set()
        self._jobs = {
            (job.rule, job.name): job
            for _, targets in self._runs
            for files in targets.values()
            for last in files.values()
            for job in last.lineage(seen)
        }

    def job(self, rule: str, name: str) -> Job:
        if (rule, name) not in self._jobs:
            raise ValueError(
                f"this configuration has no {rule} job {name}. If the job was queued, "
                "src/ or conf/ changed since: start the workflow again; finished work is kept."
            )
        return self._jobs[rule, name]

    def paths(self, target: str) -> list[str]:
        jobs = (job for _, targets in self._runs for job in targets[target].values())
        return list(dict.fromkeys(job.path for job in jobs))

    def runs(self, target: str) -> list[dict[str, Any]]:
        """What `publish.collect` takes."""
        return [
            {
                "name": run.name,
                "overrides": list(run.overrides),
                "settings": asdict(run.settings),
                "files": {name: job.path for name, job in targets[target].items()},
            }
            for run, targets in self._runs
        ]


def _targets(settings: Settings) -> dict[str, dict[str, Job]]:
    grid, point = discrete.plan(settings), continuous.plan(settings)
    parts = {"discrete": [grid], "continuous": [point], "all": [grid, point]}
    files = {target: _files(settings, members) for target, members in parts.items()}
    return files | {"ddm": ddm.plan(settings)}


def _files(settings: Settings, parts: list[Part]) -> dict[str, Job]:
    scores = [job for part in parts for job in part.scores]
    calibrations = [job for part in parts for job in part.calibrations]
    fig08 = table("fig08", "tables:concatenate", parts=scores, key="jitter")
    shared = by_file_name(
        fig08,
        figure("fig08", "robustness:jitter", table=fig08, paper=settings.paper.values),
        table("scores", "tables:summary", scores=scores),
        table("sigma", "tables:sigma", calibrations=calibrations, paper=settings.paper.calibration),
        table("claims", "tables:concatenate", parts=[part.claims for part in parts]),
    )
    return {name: job for part in parts for name, job in part.files.items()} | shared
