"""Nested structures of tensors, sparse tensors, `TensorArray`s and `IndexedSlices`, as the flat lists that ops take."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rtensor._engine.control.tensor_array import TensorArray
from rtensor._engine.core.nest import is_nested
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.ops.sparse_tensor import SparseTensor


def aligned(model: Any, other: Any, complaint: str, is_shallow: bool = False) -> list[Any]:
    """What `other` has in the place of each leaf of `model`. If `is_shallow`, that may be nested further."""
    if not is_nested(model) and (is_shallow or not is_nested(other)):
        return [other]
    if isinstance(model, Mapping) and isinstance(other, Mapping) and model.keys() == other.keys():
        pairs = [(model[key], other[key]) for key in sorted(model)]
    elif isinstance(model, list | tuple) and isinstance(other, list | tuple) and len(model) == len(other):
        pairs = list(zip(model, other, strict=True))
    else:
        raise ValueError(f"{complaint}: they do not have the same nested structure.\nFirst: {model}\nSecond: {other}")
    return [leaf for pair in pairs for leaf in aligned(*pair, complaint, is_shallow)]


def is_ragged(leaf: Any) -> bool:
    """Its class is the library's. Its parts are its flat values, and then its vectors of splits."""
    return hasattr(leaf, "_with_parts")


def is_composite(value: Any) -> bool:
    return isinstance(value, TensorArray | IndexedSlices | SparseTensor) or is_ragged(value)


def as_leaf(value: Any) -> Any:
    return value if is_composite(value) else convert(value)


def parts_of(leaf: Any) -> list[Tensor]:
    if isinstance(leaf, SparseTensor) or is_ragged(leaf):
        return list(leaf._parts)
    if isinstance(leaf, IndexedSlices):
        return [convert(x) for x in (leaf.values, leaf.indices, leaf.dense_shape) if x is not None]
    return [] if leaf is None else [leaf.flow if isinstance(leaf, TensorArray) else leaf]


def all_parts(leaves: Iterable[Any]) -> list[Tensor]:
    return [part for leaf in leaves for part in parts_of(leaf)]


def rebuilt(leaves: Sequence[Any], parts: Sequence[Tensor]) -> list[Any]:
    """Leaves like these, made of other tensors."""
    remaining = iter(parts)
    return [_rebuilt(leaf, remaining) for leaf in leaves]


def _rebuilt(leaf: Any, parts: Iterator[Tensor]) -> Any:
    if is_ragged(leaf):
        return leaf._with_parts([next(parts) for _ in leaf._parts])
    if isinstance(leaf, SparseTensor):
        return SparseTensor(next(parts), next(parts), next(parts))
    if isinstance(leaf, IndexedSlices):
        return IndexedSlices(next(parts), next(parts), None if leaf.dense_shape is None else next(parts))
    if isinstance(leaf, TensorArray):
        return leaf._with_flow(next(parts))
    return None if leaf is None else next(parts)


def kind_of(leaf: Any) -> str:
    """What must agree between two branches, and between a loop's iterations."""
    if is_ragged(leaf):
        return f"a RaggedTensor of {', '.join(x.dtype.base_dtype.name for x in parts_of(leaf))}"
    if isinstance(leaf, IndexedSlices):
        return f"IndexedSlices of {', '.join(x.dtype.base_dtype.name for x in parts_of(leaf))}"
    if isinstance(leaf, SparseTensor):
        return f"a SparseTensor of {leaf.dtype.base_dtype.name}"
    if isinstance(leaf, TensorArray):
        return f"a TensorArray of {leaf.dtype.name}"
    return "None" if leaf is None else str(leaf.dtype.base_dtype.name)
