"""From a user's arguments to checked episodes, one distance and one sigma."""

from dataclasses import dataclass

from temporal_vendi.calibration import calibrate
from temporal_vendi.checks import check_band, check_choice, check_integer, check_positive
from temporal_vendi.distances.base import Distance
from temporal_vendi.distances.resolve import DistanceLike, resolve_distance
from temporal_vendi.episodes import Episodes, Trajectories, as_episodes
from temporal_vendi.gak.engine import Gak
from temporal_vendi.runtime import Runtime
from temporal_vendi.timing import TIMINGS, at_even_pace


@dataclass(frozen=True, eq=False)
class Problem:
    episodes: Episodes  # resampled already, if timing is ignored
    distance: Distance
    sigma: float
    band: float | None
    timing: str

    def kernel(self, runtime: Runtime) -> Gak:
        return Gak(self.episodes, self.distance, self.sigma, self.band, runtime)


def pose(
    trajectories: Trajectories,
    distance: DistanceLike,
    sigma: float | None,
    band: float | None,
    timing: str,
    seed: int,
) -> Problem:
    check_band(band)
    check_choice("timing", timing, TIMINGS)
    check_integer("seed", seed, 0)
    if sigma is not None:
        check_positive("sigma", sigma)
    episodes = as_episodes(trajectories)
    resolved = resolve_distance(distance, episodes, seed)
    if sigma is None:
        sigma = resolved.sigma or calibrate(episodes, resolved, seed=seed).sigma
    if timing == "ignore":
        episodes = at_even_pace(episodes, resolved)
    return Problem(episodes, resolved, float(sigma), band, timing)
