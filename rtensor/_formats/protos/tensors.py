"""Shapes and arrays as TensorShapeProto and TensorProto, and back."""

import math
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.errors import allocating
from rtensor._engine.core.static import Array
from rtensor._engine.core.values import as_ints, to_array
from rtensor._formats.protos.messages import DataType, TensorProto, TensorShapeProto
from rtensor._formats.protos.schema import SIZE_LIMIT, is_message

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
#: No tensor here has this dtype. It is the upper half of a float32, which holds each of its values.
BFLOAT16, BFLOAT16_REF = DataType.Value("DT_BFLOAT16"), DataType.Value("DT_BFLOAT16_REF")


def from_bfloat16(bits: Array) -> Array:
    return np.asarray(bits.astype(np.uint32) << 16).view(np.float32)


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
    elif dtype.is_quantized:
        items = items[dtype.name]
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


@allocating
def make_tensor_proto(
    values: Any, dtype: Any = None, shape: Any = None, verify_shape: bool = False, allow_broadcast: bool = False
) -> Any:
    """A TensorProto of `values`. With `shape`, they are laid out by rows and the last one repeats."""
    if allow_broadcast and verify_shape:
        raise ValueError("allow_broadcast and verify_shape are not both allowed.")
    if is_message(values, "TensorProto"):
        return values
    array = to_array(values, None if dtype is None else dtypes.as_dtype(dtype).base_dtype)
    sizes = array.shape if shape is None else as_ints(shape)
    count = math.prod(sizes)
    if (verify_shape and sizes != array.shape) or (allow_broadcast and array.size not in (1, count)):
        raise TypeError(f"Expected Tensor's shape: {sizes}, got {array.shape}.")
    if array.size > count and array.ndim:
        raise ValueError(f"Too many elements provided. Needed at most {count}, but received {array.size}.")
    if array.nbytes > SIZE_LIMIT:
        raise ValueError("Cannot create a tensor proto whose content is larger than 2GB.")
    proto = constant_tensor(array) if array.size == count else listed_tensor(array, count)
    proto.tensor_shape.CopyFrom(shape_proto(sizes))
    return proto


def type_name(number: int) -> str:
    """The name of a dtype in a file, such as `qint8`, whether or not rtensor has it."""
    return DataType.Name(number)[3:].lower() if number in DataType.values() else f"number {number}"


def stored_elements(tensor: Any) -> tuple[Array, tuple[int, ...]]:
    """The elements that a TensorProto spells out, as a vector, and the shape that they are to fill."""
    if tensor.dtype == BFLOAT16:  # it is laid out as a float16 is
        halves = type(tensor).FromString(tensor.SerializeToString())
        halves.dtype = dtypes.float16._enum
        items, sizes = stored_elements(halves)
        return from_bfloat16(items.view(np.uint16)), sizes
    try:
        dtype = dtypes.as_dtype(tensor.dtype).base_dtype
    except TypeError:
        raise TypeError(f"rtensor has no tensors of the type {type_name(tensor.dtype)}.") from None
    shape = tuple(dim.size for dim in tensor.tensor_shape.dim)
    if min(shape, default=0) < 0 or tensor.tensor_shape.unknown_rank:
        raise ValueError(f"A stored tensor needs a known shape, but has {list(shape)}.")
    count = math.prod(shape)
    if content := tensor.tensor_content:
        if dtype._numpy.hasobject or len(content) != count * dtype.size:
            raise ValueError(f"{len(content):,} bytes are not a {dtype.name} tensor of shape {list(shape)}.")
        return np.frombuffer(content, dtype._numpy.newbyteorder("<")), shape
    items = listed_elements(tensor, dtype)
    if len(items) > count > 0:
        raise ValueError(f"A stored tensor of shape {list(shape)} cannot have {len(items):,} elements.")
    return items[:count], shape


def listed_elements(tensor: Any, dtype: dtypes.DType) -> Array:
    """The elements in the field that a TensorProto has for this dtype."""
    listed = list(getattr(tensor, _FIELDS.get(dtype, "int_val")))
    if dtype is dtypes.float16:
        return np.array(listed).astype(np.uint16).view(np.float16)
    if dtype.is_complex:
        return np.array(listed[: len(listed) // 2 * 2], dtype.real_dtype._numpy).view(dtype._numpy)
    return np.array(listed, dtype._numpy if dtype in _FIELDS else np.int32).astype(dtype._numpy)


def last_element(items: Array) -> Array:
    """What fills the rest of a tensor that lists only these."""
    return items[-1:].reshape(()) if len(items) else np.array(b"" if items.dtype.hasobject else 0, items.dtype)


def filled(items: Array, shape: tuple[int, ...]) -> Array:
    """A new array that starts with `items`, and repeats the last of them."""
    count = math.prod(shape)
    if count * items.itemsize > SIZE_LIMIT:
        raise ValueError(f"A stored tensor of shape {list(shape)} is over the limit of 2 GiB.")
    result = np.empty(count, items.dtype)
    result[: len(items)], result[len(items) :] = items, last_element(items)
    return result.reshape(shape)


@allocating
def make_ndarray(tensor: Any) -> Array:
    """A new array with the value of a TensorProto."""
    if not is_message(tensor, "TensorProto"):
        raise TypeError(f"make_ndarray needs a TensorProto, not a {type(tensor).__name__}.")
    return filled(*stored_elements(tensor))
