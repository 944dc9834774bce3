"""Train one agent, and save checkpoints on the way."""

from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure
from tqdm import tqdm

from tvs_experiments.study.setup import Setup, make_model

Checkpoint = dict[str, Any]  # `step`, and the paths `model` and `normalizer`


class _Checkpoints(BaseCallback):
    """Saves between updates, so that a checkpoint has learned from all the steps in its name."""

    def __init__(self, folder: Path, steps: int, count: int, bar: Any) -> None:
        super().__init__()
        self._folder, self._steps, self._count, self._bar = folder, steps, count, bar
        self._next = 0  # in parts of the training, of which there are `count`
        self.saved: list[Checkpoint] = []

    def _on_step(self) -> bool:
        self._bar.update(self.training_env.num_envs)
        return True

    def _on_rollout_start(self) -> None:
        if (part := self.model.num_timesteps * self._count // self._steps) >= self._next:
            self._next = part + 1
            self._save()

    def _on_training_end(self) -> None:
        self._save()

    def _save(self) -> None:
        step = self.model.num_timesteps
        model, normalizer = self._folder / f"step_{step}.zip", None
        self.model.save(model)
        if env := self.model.get_vec_normalize_env():
            env.save(normalizer := str(model.with_suffix(".vecnormalize.pkl")))
        self.saved.append({"step": step, "model": str(model), "normalizer": normalizer})


def train(setup: Setup, seed: int, steps: int, checkpoints: int, folder: str) -> dict[str, Any]:
    """Save the untrained model in `folder`, and then up to `checkpoints` evenly spaced ones."""
    Path(folder).mkdir(exist_ok=True)
    model = make_model(setup, seed)
    if model.tensorboard_log is None:
        model.set_logger(configure(folder, ["csv"]))
    with tqdm(total=steps, desc=setup["algorithm"], unit="step", delay=2) as bar:
        callback = _Checkpoints(Path(folder), steps, checkpoints, bar)
        model.learn(steps, callback)
    return {"setup": setup, "seed": seed, "checkpoints": callback.saved}
