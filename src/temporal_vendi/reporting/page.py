"""One self-contained HTML page for a result or a comparison. Its text is in page.html."""

import base64
import io
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from temporal_vendi import plots
from temporal_vendi.analysis.comparison import Comparison
from temporal_vendi.core.episodes import Trajectories
from temporal_vendi.core.extras import require
from temporal_vendi.core.storage import PathLike, replacing
from temporal_vendi.metric.result import Result
from temporal_vendi.reporting import text


class _Picture(NamedTuple):
    png: str  # in base 64
    width: int  # in the page, in pixels


def write_report(path: PathLike, outcome: Result | Comparison, episodes: Any) -> None:
    """Write one self-contained HTML page, with the scores, their modes and their warnings.

    It needs the `plots` extra.

    Args:
        path: The file to write.
        outcome: What `score` or `compare` returned.
        episodes: What was scored: one set for a result, and the sets for a comparison.
    """
    import jinja2

    if isinstance(outcome, Result):
        outcome, episodes = Comparison(["episodes"], [outcome], []), [episodes]
    sets = list(episodes.values() if isinstance(episodes, Mapping) else episodes)
    results = dict(zip(outcome.names, outcome.sets, strict=True))
    source = Path(__file__).with_suffix(".html").read_text("utf-8")
    template = jinja2.Template(
        source, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    page = template.render(
        words=text,
        comparison=outcome,
        scores=_picture(partial(plots.scores, results), 8, 1.2 + 0.4 * len(sets)),
        profile=_picture(partial(plots.profile, results), 8, 3.2),
        sets=[
            (name, result, members, _pictures(result, members))
            for (name, result), members in zip(results.items(), sets, strict=True)
        ],
    )
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))


def _pictures(result: Result, episodes: Trajectories) -> dict[str, _Picture]:
    drawings = {"Trajectories coloured by mode": partial(plots.trajectories, result, episodes)}
    if result.method == "exact":  # the others keep no similarity matrix
        drawings["The similarity matrix, ordered by mode"] = partial(plots.similarity, result)
        drawings["The score against the number of episodes"] = partial(plots.convergence, result)
    return {caption: _picture(draw, 4.2, 3.6) for caption, draw in drawings.items()}


def _picture(draw: Callable[[Any], Any], width: float, height: float) -> _Picture:
    figure = require("matplotlib.figure", "plots").Figure((width, height), layout="constrained")
    draw(figure.subplots())
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=150)
    return _Picture(base64.b64encode(png.getvalue()).decode(), round(90 * width))
