"""TensorInfo: the name, dtype and shape of a signature's tensor."""

from typing import Any

from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.scopes import get_default_graph
from rtensor._engine.core.tensor import Tensor, TensorLike
from rtensor._formats.graphs.stored_collections import in_scope
from rtensor._formats.protos.model_messages import TensorInfo
from rtensor._formats.protos.tensors import shape_proto

__all__ = ["build_tensor_info", "get_tensor_from_tensor_info"]


def build_tensor_info(tensor: Any) -> Any:
    """The TensorInfo of a tensor or a variable."""
    if executing_eagerly():
        raise RuntimeError("build_tensor_info is not supported in eager mode.")
    if not isinstance(tensor, TensorLike):
        raise TypeError(f"A signature takes dense tensors, not {tensor!r}.")
    dims = tensor._as_graph_element()._dims
    return TensorInfo(name=tensor.name, dtype=tensor.dtype.as_datatype_enum, tensor_shape=shape_proto(dims))


def get_tensor_from_tensor_info(
    tensor_info: Any, graph: Graph | None = None, import_scope: str | None = None
) -> Tensor:
    """The tensor that a TensorInfo names."""
    if not tensor_info.name:
        raise ValueError(f"This TensorInfo does not name a dense tensor: {tensor_info}")
    return (graph or get_default_graph()).get_tensor_by_name(in_scope(tensor_info.name, import_scope))


declare_names(__name__)
