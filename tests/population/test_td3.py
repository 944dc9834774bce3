import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import TD3 as StockTD3
from stable_baselines3.common.logger import Logger

from temporal_vendi import population as tvp
from temporal_vendi.population.learners.td3 import Td3Learner
from temporal_vendi.population.signals.encoder import _Dropout
from temporal_vendi.population.spaces import Spaces

ENV = "Reacher-v5"  # ten numbers in a state, and two in an action
SMALL = tvp.Encoder(dim=10, heads=2, depth=1, tokens=8, period=1)


def learner_of(**options):
    options = tvp.TD3(**{"hidden": 16, "batch_size": 8, "random_steps": 0} | options)
    return Td3Learner(options, Spaces(gym.make(ENV)), np.random.default_rng(0))


def episode_of(steps, terminated=True):
    rng = np.random.default_rng(steps)
    states, actions = rng.normal(size=(steps + 1, 10)).astype("f"), rng.uniform(-1, 1, (steps, 2))
    return tvp.Episode(states, actions, rng.normal(size=steps), terminated, {})


def stock_twin(learner, **options):
    layers = {"net_arch": [16, 16]}
    model = StockTD3("MlpPolicy", ENV, policy_kwargs=layers, device="cpu", **options)
    model.set_logger(Logger(None, []))
    model.policy.load_state_dict({k: torch.tensor(v) for k, v in learner.weights().items()})
    return model


def assert_same_weights(learner, model):
    ours, theirs = learner.weights(), model.policy.state_dict()
    assert list(ours) == list(theirs)
    for name, array in ours.items():
        np.testing.assert_allclose(array, theirs[name], atol=2e-5, err_msg=name)


@pytest.mark.parametrize("guided", [False, True])
@pytest.mark.parametrize("buffer_size", [7, 1000])
def test_the_update_is_that_of_stable_baselines3(buffer_size, guided, monkeypatch):
    options = {"learning_rate": 0.01, "gamma": 0.9, "tau": 0.2, "buffer_size": buffer_size}
    learner = learner_of(target_noise=0.6, **options)
    weights = learner.weights()
    weights["actor_target.mu.4.bias"] += 1  # so that some noisy actions are cut to the bounds
    learner.set_weights(weights)
    model, rng = (
        stock_twin(learner, target_policy_noise=0.6, **options),
        copy.deepcopy(learner._rng),
    )
    buffer, probes = model.replay_buffer, episode_of(4).states

    def objective(actions):
        return actions[:, 0].square().sum() - actions[:, 1].sum()

    def add_gradient(*_):
        for tensor, part in zip(model.actor.parameters(), extra, strict=True):
            tensor.grad += guided * part

    model.actor.optimizer.register_step_pre_hook(add_gradient)
    monkeypatch.setattr(buffer, "sample", lambda *_, env: buffer._get_samples(next(batches)))
    monkeypatch.setattr(torch.Tensor, "normal_", lambda _, mean, std: std * next(noises))
    guidance = tvp.Guidance(0.3, None, lambda: objective(learner.behaviour(probes)))
    for episode in episode_of(3), episode_of(5, terminated=False), episode_of(9):
        learner.update([episode], guidance if guided else tvp.Guidance())
        states, steps = episode.states, len(episode)
        for t in range(steps):
            done = episode.terminated and t == steps - 1
            buffer.add(states[t], states[t + 1], episode.actions[t], episode.rewards[t], done, [{}])
        batches = iter(rng.integers(buffer.size(), size=(steps, 8)))
        noises = iter(torch.from_numpy(rng.standard_normal((steps, 8, 2), np.float32)))
        loss = -0.3 * objective(model.actor(torch.from_numpy(probes)))
        extra = torch.autograd.grad(loss, list(model.actor.parameters()))
        model.train(steps, 8)
        assert_same_weights(learner, model)
    np.testing.assert_allclose(
        learner.act(probes, False), model.predict(probes, deterministic=True)[0], atol=1e-5
    )


def test_the_objective_is_differentiated_every_hundred_updates_after_the_random_steps():
    learner, seen = learner_of(random_steps=50), []

    def objective():
        seen.append(learner.behaviour(np.ones((1, 10), "f")).sum())
        return seen[-1]

    learner.update([episode_of(40)], tvp.Guidance(100, None, objective))
    assert not seen
    learner.update([episode_of(211)], tvp.Guidance(100, None, objective))
    assert len(seen) == 3
    assert seen[0] < seen[1] < seen[2]


def test_a_pickled_learner_is_small_and_goes_on_to_the_same_numbers():
    learner = learner_of()
    learner.update([episode_of(5)], tvp.Guidance())
    stored = pickle.dumps(learner)
    assert len(stored) < 500_000  # its buffer may grow to a million steps
    twin, probes = pickle.loads(stored), episode_of(4).states
    for each in learner, twin:
        each.update([episode_of(20)], tvp.Guidance())
    np.testing.assert_equal(twin.weights(), learner.weights())
    np.testing.assert_array_equal(twin.act(probes, True), learner.act(probes, True))


def test_ddm_makes_the_actor_raise_the_determinant():
    options = tvp.TD3(hidden=16, batch_size=8, random_steps=0)
    population = tvp.Population(ENV, options, tvp.DDM(1 - 1e-9, encoder=SMALL), size=3)
    latest = [population._collect(m) for m in range(3)]
    for learner, episodes, guidance in zip(
        population._learners, latest, population.signal.guide(latest), strict=True
    ):
        control = copy.deepcopy(learner)
        control.update(episodes, tvp.Guidance())
        before = guidance.objective().item()
        learner.update(episodes, guidance)
        after = guidance.objective().item()
        learner.set_weights(control.weights())
        assert after > max(before, guidance.objective().item())


def test_the_encoders_dropout_keeps_the_mean_and_is_off_in_use():
    torch.manual_seed(0)
    ones = torch.ones(100_000)
    dropped = _Dropout(0.2)(ones)
    assert dropped.unique().tolist() == [0, 1.25]
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)
    assert not _Dropout(1)(ones).any()
    assert torch.equal(_Dropout(0.2).eval()(ones), ones)
