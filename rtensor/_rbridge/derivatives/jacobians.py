"""The Jacobian of a traced function, for the delta method."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._rbridge.derivatives.compressed import CompressedMatrix, longest_row
from rtensor._rbridge.derivatives.hessians import jacobian_pattern
from rtensor._rbridge.derivatives.model import Function, Model, static_layout


def jacobian(result: Tensor, pieces: Sequence[Tensor], at: Any) -> tuple[Array, Array, Array, Array]:
    """The value of `result`; and the rows, columns and values of its derivative with respect to the pieces, joined."""
    model = Model(result.graph, static_layout(pieces), {})
    point, function = np.array(at, np.float64), Function(model, [result])
    value = function(point)
    pattern, outputs = jacobian_pattern(function, model.parameters, len(value)), {result: value.shape}
    if longest_row(transposed := pattern.T.tocsr()) <= longest_row(pattern):
        weights = model.placeholders(outputs)
        product = model.pullback(outputs, model.parameters, weights)
        matrix = CompressedMatrix(model, product, model.parameters, weights, transposed, transposed)
        return value, matrix.columns, matrix.rows, matrix.values(point)
    direction = model.placeholders(model.parameters)
    matrix = CompressedMatrix(
        model, model.pushforward(outputs, model.parameters, direction), outputs, direction, pattern, pattern
    )
    return value, matrix.rows, matrix.columns, matrix.values(point)
