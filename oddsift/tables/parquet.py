"""Parquet files. Their columns keep their types."""

import pyarrow as pa
import pyarrow.compute as pc

from oddsift.errors import InputError

from .grids import grid_from_arrow
from .inference import Sheet
from .limits import check_cells, check_unpacked
from .unpacking import damaged


def read_parquet(data: bytes) -> Sheet:
    import pyarrow.parquet as pq

    try:
        about = pq.read_metadata(pa.BufferReader(data))
        check_cells(about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        check_unpacked(sum(group.total_byte_size for group in groups))
        # Repeated text is stored once, so it stays that way until its full size is known.
        leaves = [about.schema.column(at).path for at in range(about.num_columns)]
        grid = pq.ParquetFile(pa.BufferReader(data), read_dictionary=leaves).read()
        check_unpacked(sum(_size(chunk) for cells in grid.columns for chunk in cells.chunks))
        return Sheet(grid_from_arrow(grid))
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise damaged("a Parquet") from error


def _size(cells: pa.Array) -> int:
    """Bytes, with each repeat of a value written out."""
    if pa.types.is_struct(cells.type):
        return sum(map(_size, cells.flatten()))
    if pa.types.is_nested(cells.type):
        return _size(cells.values)
    if pa.types.is_dictionary(cells.type):
        return int(pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0)
    return int(cells.nbytes)
