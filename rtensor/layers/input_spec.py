"""The shapes of a layer's inputs: what it demands of them, and what follows from them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rtensor._engine.core.dtypes import as_dtype
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.windows import window_count


class InputSpec:
    """A dtype, a shape, a rank or bounds on it, and the sizes of some `axes`. `None` allows anything."""

    def __init__(
        self,
        dtype: Any = None,
        shape: Any = None,
        ndim: int | None = None,
        max_ndim: int | None = None,
        min_ndim: int | None = None,
        axes: Mapping[int, Any] | None = None,
    ) -> None:
        self.dtype = None if dtype is None else as_dtype(dtype).name
        self.shape, self.ndim = shape, ndim if shape is None else len(shape)
        self.max_ndim, self.min_ndim, self.axes = max_ndim, min_ndim, dict(axes or {})

    def _unmet_by(self, x: Tensor) -> str | None:
        """The first demand that `x` fails."""
        dims = x._dims
        if self.dtype is not None and x.dtype.base_dtype.name != self.dtype:
            return f"dtype {self.dtype}"
        if dims is None:
            return "a known rank" if (self.ndim, self.min_ndim, self.max_ndim) != (None, None, None) else None
        if self.ndim not in (None, len(dims)):
            return f"rank {self.ndim}"
        if self.min_ndim is not None and len(dims) < self.min_ndim:
            return f"rank {self.min_ndim} or more"
        if self.max_ndim is not None and len(dims) > self.max_ndim:
            return f"rank {self.max_ndim} or less"
        for axis, size in self.axes.items():
            if not TensorShape([size]).is_compatible_with([dims[axis]]):
                return f"size {size} on axis {axis}"
        return None if x.shape.is_compatible_with(self.shape) else f"shape {self.shape}"

    def __repr__(self) -> str:
        given = (f"{key}={value}" for key, value in vars(self).items() if value not in (None, {}))
        return f"InputSpec({', '.join(given)})"


def check_inputs(specs: list[InputSpec | None], inputs: list[Any], layer: str) -> None:
    if len(specs) != len(inputs):
        raise ValueError(f"Layer {layer} expects {len(specs)} inputs, but it received {len(inputs)}.")
    for index, (spec, x) in enumerate(zip(specs, inputs, strict=True)):
        if spec is not None and (demand := spec._unmet_by(convert(x))):
            raise ValueError(f"Input {index} of layer {layer} is incompatible with the layer: {x!r} needs {demand}.")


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
