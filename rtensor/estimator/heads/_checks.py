"""Checks of a head's arguments, and of its tensors: at once where shapes are known, and otherwise in the run."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Sequence
from typing import Any

from rtensor._engine.control.assertions import Assert
from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.scopes import control_dependencies
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import joining, logic, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.ops.reductions import reduce_all


def _given(condition: Any, x: Tensor, *data: Any) -> Tensor:
    with control_dependencies([Assert(reduce_all(condition), list(data))]):
        return identity(x)


def checked_logits(logits: Any, width: int) -> Any:
    logits = cast(convert(logits), float32)
    problem = f"The head needs logits of shape [batch, ..., {width}], not"
    if logits.shape.ndims is not None and (logits.shape.ndims < 2 or not logits.shape[-1:].is_compatible_with([width])):
        raise ValueError(f"{problem} {logits.shape}.")
    if logits.shape[-1:].is_fully_defined():
        return logits
    sizes = shapes.shape(logits)
    return _given((shapes.rank(logits) > 1) & logic.equal(sizes[-1], width), logits, problem, sizes)


def aligned(given: Any, logits: Tensor, widths: Sequence[int], what: str) -> Tensor:
    """`given` with the outer axes of the logits, and a last axis of one of these sizes. A 1 there may be left out."""
    x = convert(given)
    problem = f"The {what} need the shape of the logits, but for a last size of {' or '.join(map(str, widths))}."
    if x.shape.ndims is None or logits.shape.ndims is None:
        missing = shapes.shape(logits)[shapes.rank(x) :]
        x = shapes.reshape(x, joining.concat([shapes.shape(x), missing[:1] * 0 + 1], 0))
    elif x.shape.ndims == logits.shape.ndims - 1:
        x = shapes.expand_dims(x, -1)
    if not any(x.shape.is_compatible_with(logits.shape[:-1].concatenate([width])) for width in widths):
        raise ValueError(f"{problem} They are {x.shape}, and the logits {logits.shape}.")
    if x.shape.is_fully_defined() and logits.shape.is_fully_defined():
        return x
    found, wanted = shapes.shape(x), shapes.shape(logits)
    x = _given(logic.equal(shapes.rank(x), shapes.rank(logits)), x, problem, found, wanted)
    found = shapes.shape(x)
    fits = logic.equal(found[:-1], wanted[:-1]) & (
        logic.equal(found[-1], widths[0]) | logic.equal(found[-1], widths[-1])
    )
    x = _given(fits, x, problem, found, wanted)
    x.set_shape(logits.shape[:-1].concatenate([widths[0] if len(set(widths)) == 1 else None]))
    return x


def in_range(labels: Tensor, highest: int, problem: str | None = None) -> Tensor:
    return _given((labels >= 0) & (labels <= highest), labels, problem or f"Labels must be in [0, {highest}]:", labels)


def checked_thresholds(thresholds: Iterable[float] | None) -> tuple[float, ...]:
    found = tuple(thresholds or ())
    if not all(0 < threshold < 1 for threshold in found):
        raise ValueError(f"thresholds must be between 0 and 1, not {found}.")
    return found


def checked_vocabulary(vocabulary: Any, count: int) -> Any:
    if vocabulary is not None and not (isinstance(vocabulary, list | tuple) and len(vocabulary) == count):
        raise ValueError(f"label_vocabulary must be a list with the names of {count} classes, not {vocabulary!r}.")
    return vocabulary and list(vocabulary)


def checked_loss_fn(loss_fn: Any) -> Any:
    if loss_fn and (names := set(inspect.signature(loss_fn).parameters)) - {"features"} != {"labels", "logits"}:
        raise ValueError(
            f"loss_fn must take `labels` and `logits`, and may take `features`, but takes {sorted(names)}."
        )
    return loss_fn
