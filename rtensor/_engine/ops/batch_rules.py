"""The batch rules that several ops share, and the parts from which others are made."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core.batch_rule import BatchRule, Vectorizer
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply, const, rebuild
from rtensor._engine.ops.shape_rules import broadcast_shape


def rule_of(op: Operation) -> BatchRule:
    """The record's own rule, or else the one that follows from its other fields."""
    definition = op._definition
    if definition.batch:
        return definition.batch
    if definition.shape is broadcast_shape or (definition.scalar and len(op.inputs) == 1):
        return ELEMENTWISE
    return EQUAL_RANKS if definition.scalar or definition.aliases_input else BatchRule()


def have_equal_ranks(op: Operation, has_rows: Sequence[bool]) -> bool:
    """Broadcasting [n] with [n, 1] would pair every row with every other."""
    batches = [x for x, is_batch in zip(op.inputs, has_rows, strict=True) if is_batch]
    return len({x._static.rank for x in (*batches, op.outputs[-1])} - {None}) <= 1


def _broadcast_batch(op: Operation, inputs: Sequence[Tensor], has_rows: Sequence[bool]) -> list[Tensor] | None:
    if (rank := op.outputs[0]._static.rank) is None:
        return None
    aligned = []
    for x, is_batch in zip(inputs, has_rows, strict=True):
        missing_axes = rank + 1 - len(x._dims or ()) if is_batch else 0
        for _ in range(missing_axes):
            x = apply("ExpandDims", x, 1)
        aligned.append(x)
    return rebuild(op, aligned).outputs


def unchanged(op: Operation, *inputs: Tensor) -> list[Tensor]:
    """The `vectorize` of `first_input`, for an op that takes any leading axes."""
    return rebuild(op, inputs).outputs


def first_input(
    when: Callable[[Operation], bool] = lambda op: True, vectorize: Callable[..., Sequence[Tensor] | None] | None = None
) -> BatchRule:
    """For an op whose first input has the rows, and whose others are the same for all of them.

    `when(op)` says whether it keeps them apart. `vectorize(op, *inputs)` gets a batch for the first input.
    """
    vectorizer: Vectorizer | None = vectorize and (
        lambda op, inputs, has_rows: None if any(has_rows[1:]) else vectorize(op, *inputs)
    )
    return BatchRule(lambda op, has_rows: not any(has_rows[1:]) and when(op), vectorizer)


def along(axis: str | int, data: str | None = None, new_axes: int = 0) -> BatchRule:
    """For an op that works along some axes, and treats the others alike.

    `axis` is a number, or the name of the input or attr that holds the axes. They are those of the input `data`, by
    default the first, with `new_axes` more.
    """

    def is_data(op: Operation) -> list[bool]:
        return [name == (data or op._definition.signature[0].name) for name in _input_names(op)]

    def axes_and_rank(op: Operation) -> tuple[Any, int | None]:
        inputs = dict(zip(_input_names(op), op.inputs, strict=True))
        rank = op.inputs[is_data(op).index(True)]._static.rank
        axes = axis if isinstance(axis, int) else inputs[axis]._static.value if axis in inputs else op._attrs[axis]
        return axes, None if rank is None else rank + new_axes

    def keeps_rows_apart(op: Operation, has_rows: Sequence[bool]) -> bool:
        only_data_has_rows = all(may or not has for may, has in zip(is_data(op), has_rows, strict=True))
        return only_data_has_rows and spares_rows(*axes_and_rank(op))

    def vectorize(op: Operation, inputs: Sequence[Tensor], has_rows: Sequence[bool]) -> list[Tensor] | None:
        axes, rank = axes_and_rank(op)
        if list(has_rows) != is_data(op) or axes is None or rank is None:
            return None
        shifted, names = axes + (axes >= 0), _input_names(op)
        if axis in names:
            inputs = [const(np.asarray(shifted)) if name == axis else x for name, x in zip(names, inputs, strict=True)]
        return rebuild(op, inputs, **{name: shifted for name in op._attrs if name == axis}).outputs

    return BatchRule(keeps_rows_apart, vectorize)


def _input_names(op: Operation) -> list[str]:
    return [slot.name for slot in op._definition.slots(len(op.inputs))]


def spares_rows(axes: Any, rank: int | None) -> bool:
    """Whether these axes are known, and the first is not among them."""
    return axes is not None and all(axis > 0 or (rank is not None and -rank < axis < 0) for axis in np.ravel(axes))


def first_entry(setting: Tensor) -> object:
    """What a setting with an entry for each axis has for the first, or `None` if that is not known."""
    known = setting._static.partial if setting._static.value is None else setting._static.value
    return None if known is None or not known.size else known[:1].tolist()[0]


#: The inputs broadcast against each other, or there is only one.
ELEMENTWISE = BatchRule(have_equal_ranks, _broadcast_batch)
#: The op keeps rows apart like an elementwise one, but does not take an added axis as it is.
EQUAL_RANKS = BatchRule(have_equal_ranks)
#: Any of the inputs may have rows, whatever their ranks.
ALL_INPUTS = BatchRule(lambda op, has_rows: True)
FIRST_INPUT = first_input()
MAKES_ROWS = BatchRule(makes_rows=True)
