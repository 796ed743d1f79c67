"""Nearest neighbours from all pairs of rows, for tables in which a tree rules out little.

Each pair is met once and serves both rows. Products of float32 sketches give a lower bound on its
squared distance, and each row lists the few rows of lowest bound. Those are then measured exactly.
If the k-th of them is nearer than any row off the list can be, the answer is proven.
"""

from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .arrays import Indices, Rows
from .blocks import in_blocks, progress_at
from .jit import greater, kernel
from .kdtree import LANES, KDTree
from .vectors import MASK, Vectors, aligned_panels, first_lane, unpack

SPARE = 4
"""How many rows a list holds beyond k."""
_STRIP = 16
# Two blocks of this many values stay in the processor's second cache.
_BLOCK_VALUES = 2**16
_FEWEST_BLOCKS = 32


def blur(width: int) -> float:
    """A bound on the error of |a|² + |b|² - 2ab in float32, as a share of |a|² + |b|²."""
    return 1e-7 * (width + 10)


@intrinsic
def _tile(
    typing: Any, strips: Any, norms: Any, limits: Any, a: Any, b: Any, bounds: Any, hits: Any
) -> Any:
    """Write the 16 x 16 `bounds` of strips a and b, and 256 bits: those within either's limit."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        strips, norms, limits, a, b, bounds, hits = unpack(context, builder, signature, values)
        vectors, int16 = Vectors(context, builder, _STRIP), ir.IntType(_STRIP)
        width = builder.extract_value(strips.shape, 1)
        hits = builder.bitcast(hits.data, int16.as_pointer())

        def lane_of(row: Any, lane: int) -> Any:
            return builder.add(builder.mul(row, MASK(_STRIP)), MASK(lane))

        # As many lanes of strip a at once as leave their sums in registers.
        for lanes in np.array_split(np.arange(_STRIP), 2 if vectors.roomy else 3):
            sums = {int(lane): vectors.variable() for lane in lanes}
            with vectors.each_column(width) as column:
                ours, theirs = (builder.add(builder.mul(at, width), column) for at in (a, b))
                others = vectors.load(strips, theirs, MASK(0))
                for lane, total in sums.items():
                    vectors.add_product(total, others, vectors.spread(strips, lane_of(ours, lane)))
            for lane, total in sums.items():
                dot, at = builder.load(total), lane_of(a, lane)
                lengths = builder.fadd(vectors.load(norms, b, MASK(0)), vectors.spread(norms, at))
                bound = builder.fsub(lengths, builder.fadd(dot, dot))
                vectors.store(bound, bounds, MASK(lane), MASK(0))
                mine, theirs = vectors.spread(limits, at), vectors.load(limits, b, MASK(0))
                limit = vectors.choose(">", mine, theirs)
                near = builder.bitcast(builder.fcmp_ordered("<", bound, limit), int16)
                builder.store(near, builder.gep(hits, [MASK(lane)]))

    return types.void(strips, norms, limits, types.int64, types.int64, bounds, hits), build


@kernel
def _meet(
    strips: Rows,
    norms: Rows,
    limits: Rows,
    ours: Indices,
    theirs: Indices,
    lows: Rows,
    listed: Indices,
    bounds: Rows,
    hits: Indices,
) -> None:
    """Let the strips in the range `ours` meet the later ones in `theirs`.

    Each row keeps its lowest bounds in order in `lows`, the last of them in `limits`, and whose
    they are in `listed`. `bounds` and `hits` are room for `_tile`.
    """
    one, end = np.uint64(1), np.uint64(lows.shape[1] - 1)
    for a in range(ours[0], ours[1]):
        for b in range(greater(a, theirs[0]), theirs[1]):
            _tile(strips, norms, limits, a, b, bounds, hits)
            for word in range(4):
                bits = hits[word]
                while bits:
                    at = 64 * word + first_lane(bits)
                    bits &= bits - 1
                    bound = bounds[at]
                    row, other = (
                        np.uint64(a * _STRIP + (at >> 4)),
                        np.uint64(b * _STRIP + (at & 15)),
                    )
                    for _ in range(2 * (row < other)):
                        if bound < limits[row]:
                            place = end
                            while place and bound < lows[row, place - one]:
                                lows[row, place] = lows[row, place - one]
                                listed[row, place] = listed[row, place - one]
                                place -= one
                            lows[row, place], listed[row, place] = bound, other
                            limits[row] = lows[row, end]
                        row, other = other, row


@kernel(fastmath={"reassoc", "contract"})
def _measure(rows: Rows, start: int, listed: Indices, squares: Rows) -> None:
    for at in range(len(listed)):
        for place in range(listed.shape[1]):
            row, other, square = np.uint64(start + at), listed[at, place], 0.0
            for column in range(rows.shape[1]):
                gap = rows[row, column] - rows[other, column]
                square += gap * gap
            squares[at, place] = square


def all_pairs(tree: KDTree, distances: Rows, neighbors: Indices) -> Indices:
    """Write each row's nearest others, (n, k) by id. Returns the places in `tree` left unproven."""
    (n, width), k, parts = tree.rows.shape, distances.shape[1], LANES // _STRIP
    strips = aligned_panels(len(tree.panels) * parts, width, _STRIP)
    quarters = tree.panels.reshape(-1, width, parts, _STRIP).transpose(0, 2, 1, 3)
    strips.reshape(quarters.shape)[:] = quarters
    lengths = np.einsum("ijk,ijk->ik", strips, strips, dtype=np.float64).ravel()
    if lengths[:n].max() > 1e36:
        return np.arange(n)
    # Padding is NaN, and so within no limit.
    norms = (lengths * (1 - blur(width))).astype(np.float32)
    limits = np.full(len(norms), np.inf, np.float32)
    lows, listed = np.full((n, k + SPARE), np.inf, np.float32), np.zeros((n, k + SPARE), np.uint32)
    size = max(8, min(len(strips) // _FEWEST_BLOCKS, _BLOCK_VALUES // (width * _STRIP)))
    edges = np.append(np.arange(0, len(strips), size), len(strips))
    count = len(edges) - 1

    def meet(pairs: list[tuple[int, int]], start: int, stop: int) -> None:
        room = np.empty(_STRIP * _STRIP, np.float32), np.empty(4, np.int64)
        for a, b in pairs[start:stop]:
            _meet(strips, norms, limits, edges[a : a + 2], edges[b : b + 2], lows, listed, *room)

    # No block appears twice in a round, so threads never share a list. Blocks that are close in
    # the tree meet first, which soon makes the limits tight.
    rounds = [(gap, odd) for gap in range(count) for odd in range(2 if gap else 1)]
    efforts = np.cumsum([count - gap for gap, _ in rounds])
    for (gap, odd), effort in zip(rounds, efforts, strict=True):
        pairs = [(a, a + gap) for a in range(count - gap) if not gap or a // gap % 2 == odd]
        with progress_at(effort / efforts[-1]):
            in_blocks(partial(meet, pairs), len(pairs), 1 + len(pairs) // 12)
    proven = np.empty(n, bool)

    def finish(start: int, stop: int) -> None:
        squares, ids = np.empty((stop - start, k + SPARE)), tree.ids[listed[start:stop]]
        _measure(tree.rows, start, listed[start:stop], squares)
        order = np.lexsort((ids, squares))[:, :k]
        squares = np.take_along_axis(squares, order, 1)
        # The small term covers products that underflow.
        proven[start:stop] = squares[:, -1] + 1e-30 < limits[start:stop]
        distances[tree.ids[start:stop]] = np.sqrt(squares)
        neighbors[tree.ids[start:stop]] = np.take_along_axis(ids, order, 1)

    with progress_at(1):
        in_blocks(finish, n, 1024)
    return np.flatnonzero(~proven)
