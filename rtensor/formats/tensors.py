"""Shapes and arrays as TensorShapeProto and TensorProto."""

from typing import Any

import numpy as np

from rtensor.core import dtypes
from rtensor.core.dims import Dims
from rtensor.core.static import Array
from rtensor.formats.messages import TensorProto, TensorShapeProto

#: The field that lists elements of each dtype. The other integers share `int_val`.
_FIELDS = {
    dtypes.bool: "bool_val",
    dtypes.int64: "int64_val",
    dtypes.uint32: "uint32_val",
    dtypes.uint64: "uint64_val",
    dtypes.float16: "half_val",
    dtypes.float32: "float_val",
    dtypes.float64: "double_val",
    dtypes.complex64: "scomplex_val",
    dtypes.complex128: "dcomplex_val",
    dtypes.string: "string_val",
}
_PACKED = dtypes.REAL - {dtypes.uint16, dtypes.float16}


def shape_proto(dims: Dims) -> Any:
    if dims is None:
        return TensorShapeProto(unknown_rank=True)
    return TensorShapeProto(dim=[{"size": -1 if size is None else size} for size in dims])


def packed_tensor(array: Array) -> Any:
    """A TensorProto with the elements as little-endian bytes. Strings have no such form, and are listed."""
    if array.dtype.hasobject:
        return listed_tensor(array)
    proto = _without_elements(array)
    proto.tensor_content = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return proto


def listed_tensor(array: Array, count: int | None = None) -> Any:
    """A TensorProto that lists all elements, or the first `count`: a reader repeats the last one."""
    dtype, items = dtypes.as_dtype(array.dtype), array.ravel()[:count]
    if dtype is dtypes.float16:
        items = items.view(np.uint16)
    elif dtype.is_complex:
        items = items.view(dtype.real_dtype._numpy)
    proto = _without_elements(array)
    getattr(proto, _FIELDS.get(dtype, "int_val")).extend(items.tolist())
    return proto


def constant_tensor(array: Array, count: int | None = None) -> Any:
    """The form that TensorFlow gives a constant, for which the user spelled out all elements or the first `count`."""
    dtype = dtypes.as_dtype(array.dtype)
    if dtype in _PACKED and array.size > 1 and count in (None, array.size):
        return packed_tensor(array)
    return listed_tensor(array, count)


def _without_elements(array: Array) -> Any:
    return TensorProto(dtype=dtypes.as_dtype(array.dtype).as_datatype_enum, tensor_shape=shape_proto(array.shape))
