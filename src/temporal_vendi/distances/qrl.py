"""Quasimetric RL (Wang et al., 2023): push states apart while an observed step costs at most 1."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from temporal_vendi.core.checks import check_integer, check_positive
from temporal_vendi.core.episodes import Episodes
from temporal_vendi.core.runtime import Runtime
from temporal_vendi.distances.iqe import COMPONENTS, INTERVALS, union_ends

# Our own settings, small enough for a CPU. docs/replication.md measures the fit that they give.
_WIDTH = 128
_BATCH = 256
_LEARNING_RATE = 1e-3
_MULTIPLIER_RATE = 1e-2
_FIRST_MULTIPLIER = 100.0
_SHORTEST_HORIZON = 10.0

Layers = list[tuple[np.ndarray, np.ndarray]]


def iqe(sources: Tensor, targets: Tensor, max_weight: Tensor) -> Tensor:
    """(n,) distances between two (n, COMPONENTS * INTERVALS) batches of latents, row by row."""
    u, v = (latents.view(-1, COMPONENTS, INTERVALS) for latents in (sources, targets))
    lengths = _marked_lengths(u, v) if u.is_cpu else _sorted_lengths(u, v)
    return max_weight * lengths.amax(dim=1) + (1 - max_weight) * lengths.mean(dim=1)


def _marked_lengths(u: Tensor, v: Tensor) -> Tensor:
    """On a CPU, torch's sort and its gradient cost more than the whole encoder."""
    ends = union_ends(*(ends_of.detach().reshape(-1, INTERVALS).numpy() for ends_of in (u, v)))
    first, last = torch.from_numpy(ends).view(2, *u.shape)
    return (v * last - u * first).sum(dim=2)


def _sorted_lengths(u: Tensor, v: Tensor) -> Tensor:
    starts, order = u.sort(dim=2)
    reach = torch.maximum(starts, v.gather(2, order)).cummax(dim=2).values
    covered = torch.cat([starts[..., :1], reach[..., :-1]], dim=2)
    return (reach - torch.maximum(starts, covered)).sum(dim=2)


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
    states = torch.tensor((episodes.states - mean) / spread, dtype=torch.float32, device=device)
    unit = 0.4 * horizon  # steps for one unit of the encoder's output
    encoder = _encoder(states.shape[1], seed).to(device)
    max_logit = torch.tensor(-1.0, device=device, requires_grad=True)
    log_multiplier = torch.tensor(math.log(_FIRST_MULTIPLIER), device=device, requires_grad=True)
    optimiser = torch.optim.Adam(
        [
            {"params": [*encoder.parameters(), max_logit], "lr": _LEARNING_RATE},
            {"params": [log_multiplier], "lr": _MULTIPLIER_RATE, "maximize": True},
        ],
        fused=True,
    )
    rng = np.random.default_rng(seed)
    with Runtime(progress=progress).bar(steps, "fitting the quasimetric", "step") as bar:
        for step in range(steps):
            decay = (1 + math.cos(math.pi * step / steps)) / 2
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * decay
            picks = tails[rng.integers(len(tails), size=_BATCH)]
            back = rng.integers(2, size=_BATCH) * reversible
            batch = torch.from_numpy(np.concatenate([picks + back, picks + 1 - back])).to(device)
            here, after = encoder(states[batch]).chunk(2)
            targets = torch.cat([after, after.roll(1, dims=0)])
            local, far = (unit * iqe(here.repeat(2, 1), targets, max_logit.sigmoid())).chunk(2)
            violation = (local - 1).relu().square().mean() - tolerance**2
            closeness = functional.softplus(2 * horizon - far, beta=1 / unit).mean()
            optimiser.zero_grad()
            (closeness + log_multiplier.exp() * violation).backward()
            optimiser.step()
            bar.update()
    return _export(encoder, mean, spread, unit), max_logit.sigmoid().item()


def _encoder(width: int, seed: int) -> nn.Sequential:
    with torch.random.fork_rng(devices=[]):  # leave the caller's random state alone
        torch.default_generator.manual_seed(seed)
        layers: list[nn.Module] = []
        for inputs in (width, _WIDTH, _WIDTH):
            layers += [nn.Linear(inputs, _WIDTH), nn.ReLU(inplace=True)]
        return nn.Sequential(*layers, nn.Linear(_WIDTH, COMPONENTS * INTERVALS))


def _export(encoder: nn.Sequential, mean: np.ndarray, spread: np.ndarray, unit: float) -> Layers:
    """The layers in numpy, with the input and output scaling folded in."""
    arrays = [p.detach().cpu().double().numpy() for p in encoder.parameters()]
    if not all(np.isfinite(array).all() for array in arrays):
        raise ValueError("the quasimetric's training diverged")
    layers = list(zip(arrays[::2], arrays[1::2], strict=True))
    weight, bias = layers[0]
    layers[0] = weight / spread, bias - weight @ (mean / spread)
    layers[-1] = layers[-1][0] * unit, layers[-1][1] * unit
    return layers
