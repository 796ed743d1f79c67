"""The files that are read and written. The web process imports this, so it needs no library."""

from oddsift.errors import InputError

MAX_BYTES = 2**30
MAX_ROWS = 10_000_000
MAX_COLUMNS = 5_000

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".jsonl", ".ndjson", ".json")
ARCHIVES = (".gz", ".zip")
ARRAYS = (".mat", ".npz", ".npy")
SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOKS, ".parquet", *JSON, *ARRAYS, *ARCHIVES)
SAVED_SUFFIX = ".oddsift"
EXPORT_FORMATS = ("csv", "xlsx", "parquet")

_INSTEAD = "Split it into smaller files, or pass it through `oddsift stream`, which has no limit."


def check_size(n_bytes: int) -> None:
    """Refuse a file of this size, if it is over the limit."""
    if n_bytes > MAX_BYTES:
        raise InputError(
            f"The file holds {_size(n_bytes)} of data, over the limit of {_size(MAX_BYTES)}. "
            + _INSTEAD
        )


def check_unpacked(n_bytes: int) -> None:
    """Refuse a file that unpacks to at least this size, if that is over the limit."""
    if n_bytes > MAX_BYTES:
        raise InputError(f"Unpacked, it is over the limit of {_size(MAX_BYTES)}. {_INSTEAD}")


def check_shape(n_rows: int, n_columns: int) -> None:
    """Refuse a table with too many rows or columns."""
    if n_rows > MAX_ROWS:
        raise InputError(f"The table has more rows than the limit of {MAX_ROWS:,}. {_INSTEAD}")
    if n_columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {n_columns:,} columns, over the limit of {MAX_COLUMNS:,}. "
            "Keep the columns that matter, and check that each row is one record."
        )


def check_cells(n_rows: int, n_columns: int) -> None:
    """Refuse by its shape a table that is stored sparse or packed: a cell unpacks to 8 bytes."""
    check_shape(n_rows, n_columns)
    check_unpacked(8 * n_rows * n_columns)


def _size(n_bytes: int) -> str:
    return f"{n_bytes / 2**30:.4g} GiB" if n_bytes >= 2**30 else f"{n_bytes / 2**20:.4g} MiB"
