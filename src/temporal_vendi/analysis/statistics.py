"""What N episodes say about the policy behind them, at q = 2.

The policy's score is 1 / theta, where theta is the mean of K^2 between two independent episodes.
The mean over pairs of different episodes is an unbiased U-statistic for theta; the sample's own
score also counts each episode with itself, and so comes out low.
"""

import math
from dataclasses import dataclass

import numpy as np

_UNSEEN = 3.0  # rule of three: what n draws all missed has a chance below 3 / n, at 95%
_PRECISION = 0.1


@dataclass(frozen=True)
class Overlap:
    """An estimate of theta from `n` episodes, and its variance.

    doubt: the factors by which the score could be lower and higher, had other modes been found.
    """

    n: int
    mean: float
    variance: float
    doubt: tuple[float, float] = (1.0, 1.0)

    @property
    def estimate(self) -> float:
        return _score(self.mean)

    @property
    def interval(self) -> tuple[float, float]:
        if self.n < 4:
            return 1.0, math.inf
        reach = _student_quantile(self.n - 1) * math.sqrt(self.variance)
        # A rare behaviour that no episode showed leaves no trace in the variance.
        low = min(self.mean - reach, self.mean * max(0, 1 - _UNSEEN / self.n) ** 2)
        high = max(self.mean + reach, 2 * _UNSEEN / (self.n * (self.n - 1)))
        return _score(high / self.doubt[0]), _score(low / self.doubt[1])

    @property
    def advice(self) -> str:
        low, high = self.interval
        if math.isinf(high):
            return (
                "More rollouts are needed: these set no upper bound on the score. "
                f"Try {max(64, 4 * self.n):,}."
            )
        margin = max(high / self.estimate - 1, 1 - low / self.estimate)
        if margin <= _PRECISION:
            return f"Enough rollouts: the interval is within {margin:.0%} of the estimate."
        needed = self.n * (max(1 - self.estimate / high, self.estimate / low - 1) / _PRECISION) ** 2
        return (
            f"More rollouts would help: the interval reaches {margin:.0%} from the estimate. "
            f"Try {2 ** math.ceil(math.log2(max(needed, self.n + 1))):,} for {_PRECISION:.0%}."
        )


def overlap(squares: np.ndarray, fourths: float, counts: np.ndarray) -> Overlap:
    """From sums over all N episodes, each with itself included.

    squares: (M,) each distinct episode's sum of K^2. fourths: the sum of K^4 over ordered pairs.
    """
    n = int(counts.sum())
    if n < 2:
        return Overlap(n, math.nan, math.nan)
    means = np.maximum(squares - 1, 0) / (n - 1)
    mean = float(counts @ means / n)
    first_order = 4 * float(counts @ (means - mean) ** 2) * (n - 1) / (n * max(1, n - 2) ** 2)
    # Equal modes give every episode the same mean, and only this term is left.
    second_order = 2 * max(0.0, (fourths - n) / (n * (n - 1)) - mean**2) / (n * (n - 1))
    return Overlap(n, mean, first_order + second_order)


def matrix_overlap(similarity: np.ndarray, counts: np.ndarray) -> Overlap:
    squared = similarity**2
    squares = squared @ counts
    squared *= squared
    return overlap(squares, float(counts @ squared @ counts), counts)


def p_value(a: Overlap, b: Overlap) -> float:
    """Two-sided, for equal theta in two independent sets. They need not take the same routes."""
    from scipy.special import stdtr

    variance = sum(s.variance + _unseen_variance(s) + _doubt_variance(s) for s in (a, b))
    if variance == 0:
        return 1.0
    return float(2 * stdtr(min(a.n, b.n) - 1, -abs(a.mean - b.mean) / math.sqrt(variance)))


def _unseen_variance(sample: Overlap) -> float:
    """One more episode of a new kind would move theta by 2 theta / n."""
    return (2 * sample.mean / sample.n) ** 2


def _doubt_variance(sample: Overlap) -> float:
    """The farther end of the doubt counts as two standard deviations."""
    return (max(abs(sample.mean / factor - sample.mean) for factor in sample.doubt) / 2) ** 2


def _student_quantile(freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


def _score(theta: float) -> float:
    if math.isnan(theta):
        return theta
    return math.inf if theta <= 0 else max(1.0, 1 / theta)
