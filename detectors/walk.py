"""The kernel that sends rows down trees laid out as in `Trees`."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .arrays import Indices, Rows, Scores
from .jit import kernel

_TILE = 128
# Sweeping costs the same for any rows up to a tile, and grows with the nodes and the columns.
_SWEPT_FROM_ROWS, _SWEPT_SLOTS, _SWEPT_COLUMNS = 48, 256, 512


@intrinsic
def _sweep(typing: Any, panel: Any, splits: Any, start: Any, stop: Any, slots: Any) -> Any:
    """Apply `splits[start:stop]`, parents first, to all rows of a (d, 128) panel at once.

    A split holds a column, the bits of a cut, and two slots: rows above the cut move from the first
    to the second. This is LLVM vector code, since numba would not keep the slots in registers.
    """

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        panel, splits, slots = (
            context.make_array(signature.args[i])(context, builder, values[i]).data
            for i in (0, 1, 4)
        )
        int16, int32, int64 = (ir.IntType(bits) for bits in (16, 32, 64))

        def tile_of(kind: Any) -> Any:
            return ir.Constant(ir.VectorType(kind, _TILE), None)

        def spread(value: Any) -> Any:
            first = builder.insert_element(tile_of(value.type), value, int32(0))
            return builder.shuffle_vector(first, first, tile_of(int32))

        state = cgutils.alloca_once(builder, tile_of(int16).type)
        builder.store(tile_of(int16), state)
        with cgutils.for_range(builder, values[3], values[2]) as loop:
            split = builder.gep(splits, [builder.mul(loop.index, int64(4))])
            column, bits, left, right = (
                builder.load(builder.gep(split, [int64(i)])) for i in range(4)
            )
            address = builder.gep(panel, [builder.mul(builder.zext(column, int64), int64(_TILE))])
            pointer = builder.bitcast(address, tile_of(ir.FloatType()).type.as_pointer())
            cut = spread(builder.bitcast(bits, ir.FloatType()))
            above = builder.fcmp_ordered(">", builder.load(pointer, align=4), cut)
            now = builder.load(state)
            here = builder.icmp_unsigned("==", now, spread(builder.trunc(left, int16)))
            moved = spread(builder.trunc(right, int16))
            builder.store(builder.select(builder.and_(here, above), moved, now), state)
        builder.store(builder.load(state), builder.bitcast(slots, state.type), align=2)

    return types.void(panel, splits, types.int64, types.int64, slots), build


@kernel
def _list_splits(columns: Indices, cuts: Rows, splits: Indices, starts: Indices) -> None:
    """Write the splits that `_sweep` takes, and where those of each tree start."""
    n_trees, n_slots = cuts.shape
    starts[0] = count = 0
    for tree in range(n_trees):
        span = 2 * n_slots
        for node in range(1, n_slots):
            if node & (node - 1) == 0:
                span >>= 1
            cut, left = cuts[tree, node], node * span - n_slots
            if cut < np.inf:
                splits[count, 0] = columns[tree, node]
                splits[count, 1] = np.float32(cut).view(np.uint32)
                splits[count, 2], splits[count, 3] = left, left + (span >> 1)
                count += 1
        starts[tree + 1] = count


@kernel
def _walk(
    X: Rows,
    columns: Indices,
    cuts: Rows,
    values: Rows,
    sums: Scores,
    reached: Indices,
    splits: Indices,
    starts: Indices,
    panel: Rows,
    slots: Indices,
) -> None:
    """Sweeps the trees if `panel` has room, and otherwise steps down them."""
    n_trees, n_slots = cuts.shape
    for start in range(0, len(X), _TILE):
        rows = slice(start, start + _TILE)
        tile, tile_sums, tile_reached = X[rows], sums[rows], reached[rows]
        for column in range(len(panel)):
            for row in range(len(tile)):
                panel[column, row] = tile[row, column]
        for tree in range(n_trees):
            if len(panel):
                _sweep(panel, splits, starts[tree], starts[tree + 1], slots)
            else:
                # All rows take each step together, so that the processor overlaps their loads.
                for row in range(len(tile)):
                    slots[row] = 0
                level = np.uint64(1)
                while level < n_slots:
                    for row in range(len(tile)):
                        at = level + slots[row]
                        right = tile[row, columns[tree, at]] > cuts[tree, at]
                        slots[row] = 2 * slots[row] + right
                    level += level
            for row in range(len(tile_sums)):
                tile_sums[row] += values[tree, slots[row]]
            for row in range(len(tile_reached)):
                tile_reached[row, tree] = slots[row]


def walk(
    X: Rows, columns: Indices, cuts: Rows, values: Rows, sums: Scores, reached: Indices
) -> None:
    """Find the slot that each row reaches in each tree.

    Adds `values[tree, slot]` to `sums`, shape (n,), and writes the slots to `reached`, shape
    (n, n_trees). Either may be empty, and is then left out.
    """
    (n, width), (n_trees, n_slots) = X.shape, cuts.shape
    sweeping = n >= _SWEPT_FROM_ROWS and n_slots <= _SWEPT_SLOTS and width <= _SWEPT_COLUMNS
    splits, starts = np.empty((cuts.size * sweeping, 4), np.uint32), np.empty(n_trees + 1, np.int64)
    if sweeping:
        _list_splits(columns, cuts, splits, starts)
    panel, slots = np.empty((width * sweeping, _TILE), np.float32), np.empty(_TILE, np.uint16)
    _walk(X, columns, cuts, values, sums, reached, splits, starts, panel, slots)
