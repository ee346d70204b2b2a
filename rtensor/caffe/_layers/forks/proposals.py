"""The regions that Faster R-CNN proposes."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from rtensor._engine.core.static import Array
from rtensor.caffe._errors import require, show
from rtensor.caffe._layer import register
from rtensor.caffe._layers.forks import boxes
from rtensor.caffe.proto import caffe_pb2

#: An entry of the YAML in `param_str`: a name, and a number or a list of numbers.
_ENTRY = re.compile(r"""['"]?\b(\w+)['"]?\s*:\s*(?:!!python/tuple\s*)?(\[[^][]*\]|[\d.]+)""")


@register
class ProposalLayer(boxes.BoxLayer):
    """From scores, offsets, and the image's height, width and scale, to rows of image and box; and their scores."""

    _type_name = "Proposal"
    _bottom_counts = range(3, 4)
    _first_shapes: ClassVar[Sequence[tuple[int, ...]]] = ((1, 5), (1,))

    def _anchors(self) -> Array:
        """The boxes of the first cell, by ratio and then by scale."""
        settings = self._definition.proposal_param
        ratios, scales = np.array(settings.ratio or (0.5, 1, 2)), np.array(settings.scale or (8, 16, 32))
        require(min(*ratios, *scales, settings.base_size) > 0, "Its ratios, scales and base_size must be positive.")
        widths = self._rounded(settings.base_size / np.sqrt(ratios))
        sizes = np.stack([widths, self._rounded(widths * ratios)], -1)[:, None] * scales[:, None]
        return boxes.around((settings.base_size - 1) / 2, sizes.reshape(-1, 2) - 1)

    def _rounded(self, sizes: Array) -> Any:
        return np.floor(sizes + 0.5)

    def _check(self, *shapes: tuple[int, ...]) -> None:
        (scores, offsets, about), count = shapes, len(self._anchors())
        require(len(scores) == 4 and scores[0] == 1, f"It takes the scores of one image, not {show(scores)}.")
        expected = [(1, each * count, *scores[2:]) for each in (2, 4)]
        complaint = f"For {count} anchors it needs the bottoms {' and '.join(map(show, expected))}"
        require([scores, offsets] == expected, f"{complaint}, not {show(scores)} and {show(offsets)}.")
        require(math.prod(about) >= 3, "Its third bottom must hold the image's height, width and scale.")

    def _choose(self, *bottoms: Array) -> list[Array]:
        settings, anchors = self._definition.proposal_param, self._anchors()
        scores, offsets = (x[0].transpose(1, 2, 0) for x in bottoms[:2])
        (rows, columns, _), (height, width, *scales) = scores.shape, bottoms[2].ravel()[:4]
        cells = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)) * 2, -1).reshape(-1, 1, 4)
        anchors = (cells * settings.feat_stride + anchors).reshape(-1, 4).astype(np.float32)
        found = boxes.moved(boxes.with_far_edges(anchors), offsets.reshape(-1, 4))
        found = np.minimum(found, np.array([width, height] * 2) - 1).clip(0)
        scores = scores[..., scores.shape[2] // 2 :].ravel()
        order, scores = self._ranked(scores, found[:, 2:] - found[:, :2] + 1, settings.min_size * np.array(scales))
        order = order[: settings.pre_nms_topn or None]
        most = settings.post_nms_topn or None
        kept = order[boxes.suppress(boxes.with_far_edges(found[order]), settings.nms_thresh, most)]
        rois = np.column_stack([np.zeros(len(kept)), found[kept]])
        return [rois, scores[kept].reshape(len(kept), *self._first_shapes[1][1:])]

    def _ranked(self, scores: Array, sizes: Array, least: Array) -> tuple[Array, Array]:
        """The candidates in order, and all scores. A box below the least height and width scores 0."""
        scores = scores * (sizes >= least[::-1]).all(1)
        return boxes.best_first(scores), scores


class PythonProposalLayer(ProposalLayer):
    """Stands in for `rpn.proposal_layer.ProposalLayer` of py-faster-rcnn, with that project's default settings."""

    _type_name = "Python"
    _first_shapes = ((1, 5), (1, 1))

    def __init__(self, param: Any) -> None:
        super().__init__(param)
        entries, rest = _ENTRY.findall(self.param_str), _ENTRY.sub("", self.param_str).strip("{}, \t\r\n")
        given = {name: [float(number) for number in re.findall(r"[^][,\s]+", text)] for name, text in entries}
        strides = given.pop("feat_stride", [])
        fits = not rest and given.keys() <= {"ratios", "scales"} and len(strides) == 1 and strides[0].is_integer()
        require(fits, f"The built-in proposal layer takes feat_stride, ratios and scales, not {self.param_str!r}.")
        before, after = (12000, 2000) if self.phase == caffe_pb2.TRAIN else (6000, 300)
        settings = caffe_pb2.ProposalParameter(
            feat_stride=int(strides[0]), ratio=given.get("ratios"), scale=given.get("scales"),
            pre_nms_topn=before, post_nms_topn=after,
        )  # fmt: skip
        self._definition.proposal_param.CopyFrom(settings)

    @staticmethod
    def serves(definition: Any) -> bool:
        settings = definition.python_param
        return f".{settings.module}.{settings.layer}".endswith(".rpn.proposal_layer.ProposalLayer")

    def _rounded(self, sizes: Array) -> Any:
        return np.round(sizes)

    def _ranked(self, scores: Array, sizes: Array, least: Array) -> tuple[Array, Array]:
        """Small boxes are left out, and of equal scores the last comes first."""
        large = np.flatnonzero((sizes >= least[0]).all(1))[::-1]
        return large[boxes.best_first(scores[large])], scores
