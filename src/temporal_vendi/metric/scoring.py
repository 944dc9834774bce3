"""The Temporal Vendi Score of a set of episodes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from temporal_vendi.core import limits
from temporal_vendi.core.checks import check_choice, check_order
from temporal_vendi.core.episodes import Trajectories
from temporal_vendi.core.runtime import Runtime
from temporal_vendi.distances.resolve import DistanceLike
from temporal_vendi.gak.band import lost_share
from temporal_vendi.gak.blocks import select_backend
from temporal_vendi.gak.matrices import Similarities, log_matrix
from temporal_vendi.io.rollouts import RESET
from temporal_vendi.metric.diagnosis import SAMPLE, Rescorer
from temporal_vendi.metric.grouped import modes_of_groups, solve_groups, split
from temporal_vendi.metric.methods import METHODS, choose_method
from temporal_vendi.metric.problem import Problem, prepare_problems
from temporal_vendi.metric.result import Result
from temporal_vendi.metric.subject import Choice, Encoder, PerEpisode, subjects
from temporal_vendi.modes.grouping import Mode


def score(
    trajectories: Trajectories,
    distance: DistanceLike = "auto",
    sigma: float | None = None,
    band: float | None = 0.2,
    q: float = 2,
    *,
    groups: PerEpisode = None,
    weights: PerEpisode = None,
    successes_only: bool = False,
    min_return: float | None = None,
    include: str | Sequence[str] = (),
    encoder: Encoder | None = None,
    timing: str | None = None,
    method: str = "auto",
    seed: int = 0,
    device: str = "cpu",
    threads: int | None = None,
    progress: bool | None = None,
) -> Result:
    """Measure how many really different things the episodes do.

    Args:
        trajectories: Episodes of any lengths, each (T, d) states, (T,) integer state ids, a list
            of strings, or (T, H, W[, C]) frames.
        distance: "auto", "paper", "graph", "euclidean", "quasimetric", an (S, S) table indexed by
            state id, a `Distance`, or a function from (n, ...) and (m, ...) states to (n, m)
            distances. For strings it may also be a function of two strings.
        sigma: The kernel's bandwidth. When left out, it is the one saved with the distance, or
            else that of `calibrate`.
        band: The Sakoe-Chiba band, as a share of the longer episode. None allows every alignment.
        q: The order of the Vendi score, from 0 to inf. Lower orders weigh rare behaviours more.
        groups: Each episode's start, goal or layout, or the name of the label that holds it. The
            result is then the diversity within a group. By default it is that within the resets
            that `collect` repeated, if they matter.
        weights: Each episode's share of the mass, where 0 leaves it out. Or "success", "return"
            or the name of a label.
        successes_only: Whether to leave out the episodes that failed.
        min_return: Leaves out the episodes whose return is lower.
        include: "actions", "rewards" or both, to make them part of the state.
        encoder: A function from one episode's T states, such as frames, to (T, d) features.
        timing: "keep" is the paper's metric. "ignore" compares routes whatever their pace. By
            default it is "ignore" for the distance "auto", and "keep" for any other.
        method: "exact", "stream" or "sample" (both for q = 2), or "nystrom". "auto" chooses by
            the number of episodes.
        seed: For fitting the distance, and for sampling.
        device: "cpu" or "cuda", for the kernel and for fitting a quasimetric.
        threads: How many threads run the kernel. By default there is one for each core.
        progress: Whether long work shows a bar on stderr. By default it does on a terminal.

    Returns:
        The score, with its modes, interval and warnings.
    """
    runtime = checked_runtime(q, method, device, threads, progress)
    choice = Choice(groups, weights, successes_only, min_return)
    chosen = subjects({"": trajectories}, distance, [choice], include, encoder)
    problems = prepare_problems(chosen, distance, sigma, band, timing, seed, runtime)
    return solve(within_resets(problems, runtime)[0], q, method, runtime)


def find_modes(
    trajectories: Trajectories,
    distance: DistanceLike = "auto",
    *,
    groups: PerEpisode = None,
    weights: PerEpisode = None,
    successes_only: bool = False,
    min_return: float | None = None,
    include: str | Sequence[str] = (),
    encoder: Encoder | None = None,
    seed: int = 0,
) -> list[Mode]:
    """Find the groups of episodes that are clearly apart, without scoring them.

    Args:
        trajectories: As in `score`.
        distance: As in `score`.
        groups: As in `score`.
        weights: As in `score`.
        successes_only: As in `score`.
        min_return: As in `score`.
        include: As in `score`.
        encoder: As in `score`.
        seed: As in `score`.

    Returns:
        The modes that `score` gives too, largest first.
    """
    choice = Choice(groups, weights, successes_only, min_return)
    chosen = subjects({"": trajectories}, distance, [choice], include, encoder)
    sigma = None if RESET in chosen[0].labels else 1.0  # only the test of the resets uses it
    problems = prepare_problems(chosen, distance, sigma, 0.2, None, seed, Runtime())
    (problem,) = within_resets(problems, Runtime())
    return problem.modes if problem.subject.groups is None else modes_of_groups(*split(problem))


def log_gak(
    trajectories: Trajectories,
    distance: DistanceLike = "auto",
    sigma: float | None = None,
    band: float | None = 0.2,
    *,
    timing: str | None = None,
    seed: int = 0,
    device: str = "cpu",
    threads: int | None = None,
    progress: bool | None = None,
) -> np.ndarray:
    """Compute the global alignment kernel between episodes, before it is normalised.

    Args:
        trajectories: N episodes.
        distance: As in `score`.
        sigma: As in `score`.
        band: As in `score`.
        timing: As in `score`.
        seed: As in `score`.
        device: As in `score`.
        threads: As in `score`.
        progress: As in `score`.

    Returns:
        (N, N) logarithms of the kernel, which are -inf where a pair has no alignment.
    """
    runtime = Runtime(device, threads, progress)
    chosen = subjects({"": trajectories}, distance, keep_diverged=True)
    (problem,) = prepare_problems(chosen, distance, sigma, band, timing, seed, runtime)
    limits.check_matrix_side(len(problem.episodes), "episodes for a matrix", "pass a sample")
    gak = problem.aligned().kernel(problem.sigma, runtime)
    return log_matrix(gak)[np.ix_(gak.index, gak.index)]


def checked_runtime(
    q: float, method: str, device: str, threads: int | None, progress: bool | None
) -> Runtime:
    """Refuse bad options before any distance is fitted."""
    check_order(q)
    check_choice("method", method, ("auto", *METHODS))
    if method in ("stream", "sample") and q != 2:
        raise ValueError(f'method "{method}" works only at q=2, not q={q}')
    runtime = Runtime(device, threads, progress)
    select_backend(device)
    return runtime


def within_resets(problems: list[Problem], runtime: Runtime) -> list[Problem]:
    """The problems, grouped by the resets that were repeated, if those matter in any of them.

    They matter when the pooled estimate lies above the interval within them. Otherwise both
    measure the same, and all the episodes together measure it better.
    """

    def matter(problem: Problem) -> bool:
        sample = problem.subject.take(np.sort(problem.episodes.picks(SAMPLE, problem.seed)))
        pooled = replace(problem, subject=sample)
        if (grouped := _by_reset(pooled)) is pooled:
            return False
        highest = solve(grouped, 2, "exact", runtime).interval[1]
        return solve(pooled, 2, "exact", runtime).estimate > highest

    labelled = [problem for problem in problems if RESET in problem.subject.labels]
    return list(map(_by_reset, problems)) if any(map(matter, labelled)) else problems


def _by_reset(problem: Problem) -> Problem:
    subject = problem.subject
    if subject.groups is not None or RESET not in subject.labels:
        return problem
    resets = [subject.labels[RESET][k] for k in subject.numbers.tolist()]
    if len(set(resets)) == len(resets):
        return problem
    options = subject.options | {"groups": RESET}
    return replace(problem, subject=replace(subject, groups=resets, options=options))


def solve(problem: Problem, q: float, method: str, runtime: Runtime) -> Result:
    if problem.subject.groups is not None:
        return solve_groups(problem, partial(solve, q=q, method=method, runtime=runtime))
    aligned = problem.aligned()
    gak = aligned.kernel(problem.sigma, runtime, q)
    chosen = choose_method(len(gak), q) if method == "auto" else method
    outcome = METHODS[chosen](
        Similarities(gak, aligned.weights), q, np.random.default_rng(problem.seed)
    )
    return Result(
        value=outcome.value,
        n=len(problem.episodes),
        q=float(q),
        sigma=problem.sigma,
        band=None if problem.band is None else float(problem.band),
        timing=problem.timing,
        method=chosen,
        error=float(outcome.error),
        warnings=outcome.warnings,
        distance=problem.distance,
        _outcome=outcome,
        _index=gak.index,
        _rescorer=Rescorer(problem, q, method, runtime),
        _unaligned=lost_share(aligned.episodes.lengths, problem.band),
    )
