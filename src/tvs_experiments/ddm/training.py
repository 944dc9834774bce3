"""Train one population, and record how it learned and what it does in the end."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gymnasium
import numpy as np
import torch

from temporal_vendi import population as tvp
from tvs_experiments.envs.delayed import DelayedReward
from tvs_experiments.envs.population_tasks import task_of
from tvs_experiments.shared.seeding import derived_seed

_LEARNERS: dict[str, Any] = {"dqn": tvp.DQN, "ppo": tvp.PPO, "td3": tvp.TD3}
_SIGNALS: dict[str, Any] = {"tvs": tvp.TVS, "dvd": tvp.DvD, "p3s": tvp.P3S, "qd": tvp.QD}
_READINGS = {"ddm": {}, "covariance": {"matrix": "covariance"}}


def _signal(method: str, options: dict[str, Any]) -> tvp.Signal | None:
    if not options:
        return None
    if method in _SIGNALS:
        return _SIGNALS[method](**options)
    reading = _READINGS.get(method, {"embedding": method})
    return tvp.DDM(options["beta"], encoder=tvp.Encoder(**options["encoder"]), **reading)


def train_seeds(
    run: dict[str, Any], seeds: list[int], folder: str, **settings: Any
) -> list[dict[str, Any]]:
    """Checkpoints stay in `folder` until every seed is done, so a killed job goes on from them."""
    torch.distributions.Distribution.set_default_validate_args(False)  # a tenth of PPO's time
    paths = {seed: Path(folder, f"seed_{seed}.checkpoint") for seed in seeds}
    records = [train({**run, "seed": seed}, path, **settings) for seed, path in paths.items()]
    for path in paths.values():
        path.unlink()
    return records


def new_population(
    run: dict[str, Any], task: dict[str, Any], learner: dict[str, Any], **options: Any
) -> tvp.Population:
    """`run` names the task, delay, learner, method, size and seed. Methods share their seeds."""
    problem = task_of(**task)

    def make() -> gymnasium.Env:
        return DelayedReward(problem.make(), run["delay"]) if run["delay"] > 1 else problem.make()

    return tvp.Population(
        make,
        _LEARNERS[run["learner"]](**learner),
        size=run["size"],
        success=problem.success,
        seed=derived_seed(run["seed"], run["task"], "population"),
        **options,
    )


def restored(record: dict[str, Any]) -> tvp.Population:
    """With the final policies of what `train` returned."""
    population = new_population(record["run"], record["task"], record["learner"])
    with TemporaryDirectory() as folder:
        record["policies"].tofile(path := Path(folder, "policies.npz"))
        population.restore(path)
    return population


def _saved(population: tvp.Population) -> np.ndarray:
    """The bytes of its file."""
    with TemporaryDirectory() as folder:
        population.save(path := Path(folder, "policies.npz"))
        return np.fromfile(path, np.uint8)


def train(
    run: dict[str, Any],
    checkpoint: Path,
    task: dict[str, Any],
    learner: dict[str, Any],
    signal: dict[str, Any],
    budget: dict[str, Any],
    dims: list[int] | None,
    evaluation_episodes: int,
    patience: int | None,
) -> dict[str, Any]:
    problem, guide = task_of(**task), _signal(run["method"], signal)
    population = new_population(run, task, learner, signal=guide, patience=patience)
    population.train(**budget, checkpoint=checkpoint)
    final = population.evaluate(evaluation_episodes, derived_seed(run["seed"], "evaluation"))
    population.close()
    history = [records[: budget["episodes"]] for records in population.history]
    return {
        "run": run,
        "task": task,
        "learner": learner,
        "policies": _saved(population),
        "training": {key: [records[key] for records in history] for key in ("success", "return")},
        "encoder_losses": np.array(getattr(population.signal, "losses", [])),
        "final": [
            {
                "paths": [e.states if dims is None else e.states[:, dims] for e in episodes],
                "returns": [e.rewards.sum() for e in episodes],
                "success": [e.success for e in episodes],
                "costs": [problem.cost(e) for e in episodes],
                "routes": [problem.route(e) for e in episodes],
            }
            for episodes in final
        ],
    }
