"""`rtensor inspect`: the inputs, outputs, variables and sizes of a checkpoint, a graph or a SavedModel."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rtensor._cli import model_paths
from rtensor._engine.core.dims import Dims, element_count, show
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.shape import dims_of
from rtensor._engine.core.tensor import Tensor
from rtensor._formats.checkpoints.checkpoint_files import open_checkpoint
from rtensor._formats.graphs import saved_models
from rtensor._formats.graphs.nodes import stored_dtype
from rtensor._formats.protos.model_messages import MetaGraphDef, SavedModel
from rtensor._formats.terminal import in_columns, printable


def describe(path: str) -> str:
    if model_paths.is_caffe(path):
        from rtensor.caffe import reports

        return reports.describe(path)
    if model_paths.is_keras(path):
        from rtensor._cli import keras_files

        return keras_files.describe(path)
    file = model_paths.model_file(path)
    prefix = model_paths.checkpoint_prefix(file)
    if prefix is None and os.path.isdir(file):
        raise ValueError(f"{path} holds no SavedModel, and no 'checkpoint' file that names a checkpoint.")
    return "\n".join([f"Checkpoint {prefix}", *_checkpoint(prefix)] if prefix else _model(file))


def _checkpoint(prefix: str) -> Iterator[str]:
    reader, rows, size = open_checkpoint(prefix), [], 0
    for name, entry in reader.entries.items():
        dtype, shape = stored_dtype(entry.dtype), reader.shape(name)
        size += entry.size or math.prod(shape) * dtype.size  # a partitioned variable has its bytes elsewhere
        rows.append((name, dtype.name, show(shape), f"{math.prod(shape):,}"))
    yield from _table("Variables", rows)
    yield f"{sum(math.prod(reader.shape(name)) for name in reader.entries):,} values in {size:,} bytes"


def _model(path: str) -> Iterator[str]:
    message = model_paths.read(path)
    yield f"{message.DESCRIPTOR.name} {path}, {os.path.getsize(path):,} bytes"
    if not isinstance(message, SavedModel):
        yield from _graph(
            model_paths.imported(path, message.graph_def if isinstance(message, MetaGraphDef) else message)
        )
        return
    for meta_graph in message.meta_graphs:
        tags = printable(", ".join(meta_graph.meta_info_def.tags))
        yield f"\nTags: {tags} ({len(meta_graph.graph_def.node):,} nodes)"
        for key, signature in sorted(meta_graph.signature_def.items()):
            yield from _table(f"Inputs of {key}", _signature_rows(signature.inputs))
            yield from _table(f"Outputs of {key}", _signature_rows(signature.outputs))
        if not meta_graph.signature_def:
            yield from _graph(model_paths.imported(path, meta_graph.graph_def))
    if prefix := model_paths.checkpoint_prefix(saved_models.variables_prefix(os.path.dirname(path))):
        yield from _checkpoint(prefix)


def _signature_rows(infos: Any) -> list[tuple[str, ...]]:
    return [
        (
            key,
            " ".join(saved_models.tensor_names(info)),
            stored_dtype(info.dtype).name,
            _shape(dims_of(info.tensor_shape)),
        )
        for key, info in sorted(infos.items())
    ]


def _graph(graph: Graph) -> Iterator[str]:
    ops = graph.get_operations()
    outer = [op for op in ops if op._body is None]
    inputs = [op.outputs[0] for op in outer if op.type.startswith("Placeholder") and not _is_a_savers(op.name)]
    variables = [op.outputs[0] for op in outer if op.type == "VariableV2"]
    constants = [op._attrs["value"] for op in ops if op.type == "Const"]
    yield from _table("Inputs", map(_row, inputs))
    yield from _table("Outputs", map(_row, _likely_outputs(graph, inputs)))
    yield from _table("Variables", ((*_row(x), f"{element_count(x._dims) or 0:,}") for x in variables))
    yield f"\n{sum(element_count(x._dims) or 0 for x in variables):,} values in variables"
    yield f"{sum(x.size for x in constants):,} values in constants"
    counts = Counter(op.type for op in ops).most_common()
    yield f"{len(ops):,} ops: " + ", ".join(f"{count} {printable(op_type)}" for op_type, count in counts)


def _is_a_savers(name: str) -> bool:
    return any(part.rstrip("0123456789_") == "save" for part in name.split("/")[:-1])


def _likely_outputs(graph: Graph, inputs: Sequence[Tensor]) -> list[Tensor]:
    """A graph does not list its outputs. These depend on an input, and nothing but training reads them."""
    ops = [op for op in graph.get_operations() if op._body is None and "gradients" not in op.name]
    updates = [op for op in ops if op._definition.writes]
    ops = [op for op in ops if op.outputs and not op._definition.writes and not _is_a_savers(op.name)]
    fed = {x.op for x in inputs}
    for op in ops:
        if any(x.op in fed for x in op.inputs):
            fed.add(op)
    read = {x.op for op in [*ops, *updates] for x in op.inputs}
    ends = [op for op in ops if op not in read and (op in fed if inputs else _computes(op))]
    return [op.outputs[0] for op in ends if not op._definition.ignores_elements and not op.name.endswith("/pred_id")]


def _computes(op: Operation) -> bool:
    return bool(op.inputs) and not (op._definition.aliases_input or op._definition.takes_snapshot)


def _shape(dims: Dims) -> str:
    return "any shape" if dims is None else show(dims)


def _row(tensor: Tensor) -> tuple[str, ...]:
    return tensor.name, tensor.dtype.base_dtype.name, _shape(tensor._dims)


def _table(heading: str, rows: Iterable[Sequence[str]]) -> list[str]:
    lines = [f"  {line}" for line in in_columns(rows)]
    return [f"\n{printable(heading)}", *lines] if lines else []
