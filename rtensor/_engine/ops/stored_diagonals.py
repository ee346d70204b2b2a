"""The ops on bands of diagonals, which stored graphs have.

A band is packed with a row for each diagonal, from the highest down, and no such axis if there is only one. Short
diagonals are padded on one side: `align` names where those above and those below the main one lie in their rows.
"""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

from rtensor._engine.core import attr
from rtensor._engine.core.dtypes import BOOL, NUMERIC, int32
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import one_of
from rtensor._engine.ops import constants, matrices
from rtensor._engine.ops.arithmetic import maximum, minimum
from rtensor._engine.ops.build import known_value
from rtensor._engine.ops.gathering import gather
from rtensor._engine.ops.joining import concat
from rtensor._engine.ops.logic import where_v2
from rtensor._engine.ops.shapes import broadcast_to, reshape, shape


class _Band(NamedTuple):
    """The diagonals from `low` to `high` of matrices of one size."""

    low: int
    high: int
    rows: Tensor
    columns: Tensor
    align: str

    def length(self, diagonal: Any) -> Tensor:
        return minimum(self.rows + minimum(diagonal, 0), self.columns - maximum(diagonal, 0))

    def longest(self) -> Tensor:
        return self.length(min(max(self.low, 0), self.high))

    def padding_before(self, diagonal: Tensor) -> Tensor:
        sides = one_of("align", self.align, "LEFT_LEFT", "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT").split("_")
        above, below = (int(side == "RIGHT") for side in sides)
        return where_v2(diagonal >= 0, above, below) * (self.longest() - self.length(diagonal))


def _limits(k: Tensor) -> tuple[int, int]:
    if (value := known_value(k)) is None:
        raise NotImplementedError("computes its 'k', which rtensor needs as a constant")
    if value.size not in (1, 2) or value.flat[0] > value.flat[-1]:
        raise ValueError(f"'k' must be a diagonal, or the lowest and the highest, not {value}.")
    return int(value.flat[0]), int(value.flat[-1])


def _last_axes_as_one(x: Tensor) -> Tensor:
    sizes = shape(x)
    return reshape(x, concat([sizes[:-2], [sizes[-2] * sizes[-1]]], 0))


def _diag_part(x: Tensor, k: Tensor, padding: Tensor, align: str) -> Tensor:
    low, high = _limits(k)
    if low == high == 0:
        return matrices.matrix_diag_part(x)
    band = _Band(low, high, shape(x)[-2], shape(x)[-1], align)
    diagonal = constants.constant(low) if low == high else constants.range(high, low - 1, -1)[:, None]
    step = constants.range(band.longest()) - band.padding_before(diagonal)
    places = (step + maximum(-diagonal, 0)) * band.columns + step + maximum(diagonal, 0)
    is_inside = (step >= 0) & (step < band.length(diagonal))
    return where_v2(is_inside, gather(_last_axes_as_one(x), where_v2(is_inside, places, 0), axis=-1), padding)


def _set_diag(x: Tensor, packed: Tensor, k: Tensor, align: str) -> Tensor:
    low, high = _limits(k)
    if low == high == 0:
        return matrices.matrix_set_diag(x, packed)
    band = _Band(low, high, shape(x)[-2], shape(x)[-1], align)
    row, column = constants.range(band.rows)[:, None], constants.range(band.columns)
    diagonal = column - row
    places = (high - diagonal) * band.longest() + band.padding_before(diagonal) + minimum(row, column)
    is_inside = (diagonal >= low) & (diagonal <= high)
    entries = packed if low == high else _last_axes_as_one(packed)
    return where_v2(is_inside, gather(entries, where_v2(is_inside, places, 0), axis=-1), x)


def _diag(packed: Tensor, k: Tensor, rows: Tensor, columns: Tensor, padding: Tensor, align: str) -> Tensor:
    """A size of -1 is the least that fits. If both are, the matrices are square."""
    low, high = _limits(k)
    if (low, high, *map(known_value, (rows, columns, padding))) == (0, 0, -1, -1, 0):
        return matrices.matrix_diag(packed)
    sizes = shape(packed)
    least = sizes[-1] - min(high, 0), sizes[-1] + max(low, 0)
    height = where_v2(rows < 0, where_v2(columns < 0, maximum(*least), least[0]), rows)
    width = where_v2(columns < 0, where_v2(rows < 0, maximum(*least), least[1]), columns)
    batch = sizes[: -1 if low == high else -2]
    return _set_diag(broadcast_to(padding, concat([batch, [height, width]], 0)), packed, k, align)


_K, _ROWS, _COLUMNS = (Input(name, int32) for name in ("k", "num_rows", "num_cols"))
for _type, _inputs, _output, _decompose in (
    ("MatrixDiag", ("diagonal", _K, _ROWS, _COLUMNS, "padding_value"), "output", _diag),
    ("MatrixDiagPart", ("input", _K, "padding_value"), "diagonal", _diag_part),
    ("MatrixSetDiag", ("input", "diagonal", _K), "output", _set_diag),
):
    _record = functools.partial(OpDef, inputs=_inputs, dtypes=NUMERIC | BOOL, output_names=(_output,))
    register(_record(f"{_type}V2", decompose=functools.partial(_decompose, align="LEFT_LEFT")))
    register(_record(f"{_type}V3", attrs={"align": attr.string("RIGHT_LEFT")}, decompose=_decompose, is_internal=True))
