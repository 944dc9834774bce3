"""What each part of the default earns: the counting benchmark, with one part taken out at a time.

python benchmarks/ablation.py               on sets that it generates, and publishes the table
python benchmarks/ablation.py FOLDER        on a folder of labelled npz files, and prints it
"""

import common  # noqa: F401, as it sets the threads before numpy loads

# isort: split
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from counting import METHODS, Method, command_line, means, measure

from temporal_vendi.distances.default import chart, windows
from temporal_vendi.modes import grouping, separation

DRAWS = 3


def without_view(number: int) -> Callable[..., np.ndarray]:
    return lambda views, test: separation.cluster(views[:number] + views[number + 1 :], test)


# A module, a name in it, and what stands in for it.
OF_THE_DESCRIPTION: dict[str, tuple[Any, str, Any]] = {
    "nothing": (windows, "TICKS", windows.TICKS),
    "patterns": (windows, "_PATTERN_GAIN", 0),
    "the leash": (windows, "_LEASH", 0.0),
    "noise weights": (chart, "signal_shares", lambda own: np.ones(own.states.shape[1])),
    "velocity weights": (chart, "velocities", lambda own: np.zeros(own.states.shape[1], bool)),
}
OF_THE_MODES: dict[str, tuple[Any, str, Any]] = {
    "the whole pattern's view": (grouping, "cluster", without_view(1)),
    "the path's view": (grouping, "cluster", without_view(2)),
    "the end's view": (grouping, "cluster", without_view(3)),
    "the term for few episodes": (separation, "_FEW", 0),
    "the term for a small group": (separation, "_SMALL", 0),
    "the term for a line": (separation, "_ON_A_LINE", 0),
    "the term for a minor part": (separation, "_MINOR", 0),
    "the sideways spread": (separation, "_SIDEWAYS", 0),
    "the facing members": (separation, "_NEAREST", 1e6),
}


def main() -> None:
    sets, seed, output = command_line(__doc__)
    default, tables = METHODS["default"], []
    unranked = Method(default.alone, None)  # the score does not rest on the modes
    for method, parts in (default, OF_THE_DESCRIPTION), (unranked, OF_THE_MODES):
        for name, part in parts.items():
            with patch.object(*part):
                tables.append(measure(sets, seed, {name: method}, DRAWS))
    output("ablation", means(pd.concat(tables).rename(columns={"method": "without"}), "without"))


if __name__ == "__main__":
    main()
