"""The pictures of a report. Those of several sets share their axes."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from temporal_vendi import plots
from temporal_vendi.core import frames
from temporal_vendi.core.episodes import Episodes
from temporal_vendi.metric.result import Result
from temporal_vendi.plots import modes
from temporal_vendi.plots.style import short

_PANEL = 4.2, 3.6  # inches
_WIDE = 12.4
_STRIP = _WIDE, 2.8
_MOST_WITH_PATHS = 4  # dimensions, as in a position and its velocity

Drawing = Callable[[Any], Any]


class Picture(NamedTuple):
    png: str  # in base 64
    width: int  # in the page, in pixels


def picture(draw: Drawing, width: float, height: float) -> Picture:
    return _encoded(_drawn(draw, width, height))


def of_sets(
    results: Sequence[Result], sets: Sequence[list[Any] | None], reword: Callable[[str], str]
) -> list[dict[str, Picture]]:
    """For each result its pictures, by caption. A set is None if its episodes are not at hand.

    reword: gives the text to draw for a column's name.
    """
    figures: list[dict[str, Any]] = [{} for _ in results]

    def add(
        caption: str, drawings: Sequence[Drawing | None], wide: bool = False, shared: bool = True
    ) -> None:
        for of_set, draw in zip(figures, drawings, strict=True):
            if draw is not None:
                of_set[caption] = _drawn(draw, *(_STRIP if wide else _PANEL), whole=wide)
        if shared:
            _share_limits([of_set[caption] for of_set in figures if caption in of_set])

    scored = results[0].scored.episodes
    has_states = type(scored) is Episodes
    width = scored.states[0].size
    has_gaits = any(m.is_gait for r in results for m in modes.most_diverse_part(r).modes)
    if has_states and (width <= 2 or (width <= _MOST_WITH_PATHS and not has_gaits)):
        paths = [partial(plots.trajectories, r, _as_scored(r), dims=(0, 1)) for r in results]
        add("Trajectories coloured by mode", paths)
    else:
        maps = zip(results, modes.shared_map(results), strict=True)
        add("A map of the episodes", [partial(modes.draw_map, r, *placed) for r, placed in maps])
    exact = [r if r.pooled.method == "exact" else None for r in results]  # others keep no matrix
    matrices = [partial(plots.similarity, r) if r else None for r in exact]
    add("The similarity matrix, ordered by mode", matrices, shared=False)
    curves = [partial(plots.convergence, r) if r and not r.groups else None for r in exact]
    add("The score against the number of episodes", curves)
    has_frames = [bool(given and frames.is_frame(np.shape(given[0][0]))) for given in sets]
    if has_states and (width > 2 or (has_gaits and scored.states.ndim > 1)) and not any(has_frames):
        dims = modes.separating_dimensions(results)
        drawings = [partial(plots.courses, result, dims=dims) for result in results]
        add("Each mode's course over time", drawings, wide=True)
    for of_set, result, episodes, is_film in zip(figures, results, sets, has_frames, strict=True):
        if episodes and is_film:
            rows = min(len(modes.most_diverse_part(result).modes), len(plots.COLOURS))
            film = partial(plots.film, result, episodes)
            of_set["Frames of each mode"] = _drawn(film, _WIDE, 1.7 * rows, True)
    columns = {short(name): short(reword(name)) for r in results for name in r.scored.names}
    for ax in (ax for of_set in figures for figure in of_set.values() for ax in figure.axes):
        for label in (ax.title, ax.xaxis.label, ax.yaxis.label):
            label.set_text(columns.get(label.get_text(), label.get_text()))
    return [{caption: _encoded(figure) for caption, figure in of_set.items()} for of_set in figures]


def _as_scored(result: Result) -> list[Any]:
    """The states that were scored, each episode at the place that it was given in."""
    scored = result.scored
    found = dict(zip(scored.numbers.tolist(), scored.episodes, strict=True))
    return [found.get(number, scored.episodes[0]) for number in range(scored.given)]


def _drawn(draw: Drawing, width: float, height: float, whole: bool = False) -> Any:
    from matplotlib.figure import Figure

    figure = Figure((width, height), layout="constrained")
    draw(figure if whole else figure.subplots())
    return figure


def _share_limits(figures: list[Any]) -> None:
    for panels in zip(*(figure.axes for figure in figures), strict=True):
        for name in ("xlim", "ylim"):
            ends = [getattr(ax, f"get_{name}")() for ax in panels]
            for ax in panels:
                ax.set(**{name: (np.min(ends), np.max(ends))})


def _encoded(figure: Any) -> Picture:
    png = io.BytesIO()
    with warnings.catch_warnings():  # the page's own text has every name in full
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(png, format="png", dpi=150)
    return Picture(base64.b64encode(png.getvalue()).decode(), round(90 * figure.get_figwidth()))
