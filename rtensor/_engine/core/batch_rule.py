"""How an op treats a batch of rows, which lie along the first axis. `ops/batch_rules.py` has the usual rules."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from rtensor._engine.core.operation import Operation
    from rtensor._engine.core.tensor import Tensor

#: A question about an op, given which of its inputs have rows.
RowTest: TypeAlias = Callable[["Operation", Sequence[bool]], bool]
#: From an op on one row, its new inputs and which of those have gained a first axis, to its outputs with that axis.
#: It gives `None` for a case that it does not cover.
Vectorizer: TypeAlias = Callable[["Operation", Sequence["Tensor"], Sequence[bool]], Sequence["Tensor"] | None]


def _never(op: Operation, has_rows: Sequence[bool]) -> bool:
    return False


class BatchRule(NamedTuple):
    """By default an op may mix rows in any way."""

    #: Whether each row of the outputs comes from that row of the inputs alone, so that the op can run on shards.
    keeps_rows_apart: RowTest = _never
    #: The op on one row, rewritten for a whole batch.
    vectorize: Vectorizer | None = None
    #: Whether the op reduces over the rows, so that its results on shards can be combined.
    reduces_rows: RowTest = _never
    #: The op makes rows out of a shape, as `Fill` does.
    makes_rows: bool = False
