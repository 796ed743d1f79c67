"""Find anomalies in a table or stream, with a model that learns from every answer."""

from pathlib import Path
from typing import TYPE_CHECKING

# A wheel holds detectors/, components/ and assets/ inside this package; a checkout, beside it.
if not (Path(__file__).parent / "detectors").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

from oddsift.detectors import lazy_exports

if TYPE_CHECKING:
    from .errors import InputError
    from .experiments import load_results, simulate
    from .experiments.comparison import compare
    from .labels import Label
    from .review import Query, Review
    from .tables import Table, read_table

__all__ = [
    "InputError",
    "Label",
    "Query",
    "Review",
    "Table",
    "compare",
    "load_results",
    "read_table",
    "simulate",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "InputError": "errors",
        "Label": "labels",
        "Query": "review",
        "Review": "review",
        "Table": "tables",
        "compare": "experiments.comparison",
        "load_results": "experiments",
        "read_table": "tables",
        "simulate": "experiments",
    },
)
