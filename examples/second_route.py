"""Train PPO across a frozen lake, and then again with a novelty bonus, onto the other route.

Run it as `python examples/second_route.py [SEED]`. It needs the extra `rl`.
"""

import sys
from collections.abc import Callable

import gymnasium as gym
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import temporal_vendi as tv

# From S to G round the holes: north takes four steps, and south takes six.
LAKE = ["FFF", "SHG", "FHF", "FFF"]
NORTH, SOUTH = 1, 10  # the cell that only this route passes
STEPS = 12_288


class NoveltyBonus(gym.Wrapper):
    """The goal pays a tenth of its reward, and the rest as far as the way there was new.

    A failure earns no bonus, or falling into a new hole would pay.
    """

    def __init__(self, env: gym.Env, archive: tv.Archive) -> None:
        super().__init__(env)
        self.archive = archive

    def reset(self, **options):
        state, info = self.env.reset(**options)
        self.episode = [state]
        return state, info

    def step(self, action):
        state, reward, terminated, truncated, info = self.env.step(action)
        self.episode.append(state)
        if reward > 0:
            reward *= 0.1 + 0.9 * self.archive.novelty(self.episode)
        return state, reward, terminated, truncated, info


def lake() -> gym.Env:
    return gym.make("FrozenLake-v1", desc=LAKE, is_slippery=False, max_episode_steps=20)


def train(make_env: Callable[[], gym.Env], seed: int) -> tv.Rollouts:
    """The trained agent's episodes, on the lake with no bonus."""
    settings = {"n_steps": 32, "batch_size": 256, "n_epochs": 5, "learning_rate": 3e-3}
    envs = make_vec_env(make_env, 16)
    model = PPO("MlpPolicy", envs, **settings, gamma=0.9, seed=seed, device="cpu").learn(STEPS)
    return tv.collect(lake(), model, 32, seed=seed)


def with_and_without(seed: int) -> dict[str, tv.Rollouts]:
    """The two agents have the same seed, settings and steps."""
    first = train(lake, seed)
    archive = tv.Archive(first.where(min_return=1))
    second = train(lambda: NoveltyBonus(lake(), archive), seed)
    return {"without the bonus": first, "with the bonus": second}


def shares(episodes: tv.Rollouts) -> dict[str, float]:
    """Of all the episodes, those that reach the goal by each route."""
    won = [episode for episode, paid in zip(episodes, episodes.returns, strict=True) if paid]
    routes = {"north": NORTH, "south": SOUTH}
    return {name: sum(cell in e for e in won) / len(episodes) for name, cell in routes.items()}


if __name__ == "__main__":
    for agent, episodes in with_and_without(int(sys.argv[1]) if sys.argv[1:] else 0).items():
        print(f"{agent}:", ", ".join(f"{s:.0%} {name}" for name, s in shares(episodes).items()))
