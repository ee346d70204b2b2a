"""Importing the ops of input pipelines: those that call a stored function, and those that parse examples."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.opdef import REGISTRY
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply, create
from rtensor._engine.runtime.resources import OPAQUE
from rtensor._formats.graphs.building import Builder, Maker
from rtensor._formats.graphs.functions import function_attrs
from rtensor._formats.graphs.nodes import Node
from rtensor._formats.graphs.op_types import Lacking, at_worst_lacking
from rtensor._formats.graphs.stored_functions import Library
from rtensor.data import _example_ops
from rtensor.data._example_ops import GROUPS, Column, constant_texts, stored_column
from rtensor.data._functions import Function
from rtensor.data._structure import Spec, carrier_attrs

_CALLING = (
    "FilterDataset", "FlatMapDataset", "InterleaveDataset", "MapDataset", "ParallelInterleaveDatasetV2",
    "ParallelMapDataset", "TakeWhileDataset",
)  # fmt: skip


def makers(library: Library) -> dict[str, Maker]:
    found: dict[str, Maker] = {op_type: functools.partial(_calling, library) for op_type in [*_CALLING, *_FUSED]}
    return found | dict.fromkeys(GROUPS, _parsing) | {"OneShotIterator": functools.partial(_one_shot, library)}


def _carrier(dtype: DType) -> DType:
    """A file has one dtype for lists and for what else is no array."""
    return OPAQUE if dtype is dtypes.variant else dtype


def _one_shot(library: Library, outer: Builder, node: Node, inputs: list[Tensor], scope: str) -> Operation:
    with at_worst_lacking():
        [dataset] = library.call(outer, library.function_of(node, "dataset_factory"), [])
    if dataset.dtype is not OPAQUE:
        raise Lacking("reads a dataset of a type that rtensor does not have")
    return create(node.op, name=scope, function=dataset, **_element_attrs(node))


def _element_attrs(node: Node) -> dict[str, Any]:
    return {name: node.attrs[name] for name in ("output_types", "output_shapes")}


def _calling(library: Library, outer: Builder, node: Node, inputs: list[Tensor], scope: str) -> Operation:
    """The inputs are a dataset, the outer tensors that the function takes after an element, and settings."""
    [role] = ["f"] if node.op in _FUSED else function_attrs(REGISTRY[node.op])
    stored = library.function_of(node, role)
    end = 1 + len(node.attrs.get("Targuments", ()))
    source, captured, settings = inputs[0], inputs[1:end], inputs[end:]
    types = stored.argument_types[: len(stored.arguments) - len(captured)]
    shapes = dict(enumerate(source.op._attrs.get("output_shapes", ())))
    specs = tuple(Spec(_carrier(dtype), shapes.get(number)) for number, dtype in enumerate(types))
    with at_worst_lacking():
        function = Function(lambda *element: tuple(library.call(outer, stored, [*element, *captured])), specs)
    if node.op in _FUSED:
        return _FUSED[node.op](source, function, *settings, name=scope, **_element_attrs(node))
    return create(node.op, source, function.captured, *settings, name=scope, function=function, **_element_attrs(node))


def _map_and_batch(
    source: Tensor, function: Function, size: Tensor, threads: Tensor, drop_remainder: Tensor, **attrs: Any
) -> Operation:
    mapped = apply("MapDataset", source, function.captured, function=function, **carrier_attrs(function.specs))
    return create("BatchDatasetV2", mapped, size, drop_remainder, **attrs)


def _interleave(
    source: Tensor, function: Function, cycle: Tensor, block: Tensor, *tuning: Tensor, **attrs: Any
) -> Operation:
    return create("InterleaveDataset", source, function.captured, cycle, block, function=function, **attrs)


#: The ops that differ from others only in speed.
_FUSED: dict[str, Callable[..., Operation]] = {
    "MapAndBatchDataset": _map_and_batch,
    "MapAndBatchDatasetV2": _map_and_batch,
    "ExperimentalMapAndBatchDataset": _map_and_batch,
    "ParallelInterleaveDataset": _interleave,
    "ExperimentalParallelInterleaveDataset": _interleave,
}


def _parsing(outer: Builder, node: Node, inputs: list[Tensor], scope: str) -> Operation:
    if "output_types" in node.attrs:
        raise Lacking("was stored without its features, by an earlier version of rtensor")
    serialized, *rest = inputs
    columns = tuple(_columns(node, rest))
    defaults = _example_ops.defaults_among(rest, columns, node.op == "ParseSingleSequenceExample")
    if [x.dtype.base_dtype for x in defaults] != [x.dtype for x in columns if x.dims is not None and not x.is_steps]:
        raise ValueError("Its defaults do not match its dense features.")
    return _example_ops.parsing_op(node.op, serialized, columns, rest, scope)


def _columns(node: Node, inputs: Sequence[Tensor]) -> Iterator[Column]:
    optional = constant_texts(inputs[0]) if node.op == "ParseSingleSequenceExample" else []
    position = 1
    for group in GROUPS[node.op]:
        types = node.attrs.get(group.types_attr, ())
        shapes = [None] * len(types) if group.is_sparse else node.attrs.get(group.shapes_attr, ())
        if group.keys_attr:
            keys = node.attrs[group.keys_attr]
        else:
            keys = [key for x in inputs[position : position + len(types)] for key in constant_texts(x)]
            position += len(types)
        for key, dtype, dims in zip(keys, types, shapes, strict=True):
            yield stored_column(key, dtype, dims, group.is_sparse, group.is_steps, key in optional)
