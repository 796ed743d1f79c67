"""Comparisons of 64 rows at once, written as LLVM vector code.

numba vectorises loops, but keeps their running sums in memory; these keep them in registers, which
is several times quicker. LLVM lowers the vectors to whatever the processor has. A panel is a
C-contiguous (d, 64) float32 array, one row in each lane; answers are masks with a bit per lane.

numba's cache does not notice edits to this file: delete `__pycache__` after making one.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 64

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = ir.Constant(_VECTOR, None)
_MASK = ir.IntType(LANES)
_FUSE = ("contract",)


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_ZEROS, value, ir.IntType(32)(0))
    return builder.shuffle_vector(
        first, first, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
    )


def _load_lanes(builder: Any, array: Any, index: Any) -> Any:
    address = builder.gep(array.data, [builder.mul(index, index.type(LANES))])
    return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4)


def _load_spread(builder: Any, array: Any, index: Any) -> Any:
    return _spread(builder, builder.load(builder.gep(array.data, [index])))


def _add_square(builder: Any, sums: Any, gap: Any) -> None:
    square = builder.fmul(gap, gap, flags=_FUSE)
    builder.store(builder.fadd(builder.load(sums), square, flags=_FUSE), sums)


def _at_most(builder: Any, sums: Any, limits: Any) -> Any:
    return builder.bitcast(builder.fcmp_ordered("<=", builder.load(sums), limits), _MASK)


def _arrays(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    return [
        context.make_array(kind)(context, builder, value) if isinstance(kind, types.Array) else value
        for kind, value in zip(kinds, values, strict=True)
    ]


@intrinsic
def near_point(typing: Any, panels: Any, panel: Any, points: Any, point: Any, limit: Any) -> Any:
    """Lanes of `panels[panel]` whose squared distance to `points[point]` is at most `limit`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        panels, panel, points, point, limit = _arrays(context, builder, signature.args, values)
        width = builder.extract_value(points.shape, 1)
        panel, point = builder.mul(panel, width), builder.mul(point, width)
        limits = _spread(builder, limit)
        sums = cgutils.alloca_once(builder, _VECTOR)
        builder.store(_ZEROS, sums)
        done = builder.append_basic_block()
        stride = width.type(16)
        with cgutils.for_range_slice(builder, width.type(0), width, stride) as (start, _):
            stop = builder.add(start, stride)
            stop = builder.select(builder.icmp_signed("<", stop, width), stop, width)
            with cgutils.for_range(builder, stop, start) as loop:
                lanes = _load_lanes(builder, panels, builder.add(panel, loop.index))
                value = _load_spread(builder, points, builder.add(point, loop.index))
                _add_square(builder, sums, builder.fsub(lanes, value))
            # Sums only grow, so the remaining columns cannot bring a lane back.
            none = builder.icmp_unsigned("==", _at_most(builder, sums, limits), _MASK(0))
            with builder.if_then(none):
                builder.branch(done)
        builder.branch(done)
        builder.position_at_end(done)
        return _at_most(builder, sums, limits)

    return types.int64(panels, types.intp, points, types.intp, types.float32), build


@intrinsic
def near_box(typing: Any, panel: Any, lows: Any, highs: Any, box: Any, limits: Any) -> Any:
    """Lanes of `panel` whose squared distance to a box is at most their entry in `limits`.

    The box spans `lows[box]` to `highs[box]`, which may cover only the first columns.
    """

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        panel, lows, highs, box, limits = _arrays(context, builder, signature.args, values)
        width = builder.extract_value(lows.shape, 1)
        sums = cgutils.alloca_once(builder, _VECTOR)
        builder.store(_ZEROS, sums)
        with cgutils.for_range(builder, width) as loop:
            lanes = inside = _load_lanes(builder, panel, loop.index)
            for bounds, beyond in ((lows, "<"), (highs, ">")):
                at = builder.add(builder.mul(box, width), loop.index)
                bound = _load_spread(builder, bounds, at)
                inside = builder.select(builder.fcmp_ordered(beyond, bound, inside), inside, bound)
            _add_square(builder, sums, builder.fsub(lanes, inside))
        return _at_most(builder, sums, _load_lanes(builder, limits, width.type(0)))

    return types.int64(panel, lows, highs, types.intp, limits), build


@intrinsic
def first_lane(typing: Any, mask: Any) -> Any:
    """The lowest lane of a mask that is not empty."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.int64), build
