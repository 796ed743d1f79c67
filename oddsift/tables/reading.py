"""Opening a file as a table. Each format's reader is imported when a file needs it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from mmap import ACCESS_READ, mmap
from os import PathLike
from pathlib import Path

from oddsift.detectors import report_progress
from oddsift.errors import InputError

from .delimited import read_delimited
from .inference import Sheet, infer_table
from .limits import ARCHIVES, ARRAYS, JSON, WORKBOOKS, check_size
from .options import TextOptions
from .role import Role
from .table import Table

_MAPPED = 2**25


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
    sheet: str | None = None,
    fewest_rows: int = 2,
) -> Table:
    """Read delimited text, a workbook, Parquet, JSON Lines or arrays, and infer column roles.

    `name` is the user's name for the file when `path` is a stored copy; it gives the format and
    appears in errors. `label`, `ignore` and `roles` overrule inferred roles, and `anomaly` is the
    known label's value for an anomaly. The other options settle what a file leaves open.
    Raises InputError, naming the cause, for any file that cannot be used.
    """
    name = name or Path(path).name
    options = TextOptions(encoding, separator, header, decimal, day_first, sheet)
    with _naming(name):
        # The file's bytes are freed when `_read` returns, before numbers take their room.
        found = _read(Path(path), name, options)
        report_progress(0, "Reading the columns")
        table = infer_table(found, options) if isinstance(found, Sheet) else found
        if fewest_rows and not len(table):
            raise InputError("The file has no rows of data.")
        if len(table) < fewest_rows:
            raise InputError(
                "The file has only one row of data. "
                "A row can only be odd beside others, so at least two are needed."
            )

    chosen = {table.schema.find(column): role for column, role in (roles or {}).items()}
    for column in [ignore] if isinstance(ignore, str) else ignore:
        chosen[table.schema.find(column)] = Role.IGNORE
    if label is not None:
        chosen[table.schema.find(label)] = Role.LABEL
    if anomaly is not None and Role.LABEL not in chosen.values():
        if table.schema.label is None:
            raise InputError(f"No column of {name} is a known label. Say which one is.")
        chosen.setdefault(table.schema.label.name, Role.LABEL)
    if chosen:
        table = table.with_roles(chosen, anomaly=None if anomaly is None else str(anomaly))
    return table


def sheet_names(path: str | PathLike[str], name: str | None = None) -> list[str]:
    """The sheets of a workbook, in order; none for a format without sheets."""
    name = name or Path(path).name
    if _suffix(name) not in (*WORKBOOKS, *ARCHIVES):
        return []
    if _suffix(name) == ".gz" and _suffix(name[:-3]) not in WORKBOOKS:
        return []
    from .workbooks import list_sheets

    with _naming(name):
        data, suffix = _content(Path(path), name)
        return list_sheets(bytes(data)) if suffix in WORKBOOKS else []


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot read {name}. {error}") from error
    except OSError as error:
        raise InputError(f"Cannot read {name}. {error.strerror or error}.") from error


def _suffix(name: str) -> str:
    return Path(name).suffix.lower()


def _content(path: Path, name: str) -> tuple[memoryview, str]:
    """The file's bytes, unpacked, and the suffix that gives their format."""
    size = path.stat().st_size
    check_size(size)
    if not (path.is_file() or path.is_dir()):
        raise InputError("It is a pipe or a device. Save it to a file, or use `oddsift stream`.")
    with path.open("rb") as file:
        # Copying a large file into fresh memory takes half as long as parsing it.
        large = size > _MAPPED
        data = memoryview(mmap(file.fileno(), 0, access=ACCESS_READ) if large else file.read())
    if data and _suffix(name) in ARCHIVES:
        from .unpacking import unpacked

        content, name = unpacked(bytes(data), name)
        data = memoryview(content)
    if not data:
        raise InputError("The file is empty.")
    return data, _suffix(name)


def _read(path: Path, name: str, options: TextOptions) -> Sheet | Table:
    data, suffix = _content(path, name)
    if options.sheet and suffix not in WORKBOOKS:
        raise InputError("Only a workbook has sheets. Leave the sheet unset.")
    if suffix in JSON:
        from .jsonlines import read_json

        return read_json(data, options)
    if suffix not in (*WORKBOOKS, *ARRAYS, ".parquet"):
        return read_delimited(data, options)
    content = bytes(data)
    del data
    if suffix in WORKBOOKS:
        from .workbooks import read_workbook

        return read_workbook(content, options)
    if suffix in ARRAYS:
        from .arrays import READERS

        return READERS[suffix](content)
    from .parquet import read_parquet

    return read_parquet(content)
