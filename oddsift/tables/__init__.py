"""Reading tables, the roles of their columns, features for detectors, and export."""

from typing import TYPE_CHECKING

from oddsift.detectors import lazy_exports

from .options import TextOptions
from .role import Role

if TYPE_CHECKING:
    from .column import Column
    from .convert import as_table
    from .export import write_table
    from .features import Preparation
    from .reading import read_table, sheet_names
    from .schema import Schema
    from .table import Table

__all__ = [
    "Column",
    "Preparation",
    "Role",
    "Schema",
    "Table",
    "TextOptions",
    "as_table",
    "read_table",
    "sheet_names",
    "write_table",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "Column": "column",
        "Preparation": "features",
        "Schema": "schema",
        "Table": "table",
        "as_table": "convert",
        "read_table": "reading",
        "sheet_names": "reading",
        "write_table": "export",
    },
)
