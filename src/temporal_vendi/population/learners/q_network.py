"""A Q-network with one ReLU layer, compiled: at DDM's size, torch's overhead is the whole cost.

Its parameters are one flat array: (d + 1, h) and then (h + 1, a), each with the biases last.
"""

import numpy as np
from numba import njit


@njit(cache=True)
def layers(flat: np.ndarray, d: int, h: int) -> tuple[np.ndarray, np.ndarray]:
    return flat[: (d + 1) * h].reshape(d + 1, h), flat[(d + 1) * h :].reshape(h + 1, -1)


@njit(cache=True, inline="always")
def _affine(layer: np.ndarray, inputs: np.ndarray, out: np.ndarray) -> None:
    for j in range(len(out)):
        out[j] = layer[-1, j]
    for i in range(len(inputs)):
        if inputs[i] != 0:  # one-hot states and ReLUs are mostly zero
            for j in range(len(out)):
                out[j] += inputs[i] * layer[i, j]


@njit(cache=True, inline="always")
def _forward(
    first: np.ndarray, second: np.ndarray, state: np.ndarray, hidden: np.ndarray, q: np.ndarray
) -> None:
    _affine(first, state, hidden)
    for j in range(len(hidden)):
        hidden[j] = max(hidden[j], 0.0)
    _affine(second, hidden, q)


@njit(cache=True)
def greedy_actions(flat: np.ndarray, h: int, states: np.ndarray) -> np.ndarray:
    first, second = layers(flat, states.shape[1], h)
    hidden, q, actions = np.empty(h), np.empty(second.shape[1]), np.empty(len(states), np.int64)
    for row in range(len(states)):
        _forward(first, second, states[row], hidden, q)
        actions[row] = q.argmax()
    return actions


@njit(cache=True)
def add_td_gradient(
    flat: np.ndarray,
    target: np.ndarray,
    h: int,
    replay: tuple[np.ndarray, ...],
    batch: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Of the batch's mean of (Q(s, a) - r - discount max Q_target(s', .))^2."""
    states, actions, rewards, discounts, next_states = replay
    d = states.shape[1]
    first, second = layers(flat, d, h)
    target_first, target_second = layers(target, d, h)
    d_first, d_second = layers(gradient, d, h)
    hidden, q = np.empty(h), np.empty(second.shape[1])
    for row in batch:
        _forward(target_first, target_second, next_states[row], hidden, q)
        wanted = rewards[row] + discounts[row] * q.max()
        _forward(first, second, states[row], hidden, q)
        action = actions[row]
        error = 2 * (q[action] - wanted) / len(batch)
        d_second[h, action] += error
        for j in range(h):
            d_second[j, action] += error * hidden[j]
            hidden[j] = error * second[j, action] if hidden[j] > 0 else 0.0  # now its gradient
            d_first[d, j] += hidden[j]
        for i in range(d):
            if states[row, i] != 0:
                for j in range(h):
                    d_first[i, j] += states[row, i] * hidden[j]


@njit(cache=True, error_model="numpy")
def adam_step(
    flat: np.ndarray, gradient: np.ndarray, moments: np.ndarray, step: int, rate: float
) -> None:
    """With torch's defaults. `moments` is (2, len(flat)), and `step` counts from 1."""
    rate /= 1 - 0.9**step
    unbias = 1 / (1 - 0.999**step)
    for k in range(len(flat)):
        mean = 0.9 * moments[0, k] + 0.1 * gradient[k]
        square = 0.999 * moments[1, k] + 0.001 * gradient[k] ** 2
        flat[k] -= rate * mean / (np.sqrt(square * unbias) + 1e-8)
        # Idle weights would decay to subnormal numbers, which are slow.
        moments[0, k] = mean if abs(mean) > 1e-100 else 0.0
        moments[1, k] = square if square > 1e-200 else 0.0


@njit(cache=True)
def learn(
    flat: np.ndarray,
    target: np.ndarray,
    moments: np.ndarray,
    h: int,
    replay: tuple[np.ndarray, ...],
    batches: np.ndarray,
    extra_gradient: np.ndarray,
    steps_done: int,
    target_period: int,
    rate: float,
) -> None:
    """An Adam step for each row of `batches`, which holds indices into `replay`."""
    for number in range(len(batches)):
        if (steps_done + number) % target_period == 0:
            target[:] = flat
        gradient = extra_gradient.copy()
        add_td_gradient(flat, target, h, replay, batches[number], gradient)
        adam_step(flat, gradient, moments, steps_done + number + 1, rate)
