"""The first pass: cut out what a run needs, and give each variable versions, so that state has one order.

A variable is read at its consumer. An op sees a write if a data or control dependency orders it after that write,
and otherwise the value from before the run. A fetch reads last. Where writes to one variable have no order,
`rounds.py` gives them one, and a round sees the writes of those before it.

Control dependencies end here. Within a round, nodes stay in order of creation, which honours every one of them. As in
TensorFlow, an op without effects does not run merely because something waits for it.

The same holds inside a body, with the start of the turn or branch in place of the start of the run. To the outside, an
op with bodies is one read and one write of each variable that they use.
"""

from __future__ import annotations

import functools
import operator
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from rtensor._engine.core.body import Body
from rtensor._engine.core.dims import Dims, show
from rtensor._engine.core.dtypes import DType, uint64, variant
from rtensor._engine.core.errors import InvalidArgumentError
from rtensor._engine.core.lists import as_list
from rtensor._engine.core.opdef import OpDef, Unset
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.passes.bodies import add_branches, add_loop
from rtensor._engine.passes.graph import PlanGraph, Read, Value
from rtensor._engine.passes.needs import Need, in_order, needs
from rtensor._engine.passes.order import Seen, Writes
from rtensor._engine.passes.rounds import Round, in_rounds
from rtensor._engine.passes.unset import VALUE_OF
from rtensor._engine.passes.written_paths import check_written_paths

#: Tensors, each with the value that it has in a plan: flags (see `Tensor._is_mode`), and shapes of sparse matrices.
#: Also ops on sorted segments, each with the number of its segments.
Modes = tuple[tuple[Tensor | Operation, int | tuple[int, ...]], ...]
#: A feed is an array, so a list comes in one of rank 0.
_UNBOX_LIST = OpDef("UnboxList", ("box",), kernel=lambda xp, box: box[()], describe=as_list)


def needed_ops(fetches: Sequence[Tensor | Operation], fed: Collection[Tensor]) -> list[Operation]:
    """The ops that the fetches depend on, short of the fed tensors, in order of creation."""
    return in_order(needs(fetches, fed))


class Variables(Protocol):
    """What a session holds when a plan is made."""

    def shape_of(self, variable: Operation) -> Dims: ...

    def __contains__(self, variable: Operation) -> bool: ...


class _Run(NamedTuple):
    found: set[Need]
    rounds: Mapping[Body | None, list[Round]]
    fed: Collection[Tensor]
    variables: Variables
    segments: Mapping[Operation, object]


def lower(
    fetches: Sequence[Tensor | Operation],
    feeds: Mapping[Tensor, Dims],
    variables: Variables,
    modes: Modes = (),
    finished: Collection[Operation] | None = None,
) -> PlanGraph:
    """The graph of one run, given the shapes to assume for the feeds, and the ops that a partial run has finished.

    Only a partial run gives `finished`. It alone may fetch lists and feed them.
    """
    found = needs(fetches, {*feeds, *(finished or ())})
    ops = in_order(found)
    check_written_paths(ops, feeds)
    segments = {op: count for op, count in modes if isinstance(op, Operation)}
    lowering = _Outermost(_Run(found, in_rounds(ops, feeds), feeds, variables, segments), feeds)
    lowering.meaning |= {flag: Value.constant(np.array(value)) for flag, value in modes if isinstance(flag, Tensor)}
    graph = lowering.graph
    fetched: Callable[[Tensor], Value] = lowering.fetched
    if finished is not None:
        fetched = functools.partial(lowering.value_of, seen=None)
        for x in (x for x in feeds if x.dtype is variant):
            [lowering.meaning[x]] = graph.add(_UNBOX_LIST, [lowering.value_of(x, None)], {}, [variant], x.op)
    lowering.take_all(None)
    graph.results = [fetched(item) if isinstance(item, Tensor) else None for item in fetches]
    graph.writes = lowering.last_versions()
    outputs = (lowering.meaning.get(tensor) for op in fetches if isinstance(op, Operation) for tensor in op.outputs)
    graph.kept += [value for value in outputs if isinstance(value, Value)]
    return graph


class _Lowering:
    """Builds one plan graph: that of the run, or of a body."""

    def __init__(self, run: _Run) -> None:
        self.graph = PlanGraph([])
        #: What each tensor stands for: a value, or a variable that is yet to be read.
        self.meaning: dict[Tensor, Value | Operation] = {}
        #: The values that each variable, or op with a state of its own, takes on, from its first write.
        self._versions: dict[Operation, list[Value]] = defaultdict(list)
        self._run = run
        self._writes = Writes()
        self._seen: dict[Operation, Seen] = {}

    def meaning_of(self, tensor: Tensor) -> Value | Operation:
        return self.meaning[tensor]

    def stored(self, variable: Operation, accepts_unset: bool) -> Value:
        """The value that a variable has when this graph starts."""
        raise NotImplementedError

    def take_all(self, body: Body | None, floor: Seen = 0) -> None:
        """Add the needed ops of a body, all of which have seen `floor`."""
        for ops, published in self._run.rounds[body]:
            for op in ops:
                self._take(op, floor)
            floor |= self._writes.made_by(published)

    def _take(self, op: Operation, floor: Seen) -> None:
        earlier = [tensor.op for tensor in op.inputs if tensor not in self._run.fed] + op.control_inputs
        self._seen[op] = functools.reduce(operator.or_, filter(None, map(self._seen.get, earlier)), floor)
        outputs = [tensor for tensor in op.outputs if tensor in self._run.found] if op._bodies else op.outputs
        for tensor, meaning in zip(outputs, self._translate(op, outputs), strict=False):
            self.meaning.setdefault(tensor, meaning)  # a fed output keeps its feed

    def value_of(self, tensor: Tensor, seen: Seen | None, accepts_unset: bool = False) -> Value:
        """What an op that has `seen` these writes finds in `tensor`. With `None`, it has seen them all."""
        meaning = self.meaning_of(tensor)
        return meaning if isinstance(meaning, Value) else self._version(meaning, seen, accepts_unset)

    def _version(self, variable: Operation, seen: Seen | None, accepts_unset: bool = False) -> Value:
        versions = self._versions[variable]
        number = len(versions) if seen is None else self._writes.latest(variable, seen)
        return versions[number - 1] if number else self.stored(variable, accepts_unset)

    def last_versions(self) -> dict[Operation, Value]:
        return {variable: values[-1] for variable, values in self._versions.items() if values}

    def _translate(self, op: Operation, outputs: list[Tensor]) -> Sequence[Value | Operation]:
        definition = op._definition
        if definition.type == "Placeholder" and op.outputs[0] not in self._run.fed:
            raise not_fed(op)
        if definition.type in ("Placeholder", "NoOp", "_Arg"):
            return []
        if definition.type == "VariableV2":
            return [op]
        if definition.type == "Const":
            return [Value(op.outputs[0].dtype, Static.of(op._attrs["value"]))]
        if definition.aliases_input:
            return [self.meaning_of(op.inputs[0])]
        if definition.takes_snapshot:
            return [self.value_of(op.inputs[0], self._seen[op])]
        if op._bodies:
            return (self._loop if op.type == "While" else self._branches)(op, [x.value_index for x in outputs])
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
        if op in self._run.segments:
            settings = {**settings, "count": self._run.segments[op]}
        if definition.initial_state is not None:
            state = self._version(op, None)
            state, *values = self.graph.add(
                definition.with_state, [state, *inputs], settings, [state.dtype, *dtypes], op
            )
            self._versions[op].append(state)
            return values
        values = self.graph.add(definition, inputs, settings, dtypes, op)
        if not refs:
            return values
        variables = [self._variable_behind(op, x) for x in refs]
        self._write(op, variables, values)
        return inputs[:1] if definition.outputs_old_value else variables

    def _variable_behind(self, op: Operation, ref: Tensor) -> Operation:
        variable = self.meaning_of(ref)
        if isinstance(variable, Value):
            raise InvalidArgumentError(None, op, op._blame(f"cannot change '{ref.name}', because that is fed"))
        return variable

    def _write(self, op: Operation, variables: Sequence[Operation], values: Sequence[Value]) -> None:
        for variable, value in zip(variables, values, strict=True):
            self._versions[variable].append(value)
        self._seen[op] |= self._writes.add(op, {variable: len(self._versions[variable]) for variable in variables})
        self.graph.kept += values

    # Control flow

    def _result(self, tensor: Tensor) -> Value:
        return self.value_of(tensor, self._seen.get(tensor.op, 0))

    def _test(self, cond: Body, state: Mapping[int, Value], floor: Seen) -> Value:
        """Evaluate a loop's condition here."""
        self.meaning |= {cond.arguments[number]: value for number, value in state.items()}
        self.take_all(cond, floor)
        return self._result(cond.results[0])

    def _captured(self, source: Value | Operation, seen: Seen | None, inner: Sequence[_Inner]) -> Value:
        if isinstance(source, Value):
            return source
        may_be_unset = source.type == "VariableV2" and not any(source in body.must_be_set for body in inner)
        return self._version(source, seen, may_be_unset)

    def _loop(self, op: Operation, numbers: list[int]) -> list[Value]:
        cond, body = op._bodies
        carried = [number for number in numbers if number < len(body.arguments)]
        start = {number: self.value_of(op.inputs[number], self._seen[op]) for number in carried}
        go = self._test(cond, start, self._seen[op])
        self._seen[op] = self._seen[cond.results[0].op]

        inner = _Inner(self)
        arguments = [Value(value.dtype, Static(None)) for value in start.values()]
        inner.meaning |= {body.arguments[number]: value for number, value in zip(carried, arguments, strict=True)}
        inner.take_all(body)
        results = [inner._result(body.results[number]) for number in numbers]
        again = inner._test(cond, dict(zip(carried, results, strict=False)), inner._writes.so_far)
        changed = inner.last_versions()

        sources = [source for source in inner.entries if source not in changed]
        inner.graph.feeds = [*map(inner.entry, changed), *arguments, *map(inner.entry, sources)]
        inner.graph.results = [again, *changed.values(), *results]
        inputs = [go, *(self._version(variable, None) for variable in changed), *start.values()]
        inputs += [self._captured(source, self._seen[op], [inner]) for source in sources]
        outputs = add_loop(self.graph, inner.graph, len(changed) + len(carried), inputs, op)
        self._write(op, list(changed), outputs[: len(changed)])
        return outputs[len(changed) :]

    def _branches(self, op: Operation, numbers: list[int]) -> list[Value]:
        inner, rows = [_Inner(self) for _ in op._bodies], []
        for branch, body in zip(inner, op._bodies, strict=True):
            branch.take_all(body)
            rows.append([branch._result(body.results[n]) if n in body.results else None for n in numbers])
        changed = dict.fromkeys(variable for branch in inner for variable in branch.last_versions())
        sources = dict.fromkeys(source for branch in inner for source in branch.entries if source not in changed)
        for branch, row in zip(inner, rows, strict=True):
            branch.graph.results = [*(branch._version(variable, None) for variable in changed), *row]
            branch.graph.feeds = list(map(branch.entry, [*changed, *sources]))
        inputs = [self.value_of(op.inputs[0], self._seen[op]), *(self._captured(x, None, inner) for x in changed)]
        inputs += [self._captured(source, self._seen[op], inner) for source in sources]
        outputs = add_branches(self.graph, [branch.graph for branch in inner], inputs, op)
        self._write(op, list(changed), outputs[: len(changed)])
        return outputs[len(changed) :]


class _Outermost(_Lowering):
    def __init__(self, run: _Run, feeds: Mapping[Tensor, Dims]) -> None:
        super().__init__(run)
        self.graph.feeds = [Value(tensor.dtype.base_dtype, Static(dims)) for tensor, dims in feeds.items()]
        self.meaning.update(zip(feeds, self.graph.feeds, strict=True))
        self._reads: dict[tuple[Operation, bool], Value] = {}

    def stored(self, variable: Operation, accepts_unset: bool) -> Value:
        if (variable, accepts_unset) not in self._reads:
            initial = _initial_state(variable)
            dims = self._run.variables.shape_of(variable) if initial is None else initial.shape
            value = self._reads[variable, accepts_unset] = Value(_stored_dtype(variable), Static(dims))
            self.graph.reads.append(
                Read(variable, value, Unset(variable._attrs["shape"]) if accepts_unset else initial)
            )
        return self._reads[variable, accepts_unset]

    def fetched(self, tensor: Tensor) -> Value:
        value = self.value_of(tensor, None)
        if value.dtype is not variant:
            return value
        self.graph.kept.append(value)
        return Value.constant(np.zeros((), np.float32))  # what TensorFlow gives for the flow of a TensorArray


class _Inner(_Lowering):
    """A body. Each outer value and variable that it uses enters through a feed."""

    def __init__(self, outer: _Lowering) -> None:
        super().__init__(outer._run)
        self._outer = outer
        self.entries: dict[Value | Operation, Value] = {}
        self.must_be_set: set[Operation] = set()

    def entry(self, source: Value | Operation) -> Value:
        if source not in self.entries:
            known = (
                (source.dtype, source.static) if isinstance(source, Value) else (_stored_dtype(source), Static(None))
            )
            self.entries[source] = Value(*known)
        return self.entries[source]

    def meaning_of(self, tensor: Tensor) -> Value | Operation:
        if tensor in self.meaning:
            return self.meaning[tensor]
        meaning = self._outer.meaning_of(tensor)
        return self.entry(meaning) if isinstance(meaning, Value) else meaning

    def stored(self, variable: Operation, accepts_unset: bool) -> Value:
        """A variable that has no value yet is an error only if this body does run."""
        entry = self.entry(variable)
        if accepts_unset or variable.type != "VariableV2":
            return entry
        if variable in self._run.variables:
            self.must_be_set.add(variable)
            return entry
        return self.graph.add(VALUE_OF, [entry], {"variable": variable}, [entry.dtype], variable)[0]


def _initial_state(op: Operation) -> Array | None:
    make = op._definition.initial_state
    return None if make is None else make(**op._definition.settings(op._attrs))


def _stored_dtype(op: Operation) -> DType:
    return op.outputs[0].dtype.base_dtype if op.type == "VariableV2" else uint64


def not_fed(op: Operation) -> InvalidArgumentError:
    tensor = op.outputs[0]
    shape = "" if tensor._dims is None else f" and shape {show(tensor._dims)}"
    hint = f"You must feed a value for placeholder tensor '{op.name}' with dtype {tensor.dtype.name}{shape}."
    return InvalidArgumentError(None, op, op._blame("is needed by this run, but is not in feed_dict", hint))
