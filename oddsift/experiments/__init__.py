"""Reviews that an oracle answers, and what is measured of them."""

from typing import TYPE_CHECKING

from oddsift.detectors import lazy_exports

from .design import METRICS, Experiment
from .results import load_results, save_results

if TYPE_CHECKING:
    from .grid import plan_grid, run_grid, run_job
    from .run import simulate

__all__ = [
    "METRICS",
    "Experiment",
    "load_results",
    "plan_grid",
    "run_grid",
    "run_job",
    "save_results",
    "simulate",
]

__getattr__ = lazy_exports(
    __name__, {"plan_grid": "grid", "run_grid": "grid", "run_job": "grid", "simulate": "run"}
)
