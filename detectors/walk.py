"""The kernel that sends rows down trees laid out as in `Trees`."""

from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .arrays import Indices, Rows, Scores
from .jit import kernel
from .vectors import MASK, each_step, item, repeated, unpack

_TILE = 128
# Sweeping costs the same for any rows up to a tile, and grows with a tree's splits and the columns.
_SWEPT_FROM_ROWS, _SWEPT_SLOTS, _SWEPT_SPLITS, _SWEPT_COLUMNS = 48, 256, 144, 512
_NOTHING, _NO_PANEL = np.empty(0, np.intp), np.empty((0, _TILE), np.float32)


@cache
def _moves(n_slots: int) -> Indices:
    """For each node, the leftmost slot beneath its left child and beneath its right one.

    Each stands in all four bytes of its word, since a word is quicker to spread than a byte.
    """
    children = np.arange(2 * n_slots).reshape(-1, 2)
    slots = children * (2 * n_slots >> np.frexp(children)[1]) - n_slots
    return slots.astype(np.uint32) * np.uint32(0x01010101)


@intrinsic
def _sweep(
    typing: Any, panel: Any, columns: Any, cuts: Any, splits: Any, moves: Any, slots: Any
) -> Any:
    """Apply a tree's splits, parents first, to all rows of a (d, 128) panel at once.

    `splits` are places in the flattened `columns` and `cuts`. Rows above a cut move from one slot
    to another. This is LLVM vector code, since numba would not keep the slots in registers.
    """

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        panel, columns, cuts, splits, moves, slots = unpack(context, builder, signature, values)
        bytes_, floats = ir.VectorType(ir.IntType(8), _TILE), ir.VectorType(ir.FloatType(), _TILE)
        state = cgutils.alloca_once_value(builder, bytes_(None))
        last_node = builder.sub(builder.extract_value(cuts.shape, 1), MASK(1))
        with each_step(builder, splits.nitems) as step:
            split = item(builder, splits, step)
            move = builder.mul(builder.and_(split, last_node), MASK(2))
            words = (item(builder, moves, builder.add(move, MASK(side))) for side in (0, 1))
            left, right = (builder.bitcast(repeated(builder, w, _TILE // 4), bytes_) for w in words)
            column = builder.zext(item(builder, columns, split), MASK)
            address = builder.gep(builder.bitcast(panel.data, floats.as_pointer()), [column])
            cut = repeated(builder, item(builder, cuts, split), _TILE)
            above = builder.fcmp_ordered(">", builder.load(address, align=4), cut)
            now = builder.load(state)
            moving = builder.and_(builder.icmp_unsigned("==", now, left), above)
            builder.store(builder.select(moving, right, now), state)
        reached = builder.zext(builder.load(state), ir.VectorType(ir.IntType(16), _TILE))
        builder.store(reached, builder.bitcast(slots.data, reached.type.as_pointer()), align=2)

    return types.void(panel, columns, cuts, splits, moves, slots), build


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
    moves: Indices,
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
                _sweep(panel, columns, cuts, splits[starts[tree] : starts[tree + 1]], moves, slots)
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
    splits, starts, panel = _NOTHING, _NOTHING, _NO_PANEL
    if n >= _SWEPT_FROM_ROWS and n_slots <= _SWEPT_SLOTS and width <= _SWEPT_COLUMNS:
        splits = np.flatnonzero(cuts < np.inf)
    if 0 < len(splits) <= _SWEPT_SPLITS * n_trees:
        starts = splits.searchsorted(np.arange(n_trees + 1) * n_slots)
        panel = np.empty((width, _TILE), np.float32)
    slots = np.empty(_TILE, np.uint16)
    _walk(X, columns, cuts, values, sums, reached, splits, starts, _moves(n_slots), panel, slots)
