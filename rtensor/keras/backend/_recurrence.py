"""The loop over time of Keras's recurrent layers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rtensor._engine.control.loops import while_loop
from rtensor._engine.control.tensor_array import TensorArray
from rtensor._engine.core import dtypes, nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, constants, joining, logic, shapes
from rtensor._engine.ops.build import convert

#: From the input and mask of one time, the last output and the states, to the new output and states.
Step = Callable[[Any, Tensor | None, Any, Any], tuple[Any, Any]]


def rnn(
    step_function: Callable[[Any, Any], tuple[Any, Any]],
    inputs: Any,
    initial_states: Any,
    go_backwards: bool = False,
    mask: Any = None,
    constants: Sequence[Any] | None = None,
    unroll: bool = False,
    input_length: int | None = None,
    time_major: bool = False,
    zero_output_for_mask: bool = False,
) -> tuple[Any, Any, Any]:
    """The last output, all outputs and the last states of `step_function(input, states + constants)`.

    Where `mask` is false, a row keeps its states, and repeats its last output or gives zeros.
    """

    def in_order(x: Any) -> Tensor:
        x = convert(x) if time_major else _swap_batch_and_time(convert(x))
        return shapes.reverse(x, [0]) if go_backwards else x

    def step(x: Any, keep: Tensor | None, last: Any, states: Any) -> tuple[Any, Any]:
        output, found = step_function(x, (*states, *(constants or ())))
        found = nest.pack_sequence_as(states, nest.flatten(found))
        if keep is None:
            return output, found
        last = _zeros_like(output) if last is None or zero_output_for_mask else last
        return _chosen(keep, output, last), _chosen(keep, found, states)

    sequences = nest.map_structure(in_order, inputs)
    masks = None if mask is None else in_order(casts.cast(mask, dtypes.bool))
    if unroll or (executing_eagerly() and len(nest.flatten(sequences)[0])):
        last, outputs, states = _unrolled(step, sequences, masks, list(initial_states))
    else:
        # A call outside the loop tells the dtypes and shapes, and lets a cell make what all its steps share.
        first = step(nest.map_structure(lambda x: x[0], sequences), None, None, list(initial_states))[0]
        last, outputs, states = _looped(step, sequences, masks, list(initial_states), first, input_length)
    return last, outputs if time_major else nest.map_structure(_swap_batch_and_time, outputs), states


def _swap_batch_and_time(x: Tensor) -> Tensor:
    return shapes.transpose(x, [1, 0, *range(2, len(x.shape))])


def _zeros_like(structure: Any) -> Any:
    return nest.map_structure(constants.zeros_like, structure)


def _chosen(keep: Tensor, new: Any, old: Any) -> Any:
    def choose(x: Tensor, y: Tensor) -> Tensor:
        condition = keep[(..., *[None] * (len(x.shape) - len(keep.shape)))]
        chosen: Tensor = logic.where_v2(condition, x, y)
        chosen.set_shape(x.shape)
        return chosen

    return nest.map_structure(choose, new, old)


def _unrolled(step: Step, sequences: Any, masks: Tensor | None, states: Any) -> tuple[Any, Any, Any]:
    if not nest.flatten(sequences)[0]._dims[0]:
        raise ValueError("Unrolling requires a fixed number of timesteps.")
    last, outputs = None, []
    for time, parts in enumerate(zip(*map(joining.unstack, nest.flatten(sequences)), strict=True)):
        keep = None if masks is None else masks[time]
        last, states = step(nest.pack_sequence_as(sequences, parts), keep, last, states)
        outputs.append(last)
    return last, nest.map_structure(lambda *parts: joining.stack(parts), *outputs), states


def _looped(
    step: Step, sequences: Any, masks: Tensor | None, states: Any, first: Any, limit: int | None
) -> tuple[Any, Any, Any]:
    leading = nest.flatten(sequences)[0]
    count = shapes.shape(leading)[0]
    sources = nest.map_structure(lambda x: TensorArray(x.dtype, count).unstack(x), sequences)
    sinks = nest.map_structure(lambda x: TensorArray(x.dtype, count, element_shape=x.shape), first)

    def body(time: Tensor, sinks: Any, last: Any, states: Any) -> tuple[Any, ...]:
        x = nest.map_structure(lambda source: source.read(time), sources)
        output, found = step(x, None if masks is None else masks[time], last, states)
        for new, old in zip(nest.flatten([output, found]), nest.flatten([last, states]), strict=True):
            new.set_shape(old.shape)
        return time + 1, nest.map_structure(lambda sink, y: sink.write(time, y), sinks, output), output, found

    start = (0, sinks, _zeros_like(first), states)
    _, sinks, last, states = while_loop(lambda time, *_: time < count, body, start, maximum_iterations=limit)
    outputs = nest.map_structure(lambda sink: sink.stack(), sinks)
    for output, example in zip(nest.flatten(outputs), nest.flatten(first), strict=True):
        output.set_shape(leading.shape[:1].concatenate(example.shape))
    return last, outputs, states
