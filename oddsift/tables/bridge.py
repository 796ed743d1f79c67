"""Values into and out of Arrow, by way of their buffers.

`pa.array`, `to_numpy` and every Python value handed to a compute function make Arrow import
pandas, which takes longer than reading most files. The way from a text file to its export uses
these functions instead, and a test holds it to that.
"""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

NO_TEXT = pa.nulls(1, pa.string())[0]


def strings(texts: Iterable[str]) -> pa.Array:
    encoded = [text.encode(errors="replace") for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


@lru_cache(maxsize=64)
def string(text: str) -> pa.Scalar:
    return strings([text])[0]


def from_numpy(values: np.ndarray) -> pa.Array:
    """A 1-D array in Arrow, sharing its memory where it can."""
    if values.dtype.kind == "b":
        return from_numpy(values.view(np.uint8)).cast(pa.bool_())
    if values.dtype.kind not in "iuf":
        return pa.array(values)
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def to_numpy(values: pa.Array | pa.ChunkedArray, null: float = np.nan) -> np.ndarray:
    """Numbers, with `null` for each missing one, or truth values, with False. Read-only."""
    if isinstance(values, pa.ChunkedArray):
        parts = values.chunks or [pa.nulls(0, values.type)]
        values = parts[0] if len(parts) == 1 else pa.concat_arrays(parts)
    if values.type == pa.bool_():
        return to_numpy(values.cast(pa.uint8()), 0).view(bool)
    if values.null_count:
        values = pc.coalesce(values, from_numpy(np.array([null]))[0].cast(values.type))
    return np.from_dlpack(values)


def edge_bytes(text: pa.Array, last: bool) -> np.ndarray:
    """The first or the last byte of each cell of a string array; 0 only for an empty cell."""
    _, offsets, data = text.buffers()
    if not data:
        return np.zeros(len(text), np.uint8)
    ends = np.frombuffer(offsets, np.int32)[text.offset : text.offset + len(text) + 1]
    found = np.frombuffer(data, np.uint8).take(ends[1:] - 1 if last else ends[:-1], mode="clip")
    return np.maximum(found, 1) * (ends[1:] > ends[:-1])


def raw_bytes(text: pa.Array) -> memoryview:
    """The cells of a string array end to end, without copying."""
    _, offsets, data = text.buffers()
    ends = np.frombuffer(offsets, np.int32)
    return memoryview(data or b"")[ends[text.offset] : ends[text.offset + len(text)]]
