"""The Temporal Vendi Score of a set of episodes."""

import numpy as np

from temporal_vendi import limits
from temporal_vendi.checks import check_choice, check_order
from temporal_vendi.diagnosis import Rescorer, unaligned
from temporal_vendi.distances.resolve import DistanceLike
from temporal_vendi.episodes import Trajectories
from temporal_vendi.gak.engine import select_backend
from temporal_vendi.gak.matrices import Similarities, log_matrix
from temporal_vendi.methods import METHODS, choose_method
from temporal_vendi.problem import Problem, pose, reading_warnings
from temporal_vendi.result import Result
from temporal_vendi.runtime import Runtime


def score(
    trajectories: Trajectories,
    distance: DistanceLike = "auto",
    sigma: float | None = None,
    band: float | None = 0.2,
    q: float = 2,
    *,
    timing: str = "keep",
    method: str = "auto",
    seed: int = 0,
    device: str = "cpu",
    threads: int | None = None,
    progress: bool | None = None,
) -> Result:
    """How many really different things the episodes do.

    trajectories: episodes of any lengths, each (T,) integer state ids or (T, d) states.
    distance: "auto", "graph", "euclidean", "quasimetric", an (S, S) table indexed by state id,
        a `Distance`, or a function from (n, ...) and (m, ...) states to (n, m) distances.
    sigma: the local kernel's bandwidth; calibrated by Eq. 7 when left out.
    band: the Sakoe-Chiba band as a share of the longer episode; None allows every alignment.
    q: the order of the Vendi score, from 0 to inf.
    timing: "keep" is the paper's metric; "ignore" compares routes whatever their pace.
    method: "auto", "exact", "stream" or "sample" (both for q = 2), or "nystrom".
    progress: whether long work shows a bar on stderr; by default, only on a terminal.
    """
    runtime = checked_runtime(q, method, device, threads, progress)
    notes = [reading_warnings(trajectories)]
    (problem,) = pose([trajectories], distance, sigma, band, timing, seed, notes)
    return solve(problem, q, method, runtime)


def log_gak(
    trajectories: Trajectories,
    distance: DistanceLike = "auto",
    sigma: float | None = None,
    band: float | None = 0.2,
    *,
    timing: str = "keep",
    seed: int = 0,
    device: str = "cpu",
    threads: int | None = None,
    progress: bool | None = None,
) -> np.ndarray:
    """(N, N) log GAK before normalisation; -inf where a pair has no alignment. See `score`."""
    runtime = Runtime(device, threads, progress)
    (problem,) = pose([trajectories], distance, sigma, band, timing, seed, [[]])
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


def solve(problem: Problem, q: float, method: str, runtime: Runtime) -> Result:
    aligned = problem.aligned()
    gak = aligned.kernel(problem.sigma, runtime)
    chosen = choose_method(len(gak), q) if method == "auto" else method
    outcome = METHODS[chosen](Similarities(gak), q, np.random.default_rng(problem.seed))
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
        _unaligned=unaligned(aligned, problem.grouping.labels if problem.has_walls else None),
    )
