"""What follows from the shapes of a layer's inputs."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.shape import TensorShape
from rtensor._engine.ops.windows import window_count
from rtensor.keras.engine.input_spec import InputSpec as InputSpec


def after_windows(layer: Any, shape: Any, window: Any, rates: Any, channels: int | None = None) -> TensorShape:
    """The shape that a convolution or a pooling layer makes of `shape`. By default the channels stay."""
    sizes, is_last = TensorShape(shape).as_list(), layer.data_format == "channels_last"
    padding, channel = "VALID" if layer.padding == "valid" else "SAME", -1 if is_last else 1
    for axis, (length, stride, rate) in enumerate(zip(window, layer.strides, rates, strict=True), 1 if is_last else 2):
        sizes[axis] = window_count(sizes[axis], length, stride, rate, padding)
    sizes[channel] = channels or sizes[channel]
    return TensorShape(sizes)


def known_size(shape: Any, axis: int, layer: str) -> int:
    """The size that the shapes of a layer's variables depend on."""
    size: int | None = TensorShape(shape).as_list()[axis]
    if size is None:
        raise ValueError(
            f"Layer {layer} needs to know the size of axis {axis} of its input, which has shape {shape}. "
            "Give it in the placeholder, or with set_shape."
        )
    return size
