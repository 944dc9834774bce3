"""The options that `score` shares with the other calls, checked before any work is done."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from temporal_vendi.core.checks import (
    check_band,
    check_choice,
    check_integer,
    check_order,
    check_positive,
)
from temporal_vendi.core.runtime import Runtime
from temporal_vendi.distances.default.distance import is_default
from temporal_vendi.distances.resolve import DistanceLike
from temporal_vendi.gak.blocks import select_backend
from temporal_vendi.metric.methods import METHODS
from temporal_vendi.metric.timing import TIMINGS

Embedding = Callable[[Any], Any]  # from an episode's T states to (T, d) features
PerEpisode = str | Sequence[Any] | np.ndarray | None  # a name, or a value for each episode


@dataclass(frozen=True, eq=False)
class Options:
    """As `score` documents them."""

    distance: DistanceLike = "auto"
    sigma: float | None = None
    band: float | None = 0.2
    q: float = 2
    successes_only: bool = False
    min_return: float | None = None
    include: str | Sequence[str] = ()
    encoder: Embedding | None = None
    timing: str | None = None
    method: str = "auto"
    seed: int = 0
    device: str = "cpu"
    threads: int | None = None
    progress: bool | None = None

    def __post_init__(self) -> None:
        if self.sigma is not None:
            check_positive("sigma", self.sigma)
        check_band(self.band)
        check_order(self.q)
        check_choice("timing", self.effective_timing, TIMINGS)
        check_choice("method", self.method, ("auto", *METHODS))
        if self.method in ("stream", "sample") and self.q != 2:
            raise ValueError(f'method "{self.method}" works only at q=2, not q={self.q}')
        check_integer("seed", self.seed, 0)
        select_backend(self.runtime.device)

    @classmethod
    def among(cls, arguments: dict[str, Any]) -> "Options":
        """Those of a call's arguments that are options."""
        return cls(**{k: v for k, v in arguments.items() if k in cls.__dataclass_fields__})

    @property
    def runtime(self) -> Runtime:
        return Runtime(self.device, self.threads, self.progress)

    @property
    def effective_timing(self) -> str:
        if self.timing is not None:
            return self.timing
        return "ignore" if is_default(self.distance) else "keep"

    @property
    def included(self) -> list[str]:
        return [self.include] if isinstance(self.include, str) else list(self.include)
