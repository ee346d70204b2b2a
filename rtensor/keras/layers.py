"""`tf.keras.layers`: a few layers, to call on tensors. They compute what those of `tf.layers` do."""

from __future__ import annotations

import functools
import inspect
from typing import Any

from rtensor import layers
from rtensor._engine.core import dtypes
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.ops import activations, casts
from rtensor._engine.ops.build import convert
from rtensor.keras.engine.layer import Layer
from rtensor.layers.arguments import as_activation
from rtensor.layers.input_spec import InputSpec
from rtensor.nn import embedding_lookup

__all__ = [
    "Activation", "AveragePooling2D", "Conv1D", "Conv2D", "Dense", "Dropout", "Embedding", "Flatten", "InputSpec",
    "Lambda", "Layer", "LeakyReLU", "MaxPool2D", "MaxPooling2D",
]  # fmt: skip


class _KerasStyle(Layer):
    """Undoes what `tf.layers.Layer` adds."""

    _is_legacy_layer, _tracks_attributes = False, True
    _init_set_name, _name_scope, __call__ = Layer._init_set_name, Layer._name_scope, Layer.__call__
    add_weight, add_loss, add_update = Layer.add_weight, Layer.add_loss, Layer.add_update


class Dense(_KerasStyle, layers.Dense):
    """`activation(inputs @ kernel + bias)`, along the last axis."""


class Conv1D(_KerasStyle, layers.Conv1D):
    """A convolution over sequences, a bias and an activation."""


class Conv2D(_KerasStyle, layers.Conv2D):
    """A convolution over images, a bias and an activation."""


class Dropout(_KerasStyle, layers.Dropout):
    """Drops a share `rate` of the inputs, if it is called with `training=True`."""


class Flatten(_KerasStyle, layers.Flatten):
    """A row for each item of the batch."""


class _Pooling(_KerasStyle):
    def __init__(
        self,
        pool_size: Any = (2, 2),
        strides: Any = None,
        padding: str = "valid",
        data_format: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(pool_size, strides or pool_size, padding, data_format, **kwargs)  # type: ignore[call-arg]


class MaxPooling2D(_Pooling, layers.MaxPooling2D):
    """The largest value of each window of a batch of images. By default, the windows lie side by side."""


class AveragePooling2D(_Pooling, layers.AveragePooling2D):
    """The mean of each window of a batch of images. By default, the windows lie side by side."""


MaxPool2D = MaxPooling2D


class Activation(Layer):
    """A function, or the name of one."""

    def __init__(self, activation: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.activation = as_activation(activation or "linear")

    def call(self, inputs: Any) -> Any:  # type: ignore[override]
        return self.activation(inputs)


class Lambda(Layer):
    """A function of the inputs and of the keywords in `arguments`. `output_shape` is only a hint."""

    def __init__(
        self, function: Any, output_shape: Any = None, mask: Any = None, arguments: Any = None, **kwargs: Any
    ) -> None:
        reject_unsupported("Lambda", mask=mask)
        super().__init__(**kwargs)
        self.function, self.arguments = function, arguments or {}

    def call(self, inputs: Any, mask: Any = None, training: Any = None) -> Any:  # type: ignore[override]
        taken = inspect.signature(self.function).parameters
        given = {name: value for name, value in (("mask", mask), ("training", training)) if name in taken}
        return self.function(inputs, **self.arguments | given)


class LeakyReLU(Activation):
    """The inputs, times `alpha` where they are negative."""

    def __init__(self, alpha: float = 0.3, **kwargs: Any) -> None:
        super().__init__(functools.partial(activations.leaky_relu, alpha=alpha), **kwargs)


class Embedding(Layer):
    """The row of a learnt table for each id."""

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        embeddings_initializer: Any = "uniform",
        embeddings_regularizer: Any = None,
        activity_regularizer: Any = None,
        embeddings_constraint: Any = None,
        mask_zero: bool = False,
        input_length: int | None = None,
        **kwargs: Any,
    ) -> None:
        reject_unsupported("Embedding", mask_zero=mask_zero)
        super().__init__(**{"dtype": dtypes.float32, **kwargs}, activity_regularizer=activity_regularizer)
        self.input_dim, self.output_dim = input_dim, output_dim
        self._recipe = {
            "initializer": embeddings_initializer,
            "regularizer": embeddings_regularizer,
            "constraint": embeddings_constraint,
        }

    def build(self, input_shape: Any) -> None:
        self.embeddings = self.add_weight(name="embeddings", shape=(self.input_dim, self.output_dim), **self._recipe)

    def call(self, inputs: Any) -> Any:  # type: ignore[override]
        ids = convert(inputs)
        return embedding_lookup(self.embeddings, ids if ids.dtype.is_integer else casts.cast(ids, dtypes.int32))


declare_names(__name__)
