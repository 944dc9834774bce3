"""The folder and the target of the rule in article.smk."""

from dataclasses import asdict
from hashlib import sha256
from pathlib import Path

from tvs_experiments.config.overrides import Run
from tvs_experiments.planning.cache import Cache, Target

_DDM_FILES = [
    *(f"results/ddm_{name}.csv" for name in ("claims", "summary", "table3", "table4", "theorem")),
    *(f"figures/ddm_fig{number}.png" for number in (5, 6, 7)),
]


def published_ddm(run: Run, folder: Path = Path()) -> list[Path]:
    """The target ddm takes hours, so the article shows what it last published, if anything."""
    paths = [folder / name for name in _DDM_FILES]
    return paths if not run.overrides and all(path.is_file() for path in paths) else []


def article_target(cache: Cache, run: Run, results: Target) -> Target:
    """It comes with the results that it shows, so that those that are published agree with it."""
    ddm = published_ddm(run)
    settings = {key: value for key, value in asdict(run.settings).items() if key != "study"}
    place = cache.folder(
        "article_page",
        "article",
        made=results.files,
        files=[*results.files, *map(str, ddm)],
        checksums=[sha256(path.read_bytes()).hexdigest() for path in ddm],
        settings=settings,
        overrides=list(run.overrides),
    )
    return Target([*results.files, cache.path(place, "article_page")], results.scores)
