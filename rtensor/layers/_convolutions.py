"""Convolution layers."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.counting import advance
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int
from rtensor._engine.ops import joining, shapes
from rtensor._engine.ops.bias import bias_add
from rtensor._engine.ops.convolution import conv2d_transpose, conv3d_transpose
from rtensor._engine.ops.windows import LAYOUTS
from rtensor.layers._core import Weighted
from rtensor.layers.arguments import ZEROS, as_data_format, as_sizes, one_of
from rtensor.layers.input_spec import InputSpec, after_windows, known_size
from rtensor.nn.dilation import convolve, prepare_convolution


class Convolution(Weighted):
    """What all convolution layers share."""

    rank = 2
    dilation_rate: Any = 1

    def _configure(self, arguments: dict[str, Any]) -> None:
        super()._configure(arguments)
        self.filters = as_int(arguments["filters"])
        self.kernel_size = as_sizes(arguments["kernel_size"], self.rank, "kernel_size")
        self.strides = as_sizes(arguments["strides"], self.rank, "strides")
        self.dilation_rate = as_sizes(self.dilation_rate, self.rank, "dilation_rate")
        self.padding = one_of("padding", arguments["padding"], "valid", "same", *["causal"] * (self.rank == 1))
        self.data_format = as_data_format(arguments["data_format"])
        self.input_spec = InputSpec(ndim=self.rank + 2)
        is_first = self.data_format == "channels_first"
        self._layout, self._first_axis = LAYOUTS[max(self.rank + 2, 4)][is_first], 1 + is_first
        self._op_padding = "SAME" if self.padding == "same" else "VALID"

    def _settle_channels(self, input_shape: Any) -> int:
        axis = -1 if self._first_axis == 1 else 1
        channels = known_size(input_shape, axis, self.name)
        self.input_spec = InputSpec(ndim=self.rank + 2, axes={axis: channels})
        return channels

    def _causally_padded(self, x: Tensor) -> Tensor:
        """With enough zeros in front that no output sees a later input, if the padding asks for that."""
        if self.padding != "causal":
            return x
        before = self.dilation_rate[0] * (self.kernel_size[0] - 1)
        return joining.pad(x, [[before * (axis == self._first_axis), 0] for axis in range(3)])

    def _biased(self, x: Tensor) -> Any:
        if self.bias is not None and self._layout == "NCHW" and x.shape.ndims == 3:
            return x + shapes.reshape(self.bias, (1, self.filters, 1))
        return x if self.bias is None else bias_add(x, self.bias, LAYOUTS[4][self._first_axis == 2])

    def build(self, input_shape: Any) -> None:
        self.kernel = self._add("kernel", (*self.kernel_size, self._settle_channels(input_shape), self.filters))
        self._add_bias(self.filters)
        prepare_convolution(self.strides, self.dilation_rate, self._op_padding)

    def call(self, inputs: Any) -> Any:  # type: ignore[override]
        x = self._causally_padded(inputs)
        outputs = convolve(x, self.kernel, self.strides, self.dilation_rate, self._op_padding, self._layout)
        return self._activate(self._biased(outputs))

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return after_windows(self, input_shape, self.kernel_size, self.dilation_rate, self.filters)


class Conv1D(Convolution):
    """A convolution over sequences, a bias and an activation. `padding` is "valid", "same" or "causal"."""

    rank = 1

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str = "channels_last",
        dilation_rate: Any = 1,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


class Conv2D(Convolution):
    """A convolution over images, a bias and an activation."""

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = (1, 1),
        padding: str = "valid",
        data_format: str = "channels_last",
        dilation_rate: Any = (1, 1),
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


class Conv3D(Convolution):
    """A convolution over volumes, a bias and an activation."""

    rank = 3

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = (1, 1, 1),
        padding: str = "valid",
        data_format: str = "channels_last",
        dilation_rate: Any = (1, 1, 1),
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


class _Transpose(Convolution):
    output_padding: Any = None

    def _configure(self, arguments: dict[str, Any]) -> None:
        """The class that TensorFlow's derives from takes two more arguments."""
        keywords = dict(arguments["kwargs"])
        more = {key: keywords.pop(key) for key in ("dilation_rate", "output_padding") if key in keywords}
        super()._configure(arguments | more | {"kwargs": keywords})
        if self.output_padding is not None:
            self.output_padding = as_sizes(self.output_padding, self.rank, "output_padding")

    def build(self, input_shape: Any) -> None:
        self.kernel = self._add("kernel", (*self.kernel_size, self.filters, self._settle_channels(input_shape)))
        self._add_bias(self.filters)

    def _output_sizes(self, sizes: Any) -> list[Any]:
        """From the sizes of the input: a tensor, or a list with `None` for those that are unknown."""
        batch, *plane = (sizes[axis] for axis in (0, *range(self._first_axis, self._first_axis + self.rank)))
        for axis, stride in enumerate(self.strides):
            if plane[axis] is None:
                continue
            plane[axis] *= stride
            extent = (self.kernel_size[axis] - 1) * self.dilation_rate[axis] + 1
            if self.output_padding is not None:
                plane[axis] += (extent if self.padding == "valid" else extent % 2) - stride + self.output_padding[axis]
            elif self.padding == "valid":
                plane[axis] += max(extent - stride, 0)
        return [batch, *plane, self.filters] if self._first_axis == 1 else [batch, self.filters, *plane]

    def call(self, inputs: Any) -> Any:  # type: ignore[override]
        sizes = joining.stack(self._output_sizes(shapes.shape(inputs)))
        advance(4 * (self.rank == 2))  # TensorFlow takes the batch size out again
        transpose = conv2d_transpose if self.rank == 2 else conv3d_transpose
        outputs = transpose(
            inputs, self.kernel, sizes, self.strides, self._op_padding, self._layout, dilations=self.dilation_rate
        )
        outputs.set_shape(self.compute_output_shape(inputs.shape))
        return self._activate(self._biased(outputs))

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return TensorShape(self._output_sizes(TensorShape(input_shape).as_list()))


class Conv2DTranspose(_Transpose):
    """The transpose of a convolution over images, which enlarges them by `strides`; a bias and an activation."""

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = (1, 1),
        padding: str = "valid",
        data_format: str = "channels_last",
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


class Conv3DTranspose(_Transpose):
    """The transpose of a convolution over volumes, which enlarges them by `strides`; a bias and an activation."""

    rank = 3

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = (1, 1, 1),
        padding: str = "valid",
        data_format: str = "channels_last",
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())
