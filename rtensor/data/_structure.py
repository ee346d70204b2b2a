"""What the elements of a dataset are like, and the way between an element and its flat list of tensors.

Tuples and dictionaries nest, and dictionaries go by sorted key. A list is a tensor.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rtensor._engine.core.dims import Dims, Size, are_compatible, loosen
from rtensor._engine.core.dtypes import DType, as_dtype
from rtensor._engine.core.nest import Nesting
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import TensorShape, as_dims
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.sparse_tensor import SparseTensor, SparseTensorValue
from rtensor._engine.runtime.resources import OPAQUE
from rtensor.data import _ragged_batches
from rtensor.data._sparse_batches import packed, unpacked
from rtensor.ragged.tensor import RaggedTensor, as_values
from rtensor.ragged.values import RaggedTensorValue


class Elements:
    """What `Dataset` and `Iterator` share: `element_spec` is a nest of `Spec`."""

    element_spec: Any

    @property
    def output_types(self) -> Any:
        return mapped(lambda spec: spec.dtype, self.element_spec)

    @property
    def output_shapes(self) -> Any:
        return mapped(lambda spec: spec.shape, self.element_spec)

    @property
    def output_classes(self) -> Any:
        return mapped(lambda spec: spec.value_type, self.element_spec)


class Nestable(Elements):
    """A dataset, which may itself be part of an element."""

    _variant_tensor: Tensor

    @classmethod
    def _of(cls, variant: Tensor, element_spec: Any) -> Any:
        dataset = object.__new__(cls)
        dataset._variant_tensor, dataset.element_spec = variant, element_spec
        return dataset


@dataclass(frozen=True)
class Spec:
    """One component of an element. Unless it is a dense tensor, it travels as one opaque object."""

    dtype: DType
    dims: Dims
    value_type: Any = Tensor
    element_spec: Any = None  # of a dataset
    ragged_rank: int = 0

    @property
    def shape(self) -> TensorShape:
        return TensorShape(self.dims)

    @property
    def carrier(self) -> tuple[DType, Dims]:
        return (self.dtype, self.dims) if self.value_type is Tensor else (OPAQUE, None)

    def batched(self, size: Size) -> Spec:
        if self.element_spec is not None:
            raise TypeError("Datasets cannot be batched. To join the windows of a dataset, use flat_map.")
        if self.value_type is RaggedTensor:
            return replace(self, dims=self.dims and (size, None, *self.dims[1:]), ragged_rank=self.ragged_rank + 1)
        return replace(self, dims=None if self.dims is None else (size, *self.dims))

    def unbatched(self) -> Spec:
        if self.dims == ():
            raise ValueError("Unbatching a tensor is only supported for rank >= 1, but a component is a scalar.")
        return replace(self, dims=self.dims and self.dims[1:], ragged_rank=max(self.ragged_rank - 1, 0))

    def value(self, carrier: Tensor) -> Any:
        if self.value_type is SparseTensor:
            return unpacked(carrier, self.dtype, self.dims)
        if self.value_type is RaggedTensor:
            return _ragged_batches.unpacked(carrier, self.dtype, self.dims, self.ragged_rank)
        return carrier if self.value_type is Tensor else self.value_type._of(carrier, self.element_spec)

    def __repr__(self) -> str:
        return f"{self.value_type.__name__}Spec(shape={self.shape}, dtype={self.dtype!r}, name=None)"


def _is_nest(item: Any) -> bool:
    return isinstance(item, tuple | Mapping) and not isinstance(item, SparseTensorValue)


_NESTING = Nesting(_is_nest)
flat, refilled, mapped = _NESTING.flatten, _NESTING.pack, _NESTING.map


def flat_up_to(nest: Any, deeper: Any) -> list[Any]:
    """The parts of `deeper` that lie where `nest` has leaves."""
    if not _is_nest(nest):
        return [deeper]
    if not _is_nest(deeper) or isinstance(nest, Mapping) != isinstance(deeper, Mapping):
        raise TypeError(f"Expected a {type(nest).__name__} of {len(nest)} parts, but got a {type(deeper).__name__}.")
    if len(nest) != len(deeper) or (isinstance(nest, Mapping) and nest.keys() != deeper.keys()):
        raise ValueError(f"The two structures differ: {nest!r} and {deeper!r}.")
    pairs = zip(_NESTING.children(nest), _NESTING.children(deeper), strict=True)
    return [leaf for pair in pairs for leaf in flat_up_to(*pair)]


def declared(types: Any, shapes: Any, classes: Any = None) -> Any:
    """The specs for nests of dtypes, shapes and classes, as users give them."""
    dtypes = flat(types)
    dims = [None] * len(dtypes) if shapes is None else map(as_dims, flat_up_to(types, shapes))
    kinds = [Tensor] * len(dtypes) if classes is None else flat_up_to(types, classes)
    return refilled(types, map(Spec, map(as_dtype, dtypes), dims, kinds))


def encoded(element: Any) -> tuple[Any, list[Tensor]]:
    """The specs of an element, and its carriers."""
    with name_scope("normalize_element"):
        pairs = [_encoded(leaf, f"component_{index}") for index, leaf in enumerate(flat(element))]
    return refilled(element, (spec for spec, _ in pairs)), [carrier for _, carrier in pairs]


def _encoded(leaf: Any, name: str) -> tuple[Spec, Tensor]:
    if isinstance(leaf, SparseTensor | SparseTensorValue):
        sparse = SparseTensor.from_value(leaf)
        return Spec(sparse.dtype, sparse._dims, SparseTensor), packed(sparse)
    if isinstance(leaf, RaggedTensor | RaggedTensorValue):
        rows = as_values(leaf)
        return Spec(rows.dtype, as_dims(rows.shape), RaggedTensor, None, rows.ragged_rank), _ragged_batches.packed(rows)
    if isinstance(leaf, Nestable):
        return Spec(OPAQUE, (), type(leaf), leaf.element_spec), leaf._variant_tensor
    tensor = convert(leaf, name=name)
    return Spec(tensor.dtype.base_dtype, tensor._dims), tensor


def decoded(specs: Any, carriers: Sequence[Tensor]) -> Any:
    return refilled(specs, map(Spec.value, flat(specs), carriers))


def carrier_attrs(specs: Any) -> dict[str, Any]:
    carriers = [spec.carrier for spec in flat(specs)]
    return {"output_types": tuple(x for x, _ in carriers), "output_shapes": tuple(dims for _, dims in carriers)}


def check_same(expected: Any, found: Any, with_shapes: bool) -> None:
    """Raise unless the elements of two datasets have one structure and the same dtypes."""
    for ours, theirs in zip(flat(expected), flat_up_to(expected, found), strict=True):
        if not isinstance(theirs, Spec) or (ours.dtype, ours.value_type) != (theirs.dtype, theirs.value_type):
            raise TypeError(f"Expected elements like {expected}, but got a dataset of {found}.")
        if with_shapes and not are_compatible(ours.dims, theirs.dims):
            raise TypeError(f"Expected shapes compatible with {expected}, but got a dataset of {found}.")


def covering(first: Any, *others: Any) -> Any:
    """The narrowest specs that the elements of all these fit. Only their shapes may differ."""
    for other in others:
        check_same(first, other, with_shapes=False)
        pairs = zip(flat(first), flat(other), strict=True)
        first = refilled(first, (replace(a, dims=loosen(a.dims, b.dims)) for a, b in pairs))
    return first


def get_output_types(dataset_or_iterator: Elements) -> Any:
    return dataset_or_iterator.output_types


def get_output_shapes(dataset_or_iterator: Elements) -> Any:
    return dataset_or_iterator.output_shapes


def get_output_classes(dataset_or_iterator: Elements) -> Any:
    return dataset_or_iterator.output_classes
