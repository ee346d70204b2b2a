"""Recurrent cells as single ops, which stored graphs have: a step of an LSTM or a GRU, and a whole LSTM."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.control.functional import scan
from rtensor._engine.core import attr
from rtensor._engine.core.dtypes import FLOAT, int64
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, joining, shapes
from rtensor._engine.ops.clipping import clip_by_value
from rtensor._engine.ops.elementary import sigmoid, tanh
from rtensor._engine.ops.logic import where_v2


def _lstm_cell(
    x: Tensor, memory: Tensor, hidden: Tensor, kernel: Tensor, *rest: Tensor, **attrs: Any
) -> Sequence[Tensor]:
    *peepholes, bias = rest

    def gate(number: int, total: Tensor, seen: Tensor) -> Tensor:
        return sigmoid(total + seen * peepholes[number] if attrs["use_peephole"] else total)

    to_take, proposal, to_keep, to_show = joining.split(joining.concat([x, hidden], 1) @ kernel + bias, 4, 1)
    taken, kept = gate(0, to_take, memory), gate(1, to_keep + attrs["forget_bias"], memory)
    proposal = tanh(proposal)
    memory = proposal * taken + memory * kept
    if (reach := attrs["cell_clip"]) > 0:
        memory = clip_by_value(memory, -reach, reach)
    shown, squashed = gate(2, to_show, memory), tanh(memory)
    return taken, memory, kept, shown, proposal, squashed, shown * squashed


def _lstm(length: Tensor, x: Tensor, memory: Tensor, hidden: Tensor, *weights: Tensor, **attrs: Any) -> list[Tensor]:
    """All the results of each step. Those from `length` on are zeros."""

    def step(last: Sequence[Tensor], row: Tensor) -> Sequence[Tensor]:
        results = _lstm_cell(row, last[1], last[-1], *weights, **attrs)
        return tuple(shapes.reshape(y, shapes.shape(memory)) for y in results)

    memory, hidden = (shapes.reshape(y, shapes.shape(memory)) for y in (memory, hidden))
    is_taken = constants.range(shapes.shape(x, out_type=int64)[0])[:, None, None] < length
    return [where_v2(is_taken, y, 0) for y in scan(step, x, (*[memory] * 6, hidden))]


def _lstm_v2(*inputs: Tensor, **attrs: Any) -> list[Tensor]:
    """Its forget gate comes before the proposal, and has no bias of its own."""

    def reordered(weights: Tensor) -> Tensor:
        to_take, to_keep, proposal, to_show = joining.split(weights, 4, -1)
        return joining.concat([to_take, proposal, to_keep, to_show], -1)

    return _lstm(*inputs[:4], reordered(inputs[4]), *inputs[5:8], reordered(inputs[8]), forget_bias=0.0, **attrs)


_CELL = ("x", "cs_prev", "h_prev", "w", "wci", "wcf", "wco", "b")
_SEQUENCE = (Input("seq_len_max", int64), *_CELL)
_ATTRS = {"forget_bias": attr.float(1.0), "cell_clip": attr.float(3.0), "use_peephole": attr.bool(False)}
for _type, _inputs, _attrs, _decompose in (
    ("LSTMBlockCell", _CELL, _ATTRS, _lstm_cell),
    ("BlockLSTM", _SEQUENCE, _ATTRS, _lstm),
    ("BlockLSTMV2", _SEQUENCE, {"cell_clip": attr.float(0.0), "use_peephole": attr.bool(False)}, _lstm_v2),
):
    register(OpDef(
        _type, _inputs, outputs=("T",) * 7, dtypes=FLOAT, attrs=_attrs,
        output_names=("i", "cs", "f", "o", "ci", "co", "h"), decompose=_decompose,
    ))  # fmt: skip


def _gru_cell(x: Tensor, hidden: Tensor, *weights: Tensor) -> Sequence[Tensor]:
    gate_kernel, kernel, gate_bias, bias = weights
    reset, kept = joining.split(sigmoid(joining.concat([x, hidden], 1) @ gate_kernel + gate_bias), 2, 1)
    proposal = tanh(joining.concat([x, hidden * reset], 1) @ kernel + bias)
    return reset, kept, proposal, kept * (hidden - proposal) + proposal


register(OpDef(
    "GRUBlockCell", ("x", "h_prev", "w_ru", "w_c", "b_ru", "b_c"), outputs=("T",) * 4, dtypes=FLOAT,
    output_names=("r", "u", "c", "h"), decompose=_gru_cell,
))  # fmt: skip
