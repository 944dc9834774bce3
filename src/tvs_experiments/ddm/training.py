"""Train one population, and record how it learned and what it does in the end."""

from typing import Any

import gymnasium
import numpy as np
import torch

from temporal_vendi import population as tvp
from tvs_experiments.envs.delayed import DelayedReward
from tvs_experiments.envs.population_tasks import task_of
from tvs_experiments.shared.seeding import derived_seed

_LEARNERS: dict[str, Any] = {"dqn": tvp.DQN, "ppo": tvp.PPO, "td3": tvp.TD3}
_SIGNALS = {"independent": tvp.Signal, "tvs": tvp.TVS, "dvd": tvp.DvD, "p3s": tvp.P3S, "qd": tvp.QD}


def _signal(method: str, options: dict[str, Any]) -> tvp.Signal:
    if method in _SIGNALS:
        return _SIGNALS[method](**options)
    embedding = "pseudo_task" if method == "ddm" else method
    return tvp.DDM(options["beta"], embedding, tvp.Encoder(**options["encoder"]))


def train_seeds(run: dict[str, Any], seeds: list[int], **settings: Any) -> list[dict[str, Any]]:
    torch.distributions.Distribution.set_default_validate_args(False)  # a tenth of PPO's time
    return [train({**run, "seed": seed}, **settings) for seed in seeds]


def train(
    run: dict[str, Any],
    task: dict[str, Any],
    learner: dict[str, Any],
    signal: dict[str, Any],
    budget: dict[str, Any],
    dims: list[int] | None,
    evaluation_episodes: int,
) -> dict[str, Any]:
    """`run` names the task, delay, learner, method, size and seed. Methods share their seeds."""
    problem = task_of(**task)

    def make() -> gymnasium.Env:
        return DelayedReward(problem.make(), run["delay"]) if run["delay"] > 1 else problem.make()

    population = tvp.Population(
        make,
        _LEARNERS[run["learner"]](**learner),
        _signal(run["method"], signal),
        size=run["size"],
        success=problem.success,
        seed=derived_seed(run["seed"], run["task"], "population"),
    )
    population.train(**budget)
    final = population.evaluate(evaluation_episodes, derived_seed(run["seed"], "evaluation"))
    population.close()
    history = [records[: budget["episodes"]] for records in population.history]
    return {
        "run": run,
        "training": {key: [records[key] for records in history] for key in ("success", "return")},
        "encoder_losses": np.array(getattr(population.signal, "losses", [])),
        "final": [
            {
                "paths": [e.states if dims is None else e.states[:, dims] for e in episodes],
                "returns": [e.rewards.sum() for e in episodes],
                "success": [e.success for e in episodes],
                "routes": [problem.route(e) for e in episodes],
            }
            for episodes in final
        ],
    }
