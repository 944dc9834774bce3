"""A part of the paper, and the jobs that both parts build alike."""

from dataclasses import dataclass
from typing import Any

from tvs_experiments.jobs import Job
from tvs_experiments.schema import Settings


@dataclass(frozen=True)
class Part:
    files: dict[str, Job]  # by published name
    calibrations: list[Job]
    scores: list[Job]
    claims: Job


def table(name: str, function: str, **arguments: Any) -> Job:
    return Job("table", f"stages.{function}", name, **arguments)


def figure(name: str, function: str, **arguments: Any) -> Job:
    return Job("figure", f"figures.{function}", name, **arguments)


def by_file_name(*jobs: Job) -> dict[str, Job]:
    return {job.file_name: job for job in jobs}


def kernels_and_scores(
    settings: Settings,
    environment: str,
    label: str,
    rollouts: Job,
    distances: Job,
    calibration: Job,
) -> tuple[Job, Job]:
    metric = settings.metric
    kernels = Job(
        "gak",
        "stages.metric:similarities",
        label,
        rollouts=rollouts,
        distances=distances,
        calibration=calibration,
        paper_sigma=settings.paper.calibration.get(environment, {}).get("sigma"),
        band=metric.band,
    )
    scores = Job(
        "tvs", "stages.metric:scores", label, kernels=kernels, q=metric.q, jitters=metric.jitters
    )
    return kernels, scores
