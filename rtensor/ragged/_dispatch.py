"""What each of TensorFlow's functions does with a ragged tensor."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from rtensor._engine.core.opdef import REGISTRY
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.ops import (
    activations,
    arithmetic,
    batch_rules,
    casts,
    clipping,
    constants,
    dependencies,
    elementary,
    gathering,
    joining,
    logic,
    partitions,
    reductions,
    segments,
    shapes,
    string_parts,
)
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.shape_rules import broadcast_shape
from rtensor.ragged import _joining, _reductions, choosing
from rtensor.ragged._elementwise import aligned, flat, map_flat_values
from rtensor.ragged.tensor import RaggedTensor, as_values

#: Elementwise ops whose records do not show it.
_ELEMENTWISE_OPS = frozenset({"CheckNumerics", "DecodeCompressed", "AsString", "StringJoin"})


def _broadcasting(function: Callable[..., Any], *operands: Any, **options: Any) -> RaggedTensor:
    model, values = aligned(operands)
    return model.with_flat_values(function(*values, **options))


def _elementwise_op(op_type: str, *arguments: Any, **attrs: Any) -> RaggedTensor:
    definition = REGISTRY[op_type]
    is_elementwise = definition.scalar or definition.shape is broadcast_shape or op_type in _ELEMENTWISE_OPS
    if not (is_elementwise or definition.batch is batch_rules.ELEMENTWISE):
        raise TypeError(f"{op_type} does not take a RaggedTensor. Use to_tensor() or tf.ragged.map_flat_values.")
    if definition.signature[0].is_list:
        return _broadcasting(lambda *values: apply(op_type, values, **attrs), *arguments[0])
    return _broadcasting(functools.partial(apply, op_type), *arguments, **attrs)


def _of_two(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, y: _broadcasting(function, x, y)


def _reduce_join(inputs: Any, axis: Any = None, keep_dims: Any = None, separator: str = "", **options: Any) -> Any:
    whole = functools.partial(string_parts.reduce_join, separator=separator)
    in_segments = functools.partial(string_parts.unsorted_segment_join, separator=separator)
    return _reductions.reducer(whole, in_segments)(inputs, axis, keep_dims=keep_dims, **options)


_OF_FLAT_VALUES: list[Callable[..., Any]] = [
    activations.log_sigmoid, casts.angle, casts.cast, casts.conj, casts.imag, casts.real, casts.saturate_cast,
    clipping.clip_by_value, constants.ones_like, constants.zeros_like, dependencies.identity, elementary.abs,
    elementary.round,
]  # fmt: skip
_OF_TWO: list[Callable[..., Any]] = [arithmetic.div, arithmetic.divide, arithmetic.truediv]
_IN_SEGMENTS: dict[Callable[..., Any], Callable[..., Any]] = {
    reductions.reduce_sum: gathering.unsorted_segment_sum,
    reductions.reduce_prod: segments.unsorted_segment_prod,
    reductions.reduce_min: segments.unsorted_segment_min,
    reductions.reduce_max: segments.unsorted_segment_max,
}
#: Each takes the arguments of its function by keyword, apart from `name`.
_FORMS: dict[Any, Callable[..., Any]] = {
    **{function: functools.partial(map_flat_values, function) for function in _OF_FLAT_VALUES},
    **{function: _of_two(function) for function in _OF_TWO},
    **{whole: _reductions.reducer(whole, part) for whole, part in _IN_SEGMENTS.items()},
    **{part: functools.partial(_reductions.by_segment, part) for part in _IN_SEGMENTS.values()},
    reductions.reduce_all: _reductions.reducer(
        reductions.reduce_all, _reductions.on_truths(segments.unsorted_segment_min)
    ),
    reductions.reduce_any: _reductions.reducer(
        reductions.reduce_any, _reductions.on_truths(segments.unsorted_segment_max)
    ),
    reductions.reduce_mean: _reductions.reduce_mean,
    segments.unsorted_segment_mean: _reductions.segment_mean,
    segments.unsorted_segment_sqrt_n: functools.partial(_reductions.segment_mean, by_root=True),
    string_parts.reduce_join: _reduce_join,
    casts.complex: lambda real, imag: _broadcasting(casts.complex, real, imag),
    gathering.batch_gather: choosing.batch_gather,
    gathering.gather: lambda validate_indices=None, **arguments: choosing.gather(**arguments),
    gathering.gather_nd: choosing.gather_nd,
    gathering.one_hot: lambda **arguments: _one_hot(**arguments),
    joining.concat: _joining.concat,
    joining.stack: _joining.stack,
    joining.tile: _joining.tile,
    logic.where: choosing.where,
    partitions.dynamic_partition: choosing.dynamic_partition,
    shapes.expand_dims: _joining.expand_dims,
    shapes.rank: lambda input: shapes.rank(flat(input)) + input.ragged_rank,
    shapes.size: lambda input, **options: shapes.size(flat(input), **options),
    shapes.squeeze: choosing.squeeze,
    RaggedTensor.__getitem__: lambda self, key: choosing.getitem(self, key),
}


def _one_hot(indices: Any, axis: int | None = None, **options: Any) -> Any:
    indices = as_values(indices)
    if axis is not None and 0 <= axis <= indices.ragged_rank:
        raise ValueError(f"The new axis must come after the {indices.ragged_rank} ragged ones, but is {axis}.")
    inner_axis = axis if axis is None or axis < 0 else axis - indices.ragged_rank
    return indices.with_flat_values(gathering.one_hot(flat(indices), axis=inner_axis, **options))


def handle(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """The result of a function, or of an op of this type, that has a ragged argument."""
    if isinstance(function, str):
        return _elementwise_op(function, *arguments, **keywords)
    given = inspect.signature(function).bind(*arguments, **keywords).arguments
    with name_scope(given.pop("name", None), f"Ragged{function.__name__.title().replace('_', '')}"):
        return _FORMS[function](**given)
