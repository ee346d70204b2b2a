"""Layers without variables, and the functions that chain layers."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from rtensor import layers
from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int
from rtensor._engine.ops import casts, elementary, gathering, reductions, shapes
from rtensor._engine.ops import softmax as _softmax
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.elementwise import documented
from rtensor._engine.variables.scopes import variable_scope
from rtensor.contrib.framework import add_arg_scope
from rtensor.contrib.layers._common import channel_order
from rtensor.contrib.layers.utils import collect_named_outputs, last_dimension


def _pooling(kind: Any, name: str, label: str, layout: str = "NHWC") -> Callable[..., Any]:
    def pool(
        inputs: Any,
        kernel_size: Any,
        stride: Any = 2,
        padding: str = "VALID",
        data_format: str = layout,
        outputs_collections: Any = None,
        scope: str | None = None,
    ) -> Any:
        with name_scope(scope, label, [inputs]) as own:
            x = convert(inputs)
            outputs = kind(kernel_size, stride, padding, channel_order(data_format), _scope=own)(x)
            return collect_named_outputs(outputs_collections, own, outputs)

    return add_arg_scope(documented(pool, name, kind.__doc__))


avg_pool2d = _pooling(layers.AveragePooling2D, "avg_pool2d", "AvgPool2D")
max_pool2d = _pooling(layers.MaxPooling2D, "max_pool2d", "MaxPool2D")
avg_pool3d = _pooling(layers.AveragePooling3D, "avg_pool3d", "AvgPool3D", "NDHWC")
max_pool3d = _pooling(layers.MaxPooling3D, "max_pool3d", "MaxPool3D", "NDHWC")


@add_arg_scope
def dropout(
    inputs: Any,
    keep_prob: Any = 0.5,
    noise_shape: Any = None,
    is_training: Any = True,
    outputs_collections: Any = None,
    scope: Any = None,
    seed: int | None = None,
) -> Any:
    """In training, `tf.nn.dropout`. Otherwise, the inputs."""
    with variable_scope(scope, "Dropout", [inputs]) as own:
        x = convert(inputs)
        outputs = layers.Dropout(1 - keep_prob, noise_shape, seed, own.name, _scope=own)(x, training=is_training)
        return collect_named_outputs(outputs_collections, own.name, outputs)


@add_arg_scope
def flatten(inputs: Any, outputs_collections: Any = None, scope: str | None = None) -> Any:
    """A row for each item of the batch."""
    with name_scope(scope, "Flatten", [inputs]) as own:
        return collect_named_outputs(outputs_collections, own, layers.flatten(convert(inputs)))


@add_arg_scope
def one_hot_encoding(
    labels: Any,
    num_classes: int,
    on_value: Any = 1.0,
    off_value: Any = 0.0,
    outputs_collections: Any = None,
    scope: str | None = None,
) -> Any:
    """`tf.one_hot`."""
    with name_scope(scope, "OneHotEncoding", [labels, num_classes]) as own:
        ids = convert(labels)
        ids = casts.to_int64(ids) if ids.dtype is dtypes.int32 else ids
        return collect_named_outputs(outputs_collections, own, gathering.one_hot(ids, num_classes, on_value, off_value))


@add_arg_scope
def softmax(logits: Any, scope: Any = None) -> Tensor:
    """`tf.nn.softmax` over the last axis."""
    with variable_scope(scope, "softmax", [logits]):
        rows = _softmax.softmax(shapes.reshape(logits, [-1, last_dimension(logits.shape, 2)]))
        outputs = shapes.reshape(rows, shapes.shape(logits))
        outputs.set_shape(logits.shape)
        return outputs


@add_arg_scope
def unit_norm(inputs: Any, dim: int, epsilon: float = 1e-7, scope: Any = None) -> Any:
    """Scale to a length of 1 along the axis `dim`."""
    with variable_scope(scope, "UnitNorm", [inputs]):
        return inputs / elementary.sqrt(epsilon + reductions.reduce_sum(elementary.square(inputs), dim, True))


@add_arg_scope
def maxout(inputs: Any, num_units: int, axis: int = -1, scope: Any = None) -> Tensor:
    """Reduce `axis` to `num_units` maxima."""
    with variable_scope(scope, "MaxOut", [inputs]):
        x = convert(inputs)
        sizes: list[Any] = x.shape.as_list()
        if sizes[axis] is None or sizes[axis] % num_units:
            raise ValueError(f"maxout cannot divide axis {axis} of the shape {x.shape} into {num_units} groups.")
        sizes[axis], group = num_units, sizes[axis] // num_units
        sizes = [shapes.shape(x)[index] if size is None else size for index, size in enumerate(sizes)]
        return reductions.reduce_max(shapes.reshape(x, [*sizes, group]), -1)


def _chain(label: str, inputs: Any, layer: Any, calls: Iterable[Any], scope: Any = None, **kwargs: Any) -> Any:
    with variable_scope(scope, label, [inputs]):
        outputs, stem = convert(inputs), scope or getattr(getattr(layer, "func", layer), "__name__", label.lower())
        for number, arguments in enumerate(calls, 1):
            outputs = layer(outputs, *arguments, scope=f"{stem}_{number}", **kwargs)
        return outputs


def repeat(inputs: Any, repetitions: int, layer: Any, *args: Any, **kwargs: Any) -> Any:
    """Apply a layer several times over, with new variables each time."""
    return _chain("Repeat", inputs, layer, [args] * as_int(repetitions), **kwargs)


def stack(inputs: Any, layer: Any, stack_args: Any, **kwargs: Any) -> Any:
    """Apply a layer once for each item of `stack_args`, which is an argument or a list of them."""
    if not isinstance(stack_args, list | tuple):
        raise ValueError(f"stack_args must be a list or a tuple, not {stack_args!r}.")
    return _chain("Stack", inputs, layer, (x if isinstance(x, list | tuple) else [x] for x in stack_args), **kwargs)
