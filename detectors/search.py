"""The kernel that searches a `KDTree`, with 64 queries walking it together."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .arrays import Indices, Rows, Scores
from .jit import kernel, lesser
from .kdtree import LANES, KDTree
from .shortlists import enlist, shortlists
from .vectors import MASK, QUAD, Vectors, choose, each_step, first_lane, item, new_mask, unpack


@intrinsic
def _near_queries(typing: Any, panels: Any, leaf: Any, group: Any, limits: Any, quad: Any) -> Any:
    """For each of the four lanes of `group` named in `quad`, the leaf's lanes within its limit.

    A fifth number counts the differences taken.
    """
    answer = types.UniTuple(types.int64, QUAD + 1)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        panels, leaf, group, limits, quad = unpack(context, builder, signature, values)
        vectors = Vectors(context, builder, LANES)
        width = builder.extract_value(panels.shape, 1)
        askers = [item(builder, quad, MASK(i)) for i in range(QUAD)]
        masks, effort = [new_mask(builder) for _ in askers], new_mask(builder)
        with vectors.each_part() as lane:
            sums = [vectors.variable() for _ in askers]
            done, stride = builder.append_basic_block(), MASK(32)
            with cgutils.for_range_slice(builder, MASK(0), width, stride) as (start, _):
                stop = builder.add(start, stride)
                stop = builder.select(builder.icmp_signed("<", stop, width), stop, width)
                taken = builder.mul(builder.sub(stop, start), MASK(QUAD * vectors.size))
                builder.store(builder.add(builder.load(effort), taken), effort)
                with each_step(builder, stop, start) as column:
                    rows = vectors.load(panels, builder.add(builder.mul(leaf, width), column), lane)
                    for asker, total in zip(askers, sums, strict=True):
                        at = builder.add(builder.mul(column, MASK(LANES)), asker)
                        vectors.add_square(total, rows, vectors.spread(group, at))
                with builder.if_then(builder.icmp_signed("==", stop, width)):
                    builder.branch(done)
                # Sums only grow, so the remaining columns cannot bring a lane back.
                alive = new_mask(builder)
                for asker, total in zip(askers, sums, strict=True):
                    vectors.mark(alive, lane, total, vectors.spread(limits, asker))
                with builder.if_then(builder.icmp_signed("==", builder.load(alive), MASK(0))):
                    builder.branch(done)
            builder.branch(done)
            builder.position_at_end(done)
            for mask, asker, total in zip(masks, askers, sums, strict=True):
                vectors.mark(mask, lane, total, vectors.spread(limits, asker))
        return context.make_tuple(builder, answer, [*map(builder.load, [*masks, effort])])

    return answer(panels, types.int64, group, limits, quad), build


@intrinsic
def _near_box(typing: Any, lows: Any, highs: Any, node: Any, group: Any, limits: Any) -> Any:
    """The lanes of `group` whose squared distance to a node's box is within their limits."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lows, highs, node, group, limits = unpack(context, builder, signature, values)
        vectors = Vectors(context, builder, LANES)
        width = builder.extract_value(lows.shape, 1)
        mask = new_mask(builder)
        with vectors.each_part() as lane:
            sums = vectors.variable()
            with each_step(builder, width) as column:
                at = builder.add(builder.mul(node, width), column)
                points = vectors.load(group, column, lane)
                inside = choose(builder, ">", points, vectors.spread(lows, at))
                inside = choose(builder, "<", inside, vectors.spread(highs, at))
                vectors.add_square(sums, points, inside)
            vectors.mark(mask, lane, sums, vectors.load(limits, MASK(0), lane))
        return builder.load(mask)

    return types.int64(lows, highs, types.int64, group, limits), build


def search(
    tree: KDTree,
    queries: Rows,
    sketches: Rows,
    homes: Indices,
    skips: Indices,
    k: int,
) -> tuple[Rows, Indices, int]:
    """Each query's k nearest rows, nearest first; of rows equally far, the lowest id.

    Query i begins at leaf `homes[i]` and ignores the row with id `skips[i]`. Queries are sorted by
    home, so that those that share a walk are close. Returns squared distances and ids, both (m, k),
    and the effort, in differences taken.
    """
    squares, found = shortlists(len(queries), k)
    group = np.zeros((queries.shape[1], LANES), np.float32)
    room = group, np.empty(LANES, np.float32), np.empty(LANES), np.zeros(QUAD, np.int64)
    stack = np.empty((64 + LANES, 3), np.int64)
    effort = _search(tree, queries, sketches, homes, skips, k, squares, found, *room, stack)
    return squares[:, :k], found[:, :k], effort


@kernel(fastmath={"reassoc", "contract"})
def _search(
    tree: KDTree,
    queries: Rows,
    sketches: Rows,
    homes: Indices,
    skips: Indices,
    k: int,
    squares: Rows,
    found: Indices,
    group: Rows,
    limits: Rows,
    slacks: Scores,
    quad: Indices,
    stack: Indices,
) -> int:
    """`group` is a panel of the queries now walking. Each rules out sketches past its limit."""
    rows, ids, panels, columns, cuts, lows, highs = tree
    leaves, width = len(panels), queries.shape[1]
    # Bounds on what float32 loses: in a sum of squares, and in rounding two sketches.
    stretch, rounding = 1 + 2e-7 * (width + 8), 3e-7
    effort = 0
    for base in range(0, len(queries), LANES):
        size = lesser(LANES, len(queries) - base)
        # Yet to visit: a first leaf, a last leaf, and the lanes that are at home there.
        stack[0, 0], stack[0, 1], stack[0, 2], top = 0, leaves, 0, 0
        for lane in range(LANES):
            if lane >= size:
                limits[lane] = -1
                continue
            length, home = 0.0, homes[base + lane]
            for column in range(width):
                group[column, lane] = value = np.float64(sketches[base + lane, column])
                length += value * value
            limits[lane], slacks[lane] = np.inf, rounding * np.sqrt(length) + 1e-18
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
                while lanes and count < QUAD:
                    quad[count] = first_lane(lanes)
                    lanes &= lanes - 1
                    count += at_home != 0 or homes[base + quad[count]] != first
                if not count:
                    continue
                masks = _near_queries(panels, first, group, limits, quad)
                effort += masks[QUAD]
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
                        if name != skips[query]:
                            enlist(squares, found, query, square, name)
                    # Nothing beats k copies of the query, and seeking further ones is quadratic.
                    worst = squares[query, k - 1]
                    reach = np.sqrt(worst) + slacks[lane]
                    limits[lane] = reach * reach * stretch if worst else -1
    return effort
