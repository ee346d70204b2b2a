"""Running an op at once, with the kernel and the shape rule that a session would use."""

from __future__ import annotations

import contextvars
import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from rtensor._engine.backend import cpu
from rtensor._engine.core import dtypes, errors
from rtensor._engine.core.context import EAGER
from rtensor._engine.core.defaults import stacks
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.eager import EagerOperation, EagerTensor
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.inference import check_arrays
from rtensor._engine.core.locks import released_at_fork
from rtensor._engine.core.opdef import OpDef
from rtensor._engine.core.static import Array, as_array
from rtensor._engine.ops.seeds import UNSEEDED, started

#: A context in which NumPy is quiet. Running in a copy of it costs a tenth of what entering `cpu.quietly` does.
_QUIET = cpu.quietly(contextvars.copy_context)()
#: Held while an op changes a variable or a random stream, so that threads lose none of each other's updates.
_state_lock = released_at_fork(threading.RLock())
_CALLS_KEPT = 4096


def output_dtypes(definition: OpDef, attrs: dict[str, Any], count: int) -> list[DType]:
    types: list[Any] = [attrs[item] if isinstance(item, str) else item for item in definition.outputs]
    if ... in definition.outputs:
        return list(types[0]) if isinstance(types[0], tuple) else types[:1] * (count - len(types[2:])) + types[2:]
    return types


class Call:
    """An op with its attrs settled. It can be run again on other inputs of the same dtypes and shapes."""

    def __init__(self, definition: OpDef, attrs: dict[str, Any], input_count: int) -> None:
        self._definition = definition
        self._attrs = attrs = {**definition.defaults, **attrs}
        self._settings = definition.settings(attrs)
        self._needs_check = not definition.self_checking
        #: The inputs whose values the shape rule reads, and the values that it accepted last.
        self._deciders = [index for index, slot in enumerate(definition.slots(input_count)) if slot.decides_shape]
        self._accepted: list[bytes] | None = None
        self._kernel = functools.partial(_kernel_of(definition), cpu.xp, **self._settings)
        is_pure = not (definition.has_effects or definition.writes)
        dtype = output_dtypes(definition, attrs, 1)[0] if is_pure and not definition.returns_list else None
        #: The dtype of the result, if the op just computes one array of numbers.
        self._plain_dtype = None if dtype is dtypes.string else dtype

    def run(self, inputs: Sequence[Any], arrays: Sequence[Array]) -> list[Any]:
        """The outputs, given the input tensors and their arrays."""
        try:
            if self._needs_check:
                decisive = [arrays[index].tobytes() for index in self._deciders]
                if decisive != self._accepted:
                    self._check(arrays)
                    self._needs_check, self._accepted = bool(decisive), decisive
            if self._plain_dtype is None:
                return self._run_any(inputs, arrays)
            return [EagerTensor(np.asarray(_QUIET.copy().run(self._kernel, *arrays)), self._plain_dtype)]
        except errors.OpError:
            raise
        except Exception as error:
            explained = self._explain(error, arrays)
            raise explained from error.__cause__

    def trace(self, inputs: Sequence[Any], outputs: list[Any]) -> EagerOperation:
        """The record of a run, which is offered to the tapes that are recording."""
        op = EagerOperation(self._definition, inputs, self._attrs, outputs)
        for tape in stacks.tapes:
            tape._record(op)
        return op

    def _check(self, arrays: Sequence[Array]) -> None:
        check_arrays(self._definition, self._settings, output_dtypes(self._definition, self._attrs, 1), *arrays)

    @cpu.quietly
    def _run_any(self, inputs: Sequence[Any], arrays: Sequence[Array]) -> list[Any]:
        definition = self._definition
        if definition.writes:
            return self._update(inputs)
        if definition.initial_state is not None:
            results = self._draw(definition.initial_state, arrays)
        else:
            results = self._listed(self._kernel(*arrays))
        types = output_dtypes(definition, self._attrs, len(results))
        return [EagerTensor(as_array(result), dtype) for result, dtype in zip(results, types, strict=True)]

    def _listed(self, result: Any) -> Sequence[Any]:
        return (result or ()) if self._definition.returns_list else [result]

    def _update(self, inputs: Sequence[Any]) -> list[Any]:
        slots = self._definition.slots(len(inputs))
        variables = [x for slot, x in zip(slots, inputs, strict=True) if slot.is_ref]
        with _state_lock:
            arrays = [x._value for x in inputs]
            results = self._listed(self._kernel(*arrays))
            for variable, result in zip(variables, results, strict=True):
                variable._value = as_array(result)
        if self._definition.outputs_old_value:
            return [EagerTensor(arrays[0], inputs[0].dtype)]
        return [variable._updated() for variable in variables[: len(self._definition.outputs)]]

    def _draw(self, initial_state: Any, arrays: Sequence[Array]) -> Sequence[Any]:
        start = initial_state(**self._settings)
        if start is UNSEEDED:  # it keeps no stream, which would outlast a fork or R's `set.seed()`
            return list(self._kernel(started(start), *arrays)[1:])
        key = (self._definition.type, *sorted(self._attrs.items()))
        with _state_lock:
            state, *results = self._kernel(EAGER.streams.get(key, start), *arrays)
            if EAGER.drawn_seed is None or EAGER.drawn_seed != self._attrs.get("seed2"):
                EAGER.streams[key] = state
        return list(results)

    def _explain(self, error: Exception, arrays: Sequence[Array]) -> Exception:
        if isinstance(error, MemoryError):
            error = Refusal(f"ran out of memory. {error}", kind=errors.ResourceExhaustedError)
        elif not isinstance(error, Refusal):
            try:
                self._check(arrays)  # the shape rule words things better than NumPy
                error = Refusal(f"failed: {error}")
            except Refusal as refusal:
                error = refusal
        return explain(self._definition.type, error)


#: The calls made so far, by op type, attrs, and the dtypes and shapes of the inputs.
calls: dict[tuple[Any, ...], Call] = {}


def call_for(definition: OpDef, attrs: dict[str, Any], arrays: Sequence[Array], alias: Any = None) -> Call:
    """The call for these attrs and inputs. It is kept under the key `alias` too."""
    if definition.has_effects or definition.type == "Const":  # its attrs may hold much memory, or never recur
        return Call(definition, attrs, len(arrays))
    key = (definition, *attrs.items(), *[(array.dtype, array.shape) for array in arrays])
    try:
        call = calls.get(key)
    except TypeError:  # an attr is a list
        return Call(definition, attrs, len(arrays))
    if len(calls) >= _CALLS_KEPT:
        calls.clear()
    call = calls[key] = calls[alias or key] = call or Call(definition, attrs, len(arrays))
    return call


@cpu.quietly
def run_described(
    definition: OpDef, inputs: Sequence[Any], attrs: dict[str, Any], types: Sequence[DType]
) -> EagerOperation:
    """Run an op on lists. An eager tensor holds its list in an array of rank 0."""
    attrs = {**definition.defaults, **attrs}
    values = [x._value[()] if x.dtype is dtypes.variant else x._value for x in inputs]
    with refusing_as(definition.type):
        found = _kernel_of(definition)(cpu.xp, *values, **definition.settings(attrs))
    results = found if len(types) > 1 else [found]
    outputs: list[Any] = [EagerTensor(np.asarray(x), dtype) for x, dtype in zip(results, types, strict=True)]
    op = EagerOperation(definition, inputs, attrs, outputs)
    for tape in stacks.tapes:
        tape._record(op)
    return op


def explain(op_type: str, refusal: Refusal) -> Exception:
    """The error to raise. The traceback shows the user's line, so the text need not."""
    message = f"{op_type} {refusal.complaint.rstrip('.')}. {refusal.hint}".rstrip()
    arguments: tuple[Any, ...] = (None, None, message) if issubclass(refusal.kind, errors.OpError) else (message,)
    kind: Callable[..., Exception] = refusal.kind
    return kind(*arguments)


@contextmanager
def refusing_as(op_type: str) -> Iterator[None]:
    """A block that does the work of an op at once, in either mode."""
    try:
        yield
    except Refusal as refusal:
        raise explain(op_type, refusal) from None


def _kernel_of(definition: OpDef) -> Callable[..., Any]:
    if definition.kernel is not None:
        return definition.kernel
    if definition.aliases_input:
        return lambda xp, x, **attrs: x
    if not definition.outputs:
        return lambda xp: []
    if definition.type == "Const":
        return lambda xp, value: value
    name = "tf.placeholder()" if definition.type == "Placeholder" else f"The op {definition.type}"
    raise RuntimeError(f"{name} is not compatible with eager execution.")
