"""Decoders. Each returns the outputs and the last state."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rtensor._engine.core import nest
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, elementary, joining, ordering, shapes
from rtensor._engine.ops.bias import xw_plus_b
from rtensor._engine.ops.convolution import conv2d
from rtensor._engine.ops.dependencies import stop_gradient
from rtensor._engine.ops.reductions import reduce_sum
from rtensor._engine.ops.softmax import softmax
from rtensor._engine.variables.scopes import get_variable, get_variable_scope, variable_scope
from rtensor.contrib.rnn.wrappers import linear
from rtensor.layers.input_spec import known_size
from rtensor.nn import embedding_lookup

Decoded = tuple[list[Any], Any]


def _decode(inputs: Iterable[Any], state: Any, step: Callable[[Any, Any], Any], loop_function: Any) -> Decoded:
    outputs: list[Any] = []
    for number, x in enumerate(inputs):
        if outputs:
            get_variable_scope().reuse_variables()
            if loop_function is not None:
                with variable_scope("loop_function"):
                    x = loop_function(outputs[-1], number)
        output, state = step(x, state)
        outputs.append(output)
    return outputs, state


def rnn_decoder(
    decoder_inputs: Iterable[Any], initial_state: Any, cell: Any, loop_function: Any = None, scope: Any = None
) -> Decoded:
    """Run a cell over the inputs. From the second on, `loop_function(last_output, step)` takes their place."""
    with variable_scope(scope or "rnn_decoder"):
        return _decode(decoder_inputs, initial_state, cell, loop_function)


def _embedded(
    ids: Iterable[Any], shape: list[int], projection: Any, feed_previous: bool, is_learnt: bool
) -> tuple[Any, Any]:
    """The rows of a new table for each step, and if it is wanted, a loop function that feeds the likeliest symbol."""
    if projection is not None:
        projection[1].shape.assert_is_compatible_with(shape[:1])
    table = get_variable("embedding", shape)

    def likeliest(output: Tensor, step: int) -> Tensor:
        rows = embedding_lookup(
            table, ordering.argmax(output if projection is None else xw_plus_b(output, *projection), 1)
        )
        return rows if is_learnt else stop_gradient(rows)

    return map(embedding_lookup, itertools.repeat(table), ids), likeliest if feed_previous else None


def embedding_rnn_decoder(
    decoder_inputs: Iterable[Any],
    initial_state: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    scope: Any = None,
) -> Decoded:
    """`rnn_decoder` over symbols. With `feed_previous`, only the first is read: the rest are its own best guesses.

    `output_projection` is a matrix and a bias from an output to the logits of the symbols.
    """
    options = [num_symbols, embedding_size], output_projection, feed_previous, update_embedding_for_previous
    with variable_scope(scope or "embedding_rnn_decoder"):
        inputs, loop_function = _embedded(decoder_inputs, *options)
        return rnn_decoder(inputs, initial_state, cell, loop_function)


class _Attention:
    """Weighted means of [batch, time, size] states, one for each head (Bahdanau et al., 2015)."""

    def __init__(self, states: Tensor, heads: int) -> None:
        self.size = size = known_size(states.shape, 2, "attention_decoder")
        self._length = states.shape.as_list()[1] or shapes.shape(states)[1]
        self._states, self._heads = shapes.reshape(states, [-1, self._length, 1, size]), []
        for head in range(heads):
            keys = conv2d(self._states, get_variable(f"AttnW_{head}", [1, 1, size, size]), 1, "SAME")
            self._heads.append((keys, get_variable(f"AttnV_{head}", [size])))

    def read(self, state: Any) -> list[Tensor]:
        query, means = joining.concat(nest.flatten(state), 1) if nest.is_nested(state) else state, []
        for head, (keys, direction) in enumerate(self._heads):
            with variable_scope(f"Attention_{head}"):
                wanted = shapes.reshape(linear([query], self.size), [-1, 1, 1, self.size])
                shares = softmax(reduce_sum(direction * elementary.tanh(keys + wanted), [2, 3]))
                mean = reduce_sum(shapes.reshape(shares, [-1, self._length, 1, 1]) * self._states, [1, 2])
                means.append(shapes.reshape(mean, [-1, self.size]))
        return means


def attention_decoder(
    decoder_inputs: Sequence[Any],
    initial_state: Any,
    attention_states: Any,
    cell: Any,
    output_size: int | None = None,
    num_heads: int = 1,
    loop_function: Any = None,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """`rnn_decoder`, where each step also reads the `attention_states` that its state picks out."""
    if not decoder_inputs or num_heads < 1:
        raise ValueError("attention_decoder needs at least one input and one head.")
    with variable_scope(scope or "attention_decoder", dtype=dtype) as own:
        batch_size, attention = shapes.shape(decoder_inputs[0])[0], _Attention(attention_states, num_heads)
        sizes = joining.stack([batch_size, attention.size])
        means = [constants.zeros(sizes, own.dtype) for _ in range(num_heads)]
        if initial_state_attention:
            means = attention.read(initial_state)

        def step(x: Tensor, state: Any) -> Any:
            output, state = cell(linear([x, *means], known_size(x.shape, 1, own.name)), state)
            with variable_scope(own, reuse=initial_state_attention, auxiliary_name_scope=False):
                means[:] = attention.read(state)
            with variable_scope("AttnOutputProjection"):
                return linear([output, *means], output_size or cell.output_size), state

        return _decode(decoder_inputs, initial_state, step, loop_function)


def embedding_attention_decoder(
    decoder_inputs: Iterable[Any],
    initial_state: Any,
    attention_states: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_size: int | None = None,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """`embedding_rnn_decoder` with attention."""
    options = [num_symbols, embedding_size], output_projection, feed_previous, update_embedding_for_previous
    with variable_scope(scope or "embedding_attention_decoder", dtype=dtype):
        inputs, loop_function = _embedded(decoder_inputs, *options)
        return attention_decoder(
            list(inputs), initial_state, attention_states, cell, output_size, num_heads, loop_function,
            initial_state_attention=initial_state_attention,
        )  # fmt: skip
