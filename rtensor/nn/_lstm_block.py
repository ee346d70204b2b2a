"""One step of an LSTM as one op, which stored graphs have."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.core import attr
from rtensor._engine.core.dtypes import FLOAT
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import joining
from rtensor._engine.ops.clipping import clip_by_value
from rtensor._engine.ops.elementary import sigmoid, tanh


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


register(OpDef(
    "LSTMBlockCell", ("x", "cs_prev", "h_prev", "w", "wci", "wcf", "wco", "b"), outputs=("T",) * 7, dtypes=FLOAT,
    attrs={"forget_bias": attr.float(1.0), "cell_clip": attr.float(3.0), "use_peephole": attr.bool(False)},
    output_names=("i", "cs", "f", "o", "ci", "co", "h"), decompose=_lstm_cell,
))  # fmt: skip
