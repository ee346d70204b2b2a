"""More ways to choose among a detector's boxes: by given overlaps, by lowering scores, and for each class."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import float32, int32
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register, setting
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply, convert, create
from rtensor._engine.ops.shape_rules import merged, with_rank
from rtensor.image._boxes import overlaps_among


class CombinedNonMaxSuppression(NamedTuple):
    nmsed_boxes: Tensor
    nmsed_scores: Tensor
    nmsed_classes: Tensor
    valid_detections: Tensor


def _greedy(scores: Array, most: Any, threshold: Any, factors: Callable[[int, Array], Array]) -> tuple[Array, Array]:
    """The chosen indices and their scores. `factors(best, others)` scales the others' scores, and 0 drops one."""
    scores, left, chosen = scores.copy(), np.flatnonzero(scores > threshold), list[int]()
    while len(left) and len(chosen) < most:
        chosen.append(best := left[scores[left].argmax()])
        weights = factors(best, left := left[left != best])
        scores[left] *= weights
        left = left[(weights > 0) & (scores[left] > threshold)]
    return np.array(chosen, np.int32), scores[chosen]


def _check_threshold(overlap: Any) -> None:
    if not 0 <= overlap <= 1:
        raise Refusal(f"needs an iou_threshold from 0 to 1, but got {overlap}")


def _by_overlaps(xp: Any, overlaps: Array, scores: Array, most: Array, overlap: Array, threshold: Array) -> Array:
    return _greedy(scores, most, threshold, lambda best, others: overlaps[others, best] < overlap)[0]


def _softly(xp: Any, boxes: Array, scores: Array, most: Any, overlap: Any, threshold: Any, sigma: Any) -> list[Any]:
    _check_threshold(overlap)
    if sigma < 0:
        raise Refusal(f"needs a soft_nms_sigma of 0 or more, but got {sigma}")
    ratios_with = overlaps_among(boxes)

    def factors(best: int, others: Array) -> Any:
        ratios = ratios_with(best, others)
        return (ratios < overlap) * (np.exp(-0.5 * ratios**2 / sigma) if sigma else 1)

    chosen, lowered = _greedy(scores, most, threshold, factors)
    return [chosen, lowered, np.int32(len(chosen))]


def _for_each_class(
    xp: Any, boxes: Array, scores: Array, *limits: Array, pad_per_class: bool, clip_boxes: bool
) -> list[Array]:
    each, most, overlap, threshold = limits
    _check_threshold(overlap)
    batch, _, classes = scores.shape
    size = int(min(most, each * classes) if pad_per_class else most)
    boxes, table = np.broadcast_to(boxes, (*scores.shape, 4)), np.zeros((batch, size, 6), np.float32)
    counts = np.zeros(batch, np.int32)
    for image in range(batch):
        rows = []
        for kind in range(classes):
            own = boxes[image, :, kind]
            ratios_with = overlaps_among(own)
            kept = _greedy(scores[image, :, kind], each, threshold, lambda *pair, f=ratios_with: f(*pair) <= overlap)
            rows += [[*own[index], score, kind] for index, score in zip(*kept, strict=True)]
        rows = sorted(rows, key=lambda row: -row[4])[:size]
        table[image, : len(rows)], counts[image] = np.reshape(rows, (-1, 6)), len(rows)
    corners = table[..., :4].clip(0, 1) if clip_boxes else table[..., :4].copy()
    return [corners, table[..., 4].copy(), table[..., 5].copy(), counts]


def _scalars(settings: tuple[Static, ...]) -> None:
    for each in settings:
        with_rank(each, 0, "sizes and thresholds")


def _overlaps_shape(overlaps: Static, scores: Static, *settings: Static) -> Dims:
    merged(with_rank(overlaps, 2, "overlaps"), with_rank(scores, 1, "scores") * 2)
    _scalars(settings)
    return (None,)


def _soft_shapes(boxes: Static, scores: Static, *settings: Static) -> list[Dims]:
    merged(with_rank(boxes, 2, "boxes"), (*with_rank(scores, 1, "scores"), 4))
    _scalars(settings)
    return [(None,), (None,), ()]


def _combined_shapes(boxes: Static, scores: Static, *settings: Static, pad_per_class: bool, **attrs: Any) -> list[Dims]:
    _scalars(settings)
    *outer, classes = with_rank(scores, 3, "scores")
    sets = with_rank(boxes, 4, "boxes")[2]
    batch = (merged(boxes.dims, (*outer, sets if sets in (1, None) else classes, 4)) or (None,))[0]
    each, most = (x.integer() for x in settings[:2])
    if min(n for n in (each, most, 1) if n is not None) < 1:
        raise Refusal(f"needs positive sizes, but got {each} and {most}")
    size = (min(most, each * classes) if most and each and classes is not None else None) if pad_per_class else most
    return [(batch, size, 4), (batch, size), (batch, size), (batch,)]


def _floats(names: str) -> list[Input]:
    return [Input(name, float32) for name in names.split()]


_MOST = Input("max_output_size", int32)
# fmt: off
register(OpDef(
    "NonMaxSuppressionWithOverlaps",
    (*_floats("overlaps scores"), _MOST, *_floats("overlap_threshold score_threshold")),
    _overlaps_shape, _by_overlaps, (int32,), output_names=("selected_indices",), allocates=True,
))
register(OpDef(
    "NonMaxSuppressionV5", ("boxes", "scores", _MOST, "iou_threshold", "score_threshold", "soft_nms_sigma"),
    _soft_shapes, _softly, (int32, "T", int32), dtypes.FLOAT, {"pad_to_max_output_size": attr.bool(False).fixed},
    ("selected_indices", "selected_scores", "valid_outputs"), allocates=True,
))
register(OpDef(
    "CombinedNonMaxSuppression",
    (
        *_floats("boxes scores"), setting("max_output_size_per_class", int32), setting("max_total_size", int32),
        *_floats("iou_threshold score_threshold"),
    ),
    _combined_shapes, _for_each_class, (float32, float32, float32, int32),
    attrs={"pad_per_class": attr.bool(False), "clip_boxes": attr.bool(True)},
    output_names=CombinedNonMaxSuppression._fields, allocates=True,
))
# fmt: on


def _named(**values: Any) -> list[Tensor]:
    return [convert(value, name=name) for name, value in values.items()]


def non_max_suppression_overlaps(
    overlaps: Any,
    scores: Any,
    max_output_size: Any,
    overlap_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    name: str | None = None,
) -> Tensor:
    """`non_max_suppression`, from a square matrix of how much each box overlaps each other."""
    with name_scope(name, "non_max_suppression_overlaps"):
        limits = max_output_size, *_named(overlap_threshold=overlap_threshold), score_threshold
        return apply("NonMaxSuppressionWithOverlaps", overlaps, scores, *limits)


def non_max_suppression_with_scores(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    soft_nms_sigma: Any = 0.0,
    name: str | None = None,
) -> tuple[Tensor, ...]:
    """The indices and the scores. With `soft_nms_sigma`, a chosen box also lowers the scores of those it overlaps."""
    with name_scope(name, "non_max_suppression_with_scores"):
        limits = _named(iou_threshold=iou_threshold, score_threshold=score_threshold, soft_nms_sigma=soft_nms_sigma)
        return tuple(create("NonMaxSuppressionV5", boxes, scores, max_output_size, *limits).outputs[:2])


def combined_non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size_per_class: Any,
    max_total_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    pad_per_class: bool = False,
    clip_boxes: bool = True,
    name: str | None = None,
) -> CombinedNonMaxSuppression:
    """For each image, the best boxes after `non_max_suppression` of each class, padded with zeros."""
    with name_scope(name, "combined_non_max_suppression"):
        thresholds = _named(iou_threshold=iou_threshold, score_threshold=score_threshold)
        limits = max_output_size_per_class, max_total_size, *thresholds
        op = create(
            "CombinedNonMaxSuppression", boxes, scores, *limits, pad_per_class=pad_per_class, clip_boxes=clip_boxes
        )
        return CombinedNonMaxSuppression(*op.outputs)
