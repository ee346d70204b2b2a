"""Checking and converting the values in a `feed_dict`."""

from collections.abc import Sequence
from typing import Any

from rtensor._engine.core.dims import are_compatible
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import SymbolicValueError, Tensor
from rtensor._engine.core.values import ForeignValue, cast_array


def fed_tensor(graph: Graph, key: Any) -> Tensor:
    try:
        tensor = graph.as_graph_element(key, allow_operation=False)
    except (KeyError, TypeError, ValueError) as error:
        raise TypeError(f"Cannot interpret feed_dict key as Tensor: {error.args[0]}") from None
    assert isinstance(tensor, Tensor)
    if not graph.is_feedable(tensor):
        raise ValueError(tensor.op._blame("may not be fed: other ops were built on its value"))
    return tensor


def fed_array(tensor: Tensor, value: Any) -> Array:
    try:
        if isinstance(value, ForeignValue):
            return value.to_feed(tensor.dtype.base_dtype, tensor._static.rank)
        return cast_array(value, tensor.dtype.base_dtype)
    except SymbolicValueError:
        complaint = "was fed a tensor, but the value of a feed cannot be a tf.Tensor object"
        raise TypeError(tensor.op._blame(complaint, "Feed numbers, strings, lists or arrays.")) from None
    except (OverflowError, TypeError, ValueError) as error:
        kind = ValueError if isinstance(error, ValueError) else TypeError
        raise kind(tensor.op._blame(f"cannot be fed this value as {tensor.dtype.base_dtype.name}: {error}")) from None


def check_shapes(tensors: Sequence[Tensor], shapes: Sequence[tuple[int, ...]]) -> None:
    for tensor, shape in zip(tensors, shapes, strict=True):
        if not are_compatible(tensor._dims, shape):
            hint = f"Cannot feed value of shape {shape} for Tensor '{tensor.name}', which has shape '{tensor.shape}'."
            raise ValueError(tensor.op._blame("was fed a value of the wrong shape", hint))
