"""Running a cell along sequences, unrolled or in a loop. Past a sequence's end, outputs are 0 and the state stays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rtensor._engine.control.assertions import Assert, count_assert
from rtensor._engine.control.loops import bounded_loop, while_loop
from rtensor._engine.control.tensor_array import TensorArray
from rtensor._engine.core import dtypes, nest
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.counting import SIZE_OPS, advance, count_op, uncounted
from rtensor._engine.core.scopes import control_dependencies
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, casts, joining, logic, reductions, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.ops.sequences import reverse_sequence
from rtensor._engine.variables.scopes import variable_scope
from rtensor.nn.cell_base import check_cell
from rtensor.nn.time_steps import held, size_of, swap_time


def _first_state(cell: Any, given: Any, batch_size: Any, dtype: Any) -> Any:
    if given is not None:
        return given
    if not dtype:
        raise ValueError("If there is no initial_state, you must give a dtype.")
    if hasattr(cell, "get_initial_state"):
        return cell.get_initial_state(inputs=None, batch_size=batch_size, dtype=dtype)
    return cell.zero_state(batch_size, dtype)


def _checked_lengths(lengths: Tensor, batch_size: Any) -> Tensor:
    if not lengths.shape.is_compatible_with([None]):
        raise ValueError(f"sequence_length must be a vector with an entry for each sequence, not {lengths!r}.")
    with uncounted():
        found = shapes.size(lengths)
        report = ["sequence_length needs an entry for each of the batch's", batch_size, "sequences, but has", found]
        check = Assert(logic.equal(found, batch_size), report)
    advance(5)  # TensorFlow compares the shape with a stack of the batch size, and reduces the result
    count_assert(literals=2, tensors=3, is_guarded=False)
    with control_dependencies([check]):
        return identity(lengths, "CheckSeqLen")


def static_rnn(
    cell: Any,
    inputs: Sequence[Any],
    initial_state: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    """The outputs and the last state, from a list with a batch for each step. Every step gets ops of its own."""
    check_cell("cell", cell)
    if not nest.is_nested(inputs):
        raise TypeError(f"static_rnn needs a list of steps, such as tf.unstack gives, not {inputs!r}.")
    if not inputs:
        raise ValueError("inputs must not be empty.")
    with variable_scope(scope or "rnn") as own:
        batch_size = size_of(convert(nest.flatten(inputs[0])[0]), 0)
        state, outputs = _first_state(cell, initial_state, batch_size, dtype), []
        if sequence_length is not None:
            sequence_length = _checked_lengths(casts.cast(sequence_length, dtypes.int32), batch_size)
        for time, step in enumerate(inputs):
            if time:
                own.reuse_variables()
            result = cell(step, state)
            output, state = result if sequence_length is None else held(time >= sequence_length, state, *result)
            outputs.append(output)
    return outputs, state


def _reversed_steps(steps: Sequence[Any], lengths: Any) -> list[Any]:
    if lengths is None:
        return list(reversed(steps))
    columns = zip(*map(nest.flatten, steps), strict=True)
    turned = [joining.unstack(reverse_sequence(joining.stack(column), lengths, 0, 1)) for column in columns]
    return [nest.pack_sequence_as(steps[0], row) for row in zip(*turned, strict=True)]


def static_bidirectional_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Sequence[Any],
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any, Any]:
    """`static_rnn` both ways: each step's two outputs side by side, and the two last states."""
    with variable_scope(scope or "bidirectional_rnn"):
        with variable_scope("fw") as own:
            forward, state_fw = static_rnn(cell_fw, inputs, initial_state_fw, dtype, sequence_length, own)
        with variable_scope("bw") as own:
            turned = _reversed_steps(inputs, sequence_length)
            backward, state_bw = static_rnn(cell_bw, turned, initial_state_bw, dtype, sequence_length, own)
    outputs = nest.map_structure(
        lambda *pair: joining.concat(pair, 1), forward, _reversed_steps(backward, sequence_length)
    )
    return outputs, state_fw, state_bw


def _check_sequences(sequences: list[Tensor]) -> None:
    for x in sequences:
        if x._dims is None or len(x._dims) < 3 or None in x._dims[2:]:
            raise ValueError(f"dynamic_rnn needs batch, time and at least one more axis of known size, but got {x!r}.")
        x.shape[:2].assert_is_compatible_with(sequences[0].shape[:2])


def _count_preparations(batch_size: Any, outputs: int, has_lengths: bool) -> None:
    """Count what TensorFlow's `dynamic_rnn` makes before its loop, and we do without."""
    is_open = isinstance(batch_size, Tensor)
    advance(SIZE_OPS)  # the number of steps
    if is_open:
        advance(SIZE_OPS)  # the batch size again
    for _ in range(outputs):
        advance(7 if is_open else 6)  # a batch of zeros
    if has_lengths:
        advance(4)  # the least and the greatest length
    advance(3)  # the last step


def dynamic_rnn(
    cell: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[Any, Any]:
    """The outputs and the last state, from [batch, time, ...], or with `time_major` from [time, batch, ...].

    `parallel_iterations` and `swap_memory` are only hints.
    """
    check_cell("cell", cell)
    sizes = nest.flatten(cell.output_size)
    with variable_scope(scope or "rnn"):
        sequences = list(map(convert, nest.flatten(inputs)))
        _check_sequences(sequences)
        sequences = sequences if time_major else list(map(swap_time, sequences))
        lengths = None if sequence_length is None else casts.cast(sequence_length, dtypes.int32)
        if lengths is not None:
            count_op(lengths)  # an Identity that names it
        batch_size = size_of(sequences[0], 1)
        state = _first_state(cell, initial_state, batch_size, dtype)
        if lengths is not None:
            lengths = _checked_lengths(lengths, batch_size)
        _count_preparations(batch_size, len(sizes), lengths is not None)
        with uncounted():
            steps = last = convert(size_of(sequences[0], 0))
            if lengths is not None:
                last = arithmetic.minimum(steps, arithmetic.maximum(1, reductions.reduce_max(lengths)))
        sources = [TensorArray(x.dtype, steps).unstack(x) for x in sequences]
        dtype, batch = dtype or nest.flatten(state)[0].dtype, sequences[0].shape[1:2]
        items = [None if is_tensor_like(size) else batch.concatenate(TensorShape(size)) for size in sizes]
        targets = [TensorArray(dtype, steps, element_shape=item) for item in items]

        def step(time: Tensor, written: list[TensorArray], state: Any) -> Any:
            batches = nest.pack_sequence_as(inputs, [source.read(time) for source in sources])
            is_over = None if lengths is None else time >= lengths
            output, next_state = cell(batches, state)
            if is_over is not None:
                output, next_state = held(is_over, state, output, next_state)
                advance(len(sizes))  # each batch of zeros enters the loop
            written = [each.write(time, y) for each, y in zip(written, nest.flatten(output), strict=True)]
            return time + 1, written, next_state

        def has_more(time: Tensor, *rest: Any) -> Tensor:
            return time < last

        if lengths is None:
            advance(1)  # in TensorFlow, `last` and `steps` are two tensors that enter the loop
            _, targets, state = bounded_loop(has_more, step, (0, targets, state), steps)
        else:  # with a bound that a plan knows, the gradient's loop compiles too
            _, targets, state = while_loop(has_more, step, (0, targets, state), maximum_iterations=steps)
        outputs = [target.stack() if time_major else swap_time(target.stack()) for target in targets]
        advance(len(outputs) * (2 if sequences[0].shape[:2].is_fully_defined() else 1))  # constants of their shapes
    return nest.pack_sequence_as(cell.output_size, outputs), state


def bidirectional_dynamic_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[tuple[Any, Any], tuple[Any, Any]]:
    """`dynamic_rnn` both ways: the two outputs, each in the order of the inputs, and the two last states."""
    time_axis, options = int(not time_major), (dtype, parallel_iterations, swap_memory, time_major)

    def turned(x: Any) -> Tensor:
        if sequence_length is None:
            return shapes.reverse(x, [time_axis])
        return reverse_sequence(x, sequence_length, time_axis, 1 - time_axis)

    with variable_scope(scope or "bidirectional_rnn"):
        with variable_scope("fw") as own:
            forward, state_fw = dynamic_rnn(cell_fw, inputs, sequence_length, initial_state_fw, *options, own)
        with variable_scope("bw") as own:
            reverse = nest.map_structure(turned, inputs)
            backward, state_bw = dynamic_rnn(cell_bw, reverse, sequence_length, initial_state_bw, *options, own)
    return (forward, nest.map_structure(turned, backward)), (state_fw, state_bw)


def raw_rnn(
    cell: Any,
    loop_fn: Callable[..., Any],
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    scope: Any = None,
) -> tuple[Any, Any, Any]:
    """Run a cell until every sequence is over. The results: a `TensorArray` of outputs, the state and the loop's own.

    `loop_fn(time, cell_output, cell_state, loop_state)` gives which sequences are over, the next input, the next state,
    the output to keep and the loop's next state. Its first call gets time 0 and three times `None`.
    """
    check_cell("cell", cell)
    with variable_scope(scope or "rnn"):
        start = convert(0)
        is_over, first_input, state, example, own = loop_fn(start, None, None, None)
        nest.assert_same_structure(state, cell.state_size)
        state = nest.map_structure(convert, state)
        if example is None:
            example = nest.map_structure(lambda _: nest.flatten(state)[0], cell.output_size)
        arrays = nest.map_structure(lambda x: TensorArray(x.dtype, 0, dynamic_size=True), example)

        def step(time: Tensor, is_over: Tensor, x: Any, written: Any, state: Any, own: Any) -> Any:
            result = cell(x, state)
            ends, x, next_state, output, next_own = loop_fn(time + 1, *result, own)
            output, state = held(is_over, state, output, next_state)
            written = nest.map_structure(lambda array, y: array.write(time, y), written, output)
            return time + 1, is_over | ends, x, written, state, own if next_own is None else next_own

        variables = start, is_over, first_input, arrays, state, start if own is None else own
        *_, arrays, state, last_own = while_loop(lambda _, done, *rest: ~reductions.reduce_all(done), step, variables)
    return arrays, state, None if own is None else last_own


def static_state_saving_rnn(
    cell: Any, inputs: Sequence[Any], state_saver: Any, state_name: Any, sequence_length: Any = None, scope: Any = None
) -> tuple[list[Any], Any]:
    """`static_rnn` from `state_saver.state(name)`. A run of the last output or state runs its `save_state` too."""
    names = nest.flatten(state_name)
    start = nest.pack_sequence_as(cell.state_size, list(map(state_saver.state, names)))
    outputs, state = static_rnn(cell, inputs, start, sequence_length=sequence_length, scope=scope)
    with control_dependencies(list(map(state_saver.save_state, names, nest.flatten(state)))):
        outputs[-1], state = nest.map_structure(identity, (outputs[-1], state))
    return outputs, state
