"""How well the defaults count known behaviours, beside three peers.

python benchmarks/counting.py               on sets that it generates, and publishes the tables
python benchmarks/counting.py FOLDER        on a folder of labelled npz files, and prints them
"""

from common import publish, show

# isort: split
import argparse
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from labelled_sets import Labelled, generate, read
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score
from tslearn.metrics import cdist_dtw, cdist_gak, sigma_gak
from tslearn.preprocessing import TimeSeriesResampler
from tslearn.utils import to_time_series_dataset
from vendi_score import vendi

import temporal_vendi as tv

SEED = 2031  # the defaults were developed on the sets of seeds 100 to 102 and 2028
COUNTS = (1, 2, 4, 8)
DRAWS = 5
TOLERANCE = 1.25  # a count within this factor of the truth is right
PEER_STEPS = 32

Episodes = list[np.ndarray]
Row = dict[str, object]


@dataclass(frozen=True)
class Answer:
    """A method gives groups, a score, or both. `bounds` is the range of its count."""

    labels: np.ndarray | None = None
    score: float = np.nan
    bounds: tuple[float, float] | None = None


@dataclass(frozen=True)
class Method:
    """alone: one set's answer. together: what ranks each of two sets."""

    alone: Callable[[Episodes], Answer]
    together: Callable[[Episodes, Episodes], list[float]] | None


def ours(distance: str) -> Method:
    def alone(episodes: Episodes) -> Answer:
        result, labels = tv.score(episodes, distance), np.zeros(len(episodes), int)
        for number, mode in enumerate(result.modes):
            labels[mode.episodes] = number
        return Answer(labels, result.value, result.behaviours_range)

    return Method(alone, lambda *sets: [r.value for r in tv.compare(sets, distance).sets])


def resampled(episodes: Episodes) -> np.ndarray:
    """(N, PEER_STEPS, d) standardised states. Ids have no geometry, so they become one-hot."""
    if episodes[0].ndim == 1 and episodes[0].dtype.kind in "iu":
        ids = np.unique(np.concatenate(episodes))
        episodes = [(episode[:, None] == ids).astype(float) for episode in episodes]
    else:
        states = np.concatenate(episodes)
        spread = np.where(states.std(axis=0) > 0, states.std(axis=0), 1)
        episodes = [(episode - states.mean(axis=0)) / spread for episode in episodes]
    return TimeSeriesResampler(PEER_STEPS).fit_transform(to_time_series_dataset(episodes))


def gak_scores(*sets: Episodes) -> list[float]:
    series = resampled([episode for episodes in sets for episode in episodes])
    sigma, ends = sigma_gak(series, random_state=0), np.cumsum([len(s) for s in sets])[:-1]
    return [vendi.score_K(cdist_gak(part, sigma=sigma), q=2) for part in np.split(series, ends)]


def hdbscan(measure: Callable[[Episodes], np.ndarray]) -> Method:
    """`measure` gives the (N, N) gaps between episodes."""
    return Method(
        lambda episodes: Answer(hdbscan_labels(measure(episodes))),
        lambda *sets: [effective(hdbscan_labels(measure(episodes))) for episodes in sets],
    )


def default_gaps(episodes: Episodes) -> np.ndarray:
    logs = tv.log_gak(episodes)
    return np.sqrt((np.add.outer(logs.diagonal(), logs.diagonal()) / 2 - logs).clip(0, 1e3))


def hdbscan_labels(gaps: np.ndarray) -> np.ndarray:
    """Episodes left as noise join their nearest cluster, which can only help the count."""
    labels = HDBSCAN(min(4, len(gaps)), metric="precomputed", copy=True).fit_predict(gaps)
    if (labels < 0).all():
        return np.zeros(len(gaps), int)
    return labels[labels >= 0][gaps[:, labels >= 0].argmin(axis=1)]


def effective(labels: np.ndarray) -> float:
    return len(labels) ** 2 / np.square(np.bincount(labels)).sum()


METHODS = {
    "default": ours("auto"),
    "tslearn GAK and Vendi": Method(lambda e: Answer(None, *gak_scores(e)), gak_scores),
    "DTW and HDBSCAN": hdbscan(lambda episodes: cdist_dtw(resampled(episodes))),
    "our kernel and HDBSCAN": hdbscan(default_gaps),
}


def draw(labelled: Labelled, count: int, rng: np.random.Generator, size: int = 32) -> Labelled:
    """`count` equally frequent classes in random order, with about `size` episodes in all."""
    episodes, labels = labelled
    classes = [np.flatnonzero(labels == c) for c in rng.choice(np.unique(labels), count, False)]
    each = min(*map(len, classes), max(6, size // count))
    picks = rng.permutation(np.concatenate([rng.permutation(c)[:each] for c in classes]))
    return [episodes[k] for k in picks], labels[picks]


def trials(labelled: Labelled, seed: int, methods: dict[str, Method], draws: int) -> Iterator[Row]:
    rng, classes = np.random.default_rng(seed), len(np.unique(labelled[1]))
    for count in np.repeat([k for k in COUNTS if k <= classes], draws).tolist():
        episodes, truth = draw(labelled, count, rng)
        fewer = draw(labelled, count // 2, rng, len(episodes))[0] if count > 1 else []
        for name, method in methods.items():
            answer = method.alone(episodes)
            row: Row = {"method": name, "score_error": abs(np.log(answer.score / count))}
            if answer.labels is not None:
                row["right"] = float(1 / TOLERANCE < effective(answer.labels) / count < TOLERANCE)
            if answer.bounds is not None:
                low, high = answer.bounds
                row["covered"] = float(low / TOLERANCE < count < high * TOLERANCE)
                row["width"] = np.log(high / low)
            if answer.labels is not None and count > 1:
                row["ari"] = adjusted_rand_score(truth, answer.labels)
            if method.together and len(fewer) >= 4:  # the fewest that `compare` takes
                more, less = method.together(episodes, fewer)
                row["ranked"] = float(more > less)
            yield row


def means(rows: pd.DataFrame, *keys: str) -> list[Row]:
    """The score's error and the range's width are geometric means of factors."""
    columns = ["right", "ari", "covered", "width", "ranked", "score_error"]
    groups = rows.reindex(columns=[*keys, *columns]).groupby(list(keys), sort=False)
    table = groups[columns].mean().assign(draws=groups.size())
    table[["score_error", "width"]] = np.exp(table[["score_error", "width"]])
    return table.reset_index().to_dict("records")


def measure(
    sets: dict[str, Labelled], seed: int, methods: dict[str, Method], draws: int
) -> pd.DataFrame:
    return pd.DataFrame(
        {"set": name, **row}
        for name, recorded in sets.items()
        for row in trials(recorded, seed, methods, draws)
    )


def command_line(description: str | None) -> tuple[dict[str, Labelled], int, Callable[..., None]]:
    """The sets, the seed, and what to do with a table: only those of the default run are kept."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--seed", type=int, default=SEED)
    arguments = parser.parse_args()
    if arguments.folder is None:
        sets = generate(arguments.seed)
    else:
        try:
            sets = {path.stem: read(path) for path in sorted(arguments.folder.glob("*.npz"))}
        except (ValueError, OSError) as error:
            parser.error(str(error))
        if not sets:
            parser.error(f"there is no npz file in {arguments.folder}")
    is_default = arguments.folder is None and arguments.seed == SEED
    return sets, arguments.seed, publish if is_default else show


def main() -> None:
    sets, seed, output = command_line(__doc__)
    warnings.filterwarnings("ignore", module="tslearn")
    rows = measure(sets, seed, METHODS, DRAWS)
    output("counting_by_set", means(rows, "set", "method"))
    output("counting", means(rows, "method"))


if __name__ == "__main__":
    main()
