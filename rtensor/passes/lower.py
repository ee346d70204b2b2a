"""The first pass: cut out what a run needs, and give each variable versions, so that state has one order.

A variable is read at its consumer. An op sees a write if a data or control dependency orders it after that write,
and otherwise the value from before the run. Writes to one variable go in order of creation. A fetch reads last.

Control dependencies end here. Nodes stay in order of creation, which honours every one of them. As in
TensorFlow, an op without effects does not run merely because something waits for it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TypeAlias

from rtensor.core.dims import Dims, show
from rtensor.core.dtypes import as_dtype
from rtensor.core.errors import InvalidArgumentError
from rtensor.core.opdef import Unset
from rtensor.core.operation import Operation
from rtensor.core.static import Array, Static
from rtensor.core.tensor import Tensor
from rtensor.passes.graph import PlanGraph, Read, Value

#: For each variable, the number of the latest write that an op is ordered after. Shared between ops; never changed.
_Seen: TypeAlias = Mapping[Operation, int]


def needed_ops(fetches: Sequence[Tensor | Operation], fed: Collection[Tensor]) -> list[Operation]:
    """The ops that the fetches depend on, short of the fed tensors, in order of creation."""
    pending = [item.op if isinstance(item, Tensor) else item for item in fetches if item not in fed]
    found = set(pending)
    while pending:
        fresh = set(_predecessors(pending.pop(), fed)) - found
        found |= fresh
        pending += fresh
    return sorted(found, key=lambda op: op._id)


def _predecessors(op: Operation, fed: Collection[Tensor]) -> list[Operation]:
    return [tensor.op for tensor in op.inputs if tensor not in fed] + op.control_inputs


def lower(
    fetches: Sequence[Tensor | Operation], feeds: Mapping[Tensor, Dims], stored_shape: Callable[[Operation], Dims]
) -> PlanGraph:
    """The graph of one run, given the shapes to assume for the feeds and for each variable."""
    lowering = _Lowering(feeds, stored_shape)
    for op in needed_ops(fetches, feeds):
        lowering.take(op)
    graph = lowering.graph
    graph.results = [lowering.value_of(item, None) if isinstance(item, Tensor) else None for item in fetches]
    graph.writes = {variable: values[-1] for variable, values in lowering.versions.items() if values}
    outputs = (lowering.meaning[tensor] for op in fetches if isinstance(op, Operation) for tensor in op.outputs)
    graph.kept += [value for value in outputs if isinstance(value, Value)]
    return graph


class _Lowering:
    def __init__(self, feeds: Mapping[Tensor, Dims], stored_shape: Callable[[Operation], Dims]) -> None:
        self.graph = PlanGraph([Value(tensor.dtype.base_dtype, Static(dims)) for tensor, dims in feeds.items()])
        #: What each tensor stands for: a value, or a variable that is yet to be read.
        self.meaning: dict[Tensor, Value | Operation] = dict(zip(feeds, self.graph.feeds, strict=True))
        #: The values that each variable takes on, from its first write.
        self.versions: dict[Operation, list[Value]] = defaultdict(list)
        self._fed = feeds
        self._stored_shape = stored_shape
        self._seen: dict[Operation, _Seen] = {}
        self._reads: dict[tuple[Operation, bool], Value] = {}

    def take(self, op: Operation) -> None:
        self._seen[op] = _latest([self._seen[other] for other in _predecessors(op, self._fed)])
        for tensor, meaning in zip(op.outputs, self._translate(op), strict=False):
            self.meaning.setdefault(tensor, meaning)  # a fed output keeps its feed

    def value_of(self, tensor: Tensor, seen: _Seen | None, accepts_unset: bool = False) -> Value:
        """What an op that has `seen` these writes finds in `tensor`. With `None`, it has seen them all."""
        meaning = self.meaning[tensor]
        if isinstance(meaning, Value):
            return meaning
        versions = self.versions[meaning]
        number = len(versions) if seen is None else seen.get(meaning, 0)
        return versions[number - 1] if number else self._stored(meaning, accepts_unset)

    def _stored(self, variable: Operation, accepts_unset: bool) -> Value:
        if (variable, accepts_unset) not in self._reads:
            value = Value(variable.outputs[0].dtype.base_dtype, Static(self._stored_shape(variable)))
            self._reads[variable, accepts_unset] = value
            self.graph.reads.append(Read(variable, value, Unset(variable._attrs["shape"]) if accepts_unset else None))
        return self._reads[variable, accepts_unset]

    def _translate(self, op: Operation) -> Sequence[Value | Operation]:
        definition = op._definition
        if op.type == "Placeholder" and op.outputs[0] not in self._fed:
            raise _not_fed(op)
        if op.type in ("Placeholder", "NoOp"):
            return []
        if op.type == "VariableV2":
            return [op]
        if op.type == "Const":
            return [Value(op.outputs[0].dtype, Static.of(op._attrs["value"]))]
        if definition.aliases_input:
            return [self.meaning[op.inputs[0]]]
        slots, seen = definition.slots(len(op.inputs)), self._seen[op]
        inputs = [
            self.value_of(
                x, None if slot.is_ref and definition.writes else seen, slot.is_ref and definition.accepts_unset
            )
            for slot, x in zip(slots, op.inputs, strict=True)
        ]
        refs = [x for slot, x in zip(slots, op.inputs, strict=True) if slot.is_ref and definition.writes]
        dtypes = [tensor.dtype.base_dtype for tensor in refs or op.outputs]
        settings = definition.settings(op._attrs)
        if definition.initial_state is not None:
            state = self._own_state(op, definition.initial_state(**settings))
            state, *values = self.graph.add(
                definition.with_state, [state, *inputs], settings, [state.dtype, *dtypes], op
            )
            self.versions[op].append(state)
            return values
        values = self.graph.add(definition, inputs, settings, dtypes, op)
        if not refs:
            return values
        variables = [self._write(op, x, value) for x, value in zip(refs, values, strict=True)]
        return inputs[:1] if definition.outputs_old_value else variables

    def _own_state(self, op: Operation, initial: Array) -> Value:
        value = Value(as_dtype(initial.dtype), Static(initial.shape))
        self.graph.reads.append(Read(op, value, initial))
        return value

    def _write(self, op: Operation, ref: Tensor, value: Value) -> Operation:
        variable = self.meaning[ref]
        if isinstance(variable, Value):
            raise InvalidArgumentError(None, op, op._blame(f"cannot change '{ref.name}', because that is fed"))
        self.versions[variable].append(value)
        self._seen[op] = {**self._seen[op], variable: len(self.versions[variable])}
        self.graph.kept.append(value)
        return variable


def _latest(histories: Sequence[_Seen]) -> _Seen:
    distinct = list({id(seen): seen for seen in histories if seen}.values())
    if len(distinct) < 2:
        return distinct[0] if distinct else {}
    latest: dict[Operation, int] = {}
    for seen in distinct:
        for variable, number in seen.items():
            latest[variable] = max(number, latest.get(variable, 0))
    return latest


def _not_fed(op: Operation) -> InvalidArgumentError:
    tensor = op.outputs[0]
    shape = "" if tensor._dims is None else f" and shape {show(tensor._dims)}"
    hint = f"You must feed a value for placeholder tensor '{op.name}' with dtype {tensor.dtype.name}{shape}."
    return InvalidArgumentError(None, op, op._blame("is needed by this run, but is not in feed_dict", hint))
