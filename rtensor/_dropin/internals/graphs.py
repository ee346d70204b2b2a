"""The helpers of `framework.ops` and `tf_utils`."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable
from typing import Any

from rtensor._engine.core import conversion
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import graph_of
from rtensor._engine.core.tensor import Tensor, TensorLike, graph_element
from rtensor._engine.core.walks import reachable
from rtensor._engine.ops.constants import convert_to_tensor
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.ops.sparse_tensor import SparseTensor

_uids = itertools.count(1)
#: The mark of a control input or a colocation, before the name of an op.
_MARK = r"^(\^|loc:@|)"


def uid() -> int:
    """A number that no other call gives."""
    return next(_uids)


class _OfTensors(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        is_ours = isinstance(instance, TensorLike | SparseTensor) and not hasattr(instance, "initializer")
        return (cls is _TensorLike and is_ours) or super().__instancecheck__(instance)


class _TensorLike(metaclass=_OfTensors):
    """The base of dense and sparse tensors, but not of variables."""


def is_dense_tensor_like(t: Any) -> bool:
    """Whether this is a dense tensor, a variable, or of a class that was registered as like them."""
    return isinstance(t, (TensorLike, *conversion._dense_types)) and not isinstance(t, IndexedSlices | SparseTensor)


def as_graph_element(obj: Any) -> Any:
    """What the method `_as_graph_element` gives, or `None` if there is none."""
    return graph_element(obj) if hasattr(obj, "_as_graph_element") else None


def get_graph_from_inputs(op_input_list: Iterable[Any], graph: Graph | None = None) -> Graph:
    """The one graph of these tensors, or else the default."""
    inputs = list(op_input_list)
    found = graph_of(inputs)
    if graph not in (None, found) and any(isinstance(x, TensorLike | Operation) for x in inputs):
        raise ValueError(f"{inputs} are not from the graph that was given.")
    return graph or found


def convert_n_to_tensor(
    values: Iterable[Any], dtype: Any = None, name: str | None = None, preferred_dtype: Any = None
) -> list[Any]:
    """`tf.convert_to_tensor` of each value."""
    return [convert_to_tensor(x, dtype, name and f"{name}_{i}", preferred_dtype) for i, x in enumerate(values)]


def prepend_name_scope(name: str, import_scope: str | None) -> str:
    """The name within the scope."""
    return re.sub(_MARK, lambda mark: f"{mark[1]}{import_scope.removesuffix('/')}/", name) if import_scope else name


def strip_name_scope(name: str, export_scope: str | None) -> str:
    """The name without the scope."""
    return re.sub(f"{_MARK}{re.escape(export_scope.removesuffix('/'))}/+", r"\1", name) if export_scope else name


def get_reachable_from_inputs(inputs: Iterable[Any], targets: Iterable[Any] | None = None) -> set[Any]:
    """The inputs, with the ops and tensors that depend on them. `targets` would only let the search end early."""

    def users(item: Any) -> list[Any]:
        if isinstance(item, Operation):
            return list(item.outputs)
        return item.consumers() if isinstance(item, Tensor) else [item.op] if isinstance(item, TensorLike) else []

    return set(reachable(list(inputs), users))
