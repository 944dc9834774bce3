"""Quasimetric RL (Wang et al., 2023): push states apart while an observed step costs at most 1."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from temporal_vendi.core.checks import check_integer, check_positive
from temporal_vendi.core.episodes import Episodes
from temporal_vendi.core.runtime import Runtime
from temporal_vendi.distances.latents import COMPONENTS, INTERVALS
from temporal_vendi.distances.qrl_cpu import adam_step, loss_gradient

# Our own settings, small enough for a CPU. results/article.html measures the fit that they give.
_WIDTH = 128
_BATCH = 256
_LEARNING_RATE = 1e-3
_MULTIPLIER_RATE = 1e-2
_FIRST_MAX_LOGIT = -1.0
_FIRST_MULTIPLIER = 100.0
_SHORTEST_HORIZON = 10.0
_DRAWN = 100  # batches at a time

Layers = list[tuple[np.ndarray, np.ndarray]]
Batches = Iterable[tuple[np.ndarray, float]]  # each step's rows of the states, and learning rate


class Goal(NamedTuple):
    horizon: float
    unit: float  # steps for one unit of the encoder's output
    tolerance: float


class Model(NamedTuple):
    encoder: nn.Sequential
    max_logit: Tensor
    log_multiplier: Tensor

    def parameters(self) -> list[Tensor]:
        return [*self.encoder.parameters(), self.max_logit, self.log_multiplier]


def first_model(width: int, seed: int, device: str) -> Model:
    with torch.random.fork_rng(devices=[]):  # leave the caller's random state alone
        torch.default_generator.manual_seed(seed)
        layers: list[nn.Module] = []
        for inputs in (width, _WIDTH, _WIDTH):
            layers += [nn.Linear(inputs, _WIDTH), nn.ReLU(inplace=True)]
        encoder = nn.Sequential(*layers, nn.Linear(_WIDTH, COMPONENTS * INTERVALS))
    scalars = _FIRST_MAX_LOGIT, math.log(_FIRST_MULTIPLIER)
    tensors = (torch.tensor(value, device=device, requires_grad=True) for value in scalars)
    return Model(encoder.to(device), *tensors)


def iqe(sources: Tensor, targets: Tensor, max_weight: Tensor) -> Tensor:
    """(n,) distances between two (n, COMPONENTS * INTERVALS) batches of latents, row by row."""
    u, v = (latents.view(-1, COMPONENTS, INTERVALS) for latents in (sources, targets))
    starts, order = u.sort(dim=2)
    reach = torch.maximum(starts, v.gather(2, order)).cummax(dim=2).values
    covered = torch.cat([starts[..., :1], reach[..., :-1]], dim=2)
    lengths = (reach - torch.maximum(starts, covered)).sum(dim=2)
    return max_weight * lengths.amax(dim=1) + (1 - max_weight) * lengths.mean(dim=1)


def loss(model: Model, states: Tensor, goal: Goal) -> Tensor:
    """Of (2 n, d) states: n of them, and then the state after each. The multiplier maximises it."""
    here, after = model.encoder(states).chunk(2)
    targets = torch.cat([after, after.roll(1, dims=0)])
    local, far = (goal.unit * iqe(here.repeat(2, 1), targets, model.max_logit.sigmoid())).chunk(2)
    violation = (local - 1).relu().square().mean() - goal.tolerance**2
    closeness = functional.softplus(2 * goal.horizon - far, beta=1 / goal.unit).mean()
    return closeness + model.log_multiplier.exp() * violation


def learn_in_torch(model: Model, states: np.ndarray, batches: Batches, goal: Goal) -> None:
    *minimisers, multiplier = model.parameters()
    rising: dict[str, Any] = {"params": [multiplier], "lr": _MULTIPLIER_RATE, "maximize": True}
    optimiser = torch.optim.Adam([{"params": minimisers}, rising], fused=True)
    on_device = torch.from_numpy(states).to(multiplier.device)
    for rows, rate in batches:
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        loss(model, on_device[torch.from_numpy(rows).to(multiplier.device)], goal).backward()
        optimiser.step()


def learn_compiled(model: Model, states: np.ndarray, batches: Batches, goal: Goal) -> None:
    """The steps of `learn_in_torch`, for a model on the CPU."""
    flat = parameters_to_vector(model.parameters()).detach().numpy()
    sizes = np.array([states.shape[1], *(len(bias) for bias in model.parameters()[1:-2:2])])
    moments, multiplier_moments = (np.zeros((2, n), np.float32) for n in (len(flat) - 1, 1))
    for step, (rows, rate) in enumerate(batches, 1):
        gradient = loss_gradient(flat, sizes, states.take(rows, axis=0).T.copy(), *goal)
        adam_step(flat[:-1], gradient[:-1], moments, step, rate)
        adam_step(flat[-1:], gradient[-1:], multiplier_moments, step, -_MULTIPLIER_RATE)
    vector_to_parameters(torch.from_numpy(flat), model.parameters())


def train(
    episodes: Episodes,
    steps: int,
    reversible: bool,
    horizon: float | None,
    tolerance: float,
    seed: int,
    device: str | None,
    progress: bool | None,
) -> tuple[Layers, float]:
    """The arguments of a `Quasimetric`; see its `fit`."""
    check_integer("steps", steps, 1)
    check_positive("tolerance", tolerance)
    if horizon is None:
        horizon = max(_SHORTEST_HORIZON, float(np.median(episodes.lengths)))
    check_positive("horizon", horizon)
    if episodes.states.ndim == 1:
        raise ValueError('a quasimetric needs (T, d) states; for state ids, use distance="graph"')
    tails = episodes.step_starts()
    if not len(tails):
        raise ValueError("a quasimetric needs transitions, but every episode has a single state")
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    if device.startswith("cuda") and not torch.cuda.is_available():
        raise ValueError(f"device {device!r} was asked for, but torch finds no CUDA device")

    mean = episodes.states.mean(axis=0, dtype=np.float64)
    spread = episodes.states.std(axis=0, dtype=np.float64)
    spread[np.ptp(episodes.states, axis=0) == 0] = 1
    states = ((episodes.states - mean) / spread).astype(np.float32)
    goal = Goal(float(horizon), 0.4 * float(horizon), float(tolerance))
    model = first_model(states.shape[1], seed, device)
    learn = learn_compiled if model.max_logit.is_cpu else learn_in_torch
    with Runtime(progress=progress).bar(steps, "fitting the quasimetric", "step") as bar:
        learn(model, states, _batches(tails, steps, reversible, seed, bar.update), goal)
    return _export(model.encoder, mean, spread, goal.unit), model.max_logit.sigmoid().item()


def _batches(
    tails: np.ndarray, steps: int, reversible: bool, seed: int, report: Callable[[int], object]
) -> Batches:
    rng = np.random.default_rng(seed)
    for first in range(0, steps, _DRAWN):
        shape = min(_DRAWN, steps - first), _BATCH
        picks = tails[rng.integers(len(tails), size=shape)]
        back = rng.integers(2, size=shape) * reversible
        for step, rows in enumerate(np.hstack([picks + back, picks + 1 - back]), first):
            yield rows, _LEARNING_RATE * (1 + math.cos(math.pi * step / steps)) / 2
        report(len(picks))


def _export(encoder: nn.Module, mean: np.ndarray, spread: np.ndarray, unit: float) -> Layers:
    """The layers in numpy, with the input and output scaling folded in."""
    arrays = [p.detach().cpu().double().numpy() for p in encoder.parameters()]
    if not all(np.isfinite(array).all() for array in arrays):
        raise ValueError("the quasimetric's training diverged")
    layers = list(zip(arrays[::2], arrays[1::2], strict=True))
    weight, bias = layers[0]
    layers[0] = weight / spread, bias - weight @ (mean / spread)
    layers[-1] = layers[-1][0] * unit, layers[-1][1] * unit
    return layers
