"""Synchronous data parallelism, as a rewrite of the forward graph.

What is computed row by row is copied once for each shard, and each reduction over the rows is put together from those
of the shards. So the result is the same function of the variables, and its gradients need nothing special.
"""

from __future__ import annotations

import numbers
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rtensor._engine.core import nest
from rtensor._engine.core.dims import combine
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.inference import infer_values, output_shapes
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import graph_of, name_scope
from rtensor._engine.core.static import Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.passes.needs import in_order, needs
from rtensor._engine.runtime.feeds import fed_tensor
from rtensor.distributed import shards
from rtensor.distributed._batches import Batch, GivenRows, Minibatch
from rtensor.distributed._copying import Copier
from rtensor.distributed._layout import Layout, may_have_rows
from rtensor.distributed._places import Places
from rtensor.distributed._tasks import task_named


def data_parallel(outputs: Any, data: Mapping[Any, Any], workers: Any, batch_size: Any = None, rows: Any = None) -> Any:
    """`outputs`, such as a loss, computed on `data`, whose rows are shared out among `workers`.

    `outputs` is any nesting of tensors and ops. `data` is like a `feed_dict`, with arrays, Dask arrays or Dask data
    frames. `workers` is a number of tasks of the job `worker`, or a list of devices. A run takes all the rows; or the
    next `batch_size`, in a random order; or those whose numbers, from 0, are in the tensor `rows`. The results are
    ordinary tensors and ops, to fetch or to minimise in a session on a cluster.
    """
    tasks, wanted = _tasks(workers), nest.ANY_KEYS.flatten(outputs)
    if not wanted or not all(isinstance(x, Tensor | Operation) for x in wanted):
        raise TypeError(f"outputs must be tensors or ops of a graph, not {outputs!r}.")
    graph = graph_of(wanted)
    tables = _tables(graph, data, len(tasks))
    with _ranks_from(tables, wanted):
        layout = Layout(wanted, tables)
        with graph.as_default(), name_scope("data_parallel"):
            places = Places(tasks)
            batch = _batch(places, next(iter(tables.values())).shape[0], batch_size, rows)
            return nest.ANY_KEYS.pack(outputs, list(map(Copier(layout, places, batch, tables).result, wanted)))


@contextmanager
def _ranks_from(tables: Mapping[Tensor, Any], wanted: Sequence[Tensor | Operation]) -> Iterator[None]:
    """Within this block, placeholders of unknown rank have that of their data, and the ops after them follow suit.

    Only then is it known whether an axis such as -1 is that of the rows.
    """
    earlier: dict[Tensor, Static] = {}

    def learn(x: Tensor, static: Static) -> None:
        earlier[x] = x._static
        x._static = Static(combine(x._dims, static.dims), static.value, static.partial)

    try:
        for x, table in tables.items():
            if x._dims is None:
                learn(x, Static((None,) * table.ndim))
        for op in in_order(needs(wanted, tables)) if earlier else ():
            if not (op._bodies or op._definition.describe or earlier.keys().isdisjoint(op.inputs)):
                for y, static in zip(op.outputs, _inferred(op), strict=False):
                    learn(y, static)
        yield
    finally:
        for x, static in earlier.items():
            x._static = static


def _inferred(op: Operation) -> list[Static]:
    inputs, settings = [x._static for x in op.inputs], op._definition.settings(op._attrs)
    try:
        shapes = output_shapes(op._definition, inputs, settings)
    except Refusal as refusal:
        raise ValueError(op._blame(refusal.complaint, refusal.hint)) from None
    return infer_values(op._definition, inputs, settings, shapes, [y.dtype for y in op.outputs])


def _batch(places: Places, row_count: int, size: Any, rows: Any) -> Batch:
    if size is None:
        return Batch(places, row_count, row_count) if rows is None else GivenRows(places, row_count, rows)
    if rows is not None:
        raise ValueError("Give batch_size or rows, not both.")
    if not (isinstance(size, numbers.Real) and len(places.shards) <= float(size) <= row_count and size % 1 == 0):
        limits = f"from {len(places.shards)}, a row for each worker, to {row_count}, all the rows"
        raise ValueError(f"batch_size must be a whole number {limits}, not {size!r}.")
    return Minibatch(places, row_count, int(float(size)))


def _tasks(workers: Any) -> list[str]:
    if isinstance(workers, list | tuple) and workers and all(isinstance(x, str) and task_named(x) for x in workers):
        return list(workers)
    if isinstance(workers, int | float) and workers >= 1 and workers == int(workers):
        return [f"/job:worker/task:{index}" for index in range(int(workers))]
    raise ValueError(f'workers must be a count, or a list of devices such as "/job:worker/task:0", not {workers!r}.')


def _tables(graph: Graph, data: Mapping[Any, Any], shard_count: int) -> dict[Tensor, Any]:
    if not isinstance(data, Mapping) or not data:
        raise TypeError("data must be a dictionary from placeholders to their rows, with at least one entry.")
    tensors = [fed_tensor(graph, key) for key in data]
    for x in tensors:
        if not may_have_rows(x):
            raise ValueError(f"{x.name} has shape {x.shape}. To be sharded, its first size must be None.")
    tables = {x: shards.as_table(x, value) for x, value in zip(tensors, data.values(), strict=True)}
    counts = {x.name: table.shape[0] for x, table in tables.items()}
    if len(set(counts.values())) > 1 or min(counts.values()) < shard_count:
        raise ValueError(f"All of data must have the same number of rows, at least {shard_count}, but has {counts}.")
    return tables
