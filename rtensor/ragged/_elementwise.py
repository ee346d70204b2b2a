"""Functions of each element, which run on the flat values once the operands have the same rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rtensor._engine.core.nest import ANY_KEYS
from rtensor._engine.ops import constants, logic
from rtensor._engine.ops.casts import cast
from rtensor.ragged._joining import alike, expand_dims, take
from rtensor.ragged.splits import agreed, checked, length_of
from rtensor.ragged.tensor import RaggedTensor, as_ragged, as_values, rank_of, row_count, split
from rtensor.ragged.values import RaggedTensorValue


def is_ragged(x: Any) -> bool:
    return isinstance(x, RaggedTensor | RaggedTensorValue)


def flat(x: Any) -> Any:
    return x.flat_values if is_ragged(x) else x


def map_flat_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """The result of `op` on the flat values of its ragged arguments, in their rows, which must be the same."""
    given = ANY_KEYS.map(lambda x: as_values(x) if is_ragged(x) else x, (args, kwargs))
    ragged = list(filter(is_ragged, ANY_KEYS.flatten(given)))
    if not ragged:
        return op(*args, **kwargs)
    if len({x.ragged_rank for x in ragged}) > 1:
        raise ValueError("The ragged tensors must have the same ragged_rank.")
    nested = ragged[0].nested_row_splits
    for other in ragged[1:]:
        nested = tuple(map(agreed, nested, other.nested_row_splits))
    args, kwargs = ANY_KEYS.map(flat, given)
    return RaggedTensor.from_nested_row_splits(op(*args, **kwargs), nested, validate=False)


def _with_rows(x: Any, count: Any) -> Any:
    """`x`, or `count` copies of its one row."""
    own = row_count(x, count.dtype)
    if own._static.value is not None and own._static.value == count._static.value:
        return x
    count = checked(count, logic.equal(own, 1) | logic.equal(own, count), "Unable to broadcast: the row counts differ.")
    return take(x, constants.range(count) * cast(own > 1, count.dtype))


def _spread(dense: Any, model: RaggedTensor) -> Any:
    """A value of `dense` for each value of `model`, which has as many rows."""
    width = length_of(dense, model.row_splits.dtype, 1)
    fits = logic.equal(width, 1) | logic.equal(model.row_lengths(), width)
    width = checked(width, fits, "Unable to broadcast: a dense axis differs from the lengths of the ragged rows.")
    return take(as_ragged(dense).values, model.value_rowids() * width + model._columns() * cast(width > 1, width.dtype))


def _aligned_rows(operands: list[Any]) -> tuple[Any, list[Any]]:
    """For operands of one rank and one number of rows."""
    ragged = list(filter(is_ragged, operands))
    if not ragged:
        return operands[0], operands
    splits = ragged[0].row_splits
    for other in ragged[1:]:
        splits = agreed(splits, other.row_splits)
    model, values = _aligned_rows([x.values if is_ragged(x) else _spread(x, ragged[0]) for x in operands])
    return split(model, splits), values


def aligned(operands: Sequence[Any]) -> tuple[RaggedTensor, list[Any]]:
    """A tensor with the rows that the operands broadcast to, and for each operand what goes with its flat values."""
    operands = [as_values(x) if is_ragged(x) else x for x in operands]
    ragged = list(filter(is_ragged, operands))
    scalars = [x if isinstance(x, int | float | str | bytes) else None for x in operands]
    shaped = alike([x for x, scalar in zip(operands, scalars, strict=True) if scalar is None])
    if len(shaped) == 1:
        return ragged[0], list(map(flat, operands))
    rank = max(map(rank_of, shaped))
    inner_rank = min(rank_of(x) - x.ragged_rank - 1 for x in ragged)
    # The others broadcast with the flat values as they are.
    outer = {n: x for n, x in enumerate(shaped) if rank_of(x) > inner_rank}
    for n, x in outer.items():
        for _ in range(rank - rank_of(x)):
            outer[n] = expand_dims(outer[n], 0)
    count, *others = (row_count(x, ragged[0].row_splits.dtype) for x in outer.values())
    for other in others:
        count = logic.where_v2(logic.equal(count, 1), other, count)
    model, values = _aligned_rows([_with_rows(x, count) if others else x for x in outer.values()])
    spread = iter((dict(enumerate(shaped)) | dict(zip(outer, values, strict=True))).values())
    return model, [next(spread) if scalar is None else scalar for scalar in scalars]


def flattened_alike(data: Any, ids: Any) -> tuple[Any, Any]:
    """The slices of `data` and their ids, as rows and a vector. The shape of `ids` must be the start of the other's."""
    if rank_of(ids) <= 1:
        return data, ids
    data, ids = as_ragged(data), as_ragged(ids)
    end = agreed(ids.row_splits, data.row_splits)[-1]
    return flattened_alike(data.values, ids.values[:end])
