"""The helpers in `tensorflow.python.keras.utils` that users' own layers call."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from rtensor._engine.core import nest
from rtensor._engine.core.conversion import is_tensor
from rtensor._engine.core.modes import init_scope
from rtensor._engine.core.scopes import current_graph
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor._engine.ops.windows import window_count
from rtensor._engine.variables.variable import Variable
from rtensor.keras import backend
from rtensor.keras.engine.shapes import as_shapes, as_tuples
from rtensor.layers.arguments import as_sizes, one_of
from rtensor.layers.flags import choose, known_flag

# tf_utils


def smart_cond(pred: Any, true_fn: Any = None, false_fn: Any = None, name: str | None = None) -> Any:
    """One branch if `pred` is known, and otherwise `cond`."""
    return choose(pred, true_fn, false_fn, name)


def constant_value(pred: Any) -> bool | None:
    """The truth of `pred`, or `None` if only a run can tell."""
    return None if isinstance(pred, Variable) else known_flag(pred)


def convert_shapes(input_shape: Any, to_tuples: bool = True) -> Any:
    """A nest of shapes, as tuples or as `TensorShape`s."""
    return as_tuples(input_shape) if to_tuples else as_shapes(input_shape)


def shape_type_conversion(fn: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate `build` or `compute_output_shape`, so that it can take and give tuples."""
    return functools.wraps(fn)(lambda instance, input_shape: as_shapes(fn(instance, as_tuples(input_shape))))


def is_symbolic_tensor(tensor: Any) -> bool:
    """Whether this belongs to a graph."""
    return hasattr(tensor.values if isinstance(tensor, SparseTensor) else tensor, "graph") and is_tensor(tensor)


def are_all_symbolic_tensors(tensors: Iterable[Any]) -> bool:
    return all(map(is_symbolic_tensor, tensors))


def is_tensor_or_tensor_list(v: Any) -> bool:
    return any(map(is_tensor, nest.flatten(v)[:1]))


def is_tensor_or_variable(x: Any) -> bool:
    return is_tensor(x)


def maybe_init_scope(layer: Any) -> AbstractContextManager[None]:
    """A block in which to build a layer."""
    return init_scope() if current_graph().building_function else nullcontext()


# generic_utils


def to_list(x: Any) -> list[Any]:
    return x if isinstance(x, list) else [x]


def is_all_none(structure: Any) -> bool:
    return all(leaf is None for leaf in nest.flatten(structure))


def make_batches(size: int, batch_size: int) -> list[tuple[int, int]]:
    """Where each batch starts and ends."""
    return [(start, min(start + batch_size, size)) for start in range(0, size, batch_size)]


def slice_arrays(arrays: Any, start: Any = None, stop: int | None = None) -> Any:
    """Rows of an array, or of each in a list. `start` may be a list of their numbers."""
    rows = list(start) if hasattr(start, "__len__") else slice(start, stop)
    if arrays is None or isinstance(arrays, list):
        return [None if array is None else array[rows] for array in arrays or [None]]
    return arrays[rows]


def object_list_uid(object_list: Any) -> str:
    """Text that tells these very objects from any others."""
    return ", ".join(str(id(item)) for item in nest.flatten(object_list))


def validate_kwargs(
    kwargs: Mapping[str, Any], allowed_kwargs: Collection[str], error_message: str = "Unknown keywords:"
) -> None:
    if unknown := [name for name in kwargs if name not in allowed_kwargs]:
        raise TypeError(error_message, *unknown)


# conv_utils


def normalize_tuple(value: Any, n: int, name: str) -> tuple[int, ...]:
    """`n` integers, from one or from `n`."""
    return as_sizes(value, n, name)


def normalize_data_format(value: str | None) -> str:
    return one_of("data_format", value or backend.image_data_format(), "channels_first", "channels_last")


def normalize_padding(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else one_of("padding", value, "valid", "same", "causal")


def convert_data_format(data_format: str, ndim: int) -> str:
    """The form that the ops take, such as "NHWC"."""
    if ndim not in (3, 4, 5):
        raise ValueError(f"The rank of the input must be 3, 4 or 5, not {ndim}.")
    axes = "DHW"[5 - ndim :]
    return f"N{axes}C" if normalize_data_format(data_format) == "channels_last" else f"NC{axes}"


def conv_output_length(input_length: Any, filter_size: int, padding: str, stride: int, dilation: int = 1) -> Any:
    """The number of windows along an axis."""
    if input_length is None or getattr(input_length, "value", 0) is None:
        return None
    margin = (filter_size - 1) * dilation if padding == "full" else 0
    mode = "SAME" if padding in ("same", "causal") else "VALID"
    return window_count(int(input_length) + 2 * margin, filter_size, stride, dilation, mode)


def deconv_output_length(
    input_length: Any,
    filter_size: int,
    padding: str,
    output_padding: int | None = None,
    stride: int = 0,
    dilation: int = 1,
) -> Any:
    """The size that a transposed convolution gives an axis."""
    if input_length is None:
        return None
    span = (filter_size - 1) * dilation + 1
    if output_padding is not None:
        margin = {"same": span // 2, "valid": 0, "full": span - 1}[padding]
        return (input_length - 1) * stride + span - 2 * margin + output_padding
    return input_length * stride + {"same": 0, "valid": max(span - stride, 0), "full": 2 - stride - span}[padding]
