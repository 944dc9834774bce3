"""One self-contained HTML page for a result or a comparison. Its text is in templates/."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from temporal_vendi import plots
from temporal_vendi.analysis.comparison import Comparison
from temporal_vendi.analysis.seeds import MethodComparison
from temporal_vendi.core.episodes import Symbols
from temporal_vendi.core.names import listed, printable
from temporal_vendi.core.storage import PathLike, open_output
from temporal_vendi.io.load import as_trajectories
from temporal_vendi.metric.result import Result
from temporal_vendi.modes.explaining import plan_of
from temporal_vendi.modes.grouping import Mode
from temporal_vendi.plots.modes import given_episodes, most_diverse_part
from temporal_vendi.reporting import text
from temporal_vendi.reporting.pictures import of_sets, picture
from temporal_vendi.reporting.redaction import Redaction
from temporal_vendi.version import __version__

Rewording = Callable[[str], str]


def write_report(
    path: PathLike,
    outcome: Result | Comparison | MethodComparison,
    episodes: Any = None,
    *,
    reveal: bool = False,
) -> None:
    """Write one self-contained HTML page, with the scores, their modes and their warnings.

    Args:
        path: The file to write. It may replace only another report.
        outcome: What `score`, `compare` or `compare_methods` returned.
        episodes: What was scored: one set for a result, and for a comparison the sets, by name or
            in its order. Only a film strip of frames needs them.
        reveal: Whether to keep the folders of absolute paths and the arguments of tool calls. By
            default they are left out, so that the page can be shared.
    """
    import jinja2

    if isinstance(outcome, Result):
        outcome, episodes = Comparison(["episodes"], [outcome], []), [episodes]
    if isinstance(outcome, MethodComparison):
        results = [run for method in outcome.methods for run in method.runs]
        names = outcome.names + [seed for method in outcome.methods for seed in method.seeds]
    else:
        results, names = outcome.sets, outcome.names
    reword: Rewording = str if reveal else Redaction(names, results)

    def finalize(value: Any) -> Any:
        """Every value passes here on its way into the page. Markup is made of such values."""
        return value if hasattr(value, "__html__") else printable(reword(str(value)))

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("temporal_vendi.reporting"),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=finalize,
    )
    if isinstance(outcome, MethodComparison):
        name, values = "methods.html", _of_methods(outcome, reword)
    else:
        name, values = "sets.html", _of_sets(outcome, _by_name(outcome.names, episodes), reword)
    page = templates.get_template(name).render(
        words=text, comparison=outcome, version=__version__, **values
    )
    sources = [source for result in results for source in result.scored.sources]
    with open_output(path, "report", sources) as file:
        file.write(page.encode())


def _by_name(names: list[str], episodes: Any) -> list[Any]:
    if episodes is None:
        return [None] * len(names)
    if isinstance(episodes, Mapping) and not set(names).isdisjoint(episodes):
        if missing := [name for name in names if name not in episodes]:
            raise ValueError(f"the episodes of {listed(missing)} are missing")
        return [episodes[name] for name in names]
    sets = list(episodes.values() if isinstance(episodes, Mapping) else episodes)
    if len(sets) != len(names):
        raise ValueError(f"the comparison is of {len(names)} sets, not {len(sets)}")
    return sets


def _of_sets(outcome: Comparison, sets: list[Any], reword: Rewording) -> dict[str, Any]:
    results: dict[str, Result] = {}
    for number, (name, result) in enumerate(zip(outcome.names, outcome.sets, strict=True), 1):
        shown = reword(str(name))
        results[f"{shown} ({number})" if shown in results else shown] = result
    sets = list(map(as_trajectories, sets))
    given = [
        None if s is None else given_episodes(r, s) for r, s in zip(outcome.sets, sets, strict=True)
    ]
    overview = {
        "Scores with intervals": picture(partial(plots.scores, results), 8, 1.2 + 0.4 * len(sets))
    }
    if len(sets) > 1 and all(result.mean_return is not None for result in outcome.sets):
        overview["Return against diversity"] = picture(partial(plots.returns, results), 8, 3.2)
    return {
        "one": outcome.sets[0],
        "overview": overview,
        "profile": picture(partial(plots.profile, results), 8, 3.2),
        "sets": list(
            map(_section, outcome.names, outcome.sets, sets, of_sets(outcome.sets, given, reword))
        ),
    }


class _Listed(NamedTuple):
    rank: int
    colour: str
    mode: Mode
    plan: list[str]


def _section(name: str, result: Result, episodes: Any, pictures: Any) -> dict[str, Any]:
    modes = [
        _Listed(rank, plots.mode_colour(rank), mode, _plan(result, mode))
        for rank, mode in text.listed_modes(result)
    ]
    shown = most_diverse_part(result)
    return {
        "name": name,
        "result": result,
        "episodes": episodes,
        "pictures": pictures,
        "modes": modes,
        "shown": next((group for group, part in result.groups.items() if part is shown), None),
    }


def _plan(result: Result, mode: Mode) -> list[str]:
    episodes = result.scored.episodes
    return plan_of(episodes, mode) if isinstance(episodes, Symbols) else []


def _of_methods(outcome: MethodComparison, reword: Rewording) -> dict[str, Any]:
    outcome = replace(outcome, methods=[replace(m, name=reword(m.name)) for m in outcome.methods])
    height = 1.2 + 0.5 * len(outcome.methods)
    overview = {"Each seed's score": picture(partial(plots.methods, outcome), 8, height)}
    if all(run.mean_return is not None for method in outcome.methods for run in method.runs):
        overview["Return against diversity"] = picture(partial(plots.returns, outcome), 8, 3.2)
    return {"one": outcome.methods[0].runs[0], "overview": overview}
