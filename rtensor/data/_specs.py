"""The `TypeSpec` of each class of values, and the way between those and the specs that datasets keep."""

from __future__ import annotations

from typing import Any

from rtensor._engine.control.tensor_array import TensorArray
from rtensor._engine.core import dtypes
from rtensor._engine.core.dtypes import as_dtype
from rtensor._engine.core.shape import TensorShape, as_dims
from rtensor._engine.core.specs import TensorSpec, TypeSpec
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor._engine.runtime.resources import OPAQUE
from rtensor.data._structure import Elements, Spec, mapped
from rtensor.data.dataset import Dataset
from rtensor.ragged.tensor import RaggedTensor, RaggedTensorSpec


class SparseTensorSpec(TypeSpec):
    """The dense shape and the dtype of sparse tensors."""

    value_type = SparseTensor

    def __init__(self, shape: Any = None, dtype: Any = dtypes.float32) -> None:
        self.shape, self.dtype = TensorShape(shape), as_dtype(dtype)

    @classmethod
    def from_value(cls, value: Any) -> SparseTensorSpec:
        return cls(value.shape if isinstance(value, SparseTensor) else value.dense_shape, value.values.dtype)

    def _serialize(self) -> tuple[Any, ...]:
        return self.shape, self.dtype


class IndexedSlicesSpec(TypeSpec):
    """The shapes and dtypes of the parts of `IndexedSlices`."""

    value_type = IndexedSlices

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        indices_dtype: Any = dtypes.int64,
        dense_shape_dtype: Any = None,
        indices_shape: Any = None,
    ) -> None:
        types = as_dtype(dtype), as_dtype(indices_dtype), dense_shape_dtype and as_dtype(dense_shape_dtype)
        self._parts = TensorShape(shape), *types, TensorShape(indices_shape).with_rank(1)

    @classmethod
    def from_value(cls, value: Any) -> IndexedSlicesSpec:
        shape, whole = TensorShape([None]).concatenate(value.values.shape[1:]), value.dense_shape
        if whole is not None:
            shape = shape.merge_with(whole._static.entries())
        return cls(shape, value.dtype, value.indices.dtype, getattr(whole, "dtype", None), value.indices.shape)

    def _serialize(self) -> tuple[Any, ...]:
        return self._parts


class TensorArraySpec(TypeSpec):
    """The shape and the dtype of a `TensorArray`'s elements, and whether it grows."""

    value_type = TensorArray

    def __init__(
        self,
        element_shape: Any = None,
        dtype: Any = dtypes.float32,
        dynamic_size: bool = False,
        infer_shape: bool = True,
    ) -> None:
        self._parts = TensorShape(element_shape), as_dtype(dtype), dynamic_size, infer_shape

    @staticmethod
    def from_value(value: Any) -> TensorArraySpec:
        return TensorArraySpec(value.element_shape, value.dtype, value.dynamic_size)

    def is_compatible_with(self, other: Any) -> bool:
        other = other if isinstance(other, TypeSpec) else self.from_value(other)
        return isinstance(other, TensorArraySpec) and super().is_compatible_with(
            type(self)(*other._parts[:3], self._parts[3])
        )

    def _serialize(self) -> tuple[Any, ...]:
        return self._parts


class DatasetSpec(TypeSpec):
    """The specs of a dataset's elements."""

    value_type = Dataset

    def __init__(self, element_spec: Any, dataset_shape: Any = ()) -> None:
        self._element_spec, self._shape = element_spec, TensorShape(dataset_shape)

    @staticmethod
    def from_value(value: Any) -> DatasetSpec:
        return DatasetSpec(get_structure(value))

    def _serialize(self) -> tuple[Any, ...]:
        return self._element_spec, self._shape


def _type_spec(spec: Spec) -> TypeSpec:
    if spec.value_type is RaggedTensor:
        return RaggedTensorSpec(spec.dims, spec.dtype, spec.ragged_rank)
    if spec.element_spec is not None:
        return DatasetSpec(type_specs(spec.element_spec))
    return (TensorSpec if spec.value_type is Tensor else SparseTensorSpec)(spec.dims, spec.dtype)


def _component_spec(spec: Any) -> Spec:
    if isinstance(spec, DatasetSpec):
        return Spec(OPAQUE, (), Dataset, component_specs(spec._element_spec))
    if isinstance(spec, RaggedTensorSpec):
        return Spec(spec._dtype, as_dims(spec._shape), RaggedTensor, ragged_rank=spec._ragged_rank)
    return spec if isinstance(spec, Spec) else Spec(spec.dtype, as_dims(spec.shape), spec.value_type)


def type_specs(specs: Any) -> Any:
    return mapped(_type_spec, specs)


def component_specs(structure: Any) -> Any:
    return mapped(_component_spec, structure)


def get_structure(dataset_or_iterator: Elements) -> Any:
    """A `TypeSpec` for each component of an element."""
    return type_specs(dataset_or_iterator.element_spec)


def to_variant(dataset: Dataset) -> Tensor:
    """A tensor that stands for the dataset."""
    return dataset._variant_tensor


def from_variant(variant: Tensor, structure: Any) -> Dataset:
    """The dataset that a tensor from `to_variant` stands for."""
    dataset: Dataset = Dataset._of(variant, component_specs(structure))
    return dataset


# The older spellings of the specs


def TensorStructure(dtype: Any, shape: Any) -> TensorSpec:
    return TensorSpec(shape, dtype)


def SparseTensorStructure(dtype: Any, shape: Any) -> SparseTensorSpec:
    return SparseTensorSpec(shape, dtype)


def RaggedTensorStructure(dtype: Any, shape: Any, ragged_rank: int) -> RaggedTensorSpec:
    return RaggedTensorSpec(shape, dtype, ragged_rank)


def TensorArrayStructure(dtype: Any, element_shape: Any, dynamic_size: bool, infer_shape: bool) -> TensorArraySpec:
    return TensorArraySpec(element_shape, dtype, dynamic_size, infer_shape)
