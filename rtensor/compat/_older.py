"""Functions of `tf` that are older spellings of others."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rtensor._engine.core.dtypes import as_dtype
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.constants import convert_to_tensor
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.ops.products import matmul
from rtensor._engine.variables.scopes import variable_scope


def convert_to_tensor_or_indexed_slices(value: Any, dtype: Any = None, name: str | None = None) -> Any:
    """`convert_to_tensor`, which leaves `IndexedSlices` as they are."""
    if not isinstance(value, IndexedSlices):
        return convert_to_tensor(value, dtype, name)
    if dtype is not None and not as_dtype(dtype).is_compatible_with(value.dtype):
        raise ValueError(f"Expected {as_dtype(dtype).name}, but the slices are {value.dtype.name}.")
    return value


def sparse_matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """`matmul`, of dense matrices that may hold many zeros."""
    return matmul(a, b, transpose_a, transpose_b, name=name or "SparseMatMul")


@contextmanager
def variable_op_scope(
    values: Any,
    name_or_scope: Any,
    default_name: str | None = None,
    initializer: Any = None,
    regularizer: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    reuse: Any = None,
    dtype: Any = None,
    use_resource: bool | None = None,
    constraint: Any = None,
) -> Iterator[Any]:
    """`variable_scope`, with `values` first."""
    defaults = initializer, regularizer, caching_device, partitioner, custom_getter, reuse, dtype, use_resource
    with variable_scope(name_or_scope, default_name, values, *defaults, constraint) as scope:
        yield scope
