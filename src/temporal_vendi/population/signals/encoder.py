"""DDM's trajectory encoder: a transformer over (state, action) tokens, read at a class token."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from temporal_vendi.population.options import Encoder

_HEAD_WIDTH = 16  # the sizes of Table 5 do not divide by their heads


class _Dropout(nn.Dropout):
    """On the CPU, uniform draws take half the time of torch's Bernoulli ones."""

    def forward(self, x: Tensor) -> Tensor:
        return x * torch.rand_like(x).ge_(self.p).div_(1 - self.p or 1) if self.training else x


def _mlp(dim: int, out: int, dropout: float) -> nn.Module:
    layers = nn.Linear(dim, 2 * dim), nn.GELU(), nn.Linear(2 * dim, out), _Dropout(dropout)
    return nn.Sequential(nn.LayerNorm(dim), *layers)


class _Block(nn.Module):
    def __init__(self, options: Encoder) -> None:
        super().__init__()
        dim, inner = options.dim, options.heads * _HEAD_WIDTH
        self.project = nn.Sequential(nn.LayerNorm(dim), nn.Linear(dim, 3 * inner, bias=False))
        self.merge = nn.Sequential(nn.Linear(inner, dim), _Dropout(options.dropout))
        self.mlp = _mlp(dim, dim, options.dropout)

    def forward(self, x: Tensor, real: Tensor, outputs: int) -> Tensor:
        """From (n, T, dim), with (n, T) false for padding, to its first `outputs` tokens."""
        q, k, v = self.project(x).unflatten(2, (3, -1, _HEAD_WIDTH)).transpose(1, 3).unbind(2)
        attended = functional.scaled_dot_product_attention(
            q[:, :, :outputs], k, v, real[:, None, None]
        )
        x = x[:, :outputs] + self.merge(attended.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class Transformer(nn.Module):
    """From n sequences of (T, width) tokens to (n, dim) embeddings."""

    def __init__(self, options: Encoder, width: int) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(width, options.dim), nn.LayerNorm(options.dim))
        self.positions = nn.Parameter(0.1 * torch.randn(options.tokens + 1, options.dim))
        self.blocks = nn.ModuleList(_Block(options) for _ in range(options.depth))
        self.norm = nn.LayerNorm(options.dim)

    def forward(self, sequences: Sequence[Tensor]) -> Tensor:
        x = self.embed(nn.utils.rnn.pad_sequence(list(sequences), batch_first=True))
        x = functional.pad(x, (0, 0, 1, 0)) + self.positions[: x.shape[1] + 1]  # the class token
        real = torch.arange(x.shape[1]) <= torch.tensor([len(s) for s in sequences])[:, None]
        for block in self.blocks:
            x = block(x, real, 1 if block is self.blocks[-1] else x.shape[1])
        return self.norm(x[:, 0])


class PseudoTask(nn.Module):
    """The loss of naming the learner that played each episode."""

    def __init__(self, options: Encoder, learners: int) -> None:
        super().__init__()
        self.head = nn.Linear(options.dim, learners)

    def forward(self, embeddings: Tensor, sequences: Sequence[Tensor], owners: Tensor) -> Tensor:
        return functional.cross_entropy(self.head(embeddings), owners)


class Reconstruction(nn.Module):
    """The loss of rebuilding each token from the embedding and the token's place."""

    def __init__(self, options: Encoder, width: int) -> None:
        super().__init__()
        self.places = nn.Parameter(torch.randn(options.tokens, options.dim))
        self.decode = _mlp(options.dim, width, 0.0)

    def forward(self, embeddings: Tensor, sequences: Sequence[Tensor], owners: Tensor) -> Tensor:
        codes = [e + self.places[: len(s)] for e, s in zip(embeddings, sequences, strict=True)]
        return functional.mse_loss(self.decode(torch.cat(codes)), torch.cat(list(sequences)))
