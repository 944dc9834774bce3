"""One self-contained HTML page for a result or a comparison."""

import base64
import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from html import escape
from typing import Any

from temporal_vendi import plots
from temporal_vendi.comparison import Comparison
from temporal_vendi.episodes import Trajectories
from temporal_vendi.extras import require
from temporal_vendi.result import Result
from temporal_vendi.storage import PathLike, replacing
from temporal_vendi.summary import (
    DIFFERENCE,
    MOST_MODES,
    behaviours_text,
    interval_text,
    number,
    settings_text,
    verdict,
)

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem;
  color: #1a1a1a; background: white; overflow-wrap: anywhere }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ddd }
table { border-collapse: collapse; margin: 1rem 0 }
th, td { padding: .3rem 1.4rem .3rem 0; text-align: left; border-bottom: 1px solid #eee }
img { max-width: 100% }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(19rem, 1fr)); gap: .5rem }
.warning { border-left: 4px solid #E69F00; background: #fff8e8; padding: .4rem .8rem }
"""


def write_report(path: PathLike, outcome: Result | Comparison, episodes: Any) -> None:
    """`episodes` is what was scored: one set for a result, the sets for a comparison."""
    if isinstance(outcome, Result):
        outcome, episodes = Comparison(["episodes"], [outcome], []), [episodes]
    sets = list(episodes.values() if isinstance(episodes, Mapping) else episodes)
    results = dict(zip(outcome.names, outcome.sets, strict=True))
    scores = [
        (
            name,
            behaviours_text(r),
            number(r.value),
            number(r.estimate),
            interval_text(r),
            f"{r.n:,}",
        )
        for name, r in results.items()
    ]
    body = [
        "<h1>Temporal Vendi Score</h1>",
        _table(("Set", "Behaviours", "TVS", "Estimate (q=2)", "95% interval", "Episodes"), scores),
        _paragraph(DIFFERENCE),
        *(_paragraph(verdict(pair, len(outcome.pairs))) for pair in outcome.pairs),
        *map(_warning, outcome.warnings),
        _image(partial(plots.scores, results), "Scores with intervals", 8, 1.2 + 0.4 * len(sets)),
        _paragraph(
            f"The settings are {settings_text(outcome.sets[0])}. A count does not depend on σ "
            "where its curve below is flat, and a ranking does not where no curves cross."
        ),
        _image(partial(plots.profile, results), "The score against sigma", 8, 3.2),
    ]
    for (name, result), members in zip(results.items(), sets, strict=True):
        body += _section(name, result, members)
    page = (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Temporal Vendi Score</title><style>{_STYLE}</style></head><body>\n"
        + "\n".join(body)
        + "\n</body></html>\n"
    )
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))


def _section(name: str, result: Result, episodes: Trajectories) -> list[str]:
    parts = [f"<h2>{escape(str(name))}</h2>"]
    if state := getattr(episodes, "state", None):
        parts.append(_paragraph(f"State: {state}."))
    parts.append(_paragraph(result.advice))
    warnings = dict.fromkeys([*getattr(episodes, "warnings", ()), *result.warnings])
    parts += map(_warning, warnings)
    images = [
        _image(partial(plots.trajectories, result, episodes), "Trajectories coloured by mode")
    ]
    if result.method == "exact":  # the others keep no similarity matrix
        images += [
            _image(partial(plots.similarity, result), "The similarity matrix, ordered by mode"),
            _image(partial(plots.convergence, result), "The score against the number of episodes"),
        ]
    modes = [
        (
            k + 1,
            f"{mode.share:.1%}",
            f"{len(mode.episodes):,}",
            f"{mode.stability:.0%}",
            mode.representative,
        )
        for k, mode in enumerate(result.modes[:MOST_MODES])
    ]
    parts.append(f'<div class="plots">{"".join(images)}</div>')
    header = "Mode", "Share", "Episodes", "Stability", "Representative episode (from 0)"
    parts.append(_table(header, modes))
    if len(result.modes) > MOST_MODES:
        parts.append(_paragraph(f"{len(result.modes) - MOST_MODES:,} smaller modes are in grey."))
    if result.details:
        notes = "".join(_paragraph(f"{text}.") for text in result.details)
        parts.append(f"<details><summary>Numerical details</summary>{notes}</details>")
    return parts


def _warning(text: str) -> str:
    return f'<p class="warning">Warning: {escape(text)}.</p>'


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return "<table>" + line("th", header) + "".join(line("td", row) for row in rows) + "</table>"


def _image(draw: Callable[[Any], Any], text: str, width: float = 4.2, height: float = 3.6) -> str:
    figure = require("matplotlib.figure", "plots").Figure((width, height), layout="constrained")
    draw(figure.subplots())
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=150)
    source = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    return f'<img alt="{text}" width="{round(90 * width)}" src="{source}">'
