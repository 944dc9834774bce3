"""The Temporal Vendi Score: how many really different things an agent does."""

from temporal_vendi.calibration import Calibration, calibrate
from temporal_vendi.comparison import Comparison, compare
from temporal_vendi.distances.auto import AutoDistance
from temporal_vendi.distances.base import Distance
from temporal_vendi.distances.coarse import ClusteredDistance
from temporal_vendi.distances.files import load_distance, save_distance
from temporal_vendi.distances.graph import GraphDistance
from temporal_vendi.distances.grid import GridDistance
from temporal_vendi.distances.quasimetric import Quasimetric
from temporal_vendi.io.load import load
from temporal_vendi.live import collect
from temporal_vendi.modes import Mode
from temporal_vendi.report import write_report
from temporal_vendi.result import Result
from temporal_vendi.scoring import log_gak, score
from temporal_vendi.spectrum import vendi

__all__ = [
    "AutoDistance",
    "Calibration",
    "ClusteredDistance",
    "Comparison",
    "Distance",
    "GraphDistance",
    "GridDistance",
    "Mode",
    "Quasimetric",
    "Result",
    "calibrate",
    "collect",
    "compare",
    "load",
    "load_distance",
    "log_gak",
    "save_distance",
    "score",
    "vendi",
    "write_report",
]
