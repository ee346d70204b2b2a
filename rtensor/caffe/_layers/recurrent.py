"""Layers that step through sequences. Their bottoms have time first, and then independent streams."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rtensor._engine.control.functional import scan
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import joining, shapes
from rtensor._engine.ops.dependencies import stop_gradient
from rtensor._engine.ops.elementary import sigmoid, tanh
from rtensor._engine.ops.products import matmul
from rtensor.caffe._axes import agree, count, rank_of, reshape, shape_of
from rtensor.caffe._errors import require, show
from rtensor.caffe._segment import layer_type
from rtensor.caffe._site import Site

#: From the inputs of the gates, whether each stream goes on, and the state, to the next state. The output comes first.
_Cell = Callable[..., list[Tensor]]


def _matrix(layer: Site, inputs: int, outputs: int) -> Tensor:
    return layer.parameter((outputs, inputs), layer.definition.recurrent_param.weight_filler, order=(1, 0))


def _dense(layer: Site, x: Tensor, outputs: int) -> Tensor:
    """For all steps at once."""
    steps, streams, *item = shape_of(x)
    rows = matmul(reshape(x, (count([steps, streams]), count(item))), _matrix(layer, count(item), outputs))
    return reshape(
        rows + layer.parameter([outputs], layer.definition.recurrent_param.bias_filler), (steps, streams, outputs)
    )


def _recur(
    layer: Site, cell: _Cell, gates: int, parts: int, x: Tensor, goes_on: Tensor, others: Sequence[Tensor]
) -> list[Tensor]:
    """The output of every step; and with `expose_hidden`, the last state, which has `parts` tensors.

    `others` are an optional input that is the same at each step, and with `expose_hidden` the first state.
    """
    settings, shape = layer.definition.recurrent_param, shape_of(x)
    units, exposed = settings.num_output, parts * settings.expose_hidden
    require(units, "It needs a positive num_output.")
    fits = len(shape) >= 2 and shape[0] and agree(shape[:2], shape_of(goes_on))
    require(fits, f"Its bottoms {show(shape)} and {show(shape_of(goes_on))} must both start with steps and streams.")
    require(len(others) - exposed in (0, 1), f"It needs {2 + exposed} or {3 + exposed} bottoms.")
    require(layer.top_count == 1 + exposed, f"It needs {1 + exposed} tops.")
    streams, inputs = shape[1], _dense(layer, x, gates * units)
    if len(others) > exposed:
        static, *others = others
        require(agree(shape_of(static)[:1], [streams]), f"Its third bottom must have {streams} streams first.")
        size = count(shape_of(static)[1:])
        inputs += matmul(reshape(static, (streams, size)), _matrix(layer, size, gates * units))
    feedback = _matrix(layer, units, gates * units)
    for given in map(shape_of, others):
        require(agree(given, (1, streams, units)), f"Its state must be {show((1, streams, units))}, not {show(given)}.")

    def step(state: list[Tensor], row: Sequence[Tensor]) -> list[Tensor]:
        own, is_continued = row
        return cell(own + matmul(state[0] * is_continued, feedback), is_continued, *state[1:])

    def run(first: Sequence[Tensor]) -> list[Tensor]:
        start = [shapes.reshape(stop_gradient(part), [streams, units]) for part in first]
        return scan(step, [inputs, stop_gradient(goes_on)[..., None]], start)  # type: ignore[no-any-return]

    if exposed:  # as in Caffe, no gradient passes through these ends
        states = run(others)
        return [states[0], *(stop_gradient(part[-1:]) for part in states)]
    states = run([layer.carried(part, (streams, units)) for part in range(parts)])
    for part, values in enumerate(states):
        layer.carry(part, values[-1])
    return states[:1]


def _lstm_cell(gates: Tensor, is_continued: Tensor, memory: Tensor) -> list[Tensor]:
    input_gate, forget_gate, output_gate, candidate = joining.split(gates, 4, rank_of(gates) - 1)
    memory = is_continued * sigmoid(forget_gate) * memory + sigmoid(input_gate) * tanh(candidate)
    return [sigmoid(output_gate) * tanh(memory), memory]


@layer_type("LSTM", labels=[1])
def lstm(layer: Site, x: Tensor, goes_on: Tensor, *others: Tensor) -> list[Tensor]:
    """The second bottom is 0 where a stream starts a sequence. Elsewhere the state goes on, also from the last pass."""
    return _recur(layer, _lstm_cell, 4, 2, x, goes_on, others)


@layer_type("RNN", labels=[1])
def rnn(layer: Site, x: Tensor, goes_on: Tensor, *others: Tensor) -> list[Tensor]:
    """A tanh state, and a tanh layer on it. Its bottoms are those of LSTM."""
    hidden, *last = _recur(layer, lambda total, _: [tanh(total)], 1, 1, x, goes_on, others)
    return [tanh(_dense(layer, hidden, layer.definition.recurrent_param.num_output)), *last]


@layer_type("LSTMUnit", labels=[2])
def lstm_unit(layer: Site, memory: Tensor, gates: Tensor, goes_on: Tensor) -> list[Any]:
    """One step, from the inputs of the four gates, to the next memory and the output."""
    shape = shape_of(memory)
    fits = (
        len(shape) == 3 and agree(shape_of(gates), (*shape[:2], 4 * shape[2])) and agree(shape_of(goes_on), shape[:2])
    )
    require(fits, "Its bottoms must be (1, streams, units), (1, streams, 4 * units) and (1, streams).")
    return _lstm_cell(gates, stop_gradient(goes_on)[..., None], memory)[::-1]
