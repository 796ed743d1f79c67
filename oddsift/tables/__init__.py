"""Reading tables, the roles of their columns, features for detectors, and export."""

from typing import TYPE_CHECKING

from oddsift.detectors import lazy_exports

from .role import Role

if TYPE_CHECKING:
    from .column import Column
    from .convert import as_table
    from .export import write_table
    from .features import Preparation
    from .reading import read_table
    from .table import Table

__all__ = ["Column", "Preparation", "Role", "Table", "as_table", "read_table", "write_table"]

__getattr__ = lazy_exports(
    __name__,
    {
        "Column": "column",
        "Preparation": "features",
        "Table": "table",
        "as_table": "convert",
        "read_table": "reading",
        "write_table": "export",
    },
)
