"""The npz file that `Rollouts.save` writes."""

import numpy as np

from temporal_vendi.core.rollouts import Rollouts, hashable
from temporal_vendi.core.storage import check_version
from temporal_vendi.io.formats.buffers import played
from temporal_vendi.io.layout.arrays import from_arrays
from temporal_vendi.io.layout.entries import read_states
from temporal_vendi.io.request import Request
from temporal_vendi.io.views import Arrays, small


def from_stored(arrays: Arrays, request: Request) -> Rollouts:
    """Named arrays, whether this library stored them or another."""
    if not {"format_version", "kind"} <= arrays.keys():
        return from_arrays(played(arrays, request), request)
    if (kind := str(arrays["kind"][()])) not in ("rollouts", "selection"):
        raise ValueError(f"it is a {kind} that temporal-vendi saved for itself, and not episodes")
    check_version("it", int(arrays["format_version"][()]))
    if request.key or request.columns:
        raise ValueError("it holds one state, with no keys or columns: choose with --dims")
    request.reasons.append("it was saved by temporal-vendi")
    request.is_reviewed = True

    def whole(name: str) -> np.ndarray:
        return small(arrays[name]) if name in arrays else np.empty(0)

    def divided(name: str, values: np.ndarray) -> list[np.ndarray]:
        lengths = whole(f"{name}_lengths").astype(np.int64)
        if lengths.sum() != len(values) or (lengths < 0).any():
            raise ValueError(f"it is damaged: the lengths do not fit the {name}")
        return np.split(values, np.cumsum(lengths)[:-1]) if len(lengths) else []

    is_text = arrays["observations"].dtype.kind == "U"
    states = whole("observations") if is_text else read_states(arrays, ["observations"], request)[0]
    names = whole("labels").tolist()
    rollouts = Rollouts(
        divided("observations", states),
        str(arrays["state"][()]).removesuffix(", as state ids") + request.dims_text,
        actions=divided("actions", whole("actions")),
        rewards=divided("rewards", whole("rewards")),
        returns=whole("returns"),
        success=whole("success").tolist(),
        labels={name: hashable(whole(f"label_{k}")) for k, name in enumerate(names)},
    )
    for name in (name for name in ("columns", "dims") if len(whole(name))):
        setattr(rollouts, name, request.kept(whole(name)).tolist())
    rollouts.ids = whole("ids").tolist()
    request.warnings += whole("warnings").tolist()
    return rollouts
