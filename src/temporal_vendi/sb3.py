"""Log the Temporal Vendi Score while stable-baselines3 trains."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from warnings import warn

import numpy as np

from temporal_vendi.collecting.collect import check_counts, collect
from temporal_vendi.collecting.normalising import GYMNASIUM, SB3
from temporal_vendi.collecting.taps import copies, hidden_wrappers, layers, scalers
from temporal_vendi.core.checks import check_integer
from temporal_vendi.core.episodes import as_episodes
from temporal_vendi.core.extras import require
from temporal_vendi.core.rollouts import RESET, Rollouts
from temporal_vendi.distances.graph import GraphDistance, extended
from temporal_vendi.distances.resolve import DistanceLike
from temporal_vendi.metric.result import Result
from temporal_vendi.metric.scoring import score

if TYPE_CHECKING:
    from stable_baselines3.common.callbacks import BaseCallback
else:
    BaseCallback = require("stable_baselines3.common.callbacks", "rl").BaseCallback

__all__ = ["TVSCallback"]

_FILTERS = "groups", "weights", "successes_only", "min_return"


class TVSCallback(BaseCallback):
    """Roll the model out now and then, and log eval/tvs and eval/tvs_mean_reward.

    It also logs eval/tvs_behaviours, the policy's bias-corrected score as eval/tvs_estimate, and
    eval/tvs_low and eval/tvs_high. Those are the estimate's 95% interval, widened to hold eval/tvs.
    A value that the episodes do not bound is left blank. It scores a few episodes when training
    starts, to check the set-up, and never changes the training.

    Args:
        env: The environment to roll out on, apart from the one that trains and wrapped like it.
        distance: "auto" is fitted at each evaluation, however far the agent gets there. A table,
            a fitted distance or "euclidean" measures in fixed units, and a graph grows when new
            states are visited.
        sigma: When left out, it is calibrated at the first evaluation and then kept.
        every: The timesteps between evaluations.
        episodes: The episodes in an evaluation.
        repeats: As in `collect`. Given more than 1, the score is always that within a reset.
        key: As in `collect`.
        dims: As in `collect`.
        seed: For the rollouts and the score.
        **options: Passed on to `score`.

    Attributes:
        history: Each evaluation's timestep and `Result`.
    """

    def __init__(
        self,
        env: Any,
        distance: DistanceLike = "auto",
        sigma: float | None = None,
        *,
        every: int = 10_000,
        episodes: int = 64,
        repeats: int | None = None,
        key: str | None = None,
        dims: Sequence[int] | None = None,
        seed: int = 0,
        **options: Any,
    ) -> None:
        super().__init__()
        check_integer("every", every, 1)
        check_counts(episodes, repeats)
        if isinstance(distance, str) and distance not in ("auto", "euclidean"):
            raise ValueError(
                f"distance {distance!r} would change its scale at each evaluation: fit it once, as "
                "with GraphDistance.fit(episodes), and pass that"
            )
        self.env, self.distance, self.sigma, self.every = env, distance, sigma, every
        self._collecting: dict[str, Any] = {"repeats": repeats, "key": key, "dims": dims}
        self._episodes, self._seed = episodes, seed
        self._options: dict[str, Any] = {"groups": RESET} if (repeats or 1) > 1 else {}
        self._options |= options
        self.history: list[tuple[int, Result]] = []

    def _on_training_start(self) -> None:
        if _cores(self.env) & _cores(self.training_env):
            raise ValueError(
                "TVSCallback needs an environment of its own: rolling out on the one that trains "
                "would reset it in the middle of an episode"
            )
        self._check()  # so that a mistake shows now, and not hours into the training
        self._due = self.num_timesteps + self.every

    def _on_step(self) -> bool:
        if self.num_timesteps >= self._due:
            self._due = self.num_timesteps + self.every
            self._evaluate()
        return True

    def _check(self) -> None:
        if GYMNASIUM in hidden_wrappers(self.training_env):
            raise ValueError(
                "the statistics of NormalizeObservation cannot be read from another process: "
                "train with VecNormalize, or in a DummyVecEnv"
            )
        for kind in (SB3, GYMNASIUM):
            if scalers(self.env, kind) and not scalers(self.training_env, kind):
                raise ValueError(
                    f"{kind} normalises the observations of TVSCallback's environment, but not "
                    "those of the one that trains: wrap both alike"
                )
        rollouts = self._collect(max(2, self._collecting["repeats"] or 1))
        # An agent that has yet to learn may have no episode that passes a filter.
        options = {k: v for k, v in self._options.items() if k not in _FILTERS}
        score(
            rollouts,
            self._distance_for(rollouts),
            1.0 if self.sigma is None else self.sigma,
            **options,
        )

    def _collect(self, episodes: int) -> Rollouts:
        return collect(self.env, self.model, episodes, seed=self._seed, **self._collecting)

    def _distance_for(self, rollouts: Rollouts) -> DistanceLike:
        if isinstance(self.distance, GraphDistance):
            return extended(self.distance, as_episodes(rollouts))
        return self.distance

    def _evaluate(self) -> None:
        rollouts = self._collect(self._episodes)
        self.logger.record("eval/tvs_mean_reward", float(np.mean(rollouts.returns)))
        try:
            self.distance = self._distance_for(rollouts)
            result = score(rollouts, self.distance, self.sigma, seed=self._seed, **self._options)
        except ValueError as error:  # such as no success yet, which must not end the training
            warn(f"no TVS at timestep {self.num_timesteps}: {error}", stacklevel=2)
        else:
            is_refitted = isinstance(self.distance, str) and self.distance == "auto"
            if not is_refitted:  # or its sigma is calibrated anew too
                self.sigma = result.sigma
            self.history.append((self.num_timesteps, result))
            self._record(result)
        self.logger.record("time/total_timesteps", self.num_timesteps, exclude="tensorboard")
        self.logger.dump(self.num_timesteps)

    def _record(self, result: Result) -> None:
        low, high = result.interval  # of the policy, whose score a sample's falls short of
        values = {
            "tvs": result.value,
            "tvs_behaviours": result.behaviours,
            "tvs_estimate": result.estimate,
            "tvs_low": min(low, result.value),
            "tvs_high": max(high, result.value),
        }
        for name, value in values.items():
            if math.isfinite(value):
                self.logger.record(f"eval/{name}", value)
            else:  # a table keeps its column, and a plot its axis
                self.logger.record(f"eval/{name}", None, exclude=("stdout", "log", "tensorboard"))


def _cores(env: Any) -> set[int]:
    """The ids of an environment without its wrappers, and of its copies in this process."""
    return {id(layers(member)[-1]) for member in (env, *copies(env))}
