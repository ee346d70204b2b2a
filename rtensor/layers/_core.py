"""Keras's dense, dropout, flattening and normalising layers, in the manner of `tf.layers`."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

from rtensor.keras import layers
from rtensor.layers._base import Layer
from rtensor.layers.arguments import ONES, ZEROS


class Dense(layers.Dense, Layer):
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


class Dropout(layers.Dropout, Layer):
    """In training, `tf.nn.dropout` of a share `rate` of the inputs. Otherwise, the inputs."""

    def __init__(
        self, rate: Any = 0.5, noise_shape: Any = None, seed: int | None = None, name: str | None = None, **kwargs: Any
    ) -> None:
        self._configure(locals())

    def call(self, inputs: Any, training: Any = False) -> Any:
        return super().call(inputs, training)


class Flatten(layers.Flatten, Layer):
    """A row for each item of the batch, in which the channels vary fastest."""


class BatchNormalization(layers.BatchNormalization, Layer):
    """Normalises over all axes but `axis`: in training by the batch's moments, otherwise by their moving averages.

    The averages move only when the ops in `tf.GraphKeys.UPDATE_OPS` run.
    """

    def __init__(
        self,
        axis: Any = -1,
        momentum: Any = 0.99,
        epsilon: float = 0.001,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = ZEROS,
        gamma_initializer: Any = ONES,
        moving_mean_initializer: Any = ZEROS,
        moving_variance_initializer: Any = ONES,
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        renorm: bool = False,
        renorm_clipping: Any = None,
        renorm_momentum: float = 0.99,
        fused: bool | None = None,
        trainable: bool = True,
        virtual_batch_size: int | None = None,
        adjustment: Any = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def _add_average(self, **options: Any) -> Any:
        with self._scope._unpartitioned() if self._scope else nullcontext():
            return super()._add_average(**options)

    def call(self, inputs: Any, training: Any = False) -> Any:
        return super().call(inputs, training)
