"""`Classifier`: a net that takes images as they are."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.static import Array
from rtensor.caffe import io
from rtensor.caffe._net import Net
from rtensor.caffe.proto.caffe_pb2 import TEST

__all__ = ["Classifier"]


class Classifier(Net):
    """Images are resized to `image_dims`, and cropped to the net's input. The rest is as in `io.Transformer`."""

    def __init__(
        self,
        model_file: Any,
        pretrained_file: Any,
        image_dims: Any = None,
        mean: Any = None,
        input_scale: float | None = None,
        raw_scale: float | None = None,
        channel_swap: Any = None,
    ) -> None:
        super().__init__(model_file, TEST, weights=pretrained_file)
        name = self.inputs[0]
        self.transformer = io.Transformer({name: self.blobs[name].shape})
        steps = {
            "transpose": (2, 0, 1),
            "mean": mean,
            "input_scale": input_scale,
            "raw_scale": raw_scale,
            "channel_swap": channel_swap,
        }
        for step, value in steps.items():
            if value is not None:
                getattr(self.transformer, f"set_{step}")(name, value)
        self.crop_dims = np.array(self.blobs[name].shape[2:])
        self.image_dims = self.crop_dims if image_dims is None else image_dims

    def predict(self, inputs: Sequence[Any], oversample: bool = True) -> Array:
        """The first output for each image: its mean over ten crops, or its value for the centre alone."""
        crops = io.oversample([io.resize_image(image, self.image_dims) for image in inputs], self.crop_dims)
        name = self.inputs[0]
        batch = np.stack([self.transformer.preprocess(name, crop) for crop in (crops if oversample else crops[4::10])])
        scores = self.forward_all(None, **{name: batch})[self.outputs[0]]
        return scores.reshape(len(inputs), 10, -1).mean(1) if oversample else scores


declare_names(__name__)
