"""The layers of SSD, the single-shot detector."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import elementary, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.reductions import reduce_sum
from rtensor.caffe._axes import along, canonical_axis, image_shape, rank_of, shape_of, stored_axis, to_caffe, to_stored
from rtensor.caffe._blob import checked_shape
from rtensor.caffe._errors import require, show
from rtensor.caffe._layer import Blobs, register
from rtensor.caffe._layers.forks import boxes
from rtensor.caffe._segment import layer_type
from rtensor.caffe._site import Site
from rtensor.caffe.proto import caffe_pb2


@layer_type("Normalize")
def normalize(layer: Site, x: Tensor) -> Any:
    """Each item, or each pixel of it, scaled to the length 1, and then by a parameter."""
    settings, channels = layer.definition.norm_param, shape_of(x)[canonical_axis(x, 1)]
    filler = settings.scale_filler if settings.HasField("scale_filler") else caffe_pb2.FillerParameter(value=1)
    scale = layer.parameter([] if settings.channel_shared else [channels], filler)
    axes = list(range(1, rank_of(x))) if settings.across_spatial else [stored_axis(x, 1)]
    return x * elementary.rsqrt(reduce_sum(x * x, axes, keepdims=True) + settings.eps) * along(x, 1, scale)


@layer_type("Permute")
def permute(layer: Site, x: Tensor) -> Tensor:
    """The axes that `order` names come first."""
    first = list(layer.definition.permute_param.order)
    order = first + [axis for axis in range(rank_of(x)) if axis not in first]
    require(len(order) == rank_of(x), f"Its order {first} must name different axes of the bottom {show(shape_of(x))}.")
    return to_stored(shapes.transpose(to_caffe(x), order))


def _across_and_down(settings: Any, field: str, default: Sequence[float]) -> Array:
    """A setting that is given once, or as `_w` and `_h`."""
    sides = [field.removesuffix("_size") + side for side in ("_w", "_h")]
    by_side, once = any(map(settings.HasField, sides)), settings.HasField(field)
    require(not (by_side and once), f"{' and '.join(sides)} take the place of {field}.")
    values = np.array([getattr(settings, name) for name in (sides if by_side else [field] * 2)])
    require(values.min() > 0 or not (by_side or once), f"Its {field} must be positive along both axes.")
    return values if by_side or once else np.array(default)


class _Prior(NamedTuple):
    """A default box, in pixels: its size, and how far it lies from the centre of its cell."""

    width: float
    height: float
    across: float = 0
    down: float = 0


def _faceboxes_squares(side: float) -> list[_Prior]:
    """A pixel smaller than SSD's square. A small one is repeated over the cell, a quarter of its side apart."""
    count = 4 if side == 32 else 2 if side == 64 else 1
    shifts = [(index - count // 2) * side / 4 for index in range(count)]
    return [_Prior(side - 1, side - 1, across, down) for down in shifts for across in shifts]


def _cell_priors(settings: Any) -> Array:
    """A row for each box of a cell. SSD drops the fractions of min_size and max_size."""
    least, most = np.array(settings.min_size), np.array(settings.max_size)
    require(len(least) and least.min() > 0, "It needs a positive min_size.")
    fits = not len(most) or (len(most) == len(least) and np.all(most > least))
    require(fits, "It needs a greater max_size for each min_size, or none.")
    ratios = [1.0]
    for ratio in settings.aspect_ratio:
        require(ratio > 0, f"Its aspect_ratio must be positive, not {ratio:g}.")
        if all(abs(ratio - earlier) >= 1e-6 for earlier in ratios):
            ratios += [ratio, 1 / ratio] if settings.flip else [ratio]
    priors = []
    for index, side in enumerate(np.trunc(least)):
        square, *oblongs = (_Prior(side * math.sqrt(ratio), side / math.sqrt(ratio)) for ratio in ratios)
        priors += _faceboxes_squares(side) if settings.faceboxes else [square]
        if len(most):
            larger = math.sqrt(side * np.trunc(most[index]))
            priors.append(_Prior(larger, larger))
        priors += oblongs
    return np.array(priors)


@layer_type("PriorBox", labels=[0, 1])
def prior_box(layer: Site, features: Tensor, image: Tensor) -> Tensor:
    """The default boxes around each cell of the first bottom, as fractions of the image; and then their variances."""
    settings, (_, _, rows, columns) = layer.definition.prior_box_param, image_shape(features)
    extent = _across_and_down(settings, "img_size", image_shape(image)[:1:-1])
    step = _across_and_down(settings, "step", list(extent / (columns, rows)))
    sizes, shifts = np.hsplit(_cell_priors(settings), 2)
    checked_shape((1, 2, rows * columns * len(sizes) * 4))
    cells = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), -1).reshape(-1, 1, 2)
    priors = boxes.around(((cells + settings.offset) * step + shifts) / extent, sizes / extent)
    variance = list(settings.variance) or [0.1]
    require(len(variance) in (1, 4) and min(variance) > 0, "It needs one positive variance, or four.")
    planes = [priors.clip(0, 1) if settings.clip else priors, np.broadcast_to(variance, priors.shape)]
    return convert(np.array(planes, np.float32).reshape(1, 2, -1))


@register
class DetectionOutputLayer(boxes.BoxLayer):
    """From offsets, scores and default boxes, to a row of image, label, score and box for each object found."""

    _type_name = "DetectionOutput"
    _bottom_counts = range(3, 5)  # a fourth is the image, for SSD to draw on
    _first_shapes = ((1, 1, 1, 7),)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        super().setup(bottom, top)
        settings = self._definition.detection_output_param
        if settings.visualize or settings.save_output_param.output_directory:
            warnings.warn(f"{self._culprit}: rtensor neither saves nor shows detections. Read its top.", stacklevel=2)

    def _check(self, *shapes: tuple[int, ...]) -> None:
        settings, (offsets, scores, priors, *_) = self._definition.detection_output_param, shapes
        classes, nms = settings.num_classes, settings.nms_param
        require(classes, "It needs a positive num_classes.")
        require(nms.nms_threshold >= 0 and 0 < nms.eta <= 1, "It needs an nms_threshold from 0, and an eta up to 1.")
        fits = len(priors) >= 3 and priors[0] and priors[1] == 2 and math.prod(priors[2:]) % 4 == 0
        require(fits, f"Its third bottom must hold boxes and variances, as PriorBox gives them, not {show(priors)}.")
        count = math.prod(priors[2:]) // 4
        for shape, each in [(offsets, 4 if settings.share_location else 4 * classes), (scores, classes)]:
            fits = len(shape) > 1 and shape[0] == offsets[0] and math.prod(shape[1:]) == count * each
            require(fits, f"For {count} default boxes it needs {count * each} numbers an image, not {show(shape)}.")

    def _choose(self, *bottoms: Array) -> list[Array]:
        offsets, scores, priors, *_ = bottoms
        priors = priors[0].reshape(2, -1, 4)
        count = priors.shape[1]
        images = zip(offsets, scores, strict=True)
        found = [self._detect(own.reshape(count, -1, 4), odds.reshape(count, -1), priors) for own, odds in images]
        return [boxes.detection_table(found)]

    def _detect(self, offsets: Array, scores: Array, priors: Array) -> Any:
        """The objects in one image, by label and then by score."""
        settings = self._definition.detection_output_param
        nms, most = settings.nms_param, settings.keep_top_k if settings.keep_top_k >= 0 else None
        compared = nms.top_k if nms.HasField("top_k") and nms.top_k >= 0 else None
        passes = (settings.confidence_threshold if settings.HasField("confidence_threshold") else -np.inf) < scores.T
        tables = [np.empty((0, 6))]
        for label in sorted(set(np.flatnonzero(passes.any(1))) - {settings.background_label_id}):
            chosen = np.flatnonzero(passes[label])
            chosen = chosen[boxes.best_first(scores[chosen, label], compared)]
            found = self._decoded(offsets[chosen, 0 if settings.share_location else label], *priors[:, chosen])
            kept = boxes.suppress(found, nms.nms_threshold, most, nms.eta)
            tables.append(np.column_stack([np.full(len(kept), label), scores[chosen[kept], label], found[kept]]))
        table = np.concatenate(tables)
        return table[np.sort(boxes.best_first(table[:, 1], most))]

    def _decoded(self, offsets: Array, priors: Array, variances: Array) -> Array:
        settings, codes = self._definition.detection_output_param, caffe_pb2.PriorBoxParameter
        offsets = offsets if settings.variance_encoded_in_target else offsets * variances
        if settings.code_type == codes.CENTER_SIZE:
            found = boxes.moved(priors, offsets)
        elif settings.code_type == codes.CORNER_SIZE:
            found = priors + offsets * np.tile(priors[:, 2:] - priors[:, :2], 2)
        else:
            found = priors + offsets
        return found.clip(0, 1) if settings.clip else found
