"""Layers that convolve each channel by itself."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.values import as_int
from rtensor.keras import backend
from rtensor.keras.layers._base import sizes_in
from rtensor.keras.layers.convolutions import Conv, Conv2D
from rtensor.layers.input_spec import after_windows
from rtensor.nn import separable_conv2d

#: Configs have these, although the layers have no `kernel`.
_KERNEL_ARGUMENTS = {"kernel_initializer": "glorot_uniform", "kernel_regularizer": None, "kernel_constraint": None}


class _Separable(Conv):
    _further_arguments = _KERNEL_ARGUMENTS

    def build(self, input_shape: Any) -> None:
        channels, multiplier = self._settle_channels(input_shape), as_int(self.depth_multiplier)
        self.depthwise_kernel = self._add("depthwise_kernel", (*self.kernel_size, channels, multiplier))
        self.pointwise_kernel = self._add("pointwise_kernel", (*[1] * self.rank, channels * multiplier, self.filters))
        self._add_bias(self.filters)

    def _convolve(self, images: Any, kernels: list[Any], rates: tuple[int, ...]) -> Any:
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
        data_format: str | None = None,
        dilation_rate: Any = 1,
        depth_multiplier: int = 1,
        activation: Any = None,
        use_bias: bool = True,
        depthwise_initializer: Any = "glorot_uniform",
        pointwise_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        depthwise_regularizer: Any = None,
        pointwise_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        depthwise_constraint: Any = None,
        pointwise_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def call(self, inputs: Any) -> Any:
        images = backend.expand_dims(self._causally_padded(inputs), self._first_axis)
        kernels = [backend.expand_dims(kernel, 0) for kernel in (self.depthwise_kernel, self.pointwise_kernel)]
        outputs = self._convolve(images, kernels, (1, *self.dilation_rate))
        return self._activate(backend.squeeze(outputs, self._first_axis))


class SeparableConv2D(_Separable):
    """A convolution of each channel of images, a product that mixes the channels, a bias and an activation."""

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = (1, 1),
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: Any = (1, 1),
        depth_multiplier: int = 1,
        activation: Any = None,
        use_bias: bool = True,
        depthwise_initializer: Any = "glorot_uniform",
        pointwise_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        depthwise_regularizer: Any = None,
        pointwise_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        depthwise_constraint: Any = None,
        pointwise_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def call(self, inputs: Any) -> Any:
        kernels = [self.depthwise_kernel, self.pointwise_kernel]
        return self._activate(self._convolve(inputs, kernels, self.dilation_rate))


class DepthwiseConv2D(Conv2D):
    """`depth_multiplier` convolutions of each channel of images, a bias and an activation."""

    _further_arguments = {"dilation_rate": 1, **_KERNEL_ARGUMENTS}  # noqa: RUF012

    def __init__(
        self,
        kernel_size: Any,
        strides: Any = (1, 1),
        padding: str = "valid",
        depth_multiplier: int = 1,
        data_format: str | None = None,
        activation: Any = None,
        use_bias: bool = True,
        depthwise_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        depthwise_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        depthwise_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())
        self._config_keys = tuple(key for key in self._config_keys if key not in _KERNEL_ARGUMENTS)

    def build(self, input_shape: Any) -> None:
        channels, multiplier = self._settle_channels(input_shape), as_int(self.depth_multiplier)
        self.depthwise_kernel = self._add("depthwise_kernel", (*self.kernel_size, channels, multiplier))
        self._add_bias(channels * multiplier)

    def call(self, inputs: Any) -> Any:
        window = self.strides, self.padding, self.data_format, self.dilation_rate
        return self._activate(self._biased(backend.depthwise_conv2d(inputs, self.depthwise_kernel, *window)))

    def compute_output_shape(self, input_shape: Any) -> Any:
        channels = sizes_in(input_shape)[-1 if self._first_axis == 1 else 1]
        outputs = channels and channels * self.depth_multiplier
        return after_windows(self, input_shape, self.kernel_size, self.dilation_rate, outputs)
