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
from .shortlists import enlist, shortlists
from .vectors import MASK, Vectors, aligned, choose, each_step, first_lane, unpack

SPARE = 4
"""How many rows a list holds beyond k, at least."""
_STRIP = 16
# A block of up to twice this many values stays in the processor's second cache.
_BLOCK_VALUES = 2**16
# Smaller tables are cut into blocks too, for threads to share.
_FEWEST_STRIPS, _ENOUGH_BLOCKS = 24, 32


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
            with each_step(builder, width) as column:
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
                limit = choose(builder, ">", mine, theirs)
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
                            enlist(lows, listed, row, bound, other)
                            limits[row] = lows[row, -1]
                        row, other = other, row


@kernel(fastmath={"reassoc", "contract"})
def _measure(
    rows: Rows, ids: Indices, start: int, listed: Indices, squares: Rows, found: Indices
) -> None:
    """Shortlist the rows in `listed` by their exact distances from the rows from `start`."""
    for at in range(len(listed)):
        for place in range(listed.shape[1]):
            row, other, square = np.uint64(start + at), np.uint64(listed[at, place]), 0.0
            for column in range(rows.shape[1]):
                gap = rows[row, column] - rows[other, column]
                square += gap * gap
            enlist(squares, found, at, square, ids[other])


def all_pairs(tree: KDTree, distances: Rows, neighbors: Indices) -> Indices:
    """Write each row's nearest others, (n, k) by id. Returns the places in `tree` left unproven."""
    (n, width), k, parts = tree.rows.shape, distances.shape[1], LANES // _STRIP
    strips = aligned((len(tree.panels) * parts, width, _STRIP))
    quarters = tree.panels.reshape(-1, width, parts, _STRIP).transpose(0, 2, 1, 3)
    strips.reshape(quarters.shape)[:] = quarters
    lengths = np.einsum("ijk,ijk->ik", strips, strips, dtype=np.float64).ravel()
    if lengths[:n].max() > 1e36:
        return np.arange(n)
    # Padding is NaN, and so within no limit.
    norms = (lengths * (1 - blur(width))).astype(np.float32)
    limits = np.full(len(norms), np.inf, np.float32)
    lows, listed = shortlists(n, k + SPARE)
    cached, shared = strips.size // _BLOCK_VALUES, len(strips) // _FEWEST_STRIPS
    wanted = max(2, min(cached, len(strips)), min(shared, _ENOUGH_BLOCKS))
    count = 1 << wanted.bit_length() - 1
    edges = np.arange(count + 1) * len(strips) // count

    def meet(pairs: list[tuple[int, int]], start: int, stop: int) -> None:
        room = np.empty(_STRIP * _STRIP, np.float32), np.empty(4, np.int64)
        for a, b in pairs[start:stop]:
            _meet(strips, norms, limits, edges[a : a + 2], edges[b : b + 2], lows, listed, *room)

    # No block appears twice in a round, so threads never share a list. Blocks that are close in
    # the tree meet first, which soon makes the limits tight.
    for turn in range(count):
        pairs = [(a, a ^ turn) for a in range(count) if a <= a ^ turn]
        with progress_at(turn / count):
            in_blocks(partial(meet, pairs), len(pairs), 1 + len(pairs) // 17)
    proven = np.empty(n, bool)

    def finish(start: int, stop: int) -> None:
        squares, ids = shortlists(stop - start, k)
        _measure(tree.rows, tree.ids, start, listed[start:stop], squares, ids)
        # The small term covers products that underflow.
        proven[start:stop] = squares[:, k - 1] + 1e-30 < limits[start:stop]
        distances[tree.ids[start:stop]] = np.sqrt(squares[:, :k])
        neighbors[tree.ids[start:stop]] = ids[:, :k]

    with progress_at(1):
        in_blocks(finish, n, 1024)
    return np.flatnonzero(~proven)
