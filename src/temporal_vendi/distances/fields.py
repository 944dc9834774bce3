"""The arrays of a saved distance, checked before any compiled code sees them."""

from collections.abc import Mapping

import numpy as np

from temporal_vendi.core.limits import MAX_MAGNITUDE


class Fields:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = arrays
        self.sizes: dict[str, int] = {}  # by the name of an axis

    def get(
        self,
        name: str,
        axes: str,
        least: float = -MAX_MAGNITUDE,
        most: float = MAX_MAGNITUDE,
        above: float = -np.inf,
        whole: bool = False,
    ) -> np.ndarray:
        """`axes` names each axis. Equal names have equal sizes. Only one with ? may be empty."""
        array, named = self._arrays[name], axes.split()
        if array.dtype.kind not in ("iu" if whole else "biuf") or array.ndim != len(named):
            raise ValueError(f"its {name} holds {array.dtype} values of shape {array.shape}")
        for axis, size in zip(named, array.shape, strict=True):
            if self.sizes.setdefault(axis, size) != size or not (size or axis.endswith("?")):
                raise ValueError(f"its {name} has the shape {array.shape}, which does not fit")
        values = array.astype(np.float64)
        if not (fit := (values >= least) & (values <= most) & (values > above)).all():
            raise ValueError(f"{values[~fit].ravel()[0]} is not a possible value of its {name}")
        return array
