"""How each tensor of a model depends on the rows of its data. An op that shards cannot compute is refused here."""

from __future__ import annotations

import enum
import math
from collections.abc import Collection, Iterable, Sequence
from typing import NoReturn, TypeVar

import numpy as np

from rtensor._engine.core.dims import is_known
from rtensor._engine.core.dtypes import variant
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.walks import reachable
from rtensor._engine.ops.batch_rules import ELEMENTWISE, rule_of
from rtensor._engine.passes.needs import Need, _of_op, _of_output, in_order, needs
from rtensor.distributed._row_axes import TRANSPOSED_CONVOLUTIONS, axis_after, reduces_rows

_Sizes = tuple[int | None, ...]
_Needed = TypeVar("_Needed", Operation, Tensor)

_MIXES_ROWS = "may mix rows, so it cannot run on shards"
_WHAT_SPLITS = "data_parallel splits ops that treat each row by itself, and sums, means and extremes over the rows."


class Role(enum.Enum):
    ROWS = "It gives rows, each shard its own."
    SHAPE = "It measures a tensor with rows."
    SIZES = "It is arithmetic on such measures."
    REDUCTION = "It reduces over the rows."
    BATCH_NORM = "It normalises rows by the moments of all."
    MAP = "It is a loop with a turn for each row."
    LOOP = "It is a loop whose turns each work on all rows."


class Layout:
    def __init__(self, wanted: Sequence[Tensor | Operation], data: Collection[Tensor]) -> None:
        self._found = _with_whole_loops(wanted, data)
        self.ops = in_order(self._found)
        #: For each tensor with rows, their axis.
        self.axes: dict[Tensor, int] = dict.fromkeys(data, 0)
        #: For each tensor of sizes, which of its entries depend on the number of rows. A lone `True` says only "some".
        self.counts: dict[Tensor, Array] = {}
        #: The tensors of sizes that are not in proportion to the number of rows, such as that number plus one.
        self._disproportionate: set[Tensor] = set()
        #: For a tensor whose rows were merged with the axes before them, as time is in a recurrent layer: their sizes.
        self.merged: dict[Tensor, _Sizes] = {}
        self.roles: dict[Operation, Role] = {}
        #: The ops that depend on the data in any way.
        self.affected: set[Operation] = {x.op for x in data}
        self._take_all(op for op in self.ops if op._body is None)
        self._require_unmerged(x for x in wanted if isinstance(x, Tensor))

    def needed(self, items: Iterable[_Needed]) -> list[_Needed]:
        """Those of these ops, or of these outputs of an op with bodies, that the results depend on."""
        return [item for item in items if item in self._found]

    def _take_all(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            if self.affected.isdisjoint([*(x.op for x in op.inputs), *op.control_inputs]):
                continue
            self.affected.add(op)
            if op._bodies:
                (self._take_loop if op.type == "While" else self._take_branches)(op)
                given = op.inputs[: len(op._bodies[0].arguments)]
                self._require_unmerged([*given, *(x for body in op._bodies for x in body.results.values())])
            elif any(x in self.axes for x in op.inputs):
                self._take_rows(op)
            elif any(x in self.counts for x in op.inputs):
                self._take_sizes(op)

    def _require_unmerged(self, tensors: Iterable[Tensor]) -> None:
        for x in tensors:
            if x in self.merged:
                refuse(x.op, "has its rows merged with an earlier axis", "Reshape it to give them one of their own.")

    # Plain ops

    def _take_rows(self, op: Operation) -> None:
        axes = [self.axes.get(x) for x in op.inputs]
        if op.type in ("Rank", "Shape", "Size", "TensorListLength"):
            self.roles[op], self.counts[op.outputs[0]] = Role.SHAPE, _measured(op, self.axes[op.inputs[0]])
        elif op.type == "FusedBatchNormV3" and op._attrs["is_training"] and axes == [0, None, None, None, None]:
            self.roles[op], self.axes[op.outputs[0]] = Role.BATCH_NORM, 0
        elif op.type == "Reshape" and axes[1] is None:
            self._take_reshape(op)
        elif len(orders := {self.merged.get(x) for x in op.inputs if x in self.axes}) > 1:
            refuse(op, "pairs rows that are in different orders, so it cannot run on shards")
        elif reduces_rows(op, axes):
            if op.type == "Mean" and op.outputs[0].dtype.is_integer:
                refuse(op, "rounds on each shard", "Cast its input to a float first.")
            self.roles[op] = Role.REDUCTION
        elif (axis := axis_after(op, axes)) is None or not self._fits_shards(op, axis):
            refuse(op, _MIXES_ROWS, _WHAT_SPLITS)
        else:
            self._give_rows(op, axis)
            self.merged |= {y: sizes for y in op.outputs for sizes in orders if sizes}

    def _take_reshape(self, op: Operation) -> None:
        """The rows stay apart if what lies before them stays as large, or is merged with them into the first axis."""
        (x, target), y = op.inputs, op.outputs[0]
        entries = target._static.entries() or ()
        axis = self._axis_made(op, target) if self.is_counted(target) else entries.index(-1) if -1 in entries else None
        before = _simplified([*self.merged.get(x, ()), *_sizes_before(x, self.axes[x])])
        if axis is None or (axis and _simplified(_sizes_before(y, axis)) != before):
            refuse(op, _MIXES_ROWS, _WHAT_SPLITS)
        self._give_rows(op, axis)
        if before and not axis:
            self.merged[y] = before

    def _fits_shards(self, op: Operation, axis: int) -> bool:
        """Whether the op's other inputs suit any number of rows."""
        if shapes := self._counted_shapes(op):
            return op.type in ("BroadcastTo", *TRANSPOSED_CONVOLUTIONS) and self._axis_made(op, shapes[0]) == axis
        if rule_of(op) is not ELEMENTWISE or (rank := op.outputs[0]._static.rank) is None:
            return True
        computed = [x._dims or () for x in op.inputs if x not in self.axes and x.op in self.affected]
        return all(len(dims) < rank - axis or dims[axis - rank] == 1 for dims in computed)

    def _give_rows(self, op: Operation, axis: int) -> None:
        self.roles[op] = Role.ROWS
        with_rows = [y for y in op.outputs if may_have_rows(y, axis)]
        if op.outputs[:1] != with_rows[:1]:
            refuse(op, "fixes the number of rows, or moves them, so it cannot run on shards")
        self.axes |= dict.fromkeys(with_rows, axis)

    def is_counted(self, tensor: Tensor) -> bool:
        return tensor in self.counts and bool(self.counts[tensor].any())

    def _axis_made(self, op: Operation, sizes: Tensor) -> int | None:
        """The axis of the op's output to which these sizes give the number of rows, if there is just one."""
        axes = [int(x) for x in np.flatnonzero(self.counts.get(sizes, False)) if may_have_rows(op.outputs[0], int(x))]
        return axes[0] if len(axes) == 1 else None

    def _counted_shapes(self, op: Operation) -> list[Tensor]:
        slots = op._definition.slots(len(op.inputs))
        return [x for slot, x in zip(slots, op.inputs, strict=True) if slot.decides_shape and self.is_counted(x)]

    def _take_sizes(self, op: Operation) -> None:
        shapes = self._counted_shapes(op)
        if op.type == "TensorListReserve" and self.is_counted(op.inputs[1]):
            self._give_rows(op, 0)
        elif shapes and rule_of(op).makes_rows:
            if (axis := self._axis_made(op, shapes[0])) is None:
                refuse(op, "uses the number of rows for several axes, so it cannot run on shards")
            if shapes[0] in self._disproportionate:
                refuse(op, "has a size that is not a multiple of the number of rows, so it cannot run on shards")
            self._give_rows(op, axis)
        elif not shapes and _is_integer_arithmetic(op):
            self.roles[op] = Role.SIZES
            self.counts.update(zip(op.outputs, self._counts_after(op), strict=True))
            if not self._keeps_proportion(op):
                self._disproportionate.update(filter(self.is_counted, op.outputs))

    def _keeps_proportion(self, op: Operation) -> bool:
        counted = list(map(self.is_counted, op.inputs))
        if not self._disproportionate.isdisjoint(op.inputs):
            return False
        if op.type in ("Add", "AddV2", "Sub"):
            return all(counted)
        if op.type == "Mul":
            return not all(counted)
        return op._definition.moves_data or op._definition.gathers or op.type in ("Cast", "Identity", "Prod")

    def _counts_after(self, op: Operation) -> list[Array]:
        """An op that only moves entries moves their flags too. After any other, one flag raises all."""
        definition, flags = op._definition, []
        for slot, x in zip(definition.slots(len(op.inputs)), op.inputs, strict=True):
            if slot.is_integer:
                flags.append(x._static.value)
            else:
                flags.append(np.broadcast_to(self.counts.get(x, False), x._dims) if is_known(x._dims) else None)
        if (definition.moves_data or definition.gathers) and definition.kernel and all(x is not None for x in flags):
            moved = definition.kernel(np, *flags, **definition.settings(op._attrs))
            return list(map(np.asarray, moved if definition.returns_list else [moved]))
        is_counted = any(map(self.is_counted, op.inputs))
        return [np.full(y._dims if is_known(y._dims) else (), is_counted) for y in op.outputs]

    # Control flow

    def _take_branches(self, op: Operation) -> None:
        if op.inputs[0] in self.axes:
            refuse(op, "chooses by a tensor with rows, so it cannot run on shards", "Use tf.where.")
        for branch in op._bodies:
            self._take_all(self.needed(branch.ops))
        for y in self.needed(op.outputs):
            if not all(y.value_index in branch.results for branch in op._bodies):
                refuse(op, "has a gradient among the outputs", "Take gradients of what data_parallel returns.")
            axes = {self.axes.get(branch.results[y.value_index]) for branch in op._bodies}
            if len(axes - {None} if y.dtype is variant else axes) > 1:
                refuse(op, "has rows in one branch where another has none, so it cannot run on shards")
            self.axes.update((y, axis) for axis in axes if axis is not None)

    def _take_loop(self, op: Operation) -> None:
        test, step = op._bodies
        inner = self.needed(_ops_within(op))
        if self._is_map(op):
            self.roles[op] = Role.MAP
            self.axes |= {y: 0 for y in op.outputs if y.dtype is variant}
        else:
            self.affected.update(x.op for x in (*test.arguments, *step.arguments))
            axes = [self.axes.get(x) for x in op.inputs[: len(step.arguments)]]
            while axes != (later := self._turn(op, axes)):  # such as for a list, which has no rows until it is written
                axes = later
            axes += [None] * (len(op.outputs) - len(axes))
            for number, x in step.results.items():
                if x in self.axes:
                    self.axes[op.outputs[number]] = self.axes[x] + (number >= len(step.arguments))
                elif (axis := axes[number]) is not None:
                    self.axes[op.outputs[number]] = axis
            if not any(x in self.axes for member in (op, *inner) for x in (*member.inputs, *member.outputs)):
                return
            self.roles[op] = Role.LOOP
        for member in inner:
            if self.roles.get(member) in (Role.REDUCTION, Role.BATCH_NORM):
                refuse(member, "combines rows inside a loop, which each shard runs by itself", "Do so after the loop.")
            if member._definition.writes:
                refuse(member, "changes a variable inside a loop, which each shard runs by itself")

    def _turn(self, op: Operation, axes: Sequence[int | None]) -> list[int | None]:
        """The axes of the loop's variables after a turn that starts with these."""
        for body in op._bodies:
            self.axes |= {x: axis for x, axis in zip(body.arguments, axes, strict=True) if axis is not None}
            self._take_all(self.needed(body.ops))
        later = [self.axes.get(op._bodies[1].results[number]) for number in range(len(axes))]
        if any(old not in (None, new) for old, new in zip(axes, later, strict=True)):
            refuse(op, "moves or drops the rows of one of its variables, so it cannot run on shards")
        return later

    def _is_map(self, op: Operation) -> bool:
        """Whether turn i, for each row, reads item i of some lists, writes item i of others, and keeps nothing else."""
        test, step = op._bodies
        less = _maker(test.results[0])
        if less.type != "Less" or less.inputs[0] not in test.arguments or not self.is_counted(less.inputs[1]):
            return False
        number = test.arguments.index(less.inputs[0])
        position, advance = step.arguments[number], _maker(step.results[number])
        is_advanced = advance.type in ("Add", "AddV2") and advance.inputs[0] is position
        if not (is_advanced and advance.inputs[1]._static.value == 1 and op.inputs[number]._static.value == 0):
            return False
        lists = [x for x in step.arguments[1:] if x is not position]
        starts = [op.inputs[step.arguments.index(x)] for x in lists]
        if any(x.dtype is not variant or self.axes.get(x) != 0 for x in starts):
            return False
        for member in self.needed(_ops_within(op)):
            uses = [x for x in member.inputs if x is position or x in lists or x in self.axes]
            if uses and member is not advance:
                is_read = member.type == "TensorListGetItem" and self.axes.get(member.inputs[0]) == 0
                is_written = member.type == "TensorListSetItem" and member.inputs[0] in lists
                if not ((is_read or is_written) and uses == [member.inputs[0], position] == list(member.inputs[:2])):
                    return False
        return True


def may_have_rows(tensor: Tensor, axis: int = 0) -> bool:
    return tensor.dtype is variant or tensor._dims is None or tensor._dims[axis : axis + 1] == (None,)


def _sizes_before(tensor: Tensor, axis: int) -> _Sizes:
    return (None,) * axis if tensor._dims is None else tensor._dims[:axis]


def _simplified(sizes: Sequence[int | None]) -> _Sizes:
    """A `None` for each size that is unknown, and the product of the others unless that is 1."""
    product = math.prod(size for size in sizes if size is not None)
    return (*[None] * sizes.count(None), *[product] * (product != 1))


def _with_whole_loops(wanted: Sequence[Tensor | Operation], data: Collection[Tensor]) -> set[Need]:
    """What `wanted` needs, if loops keep all their variables. Gradients need the counter, for one."""

    def sources(need: Need) -> list[Need]:
        items = _of_output(need) if isinstance(need, Tensor) else [*_of_op(need), *_variables_of(need)]
        return as_needs(items)

    def as_needs(items: Iterable[Tensor | Operation]) -> list[Need]:
        return [x.op if isinstance(x, Tensor) and not x.op._bodies else x for x in items if x not in data]

    return reachable(needs(wanted, data), sources)


def _variables_of(op: Operation) -> list[Tensor]:
    return op.outputs[: len(op._bodies[1].arguments)] if op.type == "While" else []


def _ops_within(op: Operation) -> list[Operation]:
    return [each for body in op._bodies for inner in body.ops for each in (inner, *_ops_within(inner))]


def _maker(tensor: Tensor) -> Operation:
    while tensor.op.type == "Identity":
        tensor = tensor.op.inputs[0]
    return tensor.op


def _measured(op: Operation, axis: int) -> Array:
    if op.type == "Shape" and (rank := op.inputs[0]._static.rank):
        return np.array([each == axis for each in range(rank)])
    return np.array(op.type != "Rank" and (op.type != "TensorListLength" or axis == 0))


def _is_integer_arithmetic(op: Operation) -> bool:
    is_pure = not (op._definition.writes or op._definition.has_effects)
    return is_pure and op.type != "Range" and all(y.dtype.is_integer for y in op.outputs)


def refuse(op: Operation, complaint: str, hint: str = "") -> NoReturn:
    raise NotImplementedError(op._blame(complaint, hint))
