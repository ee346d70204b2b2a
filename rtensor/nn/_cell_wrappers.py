"""Cells that are made of other cells."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from rtensor._engine.core import nest
from rtensor._engine.core.scopes import device, name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, elementary, joining, random, slicing
from rtensor._engine.ops.build import convert, known_value
from rtensor._engine.ops.seeds import salted
from rtensor._engine.variables.scopes import variable_scope
from rtensor.nn._dropout import dropout
from rtensor.nn.cell_base import LSTMStateTuple, RNNCell, Wrapper, check_cell


class MultiRNNCell(RNNCell):
    """A stack of cells, each of which takes the output of the one before."""

    def __init__(self, cells: Sequence[Any], state_is_tuple: bool = True) -> None:
        super().__init__()
        if not nest.is_nested(cells):
            raise TypeError(f"cells must be a list or a tuple, not {cells!r}.")
        if not cells:
            raise ValueError("MultiRNNCell needs at least one cell.")
        for cell in cells:
            check_cell("cells", cell)
        if not state_is_tuple and any(nest.is_nested(cell.state_size) for cell in cells):
            raise ValueError("Some cells have tuples as their states, so state_is_tuple must be True.")
        self._cells, self._state_is_tuple = cells, state_is_tuple

    @property
    def state_size(self) -> Any:
        sizes = tuple(cell.state_size for cell in self._cells)
        return sizes if self._state_is_tuple else sum(sizes)

    @property
    def output_size(self) -> Any:
        return self._cells[-1].output_size

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        with name_scope(f"{type(self).__name__}ZeroState", values=[batch_size]):
            if self._state_is_tuple:
                return tuple(cell.zero_state(batch_size, dtype) for cell in self._cells)
            return super().zero_state(batch_size, dtype)

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        if self._state_is_tuple and not (nest.is_nested(state) and len(state) == len(self._cells)):
            raise ValueError(f"MultiRNNCell expects a tuple of {len(self._cells)} states, but got {state!r}.")
        states, start = [], 0
        for number, cell in enumerate(self._cells):
            with variable_scope(f"cell_{number}"):
                if self._state_is_tuple:
                    own = state[number]
                else:
                    own, start = slicing.slice(state, [0, start], [-1, cell.state_size]), start + cell.state_size
                inputs, own = cell(inputs, own)
            states.append(own)
        return inputs, tuple(states) if self._state_is_tuple else joining.concat(states, 1)


def _spare_memory(state: Any) -> Any:
    return LSTMStateTuple(False, True) if isinstance(state, LSTMStateTuple) else True


def _choices(visit: Callable[[Any], Any], state: Any) -> list[bool]:
    """For each tensor of the state, whether `visit` accepts it and everything that holds it."""
    verdict = visit(state)
    if not nest.is_nested(state) or verdict is False:
        return [bool(verdict)] * len(nest.flatten(state))
    parts = list(state.values() if isinstance(state, dict) else state)
    verdicts = [True] * len(parts) if verdict is True else nest.flatten(verdict)
    return [keep and each for keep, part in zip(verdicts, parts, strict=True) for each in _choices(visit, part)]


def _probability(label: str, given: Any) -> Any:
    """A float if it is known, and otherwise a tensor."""
    tensor = convert(given)
    if (value := known_value(tensor)) is not None and not 0 <= value <= 1:
        raise ValueError(f"{label}_keep_prob must lie in [0, 1], but it is {value}.")
    return tensor if value is None else float(value)


class DropoutWrapper(Wrapper):
    """Dropout on a cell's input, output and state, though by default not on an LSTM's memory.

    With `variational_recurrent`, all steps of a run share their masks.
    """

    def __init__(
        self,
        cell: Any,
        input_keep_prob: Any = 1.0,
        output_keep_prob: Any = 1.0,
        state_keep_prob: Any = 1.0,
        variational_recurrent: bool = False,
        input_size: Any = None,
        dtype: Any = None,
        seed: int | None = None,
        dropout_state_filter_visitor: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(cell, dtype=dtype, **kwargs)
        self.wrapped_cell, self._seed, self._visit = cell, seed, dropout_state_filter_visitor or _spare_memory
        if not callable(self._visit):
            raise TypeError(f"dropout_state_filter_visitor must be callable, not {self._visit!r}.")
        given = {"input": input_keep_prob, "state": state_keep_prob, "output": output_keep_prob}
        with name_scope("DropoutWrapperInit"):
            shares = {part: _probability(part, share) for part, share in given.items()}
        self._shares = {part: share for part, share in shares.items() if isinstance(share, Tensor) or share < 1}
        self._noise: dict[str, list[Tensor]] = {}
        if variational_recurrent:
            if dtype is None or ("input" in self._shares and input_size is None):
                raise ValueError("variational_recurrent needs a dtype, and for dropout on the input, input_size.")
            sizes = {
                "input": input_size if "input" in self._shares else (),
                "state": cell.state_size,
                "output": cell.output_size,
            }
            for part, size in sizes.items():
                self._noise[part] = [self._new_noise(part, *pair) for pair in enumerate(nest.flatten(size))]

    def _new_noise(self, part: str, index: int, size: Any) -> Tensor:
        shape = joining.concat([[1], TensorShape(size).as_list()], 0)
        return random.random_uniform(shape, dtype=self.dtype, seed=salted(self._seed, f"{part}_{index}"))

    def _drop(self, part: str, values: Any) -> Any:
        if (share := self._shares.get(part)) is None:
            return values

        def dropped(index: int, x: Tensor, is_chosen: bool) -> Any:
            if not is_chosen:
                return x
            if self._noise:
                mask = elementary.floor(share + self._noise[part][index])
                return arithmetic.div(x, share) * mask
            return dropout(x, rate=1.0 - share, seed=salted(self._seed, f"{part}_{index}"))

        choices = _choices(self._visit, values) if part == "state" else itertools.repeat(True)
        return nest.pack_sequence_as(values, list(map(dropped, itertools.count(), nest.flatten(values), choices)))

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        output, state = self.cell(self._drop("input", inputs), state, scope=scope)
        state = self._drop("state", state)
        return self._drop("output", output), state


def _add_inputs(inputs: Any, outputs: Any) -> Any:
    def add(x: Tensor, y: Tensor) -> Any:
        x.shape.assert_is_compatible_with(y.shape)
        return x + y

    return nest.map_structure(add, inputs, outputs)


class ResidualWrapper(Wrapper):
    """Adds a cell's input to its output. A `residual_fn` may join the two in another way."""

    def __init__(self, cell: Any, residual_fn: Any = None, **kwargs: Any) -> None:
        super().__init__(cell, **kwargs)
        self._join = residual_fn or _add_inputs

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        outputs, state = self.cell(inputs, state, scope=scope)
        return self._join(inputs, outputs), state


class DeviceWrapper(Wrapper):
    """Asks for a device for a cell's ops."""

    def __init__(self, cell: Any, device: Any, **kwargs: Any) -> None:
        super().__init__(cell, **kwargs)
        self._device = device

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        with device(self._device):
            return self.cell(inputs, state, scope=scope)
