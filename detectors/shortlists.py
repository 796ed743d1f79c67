"""Each row's nearest others so far, kept in order without a branch.

A shortlist is a row of squared distances and a row of ids. Where a newcomer belongs cannot be
predicted, so moving all entries as vectors is quicker than seeking its place.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .arrays import Indices, Scores
from .vectors import MASK, aligned, choose, each_step, repeated, unpack

_LANES = 4


def shortlists(count: int, k: int) -> tuple[Scores, Indices]:
    """Empty lists with at least `k` places each."""
    shape = count, k + -k % _LANES
    return aligned(shape, np.inf, np.float64), aligned(shape, 0, np.int64)


@intrinsic
def enlist(typing: Any, squares: Any, ids: Any, row: Any, square: Any, name: Any) -> Any:
    """Put `square` and `name` in their place in list `row`. Of equal squares the lower id leads."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        squares, ids, row, square, name = unpack(context, builder, signature, values)
        square, name = repeated(builder, square, _LANES), repeated(builder, name, _LANES)
        one_on = ir.VectorType(ir.IntType(32), _LANES)(list(range(_LANES - 1, 2 * _LANES - 1)))
        # What the last step held, starting from an entry that beats any newcomer.
        before = [
            cgutils.alloca_once_value(builder, new.type([first] * _LANES))
            for new, first in ((square, -np.inf), (name, 0))
        ]

        kind = ir.FunctionType(square.type, [square.type] * 2)
        minimum = cgutils.get_or_insert_function(builder.module, kind, f"llvm.minnum.v{_LANES}f64")

        def stays(squares: Any, ids: Any) -> Any:
            level = builder.fcmp_ordered("==", squares, square)
            wins_tie = builder.and_(level, builder.icmp_signed("<", ids, name))
            return builder.or_(builder.fcmp_ordered("<", squares, square), wins_tie)

        steps = builder.udiv(builder.extract_value(squares.shape, 1), MASK(_LANES))
        with each_step(builder, steps) as step:
            at = builder.add(builder.mul(row, steps), step)
            places = [
                builder.gep(builder.bitcast(array.data, new.type.as_pointer()), [at])
                for array, new in ((squares, square), (ids, name))
            ]
            own = [builder.load(place, align=8) for place in places]
            left = [
                builder.shuffle_vector(builder.load(last), now, one_on)
                for last, now in zip(before, own, strict=True)
            ]
            # A choice between the old squares and new ones would become a slow masked store.
            pushed = choose(builder, ">", left[0], square)
            new_squares = builder.call(minimum, [own[0], pushed], fastmath=("nnan", "nsz"))
            moved = builder.select(stays(*left), name, left[1])
            new_ids = builder.select(stays(*own), own[1], moved)
            for i, new in enumerate((new_squares, new_ids)):
                builder.store(new, places[i], align=8)
                builder.store(own[i], before[i])

    return types.void(squares, ids, types.int64, types.float64, types.int64), build
