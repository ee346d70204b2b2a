"""The layers of YOLO, as the fork MobileNet-YOLO has them."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import shapes
from rtensor.caffe._axes import image_shape, to_caffe, to_stored
from rtensor.caffe._errors import require, show
from rtensor.caffe._layer import register
from rtensor.caffe._layers.forks import boxes
from rtensor.caffe._segment import layer_type
from rtensor.caffe._site import Site


@layer_type("Reorg")
def reorg(layer: Site, x: Tensor) -> Tensor:
    """Trades pixels for channels, or with `reverse` channels for pixels, in Darknet's own order."""
    settings, (_, channels, height, width) = layer.definition.reorg_param, image_shape(x)
    step = settings.stride
    fits = step and channels % step**2 == 0 and (settings.reverse or height % step == width % step == 0)
    require(fits, f"Its stride of {step} does not fit the bottom {show(image_shape(x))}.")
    fewer = channels // step**2
    if settings.reverse:
        split, order, result = [step, step, fewer, height, width], [3, 4, 1, 5, 2], [fewer, height * step, width * step]
    else:
        split, order = [fewer, height, step, width, step], [3, 5, 1, 2, 4]
        result = [channels * step**2, height // step, width // step]
    moved = shapes.transpose(shapes.reshape(to_caffe(x), [-1, *split]), [0, *order])
    return to_stored(shapes.reshape(moved, [-1, *result]))


class _YoloOutput(boxes.BoxLayer):
    """Each bottom is a grid. For each anchor, a cell has four offsets, an objectness, and the classes' logits."""

    _bottom_counts = range(1, 9)
    _first_shapes = ((1, 1, 1, 7),)
    _settings_field: ClassVar[str]

    @property
    def _settings(self) -> Any:
        return getattr(self._definition, self._settings_field)

    def _anchors(self, grids: int) -> Array:
        """The width and the height of each anchor of each grid, in cells."""
        raise NotImplementedError

    def _scores(self, logits: Array) -> Any:
        """From a row of logits for each box, to a share of its objectness for each class."""
        raise NotImplementedError

    def _check(self, *shapes: tuple[int, ...]) -> None:
        settings = self._settings
        require(settings.num_box and settings.num_classes, "It needs a positive num_box and num_classes.")
        expected = (*shapes[0][:1], settings.num_box * (5 + settings.num_classes))
        for shape in shapes:
            fits = len(shape) == 4 and shape[:2] == expected
            require(fits, f"It needs bottoms of the shape {show((*expected, -1, -1))}, not {show(shape)}.")
        self._anchors(len(shapes))

    def _choose(self, *bottoms: Array) -> list[Array]:
        return [boxes.detection_table([self._detect(*grids) for grids in zip(*bottoms, strict=True)])]

    def _detect(self, *grids: Array) -> Array:
        """The objects in one image, best first. Labels start at 1, and a box suppresses those of any class."""
        from scipy.special import expit

        settings, tables = self._settings, []
        for grid, anchors in zip(grids, self._anchors(len(grids)), strict=True):
            _, rows, columns = grid.shape
            cells = grid.transpose(1, 2, 0).reshape(rows, columns, len(anchors), -1)
            scores = expit(cells[..., 4:5]) * self._scores(cells[..., 5:])
            row, column, anchor, label = where = np.nonzero(scores > max(settings.confidence_threshold, 0))
            offsets, extent = cells[row, column, anchor], (columns, rows)
            centres = np.column_stack([column, row]) + expit(offsets[:, :2])
            found = boxes.around(centres / extent, np.exp(offsets[:, 2:4]) * anchors[anchor] / extent)
            tables.append(np.column_stack([label + 1, scores[where], found]))
        table = np.concatenate(tables)
        table = table[boxes.best_first(table[:, 1])]
        return table[boxes.suppress(table[:, 2:], settings.nms_threshold)]


@register
class YoloDetectionOutputLayer(_YoloOutput):
    """From the grids of YOLOv2, to rows of image, label, score and box. A box has only its likeliest class."""

    _type_name, _settings_field = "YoloDetectionOutput", "yolo_detection_output_param"

    def _anchors(self, grids: int) -> Array:
        biases, count = self._settings.biases, self._settings.num_box
        require(len(biases) >= 2 * count, f"It needs two biases for each of {count} boxes.")
        return np.broadcast_to(np.reshape(biases[: 2 * count], (count, 2)), (grids, count, 2))

    def _scores(self, logits: Array) -> Any:
        from scipy.special import softmax

        return softmax(logits, -1) * (np.arange(logits.shape[-1]) == logits.argmax(-1, keepdims=True))


@register
class Yolov3DetectionOutputLayer(_YoloOutput):
    """From the grids of YOLOv3, to rows of image, label, score and box."""

    _type_name, _settings_field = "Yolov3DetectionOutput", "yolov3_detection_output_param"

    def _anchors(self, grids: int) -> Any:
        settings = self._settings
        strides, count = np.array(settings.anchors_scale[:grids]), settings.num_box
        fits = (
            settings.mask_group_num == len(strides) == grids and strides.all() and len(settings.mask) >= grids * count
        )
        require(fits, f"For {grids} bottoms it needs that mask_group_num, and for each an anchors_scale and a mask.")
        pairs, group = len(settings.biases) // 2, len(settings.mask) // grids
        require(max(settings.mask) < pairs, f"Its mask names an anchor beyond the {pairs} of its biases.")
        masks = np.reshape(settings.mask[: grids * group], (grids, group))[:, :count]
        return np.reshape(settings.biases[: 2 * pairs], (pairs, 2))[masks] / strides[:, None, None]

    def _scores(self, logits: Array) -> Any:
        from scipy.special import expit

        return expit(logits)
