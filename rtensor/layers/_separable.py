"""Layers that convolve each channel by itself, and then mix the channels."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int
from rtensor._engine.ops import shapes
from rtensor.layers._convolutions import Convolution
from rtensor.layers.arguments import ZEROS
from rtensor.nn import separable_conv2d


class _Separable(Convolution):
    depth_multiplier: int

    def build(self, input_shape: Any) -> None:
        channels, multiplier = self._settle_channels(input_shape), as_int(self.depth_multiplier)
        self.depthwise_kernel = self._add("depthwise_kernel", (*self.kernel_size, channels, multiplier))
        self.pointwise_kernel = self._add("pointwise_kernel", (*[1] * self.rank, channels * multiplier, self.filters))
        self._add_bias(self.filters)

    def _convolve(self, images: Tensor, kernels: list[Any], rates: tuple[int, ...]) -> Any:
        depthwise, pointwise = kernels
        return self._biased(
            separable_conv2d(images, depthwise, pointwise, self.strides, self._op_padding, rates, None, self._layout)
        )


class SeparableConv1D(_Separable):
    """A separable convolution over sequences, a bias and an activation."""

    rank = 1

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str = "channels_last",
        dilation_rate: Any = 1,
        depth_multiplier: int = 1,
        activation: Any = None,
        use_bias: bool = True,
        depthwise_initializer: Any = None,
        pointwise_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        depthwise_regularizer: Any = None,
        pointwise_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        depthwise_constraint: Any = None,
        pointwise_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def call(self, inputs: Any) -> Any:  # type: ignore[override]
        images = shapes.expand_dims(self._causally_padded(inputs), self._first_axis)
        kernels = [shapes.expand_dims(kernel, 0) for kernel in (self.depthwise_kernel, self.pointwise_kernel)]
        outputs = self._convolve(images, kernels, (1, *self.dilation_rate))
        return self._activate(shapes.squeeze(outputs, [self._first_axis]))


class SeparableConv2D(_Separable):
    """A separable convolution over images, a bias and an activation."""

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = (1, 1),
        padding: str = "valid",
        data_format: str = "channels_last",
        dilation_rate: Any = (1, 1),
        depth_multiplier: int = 1,
        activation: Any = None,
        use_bias: bool = True,
        depthwise_initializer: Any = None,
        pointwise_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        depthwise_regularizer: Any = None,
        pointwise_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        depthwise_constraint: Any = None,
        pointwise_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def call(self, inputs: Any) -> Any:  # type: ignore[override]
        return self._activate(
            self._convolve(inputs, [self.depthwise_kernel, self.pointwise_kernel], self.dilation_rate)
        )
