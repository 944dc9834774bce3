"""DDM: the determinant of a kernel between learned embeddings of the learners' episodes."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from temporal_vendi.core.checks import check_choice
from temporal_vendi.population.episode import Episode
from temporal_vendi.population.learners.base import Guidance, reseed_globals
from temporal_vendi.population.options import Encoder
from temporal_vendi.population.signals.base import Latest, Signal, Team
from temporal_vendi.population.signals.determinant import (
    behaviour_guidance,
    cosine_kernel,
    covariance_kernel,
    determinant,
    determinant_gain,
)
from temporal_vendi.population.signals.encoder import (
    PseudoTask,
    Reconstruction,
    Transformer,
)

_MATRICES = {"cosine": cosine_kernel, "covariance": covariance_kernel}


@dataclass
class DDM(Signal):
    """The determinant of a kernel between learned embeddings of the learners' episodes.

    Sampled episodes carry no gradient, so DQN and PPO get each episode's factor on the
    determinant. TD3's actions are recomputed, and differentiated through the frozen encoder.

    Attributes:
        beta: The weight of diversity against return, from 0 to below 1.
        embedding: "pseudo_task", or one of the ablations "autoencoder" and "behaviour".
        encoder: The transformer's options.
        matrix: The matrix S: "cosine", or the "covariance" of the embeddings across coordinates.
    """

    embedding: str = "pseudo_task"
    encoder: Encoder = Encoder()
    matrix: str = "cosine"

    def start(self, team: Team) -> None:
        super().start(team)
        check_choice("embedding", self.embedding, ("pseudo_task", "autoencoder", "behaviour"))
        check_choice("matrix", self.matrix, list(_MATRICES))
        self._kernel = _MATRICES[self.matrix]
        self.losses: list[float] = []
        if self.embedding == "behaviour":
            return
        options, width = self.encoder, team.spaces.state_width + team.spaces.action_width
        reseed_globals(team.rng)
        self._transformer = Transformer(options, width)
        self._task = (
            PseudoTask(options, len(team.learners))
            if self.embedding == "pseudo_task"
            else Reconstruction(options, width)
        )
        parameters = [*self._transformer.parameters(), *self._task.parameters()]
        self._optimiser = torch.optim.Adam(parameters, options.learning_rate, fused=True)
        self._known: dict[bytes, torch.Tensor] = {}  # embeddings, until the encoder changes

    def guide(self, latest: Latest) -> list[Guidance]:
        team = self.team
        if self.embedding == "behaviour":
            return behaviour_guidance(team, latest, self._kernel, self.weight)
        if team.iteration % self.encoder.period == 0:
            self._train()
        if team.learners[0].deterministic:
            chosen = [team.pick(team.recent(m)) for m in range(len(latest))]
            objectives = [partial(self._objective, m, chosen) for m in range(len(latest))]
            return [Guidance(self.weight, None, objective) for objective in objectives]
        return [Guidance(self.weight, earned) for earned in self._contributions(latest)]

    def _contributions(self, latest: Latest) -> list[np.ndarray]:
        """Each success's factor on the determinant of the other learners; NaN for a failure."""
        values = [np.array([1.0 if e.success else np.nan for e in played]) for played in latest]
        chosen = self.team.representatives()
        successes = [e for episodes in latest for e in episodes if e.success]
        if not (successes and chosen):
            return values
        matrix, start = self._similarity([*chosen.values(), *successes]), len(chosen)
        for learner, earned in enumerate(values):
            others = [k for k, owner in enumerate(chosen) if owner != learner]
            won = np.flatnonzero(earned == 1)
            if others and len(won):
                rows = matrix[start : start + len(won), others]
                earned[won] = determinant_gain(matrix[others][:, others], rows).clip(0, 1)
            start += len(won)
        return values

    def _train(self) -> None:
        team = self.team
        reseed_globals(team.rng)
        owners = np.repeat(np.arange(len(team.learners)), self.encoder.batch)
        episodes = [team.pick(team.buffer[m]) for m in owners]
        self._transformer.train().requires_grad_(True)
        sequences = [self._played(episode) for episode in episodes]
        loss = self._task(self._embed(episodes, {}), sequences, torch.from_numpy(owners))
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()
        self._transformer.eval().requires_grad_(False)
        self._known.clear()
        self.losses.append(loss.item())

    def _steps(self, episode: Episode) -> np.ndarray:
        count = min(len(episode), self.encoder.tokens)
        return np.linspace(0, len(episode) - 1, count).round().astype(int)

    def _played(self, episode: Episode) -> torch.Tensor:
        steps, spaces = self._steps(episode), self.team.spaces
        actions = torch.from_numpy(spaces.action_features(episode.actions[steps]))
        return _tokens(spaces.features(episode.states[steps]), actions)

    def _embed(self, episodes: list[Episode], known: dict[bytes, torch.Tensor]) -> torch.Tensor:
        """(n, dim). Equal episodes pass through the encoder once, and join those that are known."""
        keys = [e.states.tobytes() + e.actions.tobytes() for e in episodes]
        new = {key: e for key, e in zip(keys, episodes, strict=True) if key not in known}
        if new:
            embeddings = self._transformer([self._played(e) for e in new.values()])
            known.update(zip(new, embeddings, strict=True))
        return torch.stack([known[key] for key in keys])

    @torch.inference_mode()
    def _similarity(self, episodes: list[Episode]) -> np.ndarray:
        return self._kernel(self._embed(episodes, self._known).double()).numpy()

    def _objective(self, learner: int, chosen: list[Episode]) -> torch.Tensor:
        """The determinant of an episode of each learner, with this one's actions recomputed."""
        others = self._embed(chosen, self._known)[torch.arange(len(chosen)) != learner]
        states = self.team.spaces.features(chosen[learner].states[self._steps(chosen[learner])])
        tokens = _tokens(states, self.team.learners[learner].behaviour(states))
        return determinant(self._kernel, others, self._transformer([tokens])[0])


def _tokens(states: np.ndarray, actions: torch.Tensor) -> torch.Tensor:
    """(T, d + a). A signed logarithm keeps large state values from drowning the rest."""
    return torch.cat([torch.from_numpy(np.sign(states) * np.log1p(np.abs(states))), actions], 1)
