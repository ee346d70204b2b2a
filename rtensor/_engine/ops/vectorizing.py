"""Rewriting a function of one row as a function of a batch, by the batch rules of its ops."""

from __future__ import annotations

from collections.abc import Sequence

from rtensor._engine.core.dims import is_known
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.batch_rules import rule_of
from rtensor._engine.ops.build import apply


def vectorized(
    ops: Sequence[Operation], arguments: Sequence[Tensor], results: Sequence[Tensor]
) -> tuple[list[Tensor], list[Tensor]] | None:
    """Arguments and results for a batch, if every op that the arguments reach or that has effects has a rule."""
    if not all(is_known(x._dims) for x in arguments):
        return None
    batched = {x: apply("Placeholder", dtype=x.dtype, shape=(None, *(x._dims or ()))) for x in arguments}
    for op in ops:
        if op.control_inputs or op._body or op._bodies:
            return None
        vectorize, has_rows = rule_of(op).vectorize, [x in batched for x in op.inputs]
        if vectorize is None and (any(has_rows) or op._definition.has_effects):
            return None
        if vectorize and any(has_rows):
            if (outputs := vectorize(op, [batched.get(x, x) for x in op.inputs], has_rows)) is None:
                return None
            for old, new in zip(op.outputs, outputs, strict=True):
                new.set_shape(None if old._dims is None else (None, *old._dims))
                batched[old] = new
    if not all(x in batched for x in results):
        return None
    return [batched[x] for x in arguments], [batched[x] for x in results]
