"""Choosing among the boxes that a detector proposes."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, OtherName, register
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import joining, shapes
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.shape_rules import merged, with_rank


def _chosen_shape(boxes: Static, scores: Static, *settings: Static) -> Dims:
    merged(with_rank(boxes, 2, "boxes"), (*with_rank(scores, 1, "scores"), 4))
    for setting, label in zip(settings, ("max_output_size", "iou_threshold", "score_threshold"), strict=True):
        with_rank(setting, 0, label)
    return (None,)


def overlaps_among(boxes: Array) -> Callable[[int, Array], Array]:
    """From the index of a box and those of others, to the area of each intersection over that of the union."""
    starts, ends = np.minimum(boxes[:, :2], boxes[:, 2:]), np.maximum(boxes[:, :2], boxes[:, 2:])
    areas = (ends - starts).prod(1)

    def ratios(one: int, others: Array) -> Any:
        shared = (np.minimum(ends[one], ends[others]) - np.maximum(starts[one], starts[others])).clip(0).prod(1)
        return np.divide(shared, areas[one] + areas[others] - shared, np.zeros_like(shared), where=shared > 0)

    return ratios


def _suppress(xp: Any, boxes: Array, scores: Array, most: Array, overlap: Array, threshold: Array) -> Array:
    if not 0 <= overlap <= 1:
        raise Refusal(f"needs an iou_threshold from 0 to 1, but got {overlap}")
    ratios, order = overlaps_among(boxes), np.argsort(-scores, stable=True)
    left, chosen = order[scores[order] > threshold], list[int]()
    while len(left) and len(chosen) < most:
        best, left = left[0], left[1:]
        chosen.append(best)
        left = left[ratios(best, left) < overlap]
    return np.array(chosen, np.int32)


_THRESHOLDS = Input("iou_threshold", "T_threshold"), Input("score_threshold", "T_threshold")
register(OpDef(
    "NonMaxSuppressionV3", ("boxes", "scores", Input("max_output_size", dtypes.int32), *_THRESHOLDS), _chosen_shape,
    _suppress, (dtypes.int32,), dtypes.FLOAT, output_names=("selected_indices",), allocates=True,
    other_names=(
        OtherName("NonMaxSuppression", attrs={"iou_threshold": attr.float(0.5)}, given={"score_threshold": -np.inf}),
        OtherName("NonMaxSuppressionV2", given={"score_threshold": -np.inf}),
    ),
))  # fmt: skip


def non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    name: str | None = None,
) -> Tensor:
    """The indices of the best boxes, without any that overlaps a better one. A box is two corners, each y and x."""
    with name_scope(name, "non_max_suppression"):
        thresholds = convert(iou_threshold, name="iou_threshold"), convert(score_threshold, name="score_threshold")
        return apply("NonMaxSuppressionV3", boxes, scores, max_output_size, *thresholds)


def non_max_suppression_padded(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    pad_to_max_output_size: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The indices from `non_max_suppression`, perhaps padded with zeros, and how many of them count."""
    with name_scope(name, "non_max_suppression_padded"):
        chosen = non_max_suppression(boxes, scores, max_output_size, iou_threshold, score_threshold)
        count = shapes.size(chosen)
        if pad_to_max_output_size:
            chosen = shapes.reshape(joining.pad(chosen, [[0, max_output_size - count]]), [max_output_size])
        return chosen, count
