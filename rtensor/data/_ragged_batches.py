"""A ragged tensor as one opaque object, so that datasets can move and stack it like a scalar."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from rtensor._engine.core import attr
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType, int64
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply, create
from rtensor._engine.ops.shape_rules import scalar_shape
from rtensor._engine.runtime.resources import OPAQUE, boxed
from rtensor.ragged.tensor import RaggedTensor


@dataclass(eq=False)
class PackedRows:
    """Without splits, it is a dense tensor that stacks with others of any length."""

    splits: list[Array]
    values: Array

    def count(self) -> int:
        return len(self.splits[0]) - 1 if self.splits else len(self.values)

    def rows(self) -> Array:
        """A vector of the slices along the first axis."""
        if not self.splits:
            raise Refusal("cannot slice the row of a ragged tensor again. Pass it through a map first")
        return _vector([self._part(start, end) for start, end in itertools.pairwise(self.splits[0])])

    def _part(self, start: int, end: int) -> PackedRows:
        inner = []
        for splits in self.splits[1:]:
            inner.append(splits[start : end + 1] - splits[start])
            start, end = splits[start], splits[end]
        return PackedRows(inner, self.values[start:end])


def _vector(items: list[PackedRows]) -> Array:
    return np.fromiter(items, object, len(items))


def _splits(lengths: Any) -> Array:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def _stacked(carriers: Any) -> PackedRows:
    if isinstance(carriers, PackedRows):
        return carriers
    parts = list(map(_stacked, carriers))
    if len({part.values.shape[1:] for part in parts}) != 1:
        raise Refusal("needs one or more ragged tensors, whose values have one shape")
    levels = zip(*(part.splits for part in parts), strict=True)
    inner = [_splits(np.concatenate(list(map(np.diff, level)))) for level in levels]
    return PackedRows(
        [_splits([part.count() for part in parts]), *inner], np.concatenate([part.values for part in parts])
    )


def _unpack(xp: Any, carriers: Array, **attrs: Any) -> list[Array]:
    whole = _stacked(carriers[()])
    return [whole.values.copy(), *map(np.array, whole.splits)]


register(OpDef(
    "PackRagged", ("values", Input("splits", int64, is_list=True)), scalar_shape,
    lambda xp, values, *splits: boxed(PackedRows(list(map(np.array, splits)), np.array(values))), (OPAQUE,),
    has_effects=True, is_internal=True,
))  # fmt: skip
register(OpDef(
    "UnpackRagged", (Input("carriers", OPAQUE),), lambda x, types: [None, *[(None,)] * (len(types) - 1)], _unpack,
    ("types", ...), attrs={"types": attr.types}, has_effects=True, self_checking=True, is_internal=True,
))  # fmt: skip


def packed(ragged: RaggedTensor) -> Tensor:
    values, *splits = ragged.with_row_splits_dtype(int64)._parts
    return apply("PackRagged", values, splits)


def unpacked(carriers: Tensor, dtype: DType, dims: Dims, ragged_rank: int) -> Any:
    """One ragged tensor of an array of them."""
    values, *splits = create("UnpackRagged", carriers, types=(dtype, *[int64] * ragged_rank)).outputs
    if dims is not None:
        values.set_shape((None, *dims[ragged_rank + 1 :]))
    if dims and dims[0] is not None and splits:
        splits[0].set_shape([dims[0] + 1])
    return RaggedTensor.from_nested_row_splits(values, splits, validate=False)
