"""Layers of bidirectional networks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rtensor._engine.ops import joining
from rtensor._engine.variables.scopes import get_variable_scope, variable_scope
from rtensor.nn.recurrence import bidirectional_dynamic_rnn, static_bidirectional_rnn


def _stack(
    run: Callable[..., Any], inputs: Any, cells: list[Any], states: list[Any], scope: Any
) -> tuple[Any, Any, Any]:
    """`run` takes the inputs, two cells and two first states. It gives the outputs and two last states."""
    if not cells[0]:
        raise ValueError("A stack needs at least one pair of cells.")
    lasts = []
    with variable_scope(scope or "stack_bidirectional_rnn"):
        for number, layer in enumerate(
            zip(*cells, *(given or [None] * len(cells[0]) for given in states), strict=True)
        ):
            with variable_scope(f"cell_{number}"):
                inputs, *last = run(inputs, *layer)
            lasts.append(last)
    forward, backward = zip(*lasts, strict=True)
    return inputs, forward, backward


def stack_bidirectional_rnn(
    cells_fw: Any,
    cells_bw: Any,
    inputs: Any,
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[Any, Any, Any]:
    """Layers of `static_bidirectional_rnn`: the top one's outputs, and every layer's last states each way."""

    def run(steps: Any, cell_fw: Any, cell_bw: Any, state_fw: Any, state_bw: Any) -> Any:
        own = get_variable_scope()
        return static_bidirectional_rnn(cell_fw, cell_bw, steps, state_fw, state_bw, dtype, sequence_length, own)

    return _stack(run, inputs, [cells_fw, cells_bw], [initial_states_fw, initial_states_bw], scope)


def stack_bidirectional_dynamic_rnn(
    cells_fw: Any,
    cells_bw: Any,
    inputs: Any,
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    parallel_iterations: int | None = None,
    time_major: bool = False,
    scope: Any = None,
    swap_memory: bool = False,
) -> tuple[Any, Any, Any]:
    """Layers of `bidirectional_dynamic_rnn`, each of which takes the two outputs of the one before, side by side."""

    def run(x: Any, cell_fw: Any, cell_bw: Any, state_fw: Any, state_bw: Any) -> Any:
        options = dtype, parallel_iterations, swap_memory, time_major
        outputs, states = bidirectional_dynamic_rnn(cell_fw, cell_bw, x, sequence_length, state_fw, state_bw, *options)
        return joining.concat(outputs, 2), *states

    return _stack(run, inputs, [cells_fw, cells_bw], [initial_states_fw, initial_states_bw], scope)
