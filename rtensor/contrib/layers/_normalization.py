"""Normalising over the batch, over a layer, or over the positions of one image."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rtensor import layers
from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import GraphKeys, add_to_collections, control_dependencies
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.ops.normalization import batch_normalization, moments
from rtensor._engine.variables.scopes import VariableScope, variable_scope
from rtensor.contrib.framework import add_arg_scope
from rtensor.contrib.layers._common import channel_order, collect_variables, finish, model_scope, new_variable
from rtensor.keras.layers.normalization import fused_by_flag
from rtensor.layers.arguments import ONES, ZEROS
from rtensor.layers.flags import choose, known_flag
from rtensor.layers.input_spec import known_size
from rtensor.nn import weighted_moments
from rtensor.train.moving_averages import assign_moving_average

_INITIALIZERS = {"beta": ZEROS, "gamma": ONES, "moving_mean": ZEROS, "moving_variance": ONES}


def _recipe(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    initializers, regularizers = given.get("param_initializers") or {}, given.get("param_regularizers") or {}
    recipe = {"initializer": initializers.get(name, _INITIALIZERS[name])}
    return recipe if name.startswith("moving") else recipe | {"regularizer": regularizers.get(name)}


def _offset_and_scale(shape: Any, dtype: Any, given: Mapping[str, Any], needs_both: bool = False) -> list[Any]:
    def make(name: str, is_learnt: bool, neutral: float) -> Any:
        if is_learnt:
            return new_variable(name, shape, dtype, given, **_recipe(name, given))
        return constants.constant(neutral, dtype, shape) if needs_both else None

    return [make("beta", given["center"], 0.0), make("gamma", given["scale"], 1.0)]


def _new_averages(size: int, dtype: Any, scope: VariableScope, given: Mapping[str, Any]) -> list[Any]:
    with variable_scope(scope) as opened, opened._unpartitioned():
        names = ("moving_mean", "moving_variance")
        return [new_variable(name, [size], dtype, given, trainable=False, **_recipe(name, given)) for name in names]


def _keep_averages(averages: list[Any], found: Any, results: Any, otherwise: Any, given: Mapping[str, Any]) -> Any:
    """Make the updates. If no collection is to hold them, `results` wait for them, and give way to `otherwise`."""

    def updates() -> list[Tensor]:
        return [
            assign_moving_average(averages[0], found[0], given["decay"], given["zero_debias_moving_mean"]),
            assign_moving_average(averages[1], found[1], given["decay"], False),
        ]

    def after_updates() -> list[Tensor]:
        with control_dependencies(updates()):
            return list(map(identity, results))

    if given["updates_collections"] is None:
        chosen = choose(given["is_training"], after_updates, lambda: otherwise)
        return chosen if isinstance(chosen, list) else [chosen]
    for update in choose(given["is_training"], updates, lambda: averages):
        add_to_collections(given["updates_collections"], update)
    return results


def _fused(x: Tensor, axis: int, scope: VariableScope, given: Mapping[str, Any]) -> Any:
    size, is_flat = known_size(x.shape, axis, scope.name), x.shape.ndims == 2
    images = shapes.reshape(x, [-1, size, 1, 1] if axis == 1 else [-1, 1, 1, size]) if is_flat else x
    dtype = dtypes.float64 if x.dtype is dtypes.float64 else dtypes.float32
    offset, scale = _offset_and_scale([size], dtype, given, needs_both=True)
    averages, attrs = _new_averages(size, dtype, scope, given), {key: given[key] for key in ("epsilon", "data_format")}
    outputs, *found = fused_by_flag(images, scale, offset, averages, given["is_training"], **attrs)
    if known_flag(given["is_training"]) is not False:
        [outputs] = _keep_averages(averages, found, [outputs], [outputs], given)
    return shapes.reshape(outputs, shapes.shape(x)) if is_flat else outputs


def _unfused(x: Tensor, axis: int, scope: VariableScope, given: Mapping[str, Any]) -> Tensor:
    size, rank, flag = known_size(x.shape, axis, scope.name), len(x.shape), given["is_training"]
    offset, scale = _offset_and_scale([size], x.dtype, given)
    used = averages = _new_averages(size, x.dtype, scope, given)
    if known_flag(flag) is not False:
        others, weights = [other for other in range(rank) if other != axis % rank], given["batch_weights"]
        if weights is None:
            found = moments(x, others)
        else:
            found = weighted_moments(x, others, shapes.reshape(weights, [-1, *[1] * (rank - 1)]))
        used = _keep_averages(averages, found, found, averages, given)
        if given["updates_collections"] is not None:
            used = choose(flag, lambda: list(found), lambda: averages)
    mean, variance, offset, scale = (_along(axis, rank, each) for each in (*used, offset, scale))
    return batch_normalization(x, mean, variance, offset, scale, given["epsilon"])


def _along(axis: int, rank: int, vector: Any) -> Any:
    """In a shape that broadcasts along the second axis or the last."""
    return vector if axis == -1 or vector is None else shapes.reshape(vector, [1, -1, *[1] * (rank - 2)])


def _by_layer(x: Tensor, axis: int, scope: VariableScope, given: Mapping[str, Any]) -> Any:
    options = {f"{name}_{key}": value for name in _INITIALIZERS for key, value in _recipe(name, given).items()}
    options |= {key: given[key] for key in ("epsilon", "center", "scale", "trainable", "fused", "adjustment")}
    options |= {
        "renorm": given["renorm"],
        "renorm_clipping": given["renorm_clipping"],
        "renorm_momentum": given["renorm_decay"],
    }
    layer = layers.BatchNormalization(
        axis, given["decay"], name=scope.name, _scope=scope, _reuse=given["reuse"], **options
    )
    outputs = layer(x, training=given["is_training"])
    for name in _INITIALIZERS:
        collect_variables(given, name, getattr(layer, name))
    return outputs


@add_arg_scope
def batch_norm(
    inputs: Any,
    decay: Any = 0.999,
    center: bool = True,
    scale: bool = False,
    epsilon: float = 0.001,
    activation_fn: Any = None,
    param_initializers: Any = None,
    param_regularizers: Any = None,
    updates_collections: Any = GraphKeys.UPDATE_OPS,
    is_training: Any = True,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    batch_weights: Any = None,
    fused: bool | None = None,
    data_format: str = "NHWC",
    zero_debias_moving_mean: bool = False,
    scope: Any = None,
    renorm: bool = False,
    renorm_clipping: Any = None,
    renorm_decay: float = 0.99,
    adjustment: Any = None,
) -> Any:
    """Normalise each channel: in training by the batch's moments, otherwise by their moving averages.

    The ops that move the averages join `updates_collections`. If that is `None`, they run with the outputs.
    """
    given = dict(locals())
    x, axis = convert(inputs), 1 if channel_order(data_format) == "channels_first" else -1
    is_usual = updates_collections == GraphKeys.UPDATE_OPS and not zero_debias_moving_mean and batch_weights is None
    if (renorm or adjustment) and not is_usual:
        raise ValueError(
            "renorm and adjustment exclude batch_weights, updates_collections and zero_debias_moving_mean."
        )
    may_fuse = fused is not False and batch_weights is None and not (renorm or adjustment)
    # The three ways differ in the order of their variables, and in whether the moving variance is unbiased.
    if may_fuse and x.shape.ndims in ((2,) if is_usual else (2, 4)):
        normalize, block = _fused, variable_scope(scope, "BatchNorm", [x], reuse=reuse)
    else:
        normalize, block = _by_layer if is_usual else _unfused, model_scope("BatchNorm", given, renames=False)
    with block as own:
        return finish(normalize(x, axis, own, given), own, given)


@add_arg_scope
def layer_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    activation_fn: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    begin_norm_axis: int = 1,
    begin_params_axis: int = -1,
    scope: Any = None,
) -> Any:
    """Normalise over the axes from `begin_norm_axis` on. The variables span those from `begin_params_axis` on."""
    given = dict(locals())
    with variable_scope(scope, "LayerNorm", [inputs], reuse=reuse) as own:
        x = convert(inputs)
        if max(begin_norm_axis, begin_params_axis) >= (rank := len(x.shape)):
            raise ValueError(
                f"layer_norm got the axes {begin_norm_axis} and {begin_params_axis} for the shape {x.shape}."
            )
        offset, factor = _offset_and_scale(x.shape[begin_params_axis:], x.dtype, given)
        mean, variance = moments(x, list(range(rank)[begin_norm_axis:]), keep_dims=True)
        epsilon = 1e-3 if x.dtype is dtypes.float16 else 1e-12
        return finish(batch_normalization(x, mean, variance, offset, factor, epsilon), own, given)


@add_arg_scope
def instance_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    epsilon: float = 1e-6,
    activation_fn: Any = None,
    param_initializers: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
    scope: Any = None,
) -> Any:
    """Normalise each channel of each image by itself."""
    given = dict(locals())
    x, axis = convert(inputs), 1 if channel_order(data_format) == "channels_first" else -1
    with variable_scope(scope, "InstanceNorm", [x], reuse=reuse) as own:
        rank, vectors = len(x.shape), _offset_and_scale([known_size(x.shape, axis, own.name)], x.dtype, given)
        offset, factor = (_along(axis, rank, vector) for vector in vectors)
        mean, variance = moments(x, [other for other in range(1, rank) if other != axis % rank], keep_dims=True)
        return finish(batch_normalization(x, mean, variance, offset, factor, epsilon, "instancenorm"), own, given)
