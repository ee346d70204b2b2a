"""An encoder and a decoder together. Each model returns the decoder's outputs and its last state."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any

from rtensor._engine.control.branches import cond
from rtensor._engine.core import dtypes
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.ops import joining, shapes
from rtensor._engine.variables.scopes import get_variable_scope, variable_scope
from rtensor.contrib.legacy_seq2seq._decoders import (
    Decoded,
    embedding_attention_decoder,
    embedding_rnn_decoder,
    rnn_decoder,
)
from rtensor.contrib.rnn import EmbeddingWrapper, OutputProjectionWrapper
from rtensor.nn.recurrence import static_rnn


def basic_rnn_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    dtype: Any = dtypes.float32,
    scope: Any = None,
) -> Decoded:
    """A copy of the cell encodes, and the cell itself decodes from the copy's last state."""
    with variable_scope(scope or "basic_rnn_seq2seq"):
        return rnn_decoder(decoder_inputs, static_rnn(copy.deepcopy(cell), encoder_inputs, dtype=dtype)[1], cell)


def tied_rnn_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    loop_function: Any = None,
    dtype: Any = dtypes.float32,
    scope: Any = None,
) -> Decoded:
    """The same cell, with the same variables, encodes and decodes."""
    scope = scope or "tied_rnn_seq2seq"
    with variable_scope("combined_tied_rnn_seq2seq") as own:
        _, state = static_rnn(cell, encoder_inputs, dtype=dtype, scope=scope)
        own.reuse_variables()
        return rnn_decoder(decoder_inputs, state, cell, loop_function, scope)


def _encode(ids: Sequence[Any], cell: Any, symbols: int, size: int) -> Decoded:
    return static_rnn(EmbeddingWrapper(copy.deepcopy(cell), symbols, size), ids, dtype=get_variable_scope().dtype)


def _either_way(decode: Callable[..., Decoded], feed_previous: Any) -> Any:
    """If `feed_previous` is a tensor, build both decoders, over one set of variables."""
    if not is_tensor_like(feed_previous):
        return decode(feed_previous=feed_previous)

    def branch(is_fed: bool) -> Decoded:
        with variable_scope(get_variable_scope(), reuse=not is_fed):
            return decode(feed_previous=is_fed, update_embedding_for_previous=False)

    return cond(feed_previous, lambda: branch(True), lambda: branch(False))


def embedding_rnn_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> Any:
    """From symbols to symbols. Without an `output_projection`, the outputs are logits."""
    with variable_scope(scope or "embedding_rnn_seq2seq", dtype=dtype):
        _, state = _encode(encoder_inputs, cell, num_encoder_symbols, embedding_size)
        cell = OutputProjectionWrapper(cell, num_decoder_symbols) if output_projection is None else cell
        arguments = decoder_inputs, state, cell, num_decoder_symbols, embedding_size, output_projection
        return _either_way(functools.partial(embedding_rnn_decoder, *arguments), feed_previous)


def embedding_attention_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Any:
    """`embedding_rnn_seq2seq`, where the decoder attends to the encoder's outputs."""
    with variable_scope(scope or "embedding_attention_seq2seq", dtype=dtype):
        outputs, state = _encode(encoder_inputs, cell, num_encoder_symbols, embedding_size)
        memory = joining.concat([shapes.reshape(output, [-1, 1, cell.output_size]) for output in outputs], 1)
        cell = OutputProjectionWrapper(cell, num_decoder_symbols) if output_projection is None else cell
        decode = functools.partial(
            embedding_attention_decoder, decoder_inputs, state, memory, cell, num_decoder_symbols, embedding_size,
            num_heads, output_projection=output_projection, initial_state_attention=initial_state_attention,
        )  # fmt: skip
        return _either_way(decode, feed_previous)
