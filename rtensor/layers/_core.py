"""Dense, dropout and flattening layers."""

from __future__ import annotations

import math
from typing import Any

from rtensor._engine.core.dims import is_known
from rtensor._engine.core.dtypes import as_dtype
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, contractions, dependencies, products, shapes
from rtensor._engine.ops.bias import bias_add
from rtensor._engine.ops.build import convert
from rtensor.layers._base import Layer
from rtensor.layers.arguments import ZEROS, as_activation, as_data_format
from rtensor.layers.flags import choose
from rtensor.layers.input_spec import InputSpec, known_size
from rtensor.nn import dropout


class Weighted(Layer):
    """A layer whose arguments say how to make its variables: `kernel_initializer`, `bias_constraint` and so on."""

    use_bias: Any
    activation: Any

    def _configure(self, arguments: dict[str, Any]) -> None:
        """Do the work of a constructor, given its `locals()`. Each argument becomes an attribute."""
        general = {key: arguments[key] for key in ("trainable", "name", "activity_regularizer")}
        Layer.__init__(self, **general, **arguments["kwargs"])
        vars(self).update({key: arguments[key] for key in arguments.keys() - {"self", "kwargs", *general}})
        self.activation = as_activation(self.activation)

    def _add(self, name: str, shape: tuple[int, ...]) -> Any:
        prefix = name.partition("_")[0]
        recipe = {key: getattr(self, f"{prefix}_{key}") for key in ("initializer", "regularizer", "constraint")}
        return self.add_weight(name, shape=shape, dtype=self.dtype, trainable=True, **recipe)

    def _add_bias(self, size: int) -> None:
        self.bias = self._add("bias", (size,)) if self.use_bias else None
        self.built = True

    def _activate(self, x: Tensor) -> Any:
        return x if self.activation is None else self.activation(x)


class Dense(Weighted):
    """`activation(inputs @ kernel + bias)`, along the last axis."""

    def __init__(
        self,
        units: int,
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
        self.units, self.input_spec = int(units), InputSpec(min_ndim=2)

    def build(self, input_shape: Any) -> None:
        if not ((dtype := as_dtype(self.dtype or "float32")).is_floating or dtype.is_complex):
            raise TypeError(f"Layer {self.name} needs inputs of a float type, not {dtype.name}. Use tf.cast.")
        size = known_size(input_shape, -1, self.name)
        self.input_spec = InputSpec(min_ndim=2, axes={-1: size})
        self.kernel = self._add("kernel", (size, self.units))
        self._add_bias(self.units)

    def call(self, inputs: Any) -> Any:  # type: ignore[override]
        if (rank := len(inputs.shape)) == 2:
            outputs = products.matmul(casts.cast(inputs, self.kernel.dtype), self.kernel)
        else:
            outputs = contractions.tensordot(inputs, self.kernel, [[rank - 1], [0]])
            outputs.set_shape(self.compute_output_shape(inputs.shape))
        return self._activate(outputs if self.bias is None else bias_add(outputs, self.bias))

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return TensorShape([*TensorShape(input_shape).as_list()[:-1], self.units])


class Dropout(Layer):
    """In training, `tf.nn.dropout` of a share `rate` of the inputs. Otherwise, the inputs."""

    def __init__(
        self, rate: Any = 0.5, noise_shape: Any = None, seed: int | None = None, name: str | None = None, **kwargs: Any
    ) -> None:
        super().__init__(name=name, **kwargs)
        self.rate, self.noise_shape, self.seed = rate, noise_shape, seed

    def call(self, inputs: Any, training: Any = False) -> Any:  # type: ignore[override]
        return choose(training, lambda: self._drop(inputs), lambda: dependencies.identity(inputs))

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return TensorShape(input_shape)

    def _drop(self, inputs: Tensor) -> Tensor:
        mask = self.noise_shape
        if isinstance(mask, list | tuple):
            sizes = shapes.shape(inputs)
            mask = convert([sizes[axis] if size is None else size for axis, size in enumerate(mask)])
        return dropout(inputs, noise_shape=mask, seed=self.seed, rate=self.rate)


class Flatten(Layer):
    """A row for each item of the batch, in which the channels vary fastest."""

    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.data_format, self.input_spec = as_data_format(data_format), InputSpec(min_ndim=1)

    def call(self, inputs: Any) -> Tensor:  # type: ignore[override]
        batch, *item = inputs.shape.as_list()
        if self.data_format == "channels_first" and item:
            inputs = shapes.transpose(inputs, [0, *range(2, len(item) + 1), 1])
        size = math.prod(item) if is_known(tuple(item)) else -1  # -1 would fail on an empty batch
        outputs = shapes.reshape(inputs, (batch or shapes.shape(inputs)[0], size))
        outputs.set_shape([batch, None])
        return outputs

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        batch, *item = TensorShape(input_shape).as_list()
        return TensorShape([batch, TensorShape(item).num_elements()])
