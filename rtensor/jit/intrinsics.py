"""The primitives that generated kernels are written in.

A kernel takes its arrays as `id(array)` and reads them through bare pointers. So it needs no reference counts, no
unboxing and no index wrap-around, which makes it quick to compile and to call; and one kernel serves every rank.
"""

from math import inf, nan
from typing import Any

import numpy as np
from numba import float32, float64, int8, int16, int32, int64, types, uint8, uint16, uint32, uint64
from numba.extending import intrinsic

__all__ = [
    "add_in_any_order",
    "elements",
    "float32",
    "float64",
    "inf",
    "int8",
    "int16",
    "int32",
    "int64",
    "nan",
    "np",
    "select",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]

#: In NumPy's C interface the data pointer is an array's first field, right after the header of a Python object.
_DATA_FIELD = object.__basicsize__


def _elements(typing: Any, array_id: Any, dtype: Any, byte_offset: Any) -> Any:
    """A pointer into the memory of the array with this `id`."""
    pointer = types.CPointer(dtype.instance_type)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, _, offset = arguments
        field = builder.inttoptr(
            builder.add(address, address.type(_DATA_FIELD)), context.get_value_type(types.voidptr).as_pointer()
        )
        return builder.bitcast(builder.gep(builder.load(field), [offset]), context.get_value_type(pointer))

    return pointer(types.intp, dtype, types.intp), generate


def _select(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, without a branch."""
    return yes(types.boolean, yes, yes), lambda context, builder, signature, arguments: builder.select(*arguments)


def _add_in_any_order(typing: Any, total: Any, term: Any) -> Any:
    """An addition that may be regrouped, so that a sum can use vector lanes. No other arithmetic may."""
    return total(total, total), lambda context, builder, signature, arguments: builder.fadd(
        *arguments, flags=["reassoc"]
    )


elements = intrinsic(_elements)
select = intrinsic(_select)
add_in_any_order = intrinsic(_add_in_any_order)
