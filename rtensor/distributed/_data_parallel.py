"""Synchronous data parallelism, as a rewrite of the forward graph.

What is computed row by row is copied once for each shard, and each reduction over the rows is put together from those
of the shards. So the result is the same function of the variables, and its gradients need nothing special.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rtensor._engine.core import nest
from rtensor._engine.core.dtypes import variant
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import control_dependencies, device, graph_of, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, joining
from rtensor._engine.ops.batch_rules import rule_of
from rtensor._engine.ops.build import apply, copy_op
from rtensor._engine.passes.lower import needed_ops
from rtensor._engine.runtime.feeds import fed_tensor
from rtensor.distributed import shards
from rtensor.distributed._tasks import task_named


def data_parallel(outputs: Any, data: Mapping[Any, Any], workers: Any) -> Any:
    """`outputs`, such as a loss, computed on all of `data`, whose rows are shared out among `workers`.

    `outputs` is a tensor, or any nesting of tensors, that sum or average over the rows. `data` is like a `feed_dict`,
    with arrays, Dask arrays or Dask data frames. `workers` is a number of tasks of the job `worker`, or a list of
    devices. The results are ordinary tensors, to fetch or to minimise in a session on a cluster.
    """
    tasks, wanted = _tasks(workers), nest.ANY_KEYS.flatten(outputs)
    if not wanted or not all(isinstance(x, Tensor) for x in wanted):
        raise TypeError(f"outputs must be tensors of a graph, not {outputs!r}.")
    graph = graph_of(wanted)
    tables = _tables(graph, data, len(tasks))
    with graph.as_default(), name_scope("data_parallel"):
        split = _Split(tables, tasks)
        for op in needed_ops(wanted, tables):
            split.take(op)
        return nest.ANY_KEYS.pack(outputs, list(map(split.whole, wanted)))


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
        if not _may_have_rows(x):
            raise ValueError(f"{x.name} has shape {x.shape}. To be sharded, its first size must be None.")
    tables = {x: shards.as_table(x, value) for x, value in zip(tensors, data.values(), strict=True)}
    counts = {x.name: table.shape[0] for x, table in tables.items()}
    if len(set(counts.values())) > 1 or min(counts.values()) < shard_count:
        raise ValueError(f"All of data must have the same number of rows, at least {shard_count}, but has {counts}.")
    return tables


def _may_have_rows(tensor: Tensor) -> bool:
    return tensor._dims is None or tensor._dims[:1] == (None,)


def _generates_rows(op: Operation) -> bool:
    return rule_of(op).makes_rows and not op.outputs[0].dtype.is_integer and _may_have_rows(op.outputs[0])


class _Split:
    """A tensor that depends on the data has rows, or is arithmetic on their shape, or comes after a reduction.

    The first two kinds have a copy for each shard. The last two have a whole copy, which holds for all the rows.
    """

    def __init__(self, tables: Mapping[Tensor, Any], tasks: Sequence[str]) -> None:
        row_count = next(iter(tables.values())).shape[0]
        bounds = shards.boundaries(row_count, len(tasks))
        self._shares = [(stop - start) / row_count for start, stop in bounds]
        self._tasks = tasks
        self._scopes = [f"{graph_of(list(tables)).unique_name('shard')}/" for _ in tasks]
        self._copies: dict[Tensor, list[Tensor]] = {}
        self._wholes: dict[Tensor, Tensor] = {}
        self._stand_ins: dict[Operation, list[Operation]] = {}
        for x, table in tables.items():
            self._copies[x] = self._on_shards(lambda k, x=x, t=table: shards.shard(x, t[slice(*bounds[k])]))

    def _on_shards(self, make: Callable[..., Any]) -> list[Any]:
        made = []
        for index, (task, scope) in enumerate(zip(self._tasks, self._scopes, strict=True)):
            with device(task), name_scope(scope):
                made.append(make(index))
        return made

    def _has_rows(self, tensor: Tensor) -> bool:
        return tensor in self._copies and tensor not in self._wholes

    def whole(self, tensor: Tensor) -> Tensor:
        if self._has_rows(tensor):
            raise ValueError(tensor.op._blame("has a result for each row", "Sum or average it over the rows first."))
        return self._wholes.get(tensor, tensor)

    def take(self, op: Operation) -> None:
        is_touched = any(x in self._copies or x in self._wholes for x in op.inputs)
        if op._body is not None or not (is_touched or any(x in self._stand_ins for x in op.control_inputs)):
            return
        if op._bodies or any(x.dtype is variant for x in op.outputs):
            raise NotImplementedError(op._blame("depends on sharded data, and data_parallel cannot copy control flow"))
        has_rows = list(map(self._has_rows, op.inputs))
        has_shape = any(x in self._copies for x in op.inputs) and not any(has_rows)
        if any(has_rows) or (has_shape and _generates_rows(op)):
            self._take_rows(op, has_rows)
            return
        self._stand_ins[op] = [whole := self._copy(op, list(map(self.whole, op.inputs)), None)]
        self._wholes.update(zip(op.outputs, whole.outputs, strict=True))
        if has_shape and all(x.dtype.is_integer for x in op.outputs):
            self._keep_copies(op, self._on_shards(functools.partial(self._copy_for_shard, op, True)))

    def _take_rows(self, op: Operation, has_rows: Sequence[bool]) -> None:
        copies = self._stand_ins[op] = self._on_shards(functools.partial(self._copy_for_shard, op, False))
        results = [x for copy in copies for x in copy.outputs[:1]]
        if op.type in ("Rank", "Shape", "Size"):
            self._keep_copies(op, copies)
            self._wholes[op.outputs[0]] = _whole_shape(op.type, results)
        elif any(has_rows) and rule_of(op).reduces_rows(copies[0], has_rows):
            self._wholes[op.outputs[0]] = self._combined(op, results)
        elif not any(has_rows) or rule_of(op).keeps_rows_apart(copies[0], has_rows):
            self._keep_copies(op, copies)
        else:
            hint = "data_parallel splits ops that treat each row by itself, and sums, means and extremes over the rows."
            raise NotImplementedError(op._blame("may mix rows, so it cannot run on shards", hint))
        if any(self._has_rows(x) and not _may_have_rows(x) for x in op.outputs[:1]):
            raise NotImplementedError(op._blame("moves the rows away from the first axis, so it cannot run on shards"))

    def _keep_copies(self, op: Operation, copies: Sequence[Operation]) -> None:
        self._copies |= {x: [copy.outputs[x.value_index] for copy in copies] for x in op.outputs}

    def _copy_for_shard(self, op: Operation, is_shape: bool, index: int) -> Operation:
        """As a shape, the number of rows is the shard's. As a number, such as a divisor, it is that of all the data."""
        inputs = [
            self._copies[x][index] if x in self._copies and (is_shape or slot.decides_shape or self._has_rows(x))
            else self.whole(x)
            for slot, x in zip(op._definition.slots(len(op.inputs)), op.inputs, strict=True)
        ]  # fmt: skip
        return self._copy(op, inputs, index)

    def _copy(self, op: Operation, inputs: Sequence[Tensor], index: int | None) -> Operation:
        waits = [self._stand_ins.get(other, [other]) for other in op.control_inputs]
        with control_dependencies([x for ops in waits for x in (ops if index is None else ops[index:][:1] or ops)]):
            copy = copy_op(op, inputs)
        if index and copy._attrs.get("seed2"):  # or every shard would draw the same numbers
            copy._attrs["seed2"] += index << 32
        return copy

    def _combined(self, op: Operation, results: Sequence[Tensor]) -> Tensor:
        reduction = op._definition.reduction
        if reduction is None or op.type == "Sum":
            return arithmetic.add_n(results)
        if not reduction.averages:
            return apply(op.type, joining.stack(results), 0)
        if op.outputs[0].dtype.is_integer:
            raise NotImplementedError(op._blame("rounds on each shard", "Cast its input to a float first."))
        return arithmetic.add_n(self._on_shards(lambda index: results[index] * self._shares[index]))


def _whole_shape(op_type: str, results: Sequence[Tensor]) -> Tensor:
    if op_type == "Rank":
        return results[0]
    total = arithmetic.add_n(results)
    return total if op_type == "Size" else joining.concat([total[:1], results[0][1:]], 0)
