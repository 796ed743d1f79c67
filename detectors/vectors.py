"""Helpers that write LLVM vector code for distances and products.

numba vectorises loops too, but keeps their running sums in memory; this code keeps them in
registers, which is several times quicker. A panel is a (d, lanes) float32 array with one row in
each lane, and a set of lanes is a mask of 64 bits.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .arrays import Rows

QUAD = 4
"""How many rows meet a panel at once."""
MASK = ir.IntType(64)
FUSE = ("contract",)


def aligned(shape: tuple[int, ...], fill: float | None = None, dtype: type = np.float32) -> Any:
    """An array that starts on a cache line: a vector load across two lines costs double."""
    size = math.prod(shape)
    memory: Any = np.empty(size + 16, dtype)
    if fill is not None:
        memory.fill(fill)
    skip = -memory.ctypes.data % 64 // memory.itemsize
    return memory[skip : skip + size].reshape(shape)


def as_panels(rows: Rows, lanes: int, fill: float) -> Rows:
    """From (m, d) to (panels, d, lanes), with `fill` in the lanes left over."""
    panels = aligned((-(-len(rows) // lanes), rows.shape[1], lanes), fill)
    places = np.arange(len(rows))
    panels[places // lanes, :, places % lanes] = rows
    return panels


@contextmanager
def each_step(builder: Any, stop: Any, start: Any = None) -> Iterator[Any]:
    """A loop that LLVM leaves rolled: unrolled, it runs out of registers and takes longer."""
    module = builder.module
    with cgutils.for_range(builder, stop, start) as loop:
        yield loop.index
        last_block = builder.block
    # LLVM wants the first entry of a loop's hints to be the list itself.
    hints = ir.MDValue(module, [], str(len(module.metadata)))
    hints.operands = hints, module.add_metadata(["llvm.loop.unroll.disable"])
    last_block.terminator.set_metadata("llvm.loop", hints)


def item(builder: Any, array: Any, index: Any) -> Any:
    """A value of a contiguous array, counted as if it were flat."""
    return builder.load(builder.gep(array.data, [index]))


def repeated(builder: Any, value: Any, size: int) -> Any:
    """A vector with `value` in every lane."""
    first = builder.insert_element(ir.VectorType(value.type, size)(None), value, MASK(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), size)(None))


def choose(builder: Any, comparison: str, a: Any, b: Any) -> Any:
    """Lane by lane, the lesser for "<" and the greater for ">"."""
    return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


class Vectors:
    """Writes operations on as many of a panel's `lanes` as leave four running sums in registers."""

    def __init__(self, context: Any, builder: Any, lanes: int) -> None:
        self.builder, self.lanes = builder, lanes
        self.roomy = "+avx512f" in context.codegen().magic_tuple()[2]
        self.size = lanes if self.roomy else 16
        self.zeros = ir.Constant(ir.VectorType(ir.FloatType(), self.size), None)

    @contextmanager
    def each_part(self) -> Iterator[Any]:
        """A loop over the panel's lanes, `size` at a time. Gives the first of them."""
        span = MASK(0), MASK(self.lanes), MASK(self.size)
        with cgutils.for_range_slice(self.builder, *span) as (lane, _):
            yield lane

    def spread(self, array: Any, index: Any) -> Any:
        return repeated(self.builder, item(self.builder, array, index), self.size)

    def address(self, array: Any, column: Any, lane: Any) -> Any:
        index = self.builder.add(self.builder.mul(column, MASK(self.lanes)), lane)
        address = self.builder.gep(array.data, [index])
        return self.builder.bitcast(address, self.zeros.type.as_pointer())

    def load(self, array: Any, column: Any, lane: Any) -> Any:
        return self.builder.load(self.address(array, column, lane), align=4)

    def store(self, values: Any, array: Any, column: Any, lane: Any) -> None:
        self.builder.store(values, self.address(array, column, lane), align=4)

    def constant(self, value: float) -> Any:
        return ir.Constant(self.zeros.type, [value] * self.size)

    def variable(self, start: Any = None) -> Any:
        return cgutils.alloca_once_value(self.builder, self.zeros if start is None else start)

    def add_product(self, sums: Any, a: Any, b: Any) -> None:
        product = self.builder.fmul(a, b, flags=FUSE)
        self.builder.store(self.builder.fadd(self.builder.load(sums), product, flags=FUSE), sums)

    def add_square(self, sums: Any, a: Any, b: Any) -> None:
        gap = self.builder.fsub(a, b)
        self.add_product(sums, gap, gap)

    def sum_columns(
        self, add: Callable[[Any, Any, Any], None], rows: Any, panels: Any, panel: Any, lane: Any
    ) -> list[Any]:
        """`add` up the columns of a panel with those of four `rows`, (at most 4, d).

        If there are fewer rows, the last stands in for the others.
        """
        builder = self.builder
        count, width = cgutils.unpack_tuple(builder, rows.shape)
        starts, last = [], builder.sub(count, MASK(1))
        for row in map(MASK, range(QUAD)):
            there = builder.icmp_signed("<", row, count)
            starts.append(builder.mul(builder.select(there, row, last), width))
        sums = [self.variable() for _ in starts]
        with each_step(builder, width) as column:
            values = self.load(panels, builder.add(builder.mul(panel, width), column), lane)
            for start, total in zip(starts, sums, strict=True):
                add(total, values, self.spread(rows, builder.add(start, column)))
        return [builder.load(total) for total in sums]

    def mark(self, mask: Any, lane: Any, sums: Any, limits: Any) -> None:
        """Add to the variable `mask` the lanes, counted from `lane`, with sums within limits."""
        builder = self.builder
        within = builder.fcmp_ordered("<=", builder.load(sums), limits)
        bits = builder.zext(builder.bitcast(within, ir.IntType(self.size)), MASK)
        builder.store(builder.or_(builder.load(mask), builder.shl(bits, lane)), mask)


def new_mask(builder: Any) -> Any:
    return cgutils.alloca_once_value(builder, MASK(0))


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
