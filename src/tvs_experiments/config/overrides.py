"""From Hydra overrides to the checked settings of each point of a sweep."""

import hashlib
import itertools
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from tvs_experiments.config.ddm import OPTIONS
from tvs_experiments.config.schema import Settings, validate

_HYDRA_HABITS = {
    r"(-m|--multirun|--run)$": "leave it out, as commas alone make a sweep, as in metric.q=1,2",
    r"(-c|--cfg|--resolve|-p|--package|-i|--info)(=|$)": (
        "to print the resolved configuration, run: snakemake config --config hydra='key=value ...'"
    ),
    r"-": "hydra='...' takes only key=value overrides, and the keys are in conf/",
    r"[+~]*hydra[./]": (
        "Snakemake launches the jobs. Use its --directory for another output folder, and "
        "--profile workflow/profiles/slurm for a cluster"
    ),
}
# Any key may be set under these, without the + that Hydra asks for a new one.
_OPEN_GROUPS = re.compile(r"^\+*(?=study\.(hyperparameters|env_kwargs)[.=])")

ConfigStore.instance().store(
    "learner_defaults", {"ddm": {group: asdict(kind()) for group, kind in OPTIONS.items()}}
)


@dataclass(frozen=True)
class Run:
    overrides: tuple[str, ...]
    settings: Settings

    @property
    def name(self) -> str:
        return file_name(self.overrides)

    @property
    def point(self) -> dict[str, str]:
        """The overrides' values by key, as they were typed."""
        return dict(override.partition("=")[::2] for override in self.overrides)


def swept_keys(runs: Sequence[Run]) -> list[str]:
    return [key for key in runs[0].point if len({run.point[key] for run in runs}) > 1]


def requested_overrides(config: Mapping[str, Any], settings: Any = None) -> list[str]:
    """The overrides in Snakemake's `--config hydra='...'`.

    `config` has lost their outer quotes and been read as YAML, so they are taken as they were
    typed from `settings`, which are the workflow's `config_settings`.
    """
    if unknown := sorted(set(config) - {"hydra"}):
        raise ValueError(
            f"unknown --config key {unknown[0]!r}: settings go in --config hydra='key=value ...'"
        )
    text = str(config.get("hydra") or "")
    if settings and settings.config_args:
        typed = settings.config_args[-1]
        text = (shlex.split(typed)[0] if typed.startswith("'") else typed).partition("=")[2]
        # Snakemake hands it to a cluster job's shell by `repr`, unless it is quoted already.
        settings.config_args = [shlex.quote(f"hydra={text}")]
    overrides = _words(text)
    for override in overrides:
        for habit, advice in _HYDRA_HABITS.items():
            if re.match(habit, override):
                raise ValueError(f"Hydra's {override} cannot work here: {advice}")
    return overrides


def _words(text: str) -> list[str]:
    """As a shell splits it. Quotes round several overrides, as Snakemake's API adds, are none."""
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise ValueError(f"hydra={text} cannot be split as by a shell: {error}") from None
    parts = words[0].split() if len(words) == 1 and text[0] in "'\"" else []
    return parts if parts and all("=" in part for part in parts) else words


def expand(overrides: list[str], conf: Path) -> list[Run]:
    """One run for each combination of the comma-separated values."""
    try:
        with initialize_config_dir(str(conf.resolve()), version_base=None):
            points = itertools.product(*_axes(overrides))
            return [Run(point, _checked(point, conf)) for point in points]
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        cause = (
            f" ({error.__cause__})" if isinstance(error, HydraException) and error.__cause__ else ""
        )
        first_line = f"{error}".partition("\n")[0]
        key = f"{error.full_key}: " if getattr(error, "full_key", None) else ""  # type: ignore[union-attr]
        raise ValueError(f"bad configuration: {key}{first_line}{cause}") from None


def _axes(overrides: list[str]) -> list[list[str]]:
    """For each key, its override at each value that it takes."""
    parser = OverridesParser.create(GlobalHydra.instance().config_loader())  # which a glob asks
    parsed = parser.parse_overrides(overrides)
    keys = [override.get_key_element() for override in parsed]
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise ValueError(f"{repeated[0]} is set twice; to sweep it, write {repeated[0]}=a,b")
    axes = [
        [f"{key}={value}" for value in dict.fromkeys(override.sweep_string_iterator())]
        if override.is_sweep_override()
        else [text]
        for key, override, text in zip(keys, parsed, overrides, strict=True)
    ]
    if [] in axes:
        raise ValueError(f"{overrides[axes.index([])]} sweeps over nothing")
    return axes


def _checked(overrides: tuple[str, ...], conf: Path) -> Settings:
    try:
        settings = _compose(overrides, conf)
    except (HydraException, OmegaConfBaseException):
        _name_a_typo(overrides, conf)
        raise
    validate(settings)
    return settings


def _name_a_typo(overrides: tuple[str, ...], conf: Path) -> None:
    """Hydra's own message advises a +, with which a mistyped key would only fail later."""
    groups = {
        g.name: [file.stem for file in g.glob("*.yaml")] for g in conf.iterdir() if g.is_dir()
    }
    keys = [*groups, *_keys(asdict(_compose((), conf)))]
    for override in overrides:
        key, _, value = override.lstrip("+~").partition("=")
        if key in groups and value not in groups[key]:
            (nearest,) = get_close_matches(value, groups[key], 1, 0)
            raise ValueError(f"there is no {key}={value}; the nearest is {key}={nearest}")
        if key not in keys and _is_refused(override, conf):
            (nearest,) = get_close_matches(key, keys, 1, 0)
            raise ValueError(f"there is no key {key}; the nearest is {nearest}")


def _is_refused(override: str, conf: Path) -> bool:
    """A key that is new may be right, as a hyperparameter's is."""
    try:
        _compose((override,), conf)
    except MissingMandatoryValue:  # another override may give the rest of a new maze or task
        return False
    except (HydraException, OmegaConfBaseException):
        return True
    return False


def _keys(group: Mapping[str, Any]) -> Iterator[str]:
    for key, value in group.items():
        yield str(key)
        if isinstance(value, Mapping):
            yield from (f"{key}.{inner}" for inner in _keys(value))


def _compose(overrides: tuple[str, ...], conf: Path) -> Settings:
    mazes = [f"+maze@mazes.{file.stem}={file.stem}" for file in sorted(conf.glob("maze/*.yaml"))]
    opened = [_OPEN_GROUPS.sub("++", override) for override in overrides]
    typed = OmegaConf.merge(OmegaConf.structured(Settings), compose("config", [*mazes, *opened]))
    settings = OmegaConf.to_object(typed)
    assert isinstance(settings, Settings)
    return settings


def file_name(overrides: tuple[str, ...] | list[str]) -> str:
    """A readable name that no other list of overrides has."""
    text = " ".join(overrides) or "default"
    name = re.sub(r"[^\w.=,+-]", "_", text.replace(" ", "+"))[:120]
    if name.replace("+", " ") == text:
        return name
    return f"{name}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def as_yaml(runs: Sequence[Run]) -> str:
    """The resolved settings, as a YAML document for each point."""
    return "---\n".join(
        f"# {' '.join(run.overrides) or 'no overrides'}\n{OmegaConf.to_yaml(asdict(run.settings))}"
        for run in runs
    )
