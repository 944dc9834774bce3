from dataclasses import asdict

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from support import ROOT

from temporal_vendi import population as tvp
from tvs_experiments.config.ddm import Tuning
from tvs_experiments.config.overrides import expand
from tvs_experiments.ddm.runs import batches, request, training
from tvs_experiments.ddm.training import train_seeds
from tvs_experiments.envs.delayed import DelayedReward
from tvs_experiments.envs.point import Point
from tvs_experiments.envs.point_task import PointVecEnv, Task
from tvs_experiments.envs.population_tasks import task_of
from tvs_experiments.envs.single_ball import SingleBall

DDM = expand([], ROOT / "conf")[0].settings.ddm


def episode_of(env, actions):
    states, rewards = [env.reset(seed=0)[0]], []
    for action in actions:
        state, reward, terminated, truncated, info = env.step(action)
        states.append(state)
        rewards.append(reward)
        if terminated or truncated:
            break
    return tvp.Episode(np.array(states), np.array(actions), np.array(rewards), terminated, info)


def test_the_config_and_the_library_have_the_same_defaults():
    for group, options in (("dqn", tvp.DQN()), ("ppo", tvp.PPO()), ("td3", tvp.TD3())):
        assert DDM.options(DDM.tasks["lake_8x8"], group) == options


def test_dqn_trains_on_any_gymnasium_task_with_discrete_actions(tmp_path):
    task = "+ddm.tasks.pole={env:CartPole-v1,episodes:8,size:2,methods:{dqn:[tvs]}}"
    settings = expand([task, "ddm.run=[pole]", "seeds=[0]"], ROOT / "conf")[0].settings
    (batch,) = batches(settings)
    (population,) = train_seeds(**training(settings, batch), folder=tmp_path)
    assert [len(returns) for returns in population["training"]["return"]] == [8, 8]
    assert population["final"][0]["paths"][0].shape[1] == 4


@pytest.mark.parametrize(
    ("name", "holes"), [("lake_4x4", 4), ("lake_5x5", 10), ("lake_8x8", 28), ("lake_open", 28)]
)
def test_lakes_have_the_appendixs_holes(name, holes):
    assert DDM.tasks[name].layout.count("H") == holes


def test_the_lake_steps_as_the_stock_one_does():
    layout, rng = DDM.tasks["lake_4x4"].layout, np.random.default_rng(0)
    stock = gym.make("FrozenLake-v1", desc=layout.split(), is_slippery=False)
    ours = task_of("lake", layout=layout).make()
    for actions in [[0] * 200, [1, 1, 2, 1, 2, 2], *rng.integers(4, size=(50, 200)).tolist()]:
        np.testing.assert_equal(*(asdict(episode_of(env, actions)) for env in (ours, stock)))


def test_a_single_ball_steps_as_the_vector_environment_does():
    task = {
        "layout": "### #G# #.# #S# ###",
        "action_repeat": 10,
        "max_steps": 95,
        "goal_reward": 50,
    }
    for push, reaches in ((1.0, True), (-1.0, False)):
        env, actions = SingleBall(**task), np.tile([0.2, push], (20, 1))
        episode = episode_of(env, actions)
        balls = PointVecEnv(Task(**task), 1, 0)
        balls.reset()
        balls._balls.place(0, episode.states[0, :2])
        steps = [balls.step(action[None]) for action in actions[: len(episode)]]
        (info,) = steps[-1][3]
        assert episode.terminated == info["success"] == reaches
        np.testing.assert_allclose(episode.rewards, [step[1][0] for step in steps])
        np.testing.assert_allclose(episode.states[-1, :2], info["path"][-1])


def test_lake_routes_ignore_loops_and_failures():
    task, (left, down, right) = task_of("lake", layout=DDM.tasks["lake_8x8"].layout), range(3)
    top = [right] * 7 + [down] * 7
    middle = [right, right, down, down, right, down, down, right, down, down, down] + [right] * 3
    plans = [top, [left, right, left, *top], top[::-1], middle, [right, down]]
    first, looping, second, third, fallen = (task.route(episode_of(task.make(), p)) for p in plans)
    assert first == looping
    assert len({first, second, third, "none"}) == 4
    assert fallen == "none"


def test_the_point_task_is_deceptive():
    check_env(Point(), skip_render_check=True)
    task = task_of("point")
    straight = episode_of(Point(), np.tile([0.0, 1.0], (60, 1)))
    moves = np.repeat([[1.0, 0.7], [0, 1], [-1, 0.7], [0, 0]], [7, 2, 7, 40], axis=0)
    right, left = episode_of(Point(), moves), episode_of(Point(), moves * [-1, 1])
    assert len(straight) == 50
    assert 2.5 <= straight.states[-1, 1] < 3
    assert right.rewards.sum() > straight.rewards.sum() + 50
    assert [task.route(e) for e in (straight, left, right)] == ["none", "left", "right"]


@pytest.mark.parametrize("name", ["hopper", "half_cheetah", "humanoid"])
def test_delayed_reward_keeps_the_return(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo writes its warnings to a file here
    plain = gym.make(DDM.tasks[name].env, max_episode_steps=13)
    actions = np.zeros((13, *plain.action_space.shape))
    rewards = episode_of(plain, actions).rewards
    delayed = episode_of(DelayedReward(plain, 5), actions).rewards
    assert np.flatnonzero(delayed).tolist() == [4, 9, 12]
    np.testing.assert_allclose(delayed[[4, 9, 12]], np.add.reduceat(rewards, [0, 5, 10]))


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("ddm.run=[lake]", "ddm.run"),
        ("ddm.beta=1", "ddm.beta"),
        ("ddm.tasks.point.methods.ppo=[tsv]", "ddm.tasks.point.methods"),
        ("+ddm.tasks.point.changes.ppo.epocs=3", "epocs"),
        ("+ddm.tasks.point.changes.ppo.gamma=3", "gamma"),
        ("ddm.tasks.lake_4x4.layout=SFF", "layout"),
    ],
)
def test_bad_settings_are_named(override, cause):
    with pytest.raises(ValueError, match=cause):
        expand([override], ROOT / "conf")


def test_a_random_walk_can_cross_ppo_s_lake():
    def chance(cells):
        """That a uniformly random walk reaches the goal in time."""
        env = gym.make("FrozenLake-v1", desc=list(map("".join, cells)), is_slippery=False)
        moves = np.zeros((64, 64))
        for state, actions in env.unwrapped.P.items():
            for ((_, after, _, _),) in actions.values():
                moves[state, after] += 0.25
        return np.linalg.matrix_power(moves, 100)[0, -1]

    drawn, usual = (
        [list(row) for row in DDM.tasks[name].layout.split()] for name in ("lake_open", "lake_8x8")
    )
    assert chance(drawn) >= 0.003 > 100 * chance(usual)


def test_a_gait_is_told_by_its_bends_and_period_and_not_by_its_phase():
    def gait(period, bend=0.0, phase=0.0, swing=1.0, reward=1.0):
        angles = 2 * np.pi * np.arange(61)[:, None] / period + phase + np.arange(8)
        states = swing * np.sin(angles) + bend
        episode = tvp.Episode(states, np.zeros((60, 2)), np.full(60, reward), False, {})
        return task_of("swimmer").route(episode)

    assert gait(8) == gait(8, phase=2) == gait(9) == "SS-8"
    assert [gait(16), gait(8, bend=0.8)] == ["SS-16", "RR-8"]
    assert gait(8, swing=0.01) == gait(8, reward=-1) == "none"


def test_a_cluster_request_follows_the_job_s_size():
    def asked(*overrides):
        settings = expand(["ddm.run=[hopper]", *overrides], ROOT / "conf")[0].settings
        return request(settings, next(batches(settings)))

    usual, larger = asked(), asked("ddm.size=10")
    assert larger["mem_mb"] > 1.5 * usual["mem_mb"]
    assert larger["runtime"] > 1.9 * usual["runtime"] > 24 * 60
    assert asked("ddm.tasks.hopper.steps=1000")["runtime"] < 30


def test_every_signal_had_as_many_trials_and_none_on_a_reported_seed():
    for task in DDM.tasks.values():
        assert len({len(trials) for trials in task.trials.values()}) <= 1
        assert not set(task.trial_seeds) & {*DDM.route_seeds, *DDM.test_seeds}
    lake = DDM.tasks["lake_8x8"]
    assert set(lake.trials) == set(lake.methods["dqn"]) - {"independent"}
    maze = DDM.tasks["point_maze"]
    assert {"independent", *maze.trials} == set(maze.methods["ppo"]) == set(maze.tested)


@pytest.mark.parametrize(
    ("name", "measure", "kept"), [("lake_8x8", "goals", 0.85), ("point_maze", "mean_return", 0.95)]
)
def test_each_method_runs_with_its_best_trial(name, measure, kept):
    trials = pd.read_csv(ROOT / "results/ddm_tuning.csv").query("task == @name")
    able = trials[trials[measure] >= kept * trials[measure].iloc[0]]  # of the control's
    best = able.sort_values(["routes", "goals"]).groupby("method").last()
    assert set(best.index) == {"independent", *DDM.tasks[name].trials}
    for method, row in best.iterrows():
        tuned = DDM.tasks[name].tuned.get(method, Tuning())
        assert (tuned.strength, tuned.entropy or 0) == (row.strength, row.entropy)
