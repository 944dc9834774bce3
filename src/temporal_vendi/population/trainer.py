"""Algorithm 1 of DDM's appendix, for any diversity signal."""

import copy
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from temporal_vendi.checks import check_integer
from temporal_vendi.extras import require
from temporal_vendi.live import seeded
from temporal_vendi.population.episode import Episode, play, reported_success
from temporal_vendi.population.learners.base import Learner
from temporal_vendi.population.learners.dqn import DqnLearner
from temporal_vendi.population.learners.options import DQN, PPO, TD3
from temporal_vendi.population.signals.base import Signal, Team
from temporal_vendi.population.spaces import Spaces
from temporal_vendi.runtime import Runtime
from temporal_vendi.storage import read_arrays, write_arrays

_RECORD = np.dtype([("return", float), ("steps", int), ("success", bool)])


class Population:
    """`size` learners, each in its own copies of an environment, guided by one signal.

    env: a Gymnasium id, or a function that makes the environment.
    signal: None trains independent learners, the control for any signal.
    success: which episodes the signal counts. By default those whose last info has a true
        "is_success" or "success", or all of them if it has neither key.
    """

    def __init__(
        self,
        env: str | Callable[[], gymnasium.Env],
        learner: DQN | PPO | TD3,
        signal: Signal | None = None,
        *,
        size: int = 5,
        success: Callable[[Episode], bool] = reported_success,
        seed: int = 0,
    ) -> None:
        check_integer("size", size, 2)
        check_integer("seed", seed, 0)
        if not (isinstance(env, str) or callable(env)):
            raise ValueError("each learner needs its own environment: pass an id or a function")
        if not (signal is None or isinstance(signal, Signal)):
            raise ValueError(f"signal must be None or a Signal such as TVS(), not {signal!r}")
        self._make_env = partial(gymnasium.make, env) if isinstance(env, str) else env
        self._success = success
        self._trial_env = self._make_env()
        self._spaces = Spaces(self._trial_env)
        signal_rng, *rngs = np.random.default_rng(seed).spawn(size + 1)
        self.signal = copy.copy(signal or Signal())
        with seeded(seed):
            self._learners = [_build(learner, self._spaces, rng) for rng in rngs]
            self._team = Team(self._learners, self._spaces, signal_rng)
            self.signal.start(self._team)
        copies = self._learners[0].envs
        self._envs = [[self._seeded_env(rng) for _ in range(copies)] for rng in rngs]
        self._records: list[list[tuple[float, int, bool]]] = [[] for _ in rngs]

    def _seeded_env(self, rng: np.random.Generator) -> gymnasium.Env:
        env = self._make_env()
        if env.unwrapped is self._trial_env.unwrapped:
            raise ValueError("env must make a new environment at each call")
        env.reset(seed=int(rng.integers(2**31)))
        return env

    def __len__(self) -> int:
        return len(self._learners)

    @property
    def history(self) -> list[np.ndarray]:
        """For each learner, the "return", "steps" and "success" of every training episode."""
        return [np.array(records, _RECORD) for records in self._records]

    def train(
        self, *, episodes: int | None = None, steps: int | None = None, progress: bool | None = None
    ) -> None:
        """Until each learner has played at least so many more episodes, or steps."""
        budget = episodes if steps is None else steps
        if budget is None or not (episodes is None or steps is None):
            raise ValueError("train takes either episodes or steps")
        unit = "episode" if steps is None else "step"
        check_integer(f"{unit}s", budget, 1)
        left = [budget] * len(self)
        with seeded(0), Runtime(progress=progress).bar(sum(left), "training", unit) as bar:
            while any(left):
                latest = [self._collect(m) if left[m] else [] for m in range(len(self))]
                guidance = self.signal.guide(latest)
                for m, (played, guide) in enumerate(zip(latest, guidance, strict=True)):
                    if played:
                        self._learners[m].update(played, guide)
                    used = min(left[m], len(played) if steps is None else sum(map(len, played)))
                    left[m] -= used
                    bar.update(used)
                self._team.iteration += 1

    def _collect(self, m: int) -> list[Episode]:
        episodes = self._play(m, self._envs[m], True, self._learners[m].steps)
        self._team.buffer[m].extend(episodes)
        self._records[m] += [(e.rewards.sum(), len(e), e.success) for e in episodes]
        return episodes

    def _play(self, m: int, envs: list[gymnasium.Env], explore: bool, steps: int) -> list[Episode]:
        episodes = play(envs, self._spaces, partial(self._learners[m].act, explore=explore), steps)
        for episode in episodes:
            episode.success = bool(self._success(episode))
        return episodes

    def evaluate(self, episodes: int = 8, seed: int = 0) -> list[list[Episode]]:
        """Each learner's episodes without exploration noise, all from the same seed."""
        check_integer("episodes", episodes, 1)
        played = []
        for m in range(len(self)):
            self._trial_env.reset(seed=seed)
            played.append([self._play(m, [self._trial_env], False, 0)[0] for _ in range(episodes)])
        return played

    def policy(self, learner: int) -> Callable[[Any], Any]:
        """A learner as a function from an observation to its action, without exploration noise."""
        spaces, act = self._spaces, self._learners[learner].act
        return lambda seen: spaces.env_action(act(spaces.features([spaces.state(seen)]), False)[0])

    def _weights(self) -> dict[str, np.ndarray]:
        learners = enumerate(self._learners)
        return {f"{m}.{k}": v for m, learner in learners for k, v in learner.weights().items()}

    def save(self, path: str | Path) -> None:
        """The policies as plain arrays, without buffers, optimisers or the signal's state."""
        write_arrays(Path(path), "population", self._weights())

    def restore(self, path: str | Path) -> None:
        """Take the policies that a population of the same spaces, learner and size saved."""
        kind, stored = read_arrays(Path(path))
        shapes = {name: array.shape for name, array in self._weights().items()}
        if kind != "population" or {name: a.shape for name, a in stored.items()} != shapes:
            raise ValueError(f"{path} is not a population of these spaces, learner and size")
        for m, learner in enumerate(self._learners):
            learner.set_weights({name: stored[f"{m}.{name}"] for name in learner.weights()})

    def close(self) -> None:
        for env in [self._trial_env, *(env for envs in self._envs for env in envs)]:
            env.close()


def _build(options: DQN | PPO | TD3, spaces: Spaces, rng: np.random.Generator) -> Learner:
    if isinstance(options, DQN):
        return DqnLearner(options, spaces, rng)
    if not isinstance(options, PPO | TD3):
        raise ValueError(f"learner must be DQN(), PPO() or TD3(), not {options!r}")
    require("stable_baselines3", "rl")  # imported late, as it takes seconds
    from temporal_vendi.population.learners.ppo import PpoLearner
    from temporal_vendi.population.learners.td3 import Td3Learner

    if isinstance(options, PPO):
        return PpoLearner(options, spaces, rng)
    return Td3Learner(options, spaces, rng)
