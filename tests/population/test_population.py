from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO as StockPPO

import temporal_vendi as tv
from temporal_vendi import population as tvp
from temporal_vendi.population.learners import q_network
from temporal_vendi.population.learners.ppo_gradient import Gradient, Steps
from temporal_vendi.population.signals.determinant import JITTER, cosine_kernel, determinant_gain
from temporal_vendi.population.signals.encoder import Transformer

SMALL = tvp.Encoder(dim=10, heads=3, depth=1, tokens=8, period=2, learning_rate=3e-3)
SIGNALS = {
    "ddm": lambda beta: tvp.DDM(beta, encoder=SMALL),
    "autoencoder": lambda beta: tvp.DDM(beta, "autoencoder", SMALL),
    "behaviour": lambda beta: tvp.DDM(beta, "behaviour", SMALL),
    "tvs": tvp.TVS,
    "tvs_by_state": lambda beta: tvp.TVS(beta, "auto", credit="state", keep=0.9),
    "dvd": tvp.DvD,
    "p3s": tvp.P3S,
    "qd": tvp.QD,
}


def lake():
    return gym.make("FrozenLake-v1", desc=["SFF", "FHF", "FFG"], is_slippery=False)


def pendulum():
    return gym.make("Pendulum-v1", max_episode_steps=10)


def won(episode):
    return episode.rewards.sum() > 0


SETUPS = {
    "dqn": (lake, tvp.DQN(batch_size=8, greedy=0.3), 25),
    "ppo": (pendulum, tvp.PPO(batch_size=40, minibatch_size=20, epochs=1, envs=4, hidden=8), 12),
    "td3": (pendulum, tvp.TD3(batch_size=8, buffer_size=100, hidden=8, random_steps=16), 3),
}


def trained(learner, signal, seed=0):
    env, options, episodes = SETUPS[learner]
    population = tvp.Population(env, options, signal, size=3, seed=seed)
    population.train(episodes=episodes)
    return population


def parameters(population):
    return np.concatenate([array.ravel() for array in population._weights().values()])


@pytest.fixture(scope="module")
def controls():
    return {learner: parameters(trained(learner, None)) for learner in SETUPS}


@pytest.mark.parametrize("signal", SIGNALS)
@pytest.mark.parametrize("learner", SETUPS)
def test_the_term_changes_the_update_and_beta_zero_is_independent(learner, signal, controls):
    np.testing.assert_array_equal(
        parameters(trained(learner, SIGNALS[signal](0))), controls[learner]
    )
    guided = parameters(trained(learner, SIGNALS[signal](0.5)))
    assert np.isfinite(guided).all()
    assert not np.array_equal(guided, controls[learner])


@dataclass
class Prefer(tvp.Signal):
    """Wants the first action dimension high in learner 0 and low in the others."""

    sampled: bool = False

    def guide(self, latest):
        return [self._one(m, episodes, -1 if m else 1) for m, episodes in enumerate(latest)]

    def _one(self, m, episodes, sign):
        if self.sampled:
            actions = [self.team.spaces.action_features(e.actions)[:, 0].mean() for e in episodes]
            return tvp.Guidance(self.weight, (1 + sign * np.array(actions)) / 2)
        behaviour, states = self.team.learners[m].behaviour, self.team.probe_states(4)
        return tvp.Guidance(self.weight, None, lambda: sign * behaviour(states)[:, 0].mean())


class Bandit(gym.Env):
    observation_space = gym.spaces.Dict({"light": gym.spaces.Discrete(2)})

    def __init__(self, action_space):
        self.action_space = action_space

    def reset(self, seed=None, options=None):
        return {"light": 0}, {}

    def step(self, action):
        assert self.action_space.contains(action)
        return {"light": 1}, 1.0, True, False, {}


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize(
    ("learner", "episodes"),
    [
        (tvp.DQN(0.01, greedy=0.5, batch_size=8, envs=1), 200),
        (tvp.PPO(32, 32, learning_rate=0.01, hidden=8, epochs=3), 320),
        (tvp.TD3(0.01, batch_size=16, buffer_size=200, hidden=16, random_steps=30), 130),
    ],
)
def test_learners_move_the_way_that_a_plug_in_asks(learner, episodes, sampled):
    discrete = isinstance(learner, tvp.DQN)
    space = gym.spaces.Discrete(2, start=5) if discrete else gym.spaces.Box(2, 6, (1,))
    population = tvp.Population(lambda: Bandit(space), learner, Prefer(0.8, sampled), size=2)
    population.train(episodes=episodes)
    high, low = (population.policy(m)({"light": 0}) for m in range(2))
    assert (high, low) == (5, 6) if discrete else low < 3.5 < 4.5 < high


@pytest.mark.parametrize("entropy", [0.0, 0.3])
def test_the_compiled_dqn_update_equals_torchs(entropy):
    rng, (d, h, a), rate = np.random.default_rng(0), (6, 5, 3), 0.01
    flat = rng.normal(size=(d + 1) * h + (h + 1) * a)
    states, next_states = (rng.normal(size=(2, 40, d)) * (rng.random((2, 40, d)) < 0.5)).astype("f")
    actions, rewards, discounts = rng.integers(a, size=40), rng.random(40), rng.choice([0, 0.9], 40)
    batches = rng.integers(40, size=(25, 8))

    def q_values(weights, inputs):
        first, second = weights[: (d + 1) * h].view(-1, h), weights[(d + 1) * h :].view(-1, a)
        return (torch.tensor(inputs).double() @ first[:-1] + first[-1]).relu() @ second[
            :-1
        ] + second[-1]

    online = torch.tensor(flat, requires_grad=True)
    optimiser = torch.optim.Adam([online], rate)
    for step, batch in enumerate(batches):
        if step % 10 == 0:
            target = online.detach().clone()
        later = q_values(target, next_states[batch])
        best = (entropy * (later / entropy).logsumexp(1) if entropy else later.amax(1)).numpy()
        wanted = torch.tensor(rewards[batch] + discounts[batch] * best)
        optimiser.zero_grad()
        (
            q_values(online, states[batch])[range(8), actions[batch]] - wanted
        ).square().mean().backward()
        optimiser.step()

    spans, next_spans = map(q_network.nonzero_spans, (states, next_states))
    replay = states, spans, actions, rewards, discounts, next_states, next_spans
    zeros = np.zeros((3, len(flat)))
    q_network.learn(
        flat, flat.copy(), zeros[:2], h, replay, batches, zeros[2], 1.0, 0, 10, rate, entropy
    )
    np.testing.assert_allclose(flat, online.detach(), atol=1e-10)
    greedy = q_values(online, states).argmax(1)
    np.testing.assert_array_equal(q_network.greedy_actions(flat, h, states), greedy)


def test_ppo_advantages_follow_the_definition():
    options = tvp.PPO(20, 20, gae_lambda=0.8, gamma=0.9, envs=2)
    population = tvp.Population(lake, options, size=2)
    learner, episodes = population._learners[0], population._collect(0)
    episodes[0].terminated, episodes[1].rewards[-1] = False, 1.0
    assert isinstance(learner.model, StockPPO)
    features = [np.eye(9, dtype="f")[e.states] for e in episodes]
    steps = learner._steps(episodes, np.concatenate([f[:-1] for f in features]))
    expected = []
    for episode, seen in zip(episodes, features, strict=True):
        values = (
            learner.model.policy.predict_values(learner._normalised(seen)).detach().numpy()[:, 0]
        )
        values[-1] *= not episode.terminated
        errors = episode.rewards / np.sqrt(learner._returns.var) + 0.9 * values[1:] - values[:-1]
        expected += [errors[t:] @ 0.72 ** np.arange(len(errors) - t) for t in range(len(errors))]
    np.testing.assert_allclose(steps.advantages, expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_determinant_s_gain_equals_its_definition(seed):
    kernel = cosine_kernel(torch.tensor(np.random.default_rng(seed).normal(size=(5, 7)))).numpy()
    others, new = kernel[:4, :4], kernel[4:, :4]
    assert determinant_gain(others, new) == pytest.approx(
        1 / np.linalg.inv(kernel + JITTER * np.eye(5))[4, 4]
    )


def walk(*states, success=True):
    steps = len(states) - 1
    return tvp.Episode(np.array(states), np.zeros(steps, int), np.ones(steps), True, {}, success)


def test_the_pseudo_task_learns_to_tell_learners_apart():
    signal = tvp.Population(lake, tvp.DQN(), tvp.DDM(encoder=SMALL), size=3).signal
    latest = [[walk(0, 1, 2, 5, 8)], [walk(0, 1, 2, 5, 8)], [walk(0, 3, 6, 7, 8)]]
    for buffer, episodes in zip(signal.team.buffer, latest, strict=True):
        buffer.extend(episodes)
    for _ in range(150):
        twin, _, different = (g.contributions[0] for g in signal.guide(latest))
    assert signal.losses[-1] == pytest.approx(2 / 3 * np.log(2), abs=0.1)  # the twins are a toss-up
    assert twin < 0.01 < 0.5 < different


def test_padding_does_not_change_an_embedding():
    encoder, short = Transformer(SMALL, 4).eval(), torch.ones(2, 4)
    torch.testing.assert_close(encoder([short, torch.ones(8, 4)])[0], encoder([short])[0])


def test_dqn_learns_a_lake_and_its_policies_can_be_collected():
    population = tvp.Population(lake, tvp.DQN(), size=2, success=won)
    population.train(episodes=500)
    assert [len(records) for records in population.history] == [500, 500]
    assert all(records["success"][-100:].mean() > 0.7 for records in population.history)
    (episode,) = population.evaluate(1)[1]
    assert episode.success
    assert (
        tv.collect(lake(), population.policy(1), 1)[0].ravel().tolist() == episode.states.tolist()
    )


@pytest.mark.parametrize("learner", SETUPS)
def test_saved_policies_act_the_same(learner, tmp_path):
    first, second = trained(learner, None), trained(learner, None, seed=1)
    first.save(tmp_path / "policies.npz")
    assert not np.array_equal(parameters(first), parameters(second))
    second.restore(tmp_path / "policies.npz")
    np.testing.assert_array_equal(parameters(first), parameters(second))
    np.testing.assert_array_equal(*(p.evaluate(1)[2][0].actions for p in (first, second)))
    with pytest.raises(ValueError, match=r"policies\.npz is not a population of these"):
        tvp.Population(*SETUPS[learner][:2], size=2).restore(tmp_path / "policies.npz")


class Table(tvp.Learner):
    """Tabular Q-learning, as a user would plug it in."""

    def __init__(self, spaces, rng):
        self.spaces, self.rng = spaces, rng
        self.values = np.zeros((spaces.state_width, spaces.action_width))

    def act(self, features, explore):
        values = features @ self.values
        return (values + explore * self.rng.gumbel(0, 0.1, values.shape)).argmax(axis=1)

    def update(self, episodes, guidance):
        for number, episode in enumerate(episodes):
            rewards, states = guidance.shaped_rewards(number, episode), episode.states
            for t in reversed(range(len(episode))):
                self.values[states[t], episode.actions[t]] = (
                    rewards[t] + 0.9 * self.values[states[t + 1]].max()
                )

    def weights(self):
        return {"values": self.values.copy()}

    def set_weights(self, weights):
        self.values = weights["values"]


def test_a_learner_of_ones_own_trains_with_a_signal_and_is_saved(tmp_path):
    population = tvp.Population(lake, Table, tvp.TVS(), size=2, success=won)
    population.train(episodes=100)
    population.save(tmp_path / "tables.npz")
    assert all(records["success"][-20:].mean() > 0.5 for records in population.history)
    restored = tvp.Population(lake, Table, size=2)
    restored.restore(tmp_path / "tables.npz")
    assert parameters(restored).any()
    np.testing.assert_array_equal(parameters(restored), parameters(population))
    with pytest.raises(ValueError, match="needs Table to define `behaviour`"):
        tvp.Population(lake, Table, tvp.DvD(), size=2).train(episodes=20)


def test_training_leaves_the_global_generators_alone():
    before = torch.get_rng_state()
    trained("td3", SIGNALS["ddm"](0.5))
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: tvp.Population(pendulum, tvp.DQN()), "DQN needs Discrete"),
        (lambda: tvp.Population(lake, tvp.TD3()), "TD3 needs Box"),
        (lambda: tvp.Population(lake, "dqn"), "learner must be"),
        (lambda: tvp.Population(lake, tvp.DQN(), tvp.TVS), "signal must be"),
        (lambda: tvp.Population(lake(), tvp.DQN()), "its own environment"),
        (lambda env=lake(): tvp.Population(lambda: env, tvp.DQN()), "a new environment"),  # noqa: B008
        (
            lambda: tvp.Population(lambda: Bandit(gym.spaces.MultiBinary(2)), tvp.PPO()),
            "bounded Box",
        ),
        (lambda: tvp.Population(lake, tvp.DQN(), size=1), "size"),
        (lambda: tvp.Population(lake, tvp.DQN(), tvp.DDM(embedding="x")), "embedding"),
        (lambda: tvp.Population(pendulum, tvp.PPO(), tvp.TVS(dims=[3])), "dims"),
        (lambda: tvp.Population(lake, tvp.DQN()).train(episodes=1, steps=1), "either"),
        (lambda: tvp.Population(lake, tvp.DQN(), tvp.TVS(timing="skip")), "timing"),
        (lambda: tvp.Population(lake, tvp.DQN(), tvp.TVS(credit="step")), "credit"),
        (lambda: tvp.Population(lake, tvp.DQN(), tvp.TVS(keep=90)), "keep must be a share"),
        (lambda: tvp.Population(lake, tvp.DQN(), tvp.TVS(copy_period=0)), "copy_period"),
        (lambda: tvp.Population(lake, tvp.DQN(), patience=0), "patience"),
        (lambda: tvp.PPO(deviation=0), "deviation"),
        (lambda: tvp.TVS(beta=1), "beta"),
        (lambda: tvp.DQN(greedy=90), "greedy"),
        (lambda: tvp.PPO(learning_rate=float("nan")), "learning_rate"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


class Killed(Exception):
    pass


@pytest.mark.parametrize(
    ("learner", "signal"),
    [
        *(("dqn", signal) for signal in ("dvd", "tvs", "qd")),
        *(("ppo", signal) for signal in ("ddm", "p3s", "tvs_by_state")),
        ("td3", "ddm"),
    ],
)
def test_a_killed_training_resumes_to_the_same_numbers(learner, signal, tmp_path):
    (env, options, episodes), judged = SETUPS[learner], []

    def dying(episode):
        judged.append(episode)
        if len(judged) == 2 * episodes + 2:
            raise Killed
        return True

    def train(**more):
        population = tvp.Population(env, options, SIGNALS[signal](0.5), size=3, success=dying)
        population.train(episodes=episodes, checkpoint=tmp_path / "state", **more)
        return population

    with pytest.raises(Killed):
        train(checkpoint_seconds=0)
    resumed, whole = train(), trained(learner, SIGNALS[signal](0.5))
    np.testing.assert_array_equal(parameters(resumed), parameters(whole))
    np.testing.assert_equal(resumed.history, whole.history)
    assert len(judged) < 2 * episodes + 2 + sum(map(len, whole.history))


@pytest.mark.parametrize("env", ["CartPole-v1", "Reacher-v5"])
def test_the_ppo_gradient_is_that_of_stable_baselines3(env):
    options = {"n_steps": 64, "batch_size": 64, "n_epochs": 1, "normalize_advantage": False}
    model = StockPPO("MlpPolicy", env, learning_rate=0, ent_coef=0.3, seed=0, **options).learn(64)
    for tensor in model.policy.parameters():  # so that some ratios are clipped
        tensor.data += 0.1 * torch.randn_like(tensor)
    buffer = model.rollout_buffer
    buffer.advantages -= np.median(buffer.advantages)
    model.train()
    assert 0.1 < model.logger.name_to_value["train/clip_fraction"] < 0.95
    expected = [tensor.grad.clone() for tensor in model.policy.parameters()]
    actions = buffer.actions if "Reacher" in env else np.eye(2)[buffer.actions[:, 0].astype(int)]
    rest = (column[:, 0] for column in (buffer.log_probs, buffer.advantages, buffer.returns))
    model.policy.zero_grad()
    Gradient(model.policy, 0.3).set(Steps(*map(np.float32, (buffer.observations, actions, *rest))))
    for tensor, wanted in zip(model.policy.parameters(), expected, strict=True):
        torch.testing.assert_close(tensor.grad, wanted, rtol=1e-3, atol=1e-7)
