"""The two kinds of op whose copies on the shards would not have the gradient of the original."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rtensor._engine.autodiff.overrides import rule_for
from rtensor._engine.control.replay import has_custom_gradient
from rtensor._engine.core.opdef import CONSTANT, REGISTRY
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, constants, joining, logic, reductions
from rtensor._engine.ops.build import apply, copy_op, create
from rtensor._engine.passes.needs import in_order, needs
from rtensor.distributed._layout import Layout, Role, refuse
from rtensor.distributed._places import Places

#: It passes on an extreme. Its other inputs are the candidates, and each one's share of the gradient.
_CHOICE = dataclasses.replace(
    REGISTRY["IdentityN"], gradient=lambda op, upstream, *_: [CONSTANT, upstream * op.inputs[2], CONSTANT]
)


def extreme(places: Places, results: Sequence[Tensor]) -> Tensor:
    """The maximum or minimum of the shards' own. All elements that tie for it share its gradient equally."""
    kind, keep_dims = results[0].op.type, results[0].op._attrs["keep_dims"]

    def with_ties(own: Tensor, x: Tensor, axes: Tensor) -> Tensor:
        is_tied = logic.equal(x, apply(kind, x, axes, keep_dims=True))
        return joining.stack([own, reductions.reduce_sum(casts.cast(is_tied, x.dtype), axes, keep_dims)])

    def best_of(terms: Sequence[Tensor]) -> Tensor:
        candidates, ties = joining.unstack(joining.stack(terms, 1), 2)
        best = apply(kind, candidates, 0)
        ties = casts.cast(logic.equal(candidates, best), ties.dtype) * apply("StopGradient", ties)
        total = reductions.reduce_sum(ties, 0)
        choice = create("IdentityN", [best, candidates, ties / total], name="choice")
        choice._definition = _CHOICE
        return joining.stack([choice.outputs[0], total])

    pairs = [places.add(shard, with_ties, own, *own.op.inputs) for shard, own in enumerate(results)]
    return places.add(None, lambda pair: pair[0], places.combine(pairs, best_of))  # type: ignore[no-any-return]


def has_users_gradient(op: Operation) -> bool:
    """From `custom_gradient`, or from `gradient_override_map` with a name that is no op's."""
    return has_custom_gradient(op) or op._attrs.get("_gradient_op_type", "Identity") not in REGISTRY


def custom_rule(original: Operation, layout: Layout, copies: Mapping[Tensor, Tensor]) -> Callable[..., Any]:
    """The gradient for a copy of an op with a user's gradient, whose function may use any tensor of the model.

    That function is called on the model's own tensors. What it builds is checked, and then repeated on their `copies`.
    """

    def gradient(op: Operation, *upstream: Any) -> list[Any]:
        if original._body is not None:
            refuse(original, "has a custom gradient in control flow, where data_parallel cannot tell if it mixes rows")
        if layout.roles.get(original) in (Role.REDUCTION, Role.BATCH_NORM):
            refuse(original, "has a custom gradient, but data_parallel puts its result together from each shard's rows")
        rule = rule_for(original)
        assert rule is not None
        given = [
            constants.placeholder(y.dtype, y._dims) if isinstance(dy, Tensor) and y in layout.axes else dy
            for y, dy in zip(original.outputs, upstream, strict=True)
        ]
        found = rule(original, *given)
        wanted = [x for x in found if isinstance(x, Tensor)]
        known = {x: dy for x, dy in zip(given, upstream, strict=True) if isinstance(dy, Tensor)}
        if rows := [x for x, dy in known.items() if x is not dy]:
            _require_rows_apart(wanted, layout, rows)
        known |= copies
        for step in in_order(needs(wanted, known)):
            inputs = [known.get(x, x) for x in step.inputs]
            if any(new is not old for new, old in zip(inputs, step.inputs, strict=True)):
                if step._bodies or step._body:
                    refuse(step, "is in control flow in a custom gradient, which data_parallel cannot copy")
                known.update(zip(step.outputs, copy_op(step, inputs).outputs, strict=True))
        return [known.get(x, x) if isinstance(x, Tensor) else x for x in found]

    return gradient


def _require_rows_apart(gradients: Sequence[Tensor], model: Layout, upstream: Sequence[Tensor]) -> None:
    """Each shard takes these gradients by itself. A sum over the rows may end one, as the shards' are added up."""
    layout = Layout(gradients, [*upstream, *(x for x, axis in model.axes.items() if axis == 0)])
    for op in layout.ops:
        role, is_sum = layout.roles.get(op), op.type == "Sum" or not op._definition.reduction
        reduces = role is Role.REDUCTION and not (is_sum and op.outputs[0] in gradients)
        counts = role is None and any(map(layout.is_counted, op.inputs))
        if op not in model.affected and (reduces or counts):
            refuse(op, "uses all the rows in a custom gradient, which each shard takes by itself")
