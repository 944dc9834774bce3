"""The PPO agents of one seed: how each is trained, and which of them form each set."""

from dataclasses import dataclass
from typing import Any

from tvs_experiments.config.schema import Settings
from tvs_experiments.envs.routes import PICKED, route_name

_PPO_OPTIONS = ("n_steps", "batch_size", "n_epochs", "learning_rate", "gamma")


@dataclass(frozen=True)
class Roster:
    trainings: dict[str, dict[str, Any]]  # by kind and agent, the arguments of `agents.train`
    members: dict[str, list[str]]  # by set, its agents; the high-diversity set picks two of them
    attempts: dict[str, int]  # by agent, the episodes to roll out
    task: dict[str, Any]  # in which they are rolled out


def roster(settings: Settings) -> Roster:
    maze, ppo = settings.point_maze, settings.ppo
    task = {"layout": maze.layout, "action_repeat": ppo.action_repeat}

    def training(entropy: float, tries: int, **lane: Any) -> dict[str, Any]:
        return {
            "task": {
                **task,
                "max_steps": ppo.episode_steps,
                "goal_reward": maze.goal_reward,
                **lane,
            },
            "steps": ppo.steps,
            "envs": ppo.envs,
            "options": {"ent_coef": entropy, **{key: getattr(ppo, key) for key in _PPO_OPTIONS}},
            "squash": ppo.squash,
            "tries": tries,
            "trial_steps": maze.max_steps,
        }

    sweep = {f"entropy_{entropy:g}": training(entropy, 1) for entropy in ppo.entropy_sweep}
    last = list(sweep)[-1]
    sweep |= {f"{last}_{2 + k}": sweep[last] for k in range(ppo.candidates)}
    specialists = {
        f"specialist_{route_name(route)}": training(
            ppo.specialist_entropy,
            ppo.specialist_tries,
            gates=list(zip(maze.gate_rows, route, strict=True)),
            lane_penalty=ppo.lane_penalty,
        )
        for route in maze.routes
    }
    members = {"low": list(sweep)[:1], "high": list(sweep), "specialists": list(specialists)}
    attempts = dict.fromkeys(sweep | specialists, maze.survey_episodes)
    for name, agents in members.items():
        for agent in agents:
            sharers = min(PICKED, len(agents)) if name == "high" else len(agents)
            each = maze.attempts_per_rollout * -(-maze.rollouts // sharers)
            attempts[agent] = max(attempts[agent], each)
    return Roster(
        {"entropy": sweep, "specialists": specialists},
        members,
        attempts,
        {**task, "max_steps": maze.max_steps},
    )
