"""Cells with a layer before or after another."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from rtensor._engine.core import nest
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import joining, shapes
from rtensor._engine.ops.bias import bias_add
from rtensor._engine.ops.products import matmul
from rtensor._engine.variables import initializers
from rtensor._engine.variables.scopes import get_variable, get_variable_scope
from rtensor.layers.arguments import ZEROS
from rtensor.layers.input_spec import known_size
from rtensor.nn import embedding_lookup
from rtensor.nn.cell_base import Wrapper


def linear(parts: Sequence[Tensor], size: int, has_bias: bool = True) -> Tensor:
    """The parts side by side, through a `kernel` and a `bias` of the open variable scope."""
    width = sum(known_size(part.shape.with_rank(2), 1, get_variable_scope().name) for part in parts)
    kernel = get_variable("kernel", [width, size], parts[0].dtype)
    bias = get_variable("bias", [size], parts[0].dtype, ZEROS) if has_bias else None
    product = matmul(joining.concat(parts, 1) if len(parts) > 1 else parts[0], kernel)
    return product if bias is None else bias_add(product, bias)


class EmbeddingWrapper(Wrapper):
    """A cell that takes ids, and gives their rows of a learnt table to another."""

    def __init__(
        self, cell: Any, embedding_classes: int, embedding_size: int, initializer: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        if min(embedding_classes, embedding_size) < 1:
            raise ValueError(f"An embedding needs positive sizes, not {embedding_classes} and {embedding_size}.")
        self._shape, self._initializer = [embedding_classes, embedding_size], initializer

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        limit = math.sqrt(3)  # for a variance of 1
        initializer = self._initializer or get_variable_scope().initializer or initializers.RandomUniform(-limit, limit)
        table = get_variable("embedding", self._shape, nest.flatten(state)[0].dtype, initializer)
        return self.cell(embedding_lookup(table, shapes.reshape(inputs, [-1])), state)


class _Projection(Wrapper):
    def __init__(self, cell: Any, size: int, activation: Any, reuse: Any) -> None:
        super().__init__(cell, _reuse=reuse)
        if size < 1:
            raise ValueError(f"A projection needs a positive size, not {size}.")
        self._size, self._activation = size, activation or (lambda x: x)

    def _project(self, x: Any) -> Any:
        return self._activation(linear(nest.flatten(x), self._size))


class InputProjectionWrapper(_Projection):
    """A dense layer before a cell. `input_size` is only a hint."""

    def __init__(
        self, cell: Any, num_proj: int, activation: Any = None, input_size: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, num_proj, activation, reuse)

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        return self.cell(self._project(inputs), state)


class OutputProjectionWrapper(_Projection):
    """A dense layer after a cell."""

    def __init__(self, cell: Any, output_size: int, activation: Any = None, reuse: Any = None) -> None:
        super().__init__(cell, output_size, activation, reuse)

    @property
    def output_size(self) -> Any:
        return self._size

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        output, state = self.cell(inputs, state)
        return self._project(output), state
