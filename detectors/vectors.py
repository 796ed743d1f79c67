"""Helpers that write LLVM vector code for the neighbour searches.

numba vectorises loops too, but keeps their running sums in memory; this code keeps them in
registers, which is several times quicker. A panel is a (d, lanes) float32 array with one row in
each lane, and a set of lanes is a mask of 64 bits.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

MASK = ir.IntType(64)
FUSE = ("contract",)


class Vectors:
    """Writes operations on as many of a panel's `lanes` as leave four running sums in registers."""

    def __init__(self, context: Any, builder: Any, lanes: int) -> None:
        self.builder, self.lanes = builder, lanes
        self.roomy = "+avx512f" in context.codegen().magic_tuple()[2]
        self.size = lanes if self.roomy else 16
        self.zeros = ir.Constant(ir.VectorType(ir.FloatType(), self.size), None)

    def spread(self, array: Any, index: Any) -> Any:
        value = self.builder.load(self.builder.gep(array.data, [index]))
        first = self.builder.insert_element(self.zeros, value, ir.IntType(32)(0))
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), self.size), None)
        return self.builder.shuffle_vector(first, first, everywhere)

    def load(self, array: Any, column: Any, lane: int) -> Any:
        index = self.builder.add(self.builder.mul(column, MASK(self.lanes)), MASK(lane))
        address = self.builder.gep(array.data, [index])
        return self.builder.load(
            self.builder.bitcast(address, self.zeros.type.as_pointer()), align=4
        )

    def new_sums(self) -> Any:
        sums = cgutils.alloca_once(self.builder, self.zeros.type)
        self.builder.store(self.zeros, sums)
        return sums

    def add_square(self, sums: Any, a: Any, b: Any) -> None:
        gap = self.builder.fsub(a, b)
        square = self.builder.fmul(gap, gap, flags=FUSE)
        self.builder.store(self.builder.fadd(self.builder.load(sums), square, flags=FUSE), sums)

    def mark(self, mask: Any, lane: int, sums: Any, limits: Any) -> Any:
        """Add to `mask` the lanes, counted from `lane`, whose sums are within their limits."""
        within = self.builder.fcmp_ordered("<=", self.builder.load(sums), limits)
        bits = self.builder.zext(self.builder.bitcast(within, ir.IntType(self.size)), MASK)
        return self.builder.or_(mask, self.builder.shl(bits, MASK(lane)))


def unpack(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    return [
        context.make_array(kind)(context, builder, value)
        if isinstance(kind, types.Array)
        else value
        for kind, value in zip(signature.args, values, strict=True)
    ]


@intrinsic
def first_lane(typing: Any, mask: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.int64), build
