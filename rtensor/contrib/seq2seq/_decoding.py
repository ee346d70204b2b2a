"""Decoders, and the loop that runs one."""

from __future__ import annotations

import contextlib
from typing import Any, NamedTuple

from rtensor._engine.control.loops import while_loop
from rtensor._engine.control.tensor_array import TensorArray
from rtensor._engine.core import dtypes, nest
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, constants
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.reductions import reduce_all
from rtensor._engine.variables.scopes import variable_scope
from rtensor.contrib.seq2seq._helpers import Helper, tensor_of_rank
from rtensor.nn.cell_base import check_cell
from rtensor.nn.time_steps import held, swap_time


class Decoder:
    """What `dynamic_decode` runs. A subclass also has a `batch_size`, an `output_size` and an `output_dtype`."""

    output_dtype: Any
    #: Whether `step` may declare a sequence open that it had declared over, as when beams change places.
    tracks_own_finished = False

    def initialize(self, name: str | None = None) -> tuple[Any, Any, Any]:
        """Which sequences are over from the start, the first inputs and the first state."""
        raise NotImplementedError(f"{type(self).__name__} does not define initialize.")

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> tuple[Any, Any, Any, Any]:
        """The outputs, the next state, the next inputs and which sequences are over."""
        raise NotImplementedError(f"{type(self).__name__} does not define step.")

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> tuple[Any, Any]:
        """The results, from the time-major outputs of all steps and the last state."""
        return outputs, final_state


class BasicDecoderOutput(NamedTuple):
    rnn_output: Any
    sample_id: Any


class BasicDecoder(Decoder):
    """A cell and then an `output_layer`, fed by a helper."""

    def __init__(self, cell: Any, helper: Helper, initial_state: Any, output_layer: Any = None) -> None:
        check_cell("cell", cell)
        if not isinstance(helper, Helper):
            raise TypeError(f"helper must be a Helper, not {helper!r}.")
        self._cell, self._helper, self._initial_state, self._output_layer = cell, helper, initial_state, output_layer

    @property
    def batch_size(self) -> Any:
        return self._helper.batch_size

    @property
    def output_size(self) -> BasicDecoderOutput:
        size = self._cell.output_size
        if self._output_layer is not None:
            size = self._output_layer.compute_output_shape(TensorShape([None]).concatenate(TensorShape(size)))[1:]
        return BasicDecoderOutput(size, self._helper.sample_ids_shape)

    @property
    def output_dtype(self) -> BasicDecoderOutput:
        dtype = nest.flatten(self._initial_state)[0].dtype
        outputs = nest.map_structure(lambda _: dtype, self._cell.output_size)
        return BasicDecoderOutput(outputs, self._helper.sample_ids_dtype)

    def initialize(self, name: str | None = None) -> tuple[Any, Any, Any]:
        return *self._helper.initialize(), self._initial_state

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> tuple[Any, Any, Any, Any]:
        with name_scope(name, "BasicDecoderStep"):
            outputs, state = self._cell(inputs, state)
            outputs = outputs if self._output_layer is None else self._output_layer(outputs)
            ids = self._helper.sample(time=time, outputs=outputs, state=state)
            finished, inputs, state = self._helper.next_inputs(time=time, outputs=outputs, state=state, sample_ids=ids)
        return BasicDecoderOutput(outputs, ids), state, inputs, finished


def dynamic_decode(
    decoder: Decoder,
    output_time_major: bool = False,
    impute_finished: bool = False,
    maximum_iterations: Any = None,
    parallel_iterations: int = 32,
    swap_memory: bool = False,
    scope: Any = None,
    **kwargs: Any,
) -> tuple[Any, Any, Tensor]:
    """Step until every sequence is over. The results are the outputs, the last state and each sequence's length.

    With `impute_finished`, a sequence that is over keeps its state and outputs zeros.
    """
    reject_unsupported("dynamic_decode", **kwargs)
    if not isinstance(decoder, Decoder):
        raise TypeError(f"decoder must be a Decoder, not {decoder!r}.")

    def step(time: Tensor, finished: Tensor, lengths: Tensor, written: Any, state: Any, inputs: Any) -> Any:
        outputs, next_state, inputs, ends = decoder.step(time, inputs, state)
        outputs, state = held(finished, state, outputs, next_state) if impute_finished else (outputs, next_state)
        written = nest.map_structure(lambda array, y: array.write(time, y), written, outputs)
        ends = convert(ends) if decoder.tracks_own_finished else finished | ends
        ends.set_shape(finished.shape)
        is_open = casts.cast(~finished, dtypes.int32)
        return time + 1, ends, lengths + is_open * (time + 1 - lengths), written, state, inputs

    with variable_scope(scope, "decoder"):
        limit = maximum_iterations
        limit = None if limit is None else tensor_of_rank(limit, 0, "maximum_iterations", dtypes.int32)
        finished, inputs, state = decoder.initialize()
        arrays = nest.map_structure(lambda dtype: TensorArray(dtype, 0, dynamic_size=True), decoder.output_dtype)
        start = 0, finished, constants.zeros_like(finished, dtypes.int32), arrays, state, inputs
        _, _, lengths, arrays, state, _ = while_loop(
            lambda _, finished, *rest: ~reduce_all(finished), step, start, maximum_iterations=limit
        )
        outputs = nest.map_structure(lambda array: array.stack(), arrays)
        with contextlib.suppress(NotImplementedError):  # how TensorFlow lets a decoder say that it has no last word
            outputs, state = decoder.finalize(outputs, state, lengths)
        return outputs if output_time_major else nest.map_structure(swap_time, outputs), state, lengths
