"""The kernel that searches a `KDTree`, with 64 queries walking it together."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .arrays import Indices, Rows
from .jit import kernel
from .kdtree import LANES, KDTree
from .vectors import MASK, Vectors, first_lane, unpack

_QUAD = 4


@intrinsic
def _near_queries(typing: Any, panels: Any, leaf: Any, group: Any, limits: Any, quad: Any) -> Any:
    """For each of the four lanes of `group` named in `quad`, the leaf's lanes within its limit.

    A fifth number counts the differences taken.
    """
    answer = types.UniTuple(types.int64, _QUAD + 1)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        panels, leaf, group, limits, quad = unpack(context, builder, signature, values)
        vectors = Vectors(context, builder, LANES)
        width = builder.extract_value(panels.shape, 1)
        askers = [builder.load(builder.gep(quad.data, [MASK(i)])) for i in range(_QUAD)]
        masks, effort = [MASK(0)] * _QUAD, cgutils.alloca_once_value(builder, MASK(0))
        for lane in range(0, LANES, vectors.size):
            sums = [vectors.new_sums() for _ in askers]
            done, stride = builder.append_basic_block(), MASK(32)
            with cgutils.for_range_slice(builder, MASK(0), width, stride) as (start, _):
                stop = builder.add(start, stride)
                stop = builder.select(builder.icmp_signed("<", stop, width), stop, width)
                taken = builder.mul(builder.sub(stop, start), MASK(_QUAD * vectors.size))
                builder.store(builder.add(builder.load(effort), taken), effort)
                with cgutils.for_range(builder, stop, start) as loop:
                    column = builder.add(builder.mul(leaf, width), loop.index)
                    rows = vectors.load(panels, column, lane)
                    for asker, total in zip(askers, sums, strict=True):
                        at = builder.add(builder.mul(loop.index, MASK(LANES)), asker)
                        vectors.add_square(total, rows, vectors.spread(group, at))
                with builder.if_then(builder.icmp_signed("==", stop, width)):
                    builder.branch(done)
                # Sums only grow, so the remaining columns cannot bring a lane back.
                alive = MASK(0)
                for asker, total in zip(askers, sums, strict=True):
                    alive = vectors.mark(alive, lane, total, vectors.spread(limits, asker))
                with builder.if_then(builder.icmp_signed("==", alive, MASK(0))):
                    builder.branch(done)
            builder.branch(done)
            builder.position_at_end(done)
            masks = [
                vectors.mark(mask, lane, total, vectors.spread(limits, asker))
                for mask, asker, total in zip(masks, askers, sums, strict=True)
            ]
        return context.make_tuple(builder, answer, [*masks, builder.load(effort)])

    return answer(panels, types.int64, group, limits, quad), build


@intrinsic
def _near_box(typing: Any, lows: Any, highs: Any, node: Any, group: Any, limits: Any) -> Any:
    """The lanes of `group` whose squared distance to a node's box is within their limits."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lows, highs, node, group, limits = unpack(context, builder, signature, values)
        vectors = Vectors(context, builder, LANES)
        width = builder.extract_value(lows.shape, 1)
        mask = MASK(0)
        for lane in range(0, LANES, vectors.size):
            sums = vectors.new_sums()
            with cgutils.for_range(builder, width) as loop:
                points = inside = vectors.load(group, loop.index, lane)
                for bounds, outside in ((lows, "<"), (highs, ">")):
                    bound = vectors.spread(
                        bounds, builder.add(builder.mul(node, width), loop.index)
                    )
                    beyond = builder.fcmp_ordered(outside, inside, bound)
                    inside = builder.select(beyond, bound, inside)
                vectors.add_square(sums, points, inside)
            mask = vectors.mark(mask, lane, sums, vectors.load(limits, MASK(0), lane))
        return mask

    return types.int64(lows, highs, types.int64, group, limits), build


@kernel(fastmath={"reassoc", "contract"})
def search(
    tree: KDTree,
    queries: Rows,
    sketches: Rows,
    homes: Indices,
    skips: Indices,
    squares: Rows,
    found: Indices,
) -> int:
    """Write each query's k nearest rows, nearest first; of rows equally far, the lowest id.

    `squares`, shape (m, k), starts at +inf. Query i begins at leaf `homes[i]` and ignores the row
    with id `skips[i]`. Queries are sorted by home, so that those that share a walk are close.
    Returns the effort, in differences taken.
    """
    rows, ids, panels, columns, cuts, lows, highs = tree
    leaves, width = len(panels), queries.shape[1]
    one, end = np.uint64(1), np.uint64(squares.shape[1] - 1)
    group = np.zeros((width, LANES), np.float32)
    limits, slacks, quad = np.zeros(LANES, np.float32), np.zeros(LANES), np.zeros(_QUAD, np.int64)
    stack = np.zeros((64 + LANES, 3), np.int64)  # first leaf, last leaf, lanes at home there
    # Bounds on what float32 loses: in a sum of squares, and in rounding two sketches.
    stretch, rounding = 1 + 2e-7 * (width + 8), 3e-7
    effort = 0
    for base in range(0, len(queries), LANES):
        size = min(LANES, len(queries) - base)
        stack[0, 0], stack[0, 1], stack[0, 2], top = 0, leaves, 0, 0
        for lane in range(LANES):
            limits[lane] = np.inf if lane < size else -1
        for lane in range(size):
            length, home = 0.0, homes[base + lane]
            for column in range(width):
                group[column, lane] = sketches[base + lane, column]
                length += np.float64(group[column, lane]) ** 2
            slacks[lane] = rounding * np.sqrt(length) + 1e-18
            # Each query visits its own leaf before the walk, which gives it a tight limit.
            if not top or stack[top, 0] != home:
                top += 1
                stack[top, 0], stack[top, 1], stack[top, 2] = home, home + 1, 0
            stack[top, 2] |= 1 << lane
        while top >= 0:
            first, last, at_home = stack[top, 0], stack[top, 1], stack[top, 2]
            top -= 1
            node = (first + last) // 2 if last - first > 1 else leaves + first
            lanes = at_home or _near_box(lows, highs, node, group, limits)
            if lanes and node < leaves:
                left_first = group[columns[node], size // 2] < cuts[node]
                left, right = top + 1 + left_first, top + 2 - left_first
                stack[left, 0], stack[left, 1], stack[left, 2] = first, node, 0
                stack[right, 0], stack[right, 1], stack[right, 2] = node, last, 0
                top += 2
                continue
            while lanes:
                count = 0
                while lanes and count < _QUAD:
                    quad[count] = first_lane(lanes)
                    lanes &= lanes - 1
                    count += at_home != 0 or homes[base + quad[count]] != first
                if not count:
                    continue
                masks = _near_queries(panels, first, group, limits, quad)
                effort += masks[_QUAD]
                if not masks[0] | masks[1] | masks[2] | masks[3]:
                    continue
                for asker in range(count):
                    hits, lane = masks[asker], quad[asker]
                    if not hits:
                        continue
                    query = np.uint64(base + lane)
                    while hits:
                        row = np.uint64(first * LANES + first_lane(hits))
                        hits &= hits - 1
                        square, name = 0.0, ids[row]
                        for column in range(width):
                            gap = queries[query, column] - rows[row, column]
                            square += gap * gap
                        if square > squares[query, end] or name == skips[query]:
                            continue
                        if square == squares[query, end] and name > found[query, end]:
                            continue
                        place = end
                        while place and square <= squares[query, place - one]:
                            above = place - one
                            if square == squares[query, above] and name > found[query, above]:
                                break
                            squares[query, place] = squares[query, above]
                            found[query, place] = found[query, above]
                            place = above
                        squares[query, place], found[query, place] = square, name
                    # Nothing beats k copies of the query, and seeking further ones is quadratic.
                    worst = squares[query, end]
                    limits[lane] = (np.sqrt(worst) + slacks[lane]) ** 2 * stretch if worst else -1
    return effort
