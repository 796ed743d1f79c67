"""Opening a file as a table, whatever its format."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from oddsift.errors import InputError

from . import wording
from .arrays import read_mat, read_npz
from .delimited import read_delimited
from .giveaways import with_giveaways
from .limits import SUFFIXES, check_size
from .options import TextOptions
from .role import Role
from .table import Table

# Formats that carry their own types. Every other name is taken for delimited text.
_READERS = {".mat": read_mat, ".npz": read_npz}
_NOT_READ = {".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".ndjson", ".gz", ".zip"}


def read_table(
    path: str | PathLike[str],
    *,
    name: str | None = None,
    label: str | None = None,
    ignore: Iterable[str] = (),
    roles: Mapping[str, Role | str] | None = None,
    anomaly: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
) -> Table:
    """Read delimited text, .mat or .npz, and infer the role of each column.

    `name` is the user's name for the file when `path` is a stored copy; it gives the format and
    appears in errors. `label`, `ignore` and `roles` overrule inferred roles, and `anomaly` is the
    known label's value for an anomaly. The other options settle what a text file leaves open.
    Raises InputError, naming the cause, for any file that cannot be used.
    """
    path = Path(path)
    name = name or path.name
    options = TextOptions(encoding, separator, header, decimal, day_first)
    try:
        table = _read(path, Path(name).suffix.lower(), options)
    except InputError as error:
        raise InputError(f"Cannot read {name}. {error}") from error
    except OSError as error:
        raise InputError(f"Cannot read {name}. {error.strerror or error}.") from error

    chosen = {table.schema.find(column): role for column, role in (roles or {}).items()}
    for column in [ignore] if isinstance(ignore, str) else ignore:
        chosen[table.schema.find(column)] = Role.IGNORE
    if label is not None:
        chosen[table.schema.find(label)] = Role.LABEL
    if anomaly is not None and Role.LABEL not in chosen.values():
        if table.schema.label is None:
            raise InputError(f"No column of {name} is a known label. Name one with `label`.")
        chosen[table.schema.label.name] = Role.LABEL
    if chosen:
        table = table.with_roles(chosen, anomaly=None if anomaly is None else str(anomaly))
    return with_giveaways(table)


def _read(path: Path, suffix: str, options: TextOptions) -> Table:
    size = path.stat().st_size
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError("It is a pipe or a device. Save it to a file, or use `oddsift stream`.")
    check_size(size)
    if not size:
        raise InputError("The file is empty.")
    if suffix in _NOT_READ:
        raise InputError(
            f"{suffix} files are not read, only {wording.listed(SUFFIXES)}. Save it as CSV."
        )
    table = _READERS[suffix](path) if suffix in _READERS else read_delimited(path, options)
    if len(table) < 2:
        raise InputError(
            f"The file has {'only one row' if len(table) else 'no rows'} of data. "
            "A row can only be odd beside others, so at least two are needed."
        )
    return table
