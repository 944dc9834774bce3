"""Slow, plain references and small data sets."""

import math
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parent.parent


def plain_log_gak(x, y, table, sigma, band):
    """Eq. 2, cell by cell in log space."""
    costs = (table + table.T)[np.ix_(x, y)] / 2 / sigma
    width = math.inf if band is None else math.floor(band * max(len(x), len(y)) + 1e-9)
    logs = np.full((len(x) + 1, len(y) + 1), -np.inf)
    logs[0, 0] = 0
    for i in range(len(x)):
        for j in range(len(y)):
            if abs(i - j) <= width:
                before = np.logaddexp(np.logaddexp(logs[i, j], logs[i, j + 1]), logs[i + 1, j])
                logs[i + 1, j + 1] = before - costs[i, j]
    return logs[-1, -1]


def line_table(count):
    return np.abs(np.subtract.outer(np.arange(count), np.arange(count))).astype(float)


def route(k, length, rng, noise=0.01):
    """(length, 2) along one of four well-separated routes from the origin."""
    t = np.linspace(0, 1, length)[:, None]
    angle = k * np.pi / 2 + 0.3 + 0.5 * t
    return t * np.hstack([np.cos(angle), np.sin(angle)]) + noise * rng.normal(size=(length, 2))


def routes(count, episodes=64, length=40, seed=0, noise=0.01):
    rng = np.random.default_rng(seed)
    return [route(k % count, length, rng, noise) for k in range(episodes)]
