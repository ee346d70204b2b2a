"""The arithmetic of a step of an LSTM and of a GRU, for the cells of `tf.nn` and of Keras."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rtensor._engine.ops.clipping import clip_by_value
from rtensor._engine.ops.elementary import sigmoid, tanh


def clipped(x: Any, limit: float | None) -> Any:
    return x if limit is None else clip_by_value(x, -limit, limit)


def next_memory(
    memory: Any,
    logits: Sequence[Any],
    activation: Callable[[Any], Any],
    gate: Callable[[str, Any], Any],
    times: Callable[[Any, Any], Any] = operator.mul,
    plus: Callable[[Any, Any], Any] = operator.add,
) -> Any:
    """From the logits of the input gate "i", the forget gate "f" and the candidate. `times` and `plus` name the ops."""
    admit, keep, candidate = logits
    return plus(times(gate("f", keep), memory), times(gate("i", admit), activation(candidate)))


def lstm_step(
    memory: Any,
    logits: Sequence[Any],
    activation: Callable[[Any], Any] = tanh,
    gate: Callable[[Any], Any] = sigmoid,
    peepholes: Mapping[str, Any] | None = None,
    limit: float | None = None,
) -> tuple[Any, Any]:
    """The next memory and the output. The logits of the output gate "o" follow those that `next_memory` takes.

    `peepholes` has the weights with which each gate sees the memory.
    """

    def opened(name: str, total: Any, seen: Any = memory) -> Any:
        return gate(total + peepholes[name] * seen if peepholes else total)

    memory = clipped(next_memory(memory, logits[:3], activation, opened), limit)
    return memory, opened("o", logits[3], memory) * activation(memory)


def gru_step(state: Any, keep: Any, logits: Any, activation: Callable[[Any], Any] = tanh) -> Any:
    """The next state: a share `keep` of the last, and the rest from the candidate that has these logits."""
    candidate = activation(logits)
    return keep * state + (1 - keep) * candidate
