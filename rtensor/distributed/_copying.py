"""Copying a model for each shard of its data, and putting each reduction over the rows together from theirs."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from rtensor._engine.control import owners
from rtensor._engine.control.replay import has_custom_gradient
from rtensor._engine.core.dims import element_count
from rtensor._engine.core.dtypes import variant
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.walks import reachable
from rtensor._engine.ops import arithmetic, casts, constants, formulas, joining, reductions, shapes
from rtensor._engine.ops.build import add_described, apply, const, copy_op, create
from rtensor._engine.ops.windows import image_axes
from rtensor._engine.passes.aliases import aliases, refs
from rtensor._engine.runtime.resources import HANDLE, OPAQUE
from rtensor.distributed._batches import Batch
from rtensor.distributed._gradients import custom_rule, extreme, has_users_gradient
from rtensor.distributed._layout import Layout, Role
from rtensor.distributed._places import Frame, Place, Places
from rtensor.distributed.shards import SEEDED_AS

_UNSPREAD = (variant, HANDLE, OPAQUE)
_Lookup = Callable[[Tensor, Place], Tensor]


class Copier:
    """A tensor of the model has up to three kinds of copy.

    Its *parts* are each shard's own rows, or sizes. Its *whole* holds for all the rows. Its *replicas* are the whole,
    as each shard has it.
    """

    def __init__(self, layout: Layout, places: Places, batch: Batch, tables: Mapping[Tensor, Any]) -> None:
        self._layout, self._places, self._batch = layout, places, batch
        self._parts = batch.parts(tables)
        self._wholes: dict[Tensor, Tensor] = {}
        self._replicas: dict[Tensor, list[Tensor]] = {}
        self._stand_ins: dict[Operation, dict[Place, Operation]] = {}
        self._seed_names: dict[Operation, str] = {}
        self._meaning = aliases(layout.ops, tables)
        self._written = {self._meaning.get(x) for op in layout.ops if op._definition.writes for x in refs(op)} - {None}
        self._take_all(op for op in layout.ops if op._body is None)
        self._redirect_custom_gradients()

    def result(self, item: Tensor | Operation) -> Tensor | Operation:
        """What stands for one of the model's tensors or ops."""
        if isinstance(item, Operation):
            copies = self._copies_of(item, None)
            if len(copies) == 1:
                return copies[0]
            return self._places.add(None, lambda: create("NoOp"), after=copies)  # type: ignore[no-any-return]
        if item in self._layout.axes:
            return self._batch.joined(self._parts[item], self._layout.axes[item])
        return self._whole(item, None)

    def _redirect_custom_gradients(self) -> None:
        @functools.cache
        def copies_at(place: Place) -> dict[Tensor, Tensor]:
            return self._wholes | {x: parts[place] for x, parts in self._parts.items() if place is not None}

        for op, copies in self._stand_ins.items():
            uses_rows = any(x in self._layout.axes for x in (*op.inputs, *op.outputs))
            if (has_custom_gradient(op) and op._body is None) or (uses_rows and has_users_gradient(op)):
                for place, copy in copies.items():
                    rule = custom_rule(op, self._layout, copies_at(place))
                    copy._definition = dataclasses.replace(op._definition, gradient=rule, constant_in=())
                    copy._attrs = {key: x for key, x in copy._attrs.items() if key != "_gradient_op_type"}

    # Finding a copy

    def _part(self, x: Tensor, place: Place) -> Tensor:
        return self._parts[x][place] if place is not None and x in self._parts else self._whole(x, place)

    def _operand(self, x: Tensor, place: Place) -> Tensor:
        """As a number, such as a divisor, the count of rows is that of the whole batch."""
        return self._part(x, place) if x in self._layout.axes else self._whole(x, place)

    def _whole(self, x: Tensor, place: Place) -> Tensor:
        if x.op._body is not None and _is_constant(x):
            return self._constant(x, place)
        if x in self._replicas and (place is not None or x not in self._wholes):
            return self._replicas[x][place or 0]
        whole = self._wholes.get(x, x)
        if whole is not x and _is_constant(whole):
            return self._constant(whole, place)
        if place is None or not self._can_spread(x):
            return whole
        self._replicas[x] = self._places.spread(whole)
        return self._replicas[x][place]

    def _constant(self, x: Tensor, place: Place) -> Tensor:
        with self._places.at(place, None):
            copy = const(x._static.value)  # type: ignore[arg-type]
        copy._source = x._source
        return copy

    def _can_spread(self, x: Tensor) -> bool:
        """A variable that the model changes is read where it is used, so that each op sees the value that it did."""
        return x._static.value is None and x.dtype not in _UNSPREAD and self._meaning.get(x) not in self._written

    def _copies_of(self, op: Operation, place: Place) -> list[Operation]:
        """The ops to wait for in its stead."""
        copies = self._stand_ins.get(op, {None: op})
        return [copies[place]] if place in copies else list(copies.values())

    def _awaited(self, op: Operation, place: Place) -> list[Operation]:
        earlier = [other for other in op.control_inputs if other not in op._lazy_controls and not _is_literal(other)]
        return [copy for other in earlier for copy in self._copies_of(other, place)]

    # Plain ops

    @property
    def _is_in_shards_loop(self) -> bool:
        return any(frame.original in self._layout.roles for frame in self._places.frames)

    def _take_all(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            if op.type != "_Arg" and not _is_literal(op):
                self._take(op)

    def _take(self, op: Operation) -> None:
        role, is_new = self._layout.roles.get(op), op._body is not None or op in self._layout.affected
        if op._bodies:
            if is_new:
                (self._take_loop if op.type == "While" else self._take_branches)(op)
        elif role in (Role.SHAPE, Role.SIZES):
            self._take_sizes(op)
        elif role is Role.BATCH_NORM:
            self._take_batch_norm(op)
        elif role is Role.REDUCTION:
            self._keep_whole(op, [self._reduced(op, [copy.outputs[0] for copy in self._on_shards(op)])])
        elif role is Role.ROWS and op.type == "Reshape":
            self._take_reshape(op)
        elif role is Role.ROWS or self._is_in_shards_loop:
            self._keep(op, [copy.outputs for copy in self._on_shards(op)])
        else:
            if any(y.dtype is variant for y in op.outputs) and not self._is_in_whole_loop:
                self._keep(op, [copy.outputs for copy in self._on_shards(op)])  # a list that is sent is not compiled
                self._wholes.update(zip(op.outputs, op.outputs, strict=True))
            if is_new:
                copy = self._copy(op, None, self._whole)
                self._stand_ins[op] = {None: copy}
                self._wholes.update(zip(op.outputs, copy.outputs, strict=True))

    @property
    def _is_in_whole_loop(self) -> bool:
        return not self._is_in_shards_loop and any(frame.original.type == "While" for frame in self._places.frames)

    def _keep(self, op: Operation, outputs: Sequence[Sequence[Tensor]]) -> None:
        """Note each shard's outputs for those of `op`."""
        for y, copies in zip(op.outputs, zip(*outputs, strict=True), strict=False):
            is_own = y in self._layout.axes or self._layout.is_counted(y)
            (self._parts if is_own else self._replicas)[y] = list(copies)

    def _keep_whole(self, op: Operation, outputs: Sequence[Tensor]) -> None:
        self._wholes.update(zip(op.outputs, outputs, strict=True))
        self._stand_ins[op] = {None: outputs[0].op}

    def _on_shards(self, op: Operation, lookup: _Lookup | None = None) -> list[Operation]:
        copies = [self._copy(op, shard, lookup) for shard in self._places.shards]
        self._stand_ins[op] = dict(enumerate(copies))
        return copies

    def _copy(self, op: Operation, place: Place, lookup: _Lookup | None = None) -> Operation:
        inputs = [
            (lookup or (self._part if self._takes_sizes(op, slot.decides_shape) else self._operand))(x, place)
            for slot, x in zip(op._definition.slots(len(op.inputs)), op.inputs, strict=True)
        ]
        copy: Operation = self._places.add(place, functools.partial(_like, op), *inputs, after=self._awaited(op, place))
        if place is not None and "seed2" in copy._attrs:
            self._seed(op, copy, place)
        return copy

    def _seed(self, op: Operation, copy: Operation, shard: int) -> None:
        """Shards draw other numbers for their own rows, and the same ones for what all rows share."""
        roles = [self._layout.roles.get(each) for each in (op, *(frame.original for frame in self._places.frames))]
        if Role.ROWS not in roles and Role.MAP not in roles:
            copy._attrs[SEEDED_AS] = self._seed_names.setdefault(op, copy.name)
        elif copy._attrs["seed"] or copy._attrs["seed2"]:
            copy._attrs["seed2"] += shard << 32

    def _takes_sizes(self, op: Operation, decides_shape: bool) -> bool:
        """Whether a count of rows among the op's inputs is that of the shard."""
        if op._body is not None and self._layout.roles.get(op._body.owner) is Role.MAP:
            return op._body is op._body.owner._bodies[0]
        return op in self._layout.roles and (decides_shape or op.type in ("TensorListReserve", "TensorListResize"))

    def _take_reshape(self, op: Operation) -> None:
        (x, _), y = op.inputs, op.outputs[0]
        axis, parts = self._layout.axes[y], [copy.outputs[0] for copy in self._on_shards(op)]
        before, after = _entry_size(x, self._layout.axes[x]), _entry_size(y, axis)
        if not (before and after and before % after == 0):
            parts = [self._batch.checked(part, axis, shard) for shard, part in enumerate(parts)]
        self._parts[y] = parts

    def _take_sizes(self, op: Operation) -> None:
        if self._is_in_whole_loop:
            self._keep_whole(op, self._copy(op, None, self._whole).outputs)
            return
        self._keep(op, [copy.outputs for copy in self._on_shards(op, self._part)])
        if not any(map(self._layout.is_counted, op.outputs)):
            return
        y, shards = op.outputs[0], self._places.shards
        if self._layout.roles[op] is Role.SHAPE and self._is_in_shards_loop:
            self._replicas[y] = [self._scaled_sizes(y, shard) for shard in shards]
        elif self._layout.roles[op] is Role.SHAPE:
            total, first = self._places.combine(self._parts[y]), self._parts[y][0]
            self._wholes[y] = self._places.add(None, functools.partial(self._with_counts, y), total, first)
        elif self._is_in_shards_loop:
            copies = [self._copy(op, shard, self._whole).outputs for shard in shards]
            self._replicas.update(zip(op.outputs, map(list, zip(*copies, strict=True)), strict=True))
        else:
            self._wholes.update(zip(op.outputs, self._copy(op, None, self._whole).outputs, strict=True))

    def _with_counts(self, y: Tensor, counts: Tensor, others: Tensor) -> Tensor:
        """The measure `y` of a tensor, with the entry for its rows from `counts`."""
        if y.op.type != "Shape":
            return counts
        axis = self._layout.axes[y.op.inputs[0]]
        return joining.concat([others[:axis], counts[axis : axis + 1], others[axis + 1 :]], 0)

    def _scaled_sizes(self, y: Tensor, shard: int) -> Tensor:
        """The whole of a measure, from one shard's: in a loop, the others cannot be asked."""

        def scaled(own: Tensor) -> Tensor:
            sizes = (self._batch.size, self._batch.sizes[shard])
            total, count = (casts.cast(size, "int64") for size in sizes)
            counts = arithmetic.maximum(casts.cast(own, "int64"), 1) * total // arithmetic.maximum(count, 1)
            return self._with_counts(y, casts.cast(counts, own.dtype), own)

        return self._places.add(shard, scaled, self._parts[y][shard])  # type: ignore[no-any-return]

    # Reductions

    def _reduced(self, op: Operation, results: Sequence[Tensor]) -> Tensor:
        reduction = op._definition.reduction
        if reduction is None or op.type == "Sum":
            return self._places.combine(results)
        if reduction.averages:
            return self._averaged(results)
        if op.type in ("Max", "Min") and op.outputs[0].dtype.is_floating:
            return extreme(self._places, results)
        return self._places.combine(results, lambda terms: apply(op.type, joining.stack(terms), 0))

    def _averaged(self, means: Sequence[Tensor]) -> Tensor:
        def weighted(shard: int, mean: Tensor) -> Tensor:
            share = self._batch.sizes[shard] / self._batch.size
            if isinstance(share, Tensor):  # it may be 0, and the mean of no rows is NaN
                return formulas.multiply_no_nan(mean, casts.cast(share, mean.dtype))
            return mean * share  # type: ignore[no-any-return]

        add = self._places.add
        return self._places.combine([add(k, functools.partial(weighted, k), mean) for k, mean in enumerate(means)])

    def _take_batch_norm(self, op: Operation) -> None:
        """Find the moments of all rows, and normalise each shard's by them as inference does."""
        (x, scale, offset, *_), places = op.inputs, self._places
        attrs: dict[str, Any] = op._definition.settings(op._attrs) | {"is_training": False}
        *axes, channel = image_axes(attrs["data_format"])

        def mean_of(images: Tensor) -> Tensor:
            return reductions.reduce_mean(casts.cast(images, scale.dtype), axes)

        def variance_of(images: Tensor, mean: Tensor) -> Tensor:
            mean = shapes.reshape(mean, [-1] + [1] * (3 - channel))
            return reductions.reduce_mean(arithmetic.squared_difference(casts.cast(images, scale.dtype), mean), axes)

        def unbiased(variance: Tensor, size: Tensor) -> Tensor:
            count = casts.cast(size, scale.dtype) / casts.cast(shapes.size(variance), scale.dtype)
            return variance * (count / arithmetic.maximum(count - 1, 1))

        parts = list(enumerate(self._parts[x]))
        mean = self._averaged([places.add(k, mean_of, part, after=self._awaited(op, k)) for k, part in parts])
        means = places.spread(mean)
        variance = self._averaged([places.add(k, variance_of, part, means[k]) for k, part in parts])
        variances, normalize = places.spread(variance), functools.partial(create, op.type, **attrs)
        copies = [
            places.add(k, normalize, part, self._whole(scale, k), self._whole(offset, k), means[k], variances[k])
            for k, part in parts
        ]
        size = places.combine([places.add(k, lambda part: shapes.size(part, out_type="int64"), x) for k, x in parts])
        moments = [mean, places.add(None, unbiased, variance, size), mean, variance]
        self._wholes.update(zip(op.outputs[1:], [*moments, constants.constant([], scale.dtype)], strict=True))
        self._parts[op.outputs[0]] = [copy.outputs[0] for copy in copies]
        self._stand_ins[op] = dict(enumerate(copies))

    # Control flow

    def _open(self, op: Operation, given: Sequence[Tensor]) -> Frame:
        frame = Frame(op, lambda at: [self._operand(x, at) for x in given], functools.partial(self._awaited, op))
        self._places.frames.append(frame)
        return frame

    def _take_branches(self, op: Operation) -> None:
        places, frame = self._places, self._open(op, op.inputs[:1])
        for frame.current, branch in enumerate(op._bodies):
            self._take_all(self._layout.needed(branch.ops))
        outputs = self._layout.needed(op.outputs)
        on_shards = [y for y in outputs if y in self._layout.axes or self._is_in_shards_loop]
        wholes, copies = [y for y in outputs if y not in on_shards], {}
        for place, wanted in [*((shard, on_shards) for shard in places.shards), (None, wholes)]:
            if wanted or place in frame.bodies:
                for frame.current, branch in enumerate(op._bodies):
                    self._add_results(place, [branch.results[y.value_index] for y in wanted])
                copies[place] = places.close(place)
        places.frames.pop()
        self._stand_ins[op] = copies
        self._keep_outputs(on_shards, wholes, copies)

    def _add_results(self, place: Place, results: Sequence[Tensor]) -> None:
        body = self._places.body(place)
        assert body is not None
        values = [self._operand(x, place) for x in results]
        self._places.add(place, lambda *usable: owners.add_results(body, usable), *values)

    def _keep_outputs(
        self, on_shards: Sequence[Tensor], wholes: Sequence[Tensor], copies: Mapping[Place, Operation]
    ) -> None:
        for number, y in enumerate(on_shards):
            found = [copies[shard].outputs[number] for shard in self._places.shards]
            (self._parts if y in self._layout.axes else self._replicas)[y] = found
        self._wholes |= {y: copies[None].outputs[number] for number, y in enumerate(wholes)}

    def _take_loop(self, op: Operation) -> None:
        places, step = self._places, op._bodies[1]
        is_on_shards, count = op in self._layout.roles or self._is_in_shards_loop, len(step.arguments)
        where: Sequence[Place] = places.shards if is_on_shards else [None]
        frame = self._open(op, op.inputs[:count])
        for frame.current, body in enumerate(op._bodies):
            for x in body.arguments:
                made = [places.add(at, functools.partial(_argument_like, x, places.body(at))) for at in where]
                self._stand_ins[x.op] = {at: argument.op for at, argument in zip(where, made, strict=True)}
                if is_on_shards:
                    (self._parts if x in self._layout.axes else self._replicas)[x] = made
                else:
                    self._wholes[x] = made[0]
            self._take_all(self._layout.needed(body.ops))
            for place in where:
                self._add_results(place, [x for number, x in body.results.items() if number < count])
        records, copies = self._layout.needed(op.outputs[count:]), {}
        for place in where:
            inner = [self._operand(step.results[y.value_index], place) for y in records]
            inner = [places.add(place, functools.partial(apply, "Identity"), x) for x in inner]
            copies[place] = places.close(place)
            for x in inner:
                owners._record(copies[place]._bodies[1], x)
        places.frames.pop()
        self._stand_ins[op], outputs = copies, [*op.outputs[:count], *records]
        self._keep_outputs(outputs if is_on_shards else [], [] if is_on_shards else outputs, copies)


def _is_literal(op: Operation) -> bool:
    return op.type == "Const" and not op.control_inputs


def _is_constant(x: Tensor) -> bool:
    """Whether its value is known, and computing it waits for nothing."""
    known = reachable([x], lambda y: [each for each in y.op.inputs if each._static.value is not None])
    return x._static.value is not None and not any(y.op.control_inputs for y in known)


def _entry_size(x: Tensor, axis: int) -> int | None:
    """The number of elements that follow from each index along this axis."""
    return None if x._dims is None else element_count(x._dims[axis + 1 :])


def _like(op: Operation, *inputs: Tensor) -> Operation:
    if not op._definition.describe:
        return copy_op(op, inputs)
    attrs = {key: value for key, value in op._attrs.items() if key != "_class"}
    outputs = [(y.dtype, y._dims) for y in op.outputs]
    return add_described(op._definition, inputs, outputs, op.name.rpartition("/")[2], **attrs)


def _argument_like(x: Tensor, body: Any) -> Tensor:
    return owners.add_argument(body, x.dtype, x._dims)
