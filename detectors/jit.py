"""How kernels are compiled, so that the first run after installing is short.

Inside a kernel, numba compiles `min`, `max`, `int` and `np.empty` as functions of their own, once
for each combination of types and options. So kernels use `lesser`, `greater` and NumPy's scalar
types, and are handed the arrays that they work in.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit, types
from numba.extending import intrinsic

allocating_kernel = partial(
    njit, nogil=True, cache=True, error_model="numpy", no_cfunc_wrapper=True
)
"""A decorator, which may be given further options of `njit`. Division by zero raises nothing."""
kernel = partial(allocating_kernel, _nrt=False)
"""The same for code that makes no array. It counts no references, and so compiles sooner."""


def _chooser(beats: Callable[[Any, Any], bool]) -> Any:
    @intrinsic
    def choose(typing: Any, a: Any, b: Any) -> Any:
        kind = typing.unify_types(types.unliteral(a), types.unliteral(b))

        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            compare = context.get_function(beats, types.boolean(kind, kind))
            return builder.select(compare(builder, values), *values)

        return kind(kind, kind), build

    return choose


lesser, greater = _chooser(operator.lt), _chooser(operator.gt)
