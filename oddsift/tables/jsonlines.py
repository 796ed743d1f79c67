"""JSON Lines, and JSON that is one list of records."""

import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa

from oddsift.detectors import report_progress
from oddsift.errors import InputError

from . import wording
from .decoding import as_utf8
from .grids import flattened, grid_of, stacked, unique_names
from .inference import Sheet
from .limits import check_cells
from .options import TextOptions

# Records take many times the memory of their columns, so only this many exist at once.
_BATCH = 20_000
_EXPECTED = 'Give one record on each line, such as {"amount": 12.5}, or one list of them.'


def read_json(content: memoryview, options: TextOptions) -> Sheet:
    content, notes = as_utf8(content, options.encoding)
    data = bytes(content)
    records = _listed(data) if re.match(rb"\s*\[\s*[{\]]", data) else _lines(data)
    keys: dict[str, None] = {}
    parts: list[pa.Table] = []
    while batch := list(map(flattened, islice(records, _BATCH))):
        keys |= dict.fromkeys(key for record in batch for key in record)
        check_cells(sum(map(len, parts)) + len(batch), len(keys))
        parts.append(grid_of(list(keys), [[record.get(key) for record in batch] for key in keys]))
    if not parts:
        raise InputError("The file is empty: it holds no records.")
    # A key that first appears late is blank in the batches before it.
    names = unique_names(keys)
    grids = [
        pa.table(part.columns + [pa.nulls(len(part))] * (len(names) - part.num_columns), names)
        for part in parts
    ]
    return Sheet(stacked(grids), notes)


def _listed(data: bytes) -> Iterator[dict[str, Any]]:
    for count, record in enumerate(_parsed(data.decode(), 1, last=True), 1):
        yield _record(record, f"Item {count:,} of the list")


def _lines(data: bytes) -> Iterator[dict[str, Any]]:
    source = io.BytesIO(data)
    file = io.TextIOWrapper(source, encoding="utf-8")
    for number, line in enumerate(file, 1):
        if number % _BATCH == 0:
            report_progress(source.tell() / len(data))
        if not line.isspace():
            record = _parsed(line.rstrip(), number, last=not line.endswith("\n"))
            yield record if type(record) is dict else _record(record, f"Line {number:,}")


def _parsed(text: str, line: int, last: bool) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if last and not text.rstrip().endswith(("}", "]")) and text.lstrip().startswith(("{", "[")):
            raise InputError(
                f"The file looks truncated: it stops at {wording.quoted(text[-38:].strip())}. "
                "Save or download it again, or delete that record."
            ) from None
        near = text[max(0, error.pos - 20) : error.pos + 18].strip()
        raise InputError(
            f"Line {line + error.lineno - 1:,} is not valid JSON at {wording.quoted(near)}. "
            + _EXPECTED
        ) from None
    except (RecursionError, ValueError):
        raise InputError(f"Line {line:,} is nested too deeply or has too long a number.") from None


def _record(value: Any, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{where} is not a record with named fields. {_EXPECTED}")
    return value
