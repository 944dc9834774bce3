"""The PPO agents of one seed: how each is trained, and which of them form each set."""

from dataclasses import dataclass
from typing import Any

from tvs_experiments.config.schema import Settings
from tvs_experiments.envs.routes import route_name

_PPO_OPTIONS = ("n_steps", "batch_size", "n_epochs", "learning_rate", "gamma")


@dataclass(frozen=True)
class Roster:
    trainings: dict[str, dict[str, Any]]  # by agent, the arguments of `agents.train`
    members: dict[str, list[str]]  # the agents of the low- and the high-diversity set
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
            "tries": tries,
            "trial_steps": maze.max_steps,
        }

    sweep = {f"entropy_{entropy:g}": training(entropy, 1) for entropy in ppo.entropy_sweep}
    specialists = {
        f"specialist_{route_name(route)}": training(
            ppo.specialist_entropy,
            ppo.specialist_tries,
            gates=list(zip(maze.gate_rows, route, strict=True)),
            lane_penalty=ppo.lane_penalty,
        )
        for route in maze.routes
    }
    members = {"low": list(sweep)[:1], "high": list(specialists)}
    attempts = dict.fromkeys(sweep | specialists, maze.survey_episodes)
    for names in members.values():
        each = maze.attempts_per_rollout * -(-maze.rollouts // len(names))
        attempts |= dict.fromkeys(names, max(each, maze.survey_episodes))
    return Roster(sweep | specialists, members, attempts, {**task, "max_steps": maze.max_steps})
