"""Dense layers, embeddings and masking."""

from __future__ import annotations

from typing import Any

from rtensor import nn
from rtensor._engine.core.dtypes import as_dtype
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.values import as_int
from rtensor._engine.ops import casts, contractions, products
from rtensor._engine.ops.build import convert
from rtensor.keras import backend, regularizers
from rtensor.keras.layers._base import Biased, Configured, Elementwise, sizes_in
from rtensor.layers.input_spec import InputSpec, known_size


class Dense(Biased):
    """`activation(inputs @ kernel + bias)`, along the last axis."""

    supports_masking = True

    def __init__(
        self,
        units: int,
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

    def _set_up(self) -> None:
        self.units: int = int(self.units)
        self.input_spec = InputSpec(min_ndim=2)

    def build(self, input_shape: Any) -> None:
        if not ((dtype := as_dtype(self.dtype or backend.floatx())).is_floating or dtype.is_complex):
            raise TypeError(f"Layer {self.name} needs inputs of a float type, not {dtype.name}. Use tf.cast.")
        size = known_size(input_shape, -1, self.name)
        self.input_spec = InputSpec(min_ndim=2, axes={-1: size})
        self.kernel = self._add("kernel", (size, self.units))
        self._add_bias(self.units)

    def call(self, inputs: Any) -> Any:
        if (rank := len(inputs.shape)) == 2:
            product = backend.dot if backend.is_sparse(inputs) else products.matmul
            outputs = product(casts.cast(inputs, self.dtype), self.kernel)
        else:
            outputs = contractions.tensordot(inputs, self.kernel, [[rank - 1], [0]])
            outputs.set_shape([*sizes_in(inputs.shape)[:-1], self.units])
        return self._activate(outputs if self.bias is None else nn.bias_add(outputs, self.bias))

    def compute_output_shape(self, input_shape: Any) -> Any:
        return TensorShape([*sizes_in(input_shape)[:-1], self.units])


class Embedding(Configured):
    """The row of a learnt table for each id. With `mask_zero`, later layers skip the places whose id is 0."""

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        embeddings_initializer: Any = "uniform",
        embeddings_regularizer: Any = None,
        activity_regularizer: Any = None,
        embeddings_constraint: Any = None,
        mask_zero: bool = False,
        input_length: Any = None,
        **kwargs: Any,
    ) -> None:
        kwargs.setdefault("input_shape", input_length if isinstance(input_length, list | tuple) else (input_length,))
        kwargs |= {"dtype": kwargs.get("dtype") or backend.floatx(), "autocast": False}
        self._configure(locals())
        self.supports_masking = mask_zero

    def build(self, input_shape: Any) -> None:
        # In the configs of Keras 2.0, the dtype is that of the ids.
        dtype = backend.floatx() if as_dtype(self.dtype).is_integer else self.dtype
        self.embeddings = self._add("embeddings", map(as_int, (self.input_dim, self.output_dim)), dtype=dtype)
        self.built = True

    def call(self, inputs: Any) -> Any:
        ids = convert(inputs)
        is_index = ids.dtype.base_dtype.name in ("int32", "int64")
        return nn.embedding_lookup(self.embeddings, ids if is_index else casts.cast(ids, "int32"))

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return backend.not_equal(inputs, 0) if self.mask_zero else None

    def compute_output_shape(self, input_shape: Any) -> Any:
        shape = TensorShape(input_shape)
        if self.input_length is not None:
            declared = TensorShape([None]).concatenate(TensorShape(self.input_length))
            if not shape.is_compatible_with(declared):
                raise ValueError(f"Layer {self.name} has the input_length {self.input_length}, but got {shape}.")
            shape = shape.merge_with(declared)
        return shape.concatenate([self.output_dim])


class Masking(Elementwise):
    """Makes later layers skip the time steps whose features all equal `mask_value`, and sets those to 0."""

    _compute_output_and_mask_jointly = True

    def __init__(self, mask_value: Any = 0.0, **kwargs: Any) -> None:
        self._configure(locals())

    def call(self, inputs: Any) -> Any:
        is_used = backend.any(backend.not_equal(inputs, self.mask_value), -1, keepdims=True)
        outputs = inputs * casts.cast(is_used, inputs.dtype)
        outputs._keras_mask = backend.squeeze(is_used, -1)
        return outputs

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return backend.any(backend.not_equal(inputs, self.mask_value), -1)


class ActivityRegularization(Elementwise):
    """Passes its inputs on, and adds a penalty on them to the loss."""

    def __init__(self, l1: Any = 0.0, l2: Any = 0.0, **kwargs: Any) -> None:
        self._configure(locals())
        self.activity_regularizer = regularizers.L1L2(l1, l2)
