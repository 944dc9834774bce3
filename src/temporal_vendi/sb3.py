"""Log the Temporal Vendi Score while stable-baselines3 trains."""

from collections.abc import Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import numpy as np

from temporal_vendi.core.checks import check_integer
from temporal_vendi.core.extras import require
from temporal_vendi.distances.resolve import DistanceLike
from temporal_vendi.io.collecting import collect
from temporal_vendi.io.rollouts import Rollouts
from temporal_vendi.metric.result import Result
from temporal_vendi.metric.scoring import score

if TYPE_CHECKING:
    from stable_baselines3.common.callbacks import BaseCallback
else:
    BaseCallback = require("stable_baselines3.common.callbacks", "rl").BaseCallback

__all__ = ["TVSCallback"]


class TVSCallback(BaseCallback):
    """Roll the model out now and then, and log eval/tvs and eval/tvs_mean_reward.

    It also logs eval/tvs_estimate, with its 95% interval as eval/tvs_low and eval/tvs_high. It
    plays one episode when training starts, to check the set-up, and never changes the training.

    Args:
        env: The environment to roll out on, apart from the one that trains.
        distance: "euclidean", a table or a fitted distance. One that was fitted anew each time
            would give scores that cannot be compared.
        sigma: When left out, it is calibrated at the first evaluation and then kept.
        every: The timesteps between evaluations.
        episodes: The episodes in an evaluation.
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
        distance: DistanceLike = "euclidean",
        sigma: float | None = None,
        *,
        every: int = 10_000,
        episodes: int = 64,
        key: str | None = None,
        dims: Sequence[int] | None = None,
        seed: int = 0,
        **options: Any,
    ) -> None:
        super().__init__()
        check_integer("every", every, 1)
        if isinstance(distance, str) and distance != "euclidean":
            raise ValueError(
                f"distance {distance!r} would change at each evaluation: fit it once, as with "
                "AutoDistance.fit(episodes), and pass that"
            )
        self.env, self.distance, self.sigma, self.every = env, distance, sigma, every
        self._collecting: dict[str, Any] = {"episodes": episodes, "key": key, "dims": dims}
        self._seed, self._options = seed, options
        self.history: list[tuple[int, Result]] = []

    def _on_training_start(self) -> None:
        if set(map(id, _cores(self.env))) & set(map(id, _cores(self.training_env))):
            raise ValueError(
                "TVSCallback needs an environment of its own: rolling out on the one that trains "
                "would reset it in the middle of an episode"
            )
        self._collect(1)  # so that a mistake shows now, and not hours into the training
        self._due = self.num_timesteps + self.every

    def _on_step(self) -> bool:
        if self.num_timesteps >= self._due:
            self._due = self.num_timesteps + self.every
            self._evaluate()
        return True

    def _collect(self, episodes: int) -> Rollouts:
        vec_env = require("stable_baselines3.common.vec_env", "rl")
        trained, own = self.model.get_vec_normalize_env(), vec_env.unwrap_vec_normalize(self.env)
        if trained and own and trained.norm_obs:
            own.obs_rms = deepcopy(trained.obs_rms)
        options: dict[str, Any] = self._collecting | {"episodes": episodes}
        return collect(self.env, self.model, seed=self._seed, **options)

    def _evaluate(self) -> None:
        rollouts = self._collect(self._collecting["episodes"])
        result = score(rollouts, self.distance, self.sigma, seed=self._seed, **self._options)
        self.sigma = result.sigma
        self.history.append((self.num_timesteps, result))
        self.logger.record("eval/tvs", result.value)
        self.logger.record("eval/tvs_estimate", result.estimate)
        self.logger.record("eval/tvs_low", result.interval[0])
        self.logger.record("eval/tvs_high", result.interval[1])
        self.logger.record("eval/tvs_mean_reward", float(np.mean(rollouts.returns)))
        self.logger.record("time/total_timesteps", self.num_timesteps, exclude="tensorboard")
        self.logger.dump(self.num_timesteps)


def _cores(env: Any) -> list[Any]:
    """An environment without its wrappers, and the copies in it that live in this process."""
    core = getattr(env, "unwrapped", env)
    return [core, *(inner.unwrapped for inner in getattr(core, "__dict__", {}).get("envs", ()))]
