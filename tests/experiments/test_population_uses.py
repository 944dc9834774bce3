"""The cheetah's gaits, and populations under a changed task."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from support import ROOT

from tvs_experiments.config.overrides import expand
from tvs_experiments.ddm import gaits, robustness
from tvs_experiments.ddm.runs import batches, training
from tvs_experiments.ddm.training import restored, train_seeds
from tvs_experiments.envs.cheetah import PARTS, Cheetah
from tvs_experiments.envs.population_tasks import task_of
from tvs_experiments.shared.seeding import derived_seed


def settings_of(task, *overrides):
    settings = expand([f"ddm.run=[{task}]", *overrides], ROOT / "conf")[0].settings
    return training(settings, list(batches(settings))[-1])


def test_the_cheetah_moves_and_pays_as_the_stock_one_up_to_its_pace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo writes its warnings to a file here
    ours, stock = Cheetah(0.5, 40), gym.make("HalfCheetah-v5")
    np.testing.assert_array_equal(ours.reset(seed=0)[0], stock.reset(seed=0)[0])
    speeds, ends = [], []
    for action in np.random.default_rng(0).uniform(-1, 1, (40, 6)):
        (state, reward, _, is_over, _), (wanted, *_, info) = ours.step(action), stock.step(action)
        np.testing.assert_allclose(state, wanted, atol=1e-9)
        assert reward == pytest.approx(min(info["x_velocity"], 0.5) + info["reward_ctrl"])
        speeds.append(info["x_velocity"])
        ends.append(is_over)
    assert min(speeds) < 0.5 < max(speeds)
    assert ends == [False] * 39 + [True]


def test_a_cheetah_on_its_back_earns_nothing_by_sliding():
    env = Cheetah(1.0, 10)
    env.reset(seed=0)
    env.data.qpos[1:3], env.data.qvel[0] = (0.5, np.pi), 3
    assert env.step(np.zeros(6))[1] == 0


def test_contacts_name_what_is_on_the_floor():
    env = Cheetah(1.0, 100)
    env.reset(seed=0)
    standing = [env.step(np.zeros(6))[0] for _ in range(60)][-1]
    flying, upside_down = standing + np.eye(17)[0], np.zeros(17)
    upside_down[:2] = -0.67, np.pi
    rows = env.contacts(np.array([standing, flying, upside_down]))
    touching = [np.array(list(PARTS))[row].tolist() for row in rows]
    assert touching == [["back foot", "front foot"], [], ["back knee", "front knee", "body"]]


def test_a_gait_is_new_if_it_earns_enough_and_no_other_independent_population_has_it():
    learners = [
        ("independent", 0, 100, 0.00, True, False),
        ("independent", 0, 100, 0.50, True, True),  # the rule also lets a control find one
        ("independent", 1, 100, 0.10, True, False),
        ("tvs", 0, 100, 0.60, True, False),  # too like the control's
        ("tvs", 0, 89, 0.95, False, False),  # it earns too little
        ("tvs", 0, 91, 0.95, True, True),
        ("tvs", 0, 100, 0.85, False, False),  # its population has it already
        ("tvs", 1, 100, 0.85, True, True),
    ]
    columns = ["method", "seed", "mean_return", "back foot", "distinct", "new"]
    table = pd.DataFrame(learners, columns=columns).reindex(columns=[*columns, *list(PARTS)[1:]])
    table = gaits.judged(table.fillna(0.0))
    assert table.is_distinct.tolist() == table.distinct.tolist()
    assert table.is_new.tolist() == table.new.tolist()


def test_the_maze_is_blocked_in_every_way_that_leaves_a_route():
    changes = list(robustness.blocked(task_of(**settings_of("point_maze")["task"])))
    kinds = pd.Series([kind for kind, _ in changes]).value_counts().to_dict()
    # Of the 45 pairs of its ten gaps, only the two middle ones cut every route.
    wanted = {"none": 1, "one gap walled up": 10, "two gaps walled up": 44, "one route left": 8}
    assert kinds == wanted
    assert len({env._task.layout for _, env in changes}) == len(changes)


def test_each_change_to_the_cheetah_changes_its_motion():
    def end(env):
        env.reset(seed=0)
        actions = np.random.default_rng(0).uniform(-1, 1, (20, 6))
        return [env.step(action)[0] for action in actions][-1].round(4).tobytes()

    changes = list(robustness.damaged(task_of("cheetah", options={"pace": 1, "steps": 20})))
    assert len({end(env) for _, env in changes}) == len(changes) == 9


class Lottery(gym.Env):
    def reset(self, seed=None, options=None):
        return seed, {}

    def step(self, action):
        return 0, action, action > 0, True, {}


def test_the_best_member_is_not_judged_on_the_episode_that_chose_it():
    def lucky(seed):
        return 9 * (seed == 5)

    assert robustness.best_member(Lottery(), [lambda _: 1, lucky], 5) == (0, 0)
    assert robustness.best_member(Lottery(), [lambda _: 1, lucky], 1) == (1, 1)


def test_a_record_holds_the_policies_that_it_reports(tmp_path):
    arguments = settings_of("cheetah", "scale=smoke")
    (record,) = train_seeds(**arguments, folder=tmp_path)
    seed = derived_seed(0, "evaluation")
    for episodes, final in zip(restored(record).evaluate(2, seed), record["final"], strict=True):
        assert [e.rewards.sum() for e in episodes] == final["returns"]
    (scene, _) = gaits.film([[record]])
    lowest = scene["limbs"][..., 1].min(axis=2)
    assert scene["touching"].any()
    np.testing.assert_array_equal(scene["touching"], lowest < 0.046)  # a capsule's radius
