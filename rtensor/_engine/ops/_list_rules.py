"""What a plan knows of the results of the ops on lists. Compiled code trusts it, so it holds in every run."""

from __future__ import annotations

import functools

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import Dims, Size, are_compatible, combine
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.lists import ListStatic, as_list, in_common
from rtensor._engine.core.static import Static
from rtensor._engine.ops.list_kernels import wanted_dims


def stacked(count: Size, dims: Dims) -> Dims:
    return None if dims is None else (count, *dims)


def first_size(x: Static) -> Size:
    return x.dims[0] if x.dims else None


def _count(count: Static) -> Size:
    return int(count.value) if count.value is not None and count.dims == () and count.value >= 0 else None


def _row(rows: Static) -> Static:
    return Static(rows.dims[1:] if rows.dims else None)


def reserved(shape: Static, count: Static, element_dtype: DType) -> Static:
    return ListStatic(_count(count), None)


def length(items: Static, element_dtype: None) -> Static:
    count = as_list(items).length
    return Static(()) if count is None else Static.of(np.array(count, np.int32))


def resized(items: Static, count: Static, element_dtype: None) -> Static:
    return ListStatic(_count(count), as_list(items).item, as_list(items).dtype)


def with_item(items: Static, index: Static, item: Static, element_dtype: DType) -> Static:
    return ListStatic(as_list(items).length, in_common(as_list(items).item or item, item), element_dtype)


def erased(items: Static, index: Static, element_dtype: None) -> Static:
    return as_list(items)


def got(items: Static, index: Static, shape: Static, element_dtype: DType) -> Static:
    item, wanted = as_list(items).item or Static(None), wanted_dims(shape)
    if element_dtype is dtypes.variant:
        return item
    # A gap takes the shape that the run asks for, which need not be that of the items.
    is_settled = shape.value is not None and are_compatible(item.dims, wanted)
    return Static(combine(item.dims, wanted) if is_settled else wanted)


def rows(tensor: Static, shape: Static, element_dtype: DType) -> Static:
    return ListStatic(first_size(tensor), _row(tensor), element_dtype)


def stack(items: Static, shape: Static, element_dtype: DType) -> Static:
    return Static(stacked(as_list(items).length, got(items, shape, shape, element_dtype).dims))


def scattered(items: Static, tensor: Static, indices: Static, element_dtype: DType) -> Static:
    return with_item(items, indices, _row(tensor), element_dtype)


def gathered(items: Static, indices: Static, shape: Static, element_dtype: DType) -> Static:
    return Static(stacked(first_size(indices), got(items, indices, shape, element_dtype).dims))


def split(tensor: Static, shape: Static, lengths: Static, element_dtype: DType) -> Static:
    return ListStatic(first_size(lengths), Static(stacked(None, _row(tensor).dims)), element_dtype)


def concat(items: Static, shape: Static, leading: Static, element_dtype: DType) -> list[Static]:
    count, item = as_list(items).length, as_list(items).item or Static(None)
    return [Static(stacked(None, _row(item).dims) if count else None), Static((count,))]


def total(*terms: Static, element_dtype: None) -> Static:
    return functools.reduce(in_common, terms)
