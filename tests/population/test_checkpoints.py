"""A checkpoint resumes its own run and no other, and the wrappers' statistics follow a learner."""

import copy
import os
import random
import subprocess
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv
from stable_baselines3.common.monitor import Monitor

import temporal_vendi as tv
from temporal_vendi import population as tvp
from temporal_vendi.collecting.environments import make
from tvs_experiments.envs.delayed import DelayedReward
from tvs_experiments.envs.lake import Lake
from tvs_experiments.envs.point import Point
from tvs_experiments.envs.single_ball import SingleBall

DQN = tvp.DQN(batch_size=8, envs=2)
PPO = tvp.PPO(8, 8, epochs=1, envs=1, hidden=4)


def lake(desc=("SF", "FG"), **options):
    return gym.make("FrozenLake-v1", desc=list(desc), is_slippery=False, **options)


def pole(**attributes):
    env = gym.make("CartPole-v1")
    vars(env.unwrapped).update(attributes)
    return env


def scaled():
    return wrappers.NormalizeReward(wrappers.NormalizeObservation(pole()))


def prefitted(mean):
    env = wrappers.NormalizeObservation(pole())
    env.obs_rms.mean += mean
    return env


def paid(scale):
    return wrappers.TransformReward(lake(), lambda reward: scale * reward)


def reacher(mass):
    env = gym.make("Reacher-v5", max_episode_steps=4)
    env.unwrapped.model.body_mass[1] = mass
    return env


def table(entry):
    distances = 1 - np.eye(40)
    distances[20, 21] = entry  # where numpy's repr shows only dots
    return tvp.TVS(distance=distances)


def above(least):
    return lambda episode: episode.rewards.sum() > least


def train(path, env=lake, learner=DQN, budget=None, **options):
    population = tvp.Population(env, learner, **({"size": 2} | options))
    population.train(**(budget or {"episodes": 2}), checkpoint=path)
    return population


def envs(maker, *values):
    return [{"env": partial(maker, value)} for value in values]


WIDE = "S" + "F" * 38
OTHERS = {
    r"desc was \['SG', 'GG'\] and is now \['SH', 'HH'\]": envs(lake, ["SG", "GG"], ["SH", "HH"]),
    "FrozenLakeEnv.desc": envs(lambda d: FrozenLakeEnv(desc=[d, "H" * 40]), WIDE + "G", WIDE + "H"),
    "Lake._hole_reward": envs(partial(Lake, "SF HG"), 0, -1),
    "the environment was CartPole-v1": [{"env": "CartPole-v1"}, {"env": "MountainCar-v0"}],
    "max_episode_steps was 5 and is now 6": envs(lambda n: lake(max_episode_steps=n), 5, 6),
    "CartPoleEnv.gravity was 9.8 and is now 20": envs(lambda g: pole(gravity=g), 9.8, 20),
    "the wrappers was": [{"env": pole}, {"env": scaled}],
    "DelayedReward._period": envs(lambda period: DelayedReward(lake(), period), 2, 3),
    "TransformReward.func": envs(paid, 1, 2),
    "NormalizeObservation.obs_rms": envs(prefitted, 0, 1),
    "ReacherEnv.model": [given | {"learner": PPO} for given in envs(reacher, 1, 2)],
    "learner.gamma was 0.9 and is now 0.5": [{"learner": tvp.DQN(gamma=g)} for g in (0.9, 0.5)],
    "signal was None and is now QD": [{}, {"signal": tvp.QD()}],
    "signal.distance": [{"signal": table(1)}, {"signal": table(2)}],
    "success was": [{"success": above(0)}, {"success": above(1)}],
    "size was 2 and is now 3": [{}, {"size": 3}],
    "seed was 0 and is now 1": [{}, {"seed": 1}],
    r"train\(episodes=2\) and is now train\(steps=2\)": [{}, {"budget": {"steps": 2}}],
}


@pytest.mark.parametrize("cause", OTHERS)
def test_another_run_is_refused_by_what_differs(cause, tmp_path):
    first, second = OTHERS[cause]
    history = train(path := tmp_path / "state", **first).history
    written = path.read_bytes()
    with pytest.raises(ValueError, match=cause):
        train(path, **second)
    assert path.read_bytes() == written
    np.testing.assert_equal(train(path, **first).history, history)


def test_what_came_before_the_call_counts(tmp_path):
    def from_saved(seed):
        tvp.Population(lake, DQN, size=2, seed=seed).save(tmp_path / "start.npz")
        population = tvp.Population(lake, DQN, size=2)
        population.restore(tmp_path / "start.npz")
        population.train(episodes=2, checkpoint=tmp_path / "state")
        return population

    from_saved(1)
    with pytest.raises(ValueError, match=r"was restore\(\w+\) and is now restore\(\w+\), train"):
        from_saved(1).train(episodes=2, checkpoint=tmp_path / "state")
    with pytest.raises(ValueError, match="what came before it"):
        from_saved(2)


class Restless(Point):
    """Holds much that differs between processes, and none of it is a setting."""

    def __init__(self):
        self.names, self.log, self.me = set("abcdefgh"), sys.stderr, self
        self.reset()


def train_in_many_environments(folder):
    def watched():
        log = Path(folder, f"{os.getpid()}.monitor.csv")
        return Monitor(wrappers.RecordEpisodeStatistics(scaled()), str(log))

    makers = [
        watched,
        Restless,
        partial(paid, 2),
        partial(Lake, "SF HG"),
        partial(SingleBall, layout="#### #SG# ####", action_repeat=2, max_steps=4),
        partial(make, "PointMaze_UMaze-v3", max_episode_steps=4),
        partial(make, "Hopper-v5", max_episode_steps=4),
        lambda: wrappers.FilterObservation(make("MiniGrid-DoorKey-5x5-v0", max_steps=4), ["image"]),
    ]
    for k, maker in enumerate(makers):
        train(Path(folder, f"{k}.state"), maker, PPO, signal=tvp.QD(), success=above(0))


def test_another_process_resumes_the_same_run(tmp_path):
    train_in_many_environments(tmp_path)
    written = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*.state")}
    code = f"import test_checkpoints as t; t.train_in_many_environments({str(tmp_path)!r})"
    paths = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    environment = os.environ | {"PYTHONPATH": paths, "PYTHONHASHSEED": "1"}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert {path: path.stat().st_mtime_ns for path in written} == written


def test_a_file_of_another_kind_is_left_alone(tmp_path):
    train(tmp_path / "state").save(tmp_path / "policies.npz")
    (tmp_path / "cut").write_bytes((tmp_path / "state").read_bytes()[:-99])
    (tmp_path / "notes").write_text("mine")
    (tmp_path / "link").symlink_to("notes")
    for name in ("cut", "notes", "link", "policies.npz"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(ValueError, match="damaged" if name == "cut" else "not a checkpoint"):
            train(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before
    with pytest.raises(ValueError, match="not a checkpoint"):
        train(tmp_path)


def test_a_file_that_appears_during_training_is_left_alone(tmp_path):
    with pytest.raises(ValueError, match="not a checkpoint"):
        train(path := tmp_path / "notes", success=lambda _: path.write_text("mine"))
    assert path.read_text() == "mine"


def test_a_checkpoint_that_records_no_settings_is_refused_and_kept(tmp_path):
    content = b"temporal-vendi checkpoint 1\n('<FrozenLakeEnv<FrozenLake-v1>>', 2, 0)\n..."
    (path := tmp_path / "old").write_bytes(content)
    with pytest.raises(ValueError, match="does not record"):
        train(path)
    assert path.read_bytes() == content


class Novelty(gym.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.visits, self.rng = Counter(), np.random.default_rng(0)
        self.play = env.step

    def step(self, action):
        state, _, *rest = self.play(action)
        self.visits[state] += 1
        return state, self.rng.random() / self.visits[state], *rest


class Curriculum(FrozenLakeEnv):
    def __init__(self):
        super().__init__()
        self.level = 0

    def step(self, action):
        state, _, *rest = super().step(action)
        self.level += 1
        return state, self.level * random.random(), *rest


class Killed(Exception):
    pass


@pytest.mark.parametrize("env", [scaled, lambda: Novelty(lake()), Curriculum])
def test_what_an_environment_carries_is_resumed_bit_for_bit(env, tmp_path):
    judged = []

    def dying(episode):
        judged.append(episode)
        if len(judged) == 15:
            raise Killed
        return True

    def run(path):
        population = tvp.Population(env, DQN, size=2, success=dying)
        population.train(episodes=12, checkpoint=path, checkpoint_seconds=0)
        return population.history, population._weights()

    before = random.getstate()
    with pytest.raises(Killed):
        run(tmp_path / "state")
    np.testing.assert_equal(run(tmp_path / "state"), run(None))
    assert len(judged) == 15 + 12 + 24
    assert random.getstate() == before


@pytest.fixture
def normalised():
    return train(None, scaled, budget={"episodes": 12})


def test_evaluation_uses_each_learners_statistics_and_changes_nothing(normalised):
    evaluated = normalised.evaluate(2, seed=3)
    for m, episodes in enumerate(evaluated):
        env = wrappers.NormalizeObservation(pole())
        env.obs_rms = copy.deepcopy(normalised._envs[m][0].get_wrapper_attr("obs_rms"))
        env.update_running_mean = False
        env.reset(seed=3)
        for episode in episodes:
            states = [env.reset()[0], *(env.step(action)[0] for action in episode.actions)]
            np.testing.assert_array_equal(episode.states, states)
    unwatched = train(None, scaled, budget={"episodes": 12})
    for population in (normalised, unwatched):
        population.train(episodes=4)
    np.testing.assert_equal(normalised._weights(), unwatched._weights())


class Spy(gym.Wrapper):
    """Holds a list of its user's, and views of the simulator."""

    def __init__(self, env, seen):
        super().__init__(env)
        self.seen, self.data, self.angles = seen, env.unwrapped.data, env.unwrapped.data.qpos

    def step(self, action):
        stepped = super().step(action)
        own = self.unwrapped.data
        self.seen.append(self.data is own and np.shares_memory(self.angles, own.qpos))
        return stepped


def test_evaluation_cuts_no_wrapper_off_from_what_it_shares():
    seen = []
    population = train(None, lambda: Spy(reacher(1), seen), PPO)
    seen.clear()
    population.evaluate(1)
    assert seen == [True] * 8


def test_a_policy_brings_its_statistics_to_collect(normalised):
    own = tv.collect(normalised._envs[1][0], normalised.policy(1), 3)
    np.testing.assert_equal(list(tv.collect(scaled(), normalised.policy(1), 3)), list(own))
    with pytest.raises(ValueError, match="trained under NormalizeObservation"):
        tv.collect(pole(), normalised.policy(1), 3)


def test_saved_policies_keep_their_statistics(normalised, tmp_path):
    normalised.save(path := tmp_path / "scaled.npz")
    restored, plain = (tvp.Population(env, DQN, size=2, seed=1) for env in (scaled, pole))
    restored.restore(path)
    np.testing.assert_array_equal(*(p.evaluate(1)[1][0].states for p in (restored, normalised)))
    with pytest.raises(ValueError, match="was trained under NormalizeObservation"):
        plain.restore(path)
    plain.save(tmp_path / "plain.npz")
    with pytest.raises(ValueError, match="holds no statistics"):
        restored.restore(tmp_path / "plain.npz")
