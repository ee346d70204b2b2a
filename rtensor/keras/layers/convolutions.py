"""Convolution layers, plain and transposed."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.counting import advance
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.values import as_int
from rtensor._engine.ops import joining, shapes
from rtensor._engine.ops.bias import bias_add
from rtensor._engine.ops.convolution import conv2d_transpose, conv3d_transpose
from rtensor._engine.ops.windows import LAYOUTS
from rtensor.keras.layers._base import Biased, sizes_in
from rtensor.layers.arguments import as_sizes, one_of
from rtensor.layers.input_spec import InputSpec, after_windows, known_size
from rtensor.nn.dilation import convolve, prepare_convolution


class Conv(Biased):
    """A convolution over `rank` axes, a bias and an activation."""

    rank = 2
    filters: Any = None
    dilation_rate: Any = 1

    def __init__(
        self,
        rank: int,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: Any = 1,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        self.rank = rank
        self._configure({key: value for key, value in locals().items() if key != "rank"})

    def _set_up(self) -> None:
        self.filters = self.filters and as_int(self.filters)
        for key in ("kernel_size", "strides", "dilation_rate"):
            setattr(self, key, as_sizes(getattr(self, key), self.rank, key))
        self.padding: str = one_of("padding", self.padding, "valid", "same", *["causal"] * (self.rank == 1))
        self.input_spec = InputSpec(ndim=self.rank + 2)
        is_first = self.data_format == "channels_first"
        self._layout, self._first_axis = LAYOUTS[max(self.rank + 2, 4)][is_first], 1 + is_first
        self._op_padding = "SAME" if self.padding == "same" else "VALID"

    def _settle_channels(self, input_shape: Any) -> int:
        axis = -1 if self._first_axis == 1 else 1
        channels = known_size(input_shape, axis, self.name)
        self.input_spec = InputSpec(ndim=self.rank + 2, axes={axis: channels})
        return channels

    def _causally_padded(self, x: Any) -> Any:
        """With enough zeros in front that no output sees a later input, if the padding asks for that."""
        if self.padding != "causal":
            return x
        before = self.dilation_rate[0] * (self.kernel_size[0] - 1)
        return joining.pad(x, [[before * (axis == self._first_axis), 0] for axis in range(3)])

    def _biased(self, x: Any) -> Any:
        if self.bias is not None and self._layout == "NCHW" and x.shape.ndims == 3:
            return x + shapes.reshape(self.bias, (1, self.filters, 1))
        return x if self.bias is None else bias_add(x, self.bias, LAYOUTS[4][self._first_axis == 2])

    def build(self, input_shape: Any) -> None:
        self.kernel = self._add("kernel", (*self.kernel_size, self._settle_channels(input_shape), self.filters))
        self._add_bias(self.filters)
        prepare_convolution(self.strides, self.dilation_rate, self._op_padding)

    def _convolution_op(self, inputs: Any, kernel: Any) -> Any:
        return convolve(inputs, kernel, self.strides, self.dilation_rate, self._op_padding, self._layout)

    def call(self, inputs: Any) -> Any:
        return self._activate(self._biased(self._convolution_op(self._causally_padded(inputs), self.kernel)))

    def compute_output_shape(self, input_shape: Any) -> Any:
        return after_windows(self, input_shape, self.kernel_size, self.dilation_rate, self.filters)


class Conv1D(Conv):
    """A convolution over sequences, a bias and an activation. `padding` is "valid", "same" or "causal"."""

    rank = 1

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str | None = "channels_last",
        dilation_rate: Any = 1,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


class Conv2D(Conv):
    """A convolution over images, a bias and an activation."""

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = (1, 1),
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: Any = (1, 1),
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


class Conv3D(Conv):
    """A convolution over volumes, a bias and an activation."""

    rank = 3

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = (1, 1, 1),
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: Any = (1, 1, 1),
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


class _Transpose(Conv):
    _further_arguments = {"dilation_rate": 1, "output_padding": None}  # noqa: RUF012
    output_padding: Any

    def _set_up(self) -> None:
        super()._set_up()
        if self.output_padding is not None:
            self.output_padding = as_sizes(self.output_padding, self.rank, "output_padding")
            if any(extra >= stride for extra, stride in zip(self.output_padding, self.strides, strict=True)):
                raise ValueError(f"output_padding {self.output_padding} must be less than the strides {self.strides}.")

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

    def call(self, inputs: Any) -> Any:
        sizes = joining.stack(self._output_sizes(shapes.shape(inputs)))
        advance(4 * (self.rank == 2))  # TensorFlow takes the batch size out again
        transpose = conv2d_transpose if self.rank == 2 else conv3d_transpose
        outputs = transpose(
            inputs, self.kernel, sizes, self.strides, self._op_padding, self._layout, dilations=self.dilation_rate
        )
        outputs.set_shape(self._output_sizes(sizes_in(inputs.shape)))
        return self._activate(self._biased(outputs))

    def compute_output_shape(self, input_shape: Any) -> Any:
        return TensorShape(self._output_sizes(sizes_in(input_shape)))


class Conv2DTranspose(_Transpose, Conv2D):
    """The transpose of a convolution over images, which enlarges them by `strides`; a bias and an activation."""

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = (1, 1),
        padding: str = "valid",
        output_padding: Any = None,
        data_format: str | None = None,
        dilation_rate: Any = (1, 1),
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


class Conv3DTranspose(_Transpose, Conv3D):
    """The transpose of a convolution over volumes, which enlarges them by `strides`; a bias and an activation."""

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = (1, 1, 1),
        padding: str = "valid",
        output_padding: Any = None,
        data_format: str | None = None,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def get_config(self) -> dict[str, Any]:
        config = super().get_config()
        if max(self.dilation_rate) == 1:
            del config["dilation_rate"]
        return config
