"""JSON messages as rows."""

import json
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from ..tables.grids import flattened, grid_of
from .source import Delivery

MOST_FIELDS = 1000


def read_messages(messages: Iterable[bytes], into: Delivery, encoding: str = "utf-8") -> None:
    """Each message is a record, a list of records, or a bare number, which is called `value`."""
    records: list[Mapping[str, Any]] = []
    for message in messages:
        try:
            parsed = json.loads(message.decode(encoding))
        except (ValueError, RecursionError):
            into.reject(message, "is not valid JSON")
            continue
        if type(parsed) in (int, float):
            parsed = {"value": parsed}
        for item in parsed if type(parsed) is list else (parsed,):
            if type(item) is not dict or not item:
                into.reject(message, "is not a record with named fields")
            elif len(record := flattened(item)) > MOST_FIELDS:
                into.reject(message, f"has more than {MOST_FIELDS:,} fields")
            else:
                records.append(record)
    if not records:
        return
    shapes = dict.fromkeys(map(tuple, records))
    # Records that each bring a field of their own must not make a square of blanks.
    keys = list(islice({key: None for shape in shapes for key in shape}, MOST_FIELDS))
    into.absent |= set(keys).difference(set(keys).intersection(*shapes))
    into.parts.append(grid_of(keys, [[record.get(key) for record in records] for key in keys]))
