"""Algorithm 1 of DDM's appendix, for any diversity signal."""

import copy
import random
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch

from temporal_vendi.collecting.environments import make
from temporal_vendi.collecting.normalising import GYMNASIUM
from temporal_vendi.collecting.taps import hold_statistics
from temporal_vendi.core.checks import check_integer
from temporal_vendi.core.runtime import Runtime
from temporal_vendi.core.seeding import seeded
from temporal_vendi.core.storage import read_arrays, write_arrays
from temporal_vendi.population import carried
from temporal_vendi.population.checkpoint import Checkpoint
from temporal_vendi.population.describing import CLOCKS, describe, describe_env, fingerprint
from temporal_vendi.population.episode import Episode, play, reported_success
from temporal_vendi.population.learners.base import Learner
from temporal_vendi.population.learners.registry import LearnerLike, build_learner
from temporal_vendi.population.signals.base import Signal, Team
from temporal_vendi.population.spaces import Spaces

_RECORD = np.dtype([("return", float), ("steps", int), ("success", bool)])
_TRAINED = "signal", "_learners", "_team", "_records", "_failures"


@dataclass(frozen=True)
class _Policy:
    """Like an SB3 model, it shows `collect` the environment in which it was trained."""

    learner: Learner
    spaces: Spaces
    env: gymnasium.Env

    def __call__(self, seen: Any) -> Any:
        features = self.spaces.features([self.spaces.state(seen)])
        return self.spaces.env_action(self.learner.act(features, False)[0])

    def get_env(self) -> gymnasium.Env:
        return self.env


class Population:
    """Learners that train side by side, each in its own environments, guided by one signal.

    Args:
        env: A Gymnasium id, or a function that makes the environment.
        learner: `DQN()`, `PPO()` or `TD3()`, or your own `Learner`: its class, or a function that
            makes one from a `Spaces` and a numpy random generator.
        signal: None trains independent learners, which are the control for any signal.
        size: The number of learners.
        success: Which episodes the signal counts. By default those whose last info has a true
            "is_success" or "success", or all of them if it has neither key.
        seed: For everything that is random in training.
        patience: A learner starts afresh once so many episodes in a row have failed. It helps
            where learners get stuck, and must exceed what a first success usually takes.
    """

    def __init__(
        self,
        env: str | Callable[[], gymnasium.Env],
        learner: LearnerLike,
        signal: Signal | None = None,
        *,
        size: int = 5,
        success: Callable[[Episode], bool] = reported_success,
        seed: int = 0,
        patience: int | None = None,
    ) -> None:
        check_integer("size", size, 2)
        check_integer("seed", seed, 0)
        if patience is not None:
            check_integer("patience", patience, 1)
        if not (isinstance(env, str) or callable(env)):
            raise ValueError("each learner needs its own environment: pass an id or a function")
        if not (signal is None or isinstance(signal, Signal)):
            raise ValueError(f"signal must be None or a Signal such as TVS(), not {signal!r}")
        self._make_env = partial(make, env) if isinstance(env, str) else env
        self._success = success
        began = [clock() for clock in CLOCKS]
        self._trial_env = self._make_env()
        self._spaces = Spaces(self._trial_env)
        self._seed, self._patience, self._failures = seed, patience, [0] * size
        self._new_learner = partial(build_learner, learner, self._spaces)
        self._calls: list[str] = []  # of `train` and `restore`
        signal_rng, *rngs = np.random.default_rng(seed).spawn(size + 1)
        self.signal = copy.copy(signal or Signal())
        with seeded(seed):
            self._learners = [self._new_learner(rng) for rng in rngs]
            if self._learners[0] is self._learners[1]:
                raise ValueError("learner must make a new Learner at each call")
            self._team = Team(self._learners, self._spaces, signal_rng)
            self.signal.start(self._team)
        copies = self._learners[0].envs
        self._envs = [[self._seeded_env(rng) for _ in range(copies)] for rng in rngs]
        self._records: list[list[tuple[float, int, bool]]] = [[] for _ in rngs]
        with seeded(0), ExitStack() as stack:
            hold_statistics(self._trial_env, stack)
            self._trial_env.reset(seed=0)  # so that no unseeded first state counts as a setting
        self._settings = describe_env(self._trial_env, began)
        given = {"learner": learner, "signal": signal, "size": size, "success": success}
        for name, value in (given | {"seed": seed, "patience": patience}).items():
            self._settings |= describe(name, value)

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
        self,
        *,
        episodes: int | None = None,
        steps: int | None = None,
        progress: bool | None = None,
        checkpoint: str | Path | None = None,
        checkpoint_seconds: float = 1800,
    ) -> None:
        """Train further, by a number of either episodes or steps.

        Args:
            episodes: The fewest more that each learner plays.
            steps: The same, in steps.
            progress: Whether to show a bar on stderr. By default it does on a terminal.
            checkpoint: A file for the whole state of this call. If it exists, training goes on from
                it, to the numbers of an unbroken run. A file of another environment, other
                arguments or another kind is refused. It is a pickle, so use only your own.
            checkpoint_seconds: The time between writes of that file. It is also written at the end.
        """
        budget = episodes if steps is None else steps
        if budget is None or not (episodes is None or steps is None):
            raise ValueError("train takes either episodes or steps")
        unit = "episode" if steps is None else "step"
        check_integer(f"{unit}s", budget, 1)
        left = [budget] * len(self)
        call = f"train({unit}s={budget})"
        file = self._checkpoint(Path(checkpoint), call) if checkpoint else None
        with seeded(0), Runtime(progress=progress).bar(sum(left), "training", unit) as bar:
            random.seed(f"{self._seed} {self._team.iteration}")
            if file and (state := file.read()):
                left = self._resume(state)
                bar.update(budget * len(self) - sum(left))
            due = 0.0  # the first write shows at once whether all of it can be written
            while any(left):
                latest = [self._collect(m) if left[m] else [] for m in range(len(self))]
                guidance = self.signal.guide(latest)
                for m, (played, guide) in enumerate(zip(latest, guidance, strict=True)):
                    if played:
                        self._learners[m].update(played, guide)
                    used = min(left[m], len(played) if steps is None else sum(map(len, played)))
                    left[m] -= used
                    bar.update(used)
                for m in np.flatnonzero(left).tolist():
                    self._renew(m, guidance[m].parent)
                self._team.iteration += 1
                if file and (time.monotonic() >= due or not any(left)):
                    file.write(self._state(left))
                    due = time.monotonic() + checkpoint_seconds
        self._calls.append(call)

    def _renew(self, m: int, parent: int | None) -> None:
        if parent is not None:
            self._set_weights(m, self._weights_of(parent))
            self._team.buffer[m] = self._team.buffer[parent].copy()
            self._failures[m] = 0
        elif self._patience and self._failures[m] >= self._patience:
            rng = np.random.default_rng([self._seed, m, len(self._records[m])])
            self._learners[m], self._failures[m] = self._new_learner(rng), 0

    def _checkpoint(self, path: Path, call: str) -> Checkpoint:
        calls = {
            "the call": call,
            "what came before it": ", ".join(self._calls) or "nothing",
            "the number of updates before it": str(self._team.iteration),
        }
        return Checkpoint(path, self._settings | calls)

    def _state(self, left: list[int]) -> dict[str, Any]:
        """Every episode is over, so no simulator's state is needed."""
        return {
            "own": {name: getattr(self, name) for name in _TRAINED},
            "envs": [[env.unwrapped.np_random for env in envs] for envs in self._envs],
            "carried": [carried.carried(env) for env in chain(*self._envs)],
            "python": random.getstate(),
            "numpy": np.random.get_state(),  # noqa: NPY002
            "torch": torch.get_rng_state(),
            "left": left,
        }

    def _resume(self, state: dict[str, Any]) -> list[int]:
        vars(self).update(state["own"])
        for env, rng in zip(chain(*self._envs), chain(*state["envs"]), strict=True):
            env.unwrapped.np_random = rng
        for env, kept in zip(chain(*self._envs), state["carried"], strict=True):
            carried.take_up(env, kept)
        random.setstate(state["python"])
        np.random.set_state(state["numpy"])  # noqa: NPY002
        torch.set_rng_state(state["torch"])
        return list(state["left"])

    def _collect(self, m: int) -> list[Episode]:
        episodes = self._play(m, self._envs[m], True, self._learners[m].steps)
        self._team.buffer[m].extend(episodes)
        self._records[m] += [(e.rewards.sum(), len(e), e.success) for e in episodes]
        for episode in episodes:
            self._failures[m] = 0 if episode.success else self._failures[m] + 1
        return episodes

    def _play(self, m: int, envs: list[gymnasium.Env], explore: bool, steps: int) -> list[Episode]:
        episodes = play(envs, self._spaces, partial(self._learners[m].act, explore=explore), steps)
        for episode in episodes:
            episode.success = bool(self._success(episode))
        return episodes

    def evaluate(self, episodes: int = 8, seed: int = 0) -> list[list[Episode]]:
        """Play without exploration noise.

        Each learner plays under a copy of its wrappers' statistics, which are held still.

        Args:
            episodes: How many each learner plays.
            seed: For the environment. Every learner gets the same one.

        Returns:
            A list of episodes for each learner.
        """
        check_integer("episodes", episodes, 1)
        played = []
        for m in range(len(self)):
            carried.copy_wrappers(self._envs[m][0], env := self._trial_env)
            with seeded(seed % 2**32), ExitStack() as stack:
                hold_statistics(env, stack)
                env.reset(seed=seed)
                played.append([self._play(m, [env], False, 0)[0] for _ in range(episodes)])
        return played

    def policy(self, learner: int) -> Callable[[Any], Any]:
        """Take one learner out, as for `collect`.

        Args:
            learner: Its index.

        Returns:
            A function from an observation to its action, without exploration noise.
            Under `NormalizeObservation`, it brings `collect` the learner's statistics.
        """
        return _Policy(self._learners[learner], self._spaces, self._envs[learner][0])

    def _weights_of(self, m: int) -> dict[str, np.ndarray]:
        return self._learners[m].weights() | carried.statistics(self._envs[m][0])

    def _set_weights(self, m: int, weights: dict[str, np.ndarray]) -> None:
        learner = self._learners[m]
        learner.set_weights({name: weights[name] for name in learner.weights()})
        for env in self._envs[m]:
            carried.set_statistics(env, weights)

    def _weights(self) -> dict[str, np.ndarray]:
        members = enumerate(map(self._weights_of, range(len(self))))
        return {f"{m}.{name}": array for m, weights in members for name, array in weights.items()}

    def save(self, path: str | Path) -> None:
        """Write the policies as plain arrays, without buffers, optimisers or the signal's state.

        The statistics that `NormalizeObservation` has learned are written with them.

        Args:
            path: The npz file to write.
        """
        write_arrays(Path(path), "population", self._weights())

    def restore(self, path: str | Path) -> None:
        """Take up saved policies.

        Args:
            path: What a population of the same spaces, normalising, learner and size saved.
        """
        kind, stored = read_arrays(Path(path))
        shapes = {name: array.shape for name, array in self._weights().items()}
        had, has = (any(GYMNASIUM in name for name in names) for names in (stored, shapes))
        if kind == "population" and had != has:
            raise ValueError(
                f"{path} was trained under {GYMNASIUM}: wrap the environment in it too"
                if had
                else f"{path} holds no statistics for {GYMNASIUM}: leave that wrapper out, or give "
                "it those of the training and set its update_running_mean to False"
            )
        if kind != "population" or {name: a.shape for name, a in stored.items()} != shapes:
            raise ValueError(f"{path} is not a population of these spaces, learner and size")
        for m in range(len(self)):
            self._set_weights(m, {name: stored[f"{m}.{name}"] for name in self._weights_of(m)})
        self._calls.append(f"restore({fingerprint(stored)})")

    def close(self) -> None:
        """Close every environment."""
        for env in [self._trial_env, *(env for envs in self._envs for env in envs)]:
            env.close()
