"""Convolutions that have other weights at each position."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from rtensor._engine.core.static import Array
from rtensor._engine.ops.sparse import sparse_dense_matmul
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.keras import backend
from rtensor.keras.layers._base import sizes_in
from rtensor.keras.layers.convolutions import Conv
from rtensor.layers.input_spec import known_size


class _LocallyConnected(Conv):
    """`implementation` chooses how the kernel is stored.

    1. A matrix for each output position.
    2. A weight for each element of the input and each of the output, most of them masked.
    3. A vector of those of 2 that are not masked, ordered by output and then by input.
    """

    def _set_up(self) -> None:
        super()._set_up()
        if self.implementation not in (1, 2, 3):
            raise ValueError(f"Layer {self.name} has the implementations 1, 2 and 3, not {self.implementation!r}.")
        if self.padding == "causal" or (self.padding == "same" and self.implementation == 1):
            raise ValueError(f"Implementation {self.implementation} of {self.name} has no padding {self.padding!r}.")

    def build(self, input_shape: Any) -> None:
        channels = self._settle_channels(input_shape)
        self._input_item = [known_size(input_shape, axis, self.name) for axis in range(1, self.rank + 2)]
        self._output_item = sizes_in(self.compute_output_shape(input_shape))[1:]
        self._plane = self._output_item[self._first_axis - 1 :][: self.rank]
        if self.implementation == 1:
            shape = [math.prod(self._plane), math.prod(self.kernel_size) * channels, self.filters]
        else:
            self._connections = self._find_connections(channels)
            shape = self._input_item + self._output_item if self.implementation == 2 else [len(self._connections)]
        self.kernel = self._add("kernel", shape)
        self._add_bias(*self._plane, self.filters)

    def _find_connections(self, channels: int) -> Array:
        """In order, each element of an output with each of an input that it depends on, by their flat indices."""
        is_linked = [np.ones((self.filters, channels), bool)] * (self.rank + 1)
        for axis, (size, stride) in enumerate(zip(self.kernel_size, self.strides, strict=True), self._first_axis - 1):
            starts = np.arange(self._output_item[axis]) * stride - (size // 2 if self.padding == "same" else 0)
            offsets = np.arange(self._input_item[axis]) - starts[:, None]
            is_linked[axis] = (offsets >= 0) & (offsets < size)
        pairs = np.zeros((1, 2), np.int64)
        for linked in is_linked:
            pairs = (pairs[:, None] * linked.shape + np.argwhere(linked)).reshape(-1, 2)
        return pairs[np.lexsort(pairs.T[::-1])]

    def _multiply(self, rows: Any) -> Any:
        sizes = math.prod(self._output_item), math.prod(self._input_item)
        if self.implementation == 3:
            matrix = SparseTensor(self._connections, backend.identity(self.kernel), sizes)
            return backend.transpose(sparse_dense_matmul(matrix, rows, adjoint_b=True))
        mask = np.zeros(sizes, self.dtype)
        mask[tuple(self._connections.T)] = 1
        return backend.dot(rows, backend.reshape(self.kernel, sizes[::-1]) * mask.T)

    def call(self, inputs: Any) -> Any:
        if self.implementation == 1:
            x = backend.local_conv(inputs, self.kernel, self.kernel_size, self.strides, self._plane, self.data_format)
        else:
            x = backend.reshape(self._multiply(backend.batch_flatten(inputs)), [-1, *self._output_item])
        return self._activate(x if self.bias is None else backend.bias_add(x, self.bias, self.data_format))


class LocallyConnected1D(_LocallyConnected):
    """`Conv1D` with other weights at each position."""

    rank = 1

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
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
        implementation: int = 1,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


class LocallyConnected2D(_LocallyConnected):
    """`Conv2D` with other weights at each position."""

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = (1, 1),
        padding: str = "valid",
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
        implementation: int = 1,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())
