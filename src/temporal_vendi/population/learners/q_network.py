"""A Q-network with one ReLU layer, compiled: at DDM's size, torch's overhead is the whole cost.

Its parameters are one flat array: (d + 1, h) and then (h + 1, a), each with the biases last.
"""

import numpy as np

from temporal_vendi.core.compiling import compiled


@compiled()
def layers(flat: np.ndarray, d: int, h: int) -> tuple[np.ndarray, np.ndarray]:
    return flat[: (d + 1) * h].reshape(d + 1, h), flat[(d + 1) * h :].reshape(h + 1, -1)


@compiled()
def nonzero_spans(states: np.ndarray) -> np.ndarray:
    """(n, 2) where each row's nonzero entries start and stop: a one-hot state costs one step."""
    spans = np.empty((len(states), 2), np.uint64)
    for row in range(len(states)):
        start, stop = 0, states.shape[1]
        while start < stop and states[row, start] == 0:
            start += 1
        while start < stop and states[row, stop - 1] == 0:
            stop -= 1
        spans[row, 0], spans[row, 1] = start, stop
    return spans


@compiled()
def _forward(
    flat: np.ndarray, h: int, states: np.ndarray, spans: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (h, n) hidden units and (a, n) Q-values of some rows. The batch is last, for SIMD."""
    d, n = states.shape[1], len(rows)
    first, second = layers(flat, d, h)
    hidden, q = np.empty((h, n)), np.empty((second.shape[1], n))
    for k in range(n):
        row = rows[k]
        for j in range(h):
            hidden[j, k] = first[d, j]
        for i in range(spans[row, 0], spans[row, 1]):
            value = states[row, i]
            for j in range(h):
                hidden[j, k] += value * first[i, j]
    for j in range(h):
        for k in range(n):
            hidden[j, k] = max(hidden[j, k], 0.0)
    for action in range(len(q)):
        q[action] = second[h, action]
        for j in range(h):
            weight = second[j, action]
            for k in range(n):
                q[action, k] += weight * hidden[j, k]
    return hidden, q


@compiled(inline="always")
def _best_action(q: np.ndarray, k: int) -> int:
    best = 0
    for action in range(1, len(q)):
        best = action if q[action, k] > q[best, k] else best
    return best


@compiled(inline="always")
def _value(q: np.ndarray, k: int, entropy: float) -> float:
    best, total = q[_best_action(q, k), k], 0.0
    if not entropy:
        return best
    for action in range(len(q)):
        total += np.exp((q[action, k] - best) / entropy)
    return best + entropy * np.log(total)


@compiled()
def q_values(flat: np.ndarray, h: int, states: np.ndarray) -> np.ndarray:
    """(a, n)."""
    return _forward(flat, h, states, nonzero_spans(states), np.arange(len(states)))[1]


@compiled()
def greedy_actions(flat: np.ndarray, h: int, states: np.ndarray) -> np.ndarray:
    q = q_values(flat, h, states)
    return np.array([_best_action(q, k) for k in range(len(states))])


@compiled()
def add_td_gradient(
    flat: np.ndarray,
    target: np.ndarray,
    h: int,
    replay: tuple[np.ndarray, ...],
    batch: np.ndarray,
    gradient: np.ndarray,
    entropy: float = 0.0,
) -> None:
    """Of the batch's mean of (Q(s, a) - r - discount V_target(s'))^2. V is the soft maximum."""
    states, spans, actions, rewards, discounts, next_states, next_spans = replay
    d = states.shape[1]
    second, (d_first, d_second) = layers(flat, d, h)[1], layers(gradient, d, h)
    hidden, q = _forward(flat, h, states, spans, batch)
    _, next_q = _forward(target, h, next_states, next_spans, batch)
    d_hidden = np.empty(h)
    for k in range(len(batch)):
        row = batch[k]
        action, wanted = (
            actions[row],
            rewards[row] + discounts[row] * _value(next_q, k, entropy),
        )
        error = 2 * (q[action, k] - wanted) / len(batch)
        d_second[h, action] += error
        for j in range(h):
            d_second[j, action] += error * hidden[j, k]
            d_hidden[j] = error * second[j, action] * (hidden[j, k] > 0)
            d_first[d, j] += d_hidden[j]
        for i in range(spans[row, 0], spans[row, 1]):
            value = states[row, i]
            for j in range(h):
                d_first[i, j] += value * d_hidden[j]


@compiled(error_model="numpy")
def adam_step(
    flat: np.ndarray, gradient: np.ndarray, moments: np.ndarray, step: int, rate: float
) -> None:
    """With torch's defaults. `moments` is (2, len(flat)), and `step` counts from 1."""
    rate /= 1 - 0.9 ** float(step)
    unbias = 1 / (1 - 0.999 ** float(step))
    means, squares = moments[0], moments[1]
    for k in range(len(flat)):
        mean = 0.9 * means[k] + 0.1 * gradient[k]
        square = 0.999 * squares[k] + 0.001 * gradient[k] ** 2
        flat[k] -= rate * mean / (np.sqrt(square * unbias) + 1e-8)
        # Idle weights would decay to subnormal numbers, which are slow.
        means[k] = mean if abs(mean) > 1e-100 else 0.0
        squares[k] = square if square > 1e-200 else 0.0


@compiled()
def learn(
    flat: np.ndarray,
    target: np.ndarray,
    moments: np.ndarray,
    h: int,
    replay: tuple[np.ndarray, ...],
    batches: np.ndarray,
    extra_gradient: np.ndarray,
    extra_share: float,
    steps_done: int,
    target_period: int,
    rate: float,
    entropy: float,
) -> None:
    """An Adam step for each row of `batches`, which holds indices into `replay`.

    The extra gradient is cut to `extra_share` of the size of the TD gradient. That one is tiny
    under sparse rewards, and Adam would otherwise follow the extra one alone.
    """
    extra_size = np.sqrt(np.square(extra_gradient).sum())
    for number in range(len(batches)):
        if (steps_done + number) % target_period == 0:
            target[:] = flat
        gradient = np.zeros(len(flat))
        add_td_gradient(flat, target, h, replay, batches[number], gradient, entropy)
        if extra_size > 0:
            allowed = extra_share * np.sqrt(np.square(gradient).sum())
            gradient += min(1.0, allowed / extra_size) * extra_gradient
        adam_step(flat, gradient, moments, steps_done + number + 1, rate)
