"""From Hydra overrides to the checked settings of each point of a sweep."""

import hashlib
import itertools
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from tvs_experiments.schema import Settings, validate


@dataclass(frozen=True)
class Run:
    overrides: tuple[str, ...]
    settings: Settings

    @property
    def name(self) -> str:
        return file_name(self.overrides)


def requested_overrides(config: Mapping[str, Any]) -> list[str]:
    """The overrides in Snakemake's `--config hydra='...'`."""
    if unknown := sorted(set(config) - {"hydra"}):
        raise ValueError(
            f"unknown --config key {unknown[0]!r}: settings go in --config hydra='key=value ...'"
        )
    return shlex.split(str(config.get("hydra") or ""))


def expand(overrides: list[str], conf: Path) -> list[Run]:
    """One run for each combination of the comma-separated values."""
    try:
        parsed = OverridesParser.create().parse_overrides(overrides)
        keys = [override.get_key_element() for override in parsed]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise ValueError(f"{repeated[0]} is set twice; to sweep it, write {repeated[0]}=a,b")
        axes = [
            [f"{key}={value}" for value in dict.fromkeys(override.sweep_string_iterator())]
            if override.is_sweep_override()
            else [text]
            for key, override, text in zip(keys, parsed, overrides, strict=True)
        ]
        with initialize_config_dir(str(conf.resolve()), version_base=None):
            return [Run(point, _compose(point, conf)) for point in itertools.product(*axes)]
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        cause = (
            f" ({error.__cause__})" if isinstance(error, HydraException) and error.__cause__ else ""
        )
        raise ValueError(f"bad configuration: {error}{cause}") from None


def _compose(overrides: tuple[str, ...], conf: Path) -> Settings:
    mazes = [f"+maze@mazes.{file.stem}={file.stem}" for file in sorted(conf.glob("maze/*.yaml"))]
    typed = OmegaConf.merge(OmegaConf.structured(Settings), compose("config", [*mazes, *overrides]))
    settings = OmegaConf.to_object(typed)
    assert isinstance(settings, Settings)
    validate(settings)
    return settings


def file_name(overrides: tuple[str, ...] | list[str]) -> str:
    """A readable name that no other list of overrides has."""
    text = " ".join(overrides) or "default"
    name = re.sub(r"[^\w.=,+-]", "_", text.replace(" ", "+"))[:120]
    if name.replace("+", " ") == text:
        return name
    return f"{name}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
