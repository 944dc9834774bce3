"""What N episodes say about the policy behind them, at q = 2.

The policy's score is 1 / theta, where theta is the mean of K^2 between two independent episodes.
The mean over pairs of different episodes is an unbiased U-statistic for theta; the sample's own
score also counts each episode with itself, and so comes out low.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_UNSEEN = 3.0  # rule of three: what n draws all missed has a chance below 3 / n, at 95%
_PRECISION = 0.1  # an interval within this share of the estimate needs no more rollouts
_SHOWS_VARIANCE = 6  # episodes
FEWEST_RUNS = 3  # of training: the fewest at which docs/questions.md measures the tests
_RESOLUTION = 0.01  # of their mean: runs that agree more closely do so by chance


@dataclass(frozen=True)
class Overlap:
    """Theta as `n` episodes estimate it, and its variance. Unequal weights make `n` smaller."""

    n: int
    mean: float
    variance: float

    @property
    def estimate(self) -> float:
        """Pairs cannot resolve a theta below one in their number, so it is held at Chao's bound."""
        score = _score(self.mean)
        return min(score, self.n * (self.n + 1) / 2) if math.isfinite(score) else score

    @property
    def interval(self) -> tuple[float, float]:
        if self.n < 4:
            return 1.0, math.inf
        reach = student_quantile(self.n - 1) * math.sqrt(self.variance)
        # A rare behaviour that no episode showed leaves no trace in the variance.
        low = min(self.mean - reach, self.mean * max(0, 1 - _UNSEEN / self.n) ** 2)
        high = max(self.mean + reach, 2 * _UNSEEN / (self.n * (self.n - 1)))
        return _score(high), _score(low)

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


@dataclass(frozen=True)
class RunsOverlap(Overlap):
    """The mean theta within `runs` training runs, each of which is one observation."""

    runs: int

    @property
    def interval(self) -> tuple[float, float]:
        if self.runs < FEWEST_RUNS:
            return 1.0, math.inf
        reach = student_quantile(self.runs - 1) * math.sqrt(self.variance)
        high = max(self.mean + reach, 2 * _UNSEEN / (self.n * max(1, self.n / self.runs - 1)))
        return _score(high), _score(self.mean - reach)

    @property
    def advice(self) -> str:
        low, high = self.interval
        if math.isinf(high):
            return f"More training runs are needed: these {self.runs} set no upper bound."
        margin = max(high / self.estimate - 1, 1 - low / self.estimate)
        return (
            f"The interval over these {self.runs} training runs reaches {margin:.0%} from the "
            "estimate. More runs would narrow it."
        )


def across_runs(runs: Sequence[Overlap]) -> RunsOverlap:
    """Each run's theta is unbiased however many episodes it has, so all weigh the same."""
    means = np.array([run.mean for run in runs])
    variance = run_variance(means) / len(runs) if len(runs) > 1 else math.inf
    return RunsOverlap(sum(run.n for run in runs), float(means.mean()), variance, len(runs))


def run_variance(values: np.ndarray) -> float:
    """The variance between training runs."""
    return max(float(values.var(ddof=1)), (_RESOLUTION * float(values.mean())) ** 2)


def runs_p_value(*samples: tuple[float, float, int]) -> float:
    """Two-sided, from two samples' mean, variance between runs, and number of runs.

    Welch's test alone is too bold when a few runs happen to find as many behaviours each.
    """
    from scipy.stats import ttest_ind_from_stats

    if not any(variance for _, variance, _ in samples):
        return 1.0
    values = [x for mean, variance, count in samples for x in (mean, variance**0.5, count)]
    return max(float(ttest_ind_from_stats(*values, equal_var=equal).pvalue) for equal in (0, 1))


def overlap(squares: np.ndarray, fourths: float, weights: np.ndarray) -> Overlap:
    """From sums over all N episodes, each with itself included and by its (N,) weight.

    squares: (N,) each episode's sum of K^2. fourths: the sum of K^4 over ordered pairs.
    """
    n, total, diagonal = len(weights), weights.sum(), weights @ weights
    partners = weights * (total - weights)
    if not (pairs := partners.sum()) > 0:
        return Overlap(1, math.nan, math.nan)
    sums = weights * np.maximum(squares - weights, 0)
    mean = float(sums.sum() / pairs)
    # The jackknife: how far the mean moves without each episode.
    moves = 2 * (sums - mean * partners) / np.maximum(pairs - 2 * partners, 1e-9 * pairs)
    first_order = float(moves @ moves) * (n - 1) / n * (n > 2)
    # Equal modes give every episode the same mean, and only this term is left.
    spread = max(0.0, (fourths - diagonal) / pairs - mean**2)
    second_order = 2 * spread * (diagonal**2 - np.sum(weights**4)) / pairs**2
    return Overlap(max(2, round(total**2 / diagonal)), mean, first_order + float(second_order))


def matrix_overlap(
    similarity: np.ndarray, index: np.ndarray, weights: np.ndarray | None = None
) -> Overlap:
    """index: (N,) each episode's row in the (M, M) matrix."""
    weights = np.ones(len(index)) if weights is None else weights
    mass, squared = np.bincount(index, weights, len(similarity)), similarity**2
    squares = squared @ mass
    squared *= squared
    return overlap(squares[index], float(mass @ squared @ mass), weights)


def stratified(groups: Sequence[Overlap], shares: np.ndarray) -> Overlap:
    """The mean theta of these groups, each of which was sampled on its own."""
    means = np.array([group.mean for group in groups])
    mean = float(shares @ means)
    # A few episodes cannot show their own variance, so they get the most that is possible.
    variances = [
        group.variance if group.n >= _SHOWS_VARIANCE else mean * (1 - mean) / max(1, group.n // 2)
        for group in groups
    ]
    return Overlap(sum(group.n for group in groups), mean, float(np.square(shares) @ variances))


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    scaled = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(1, scaled)[np.argsort(order)].tolist()


def p_value(a: Overlap, b: Overlap) -> float:
    """Two-sided, for equal theta in two independent sets. They need not take the same routes."""
    from scipy.special import stdtr

    if isinstance(a, RunsOverlap) and isinstance(b, RunsOverlap):
        return runs_p_value(*((s.mean, s.variance * s.runs, s.runs) for s in (a, b)))
    variance = sum(s.variance + _unseen_variance(s) for s in (a, b))
    if variance == 0:
        return 1.0
    return float(2 * stdtr(min(a.n, b.n) - 1, -abs(a.mean - b.mean) / math.sqrt(variance)))


def _unseen_variance(sample: Overlap) -> float:
    """One more episode of a new kind would move theta by 2 theta / n."""
    return (2 * sample.mean / sample.n) ** 2


def student_quantile(freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


def _score(theta: float) -> float:
    if math.isnan(theta):
        return theta
    return math.inf if theta <= 0 else max(1.0, 1 / theta)
