"""Sets, which lie along the last axis of a dense or a sparse tensor."""

from __future__ import annotations

import operator
from collections import defaultdict
from typing import Any, TypeAlias

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import int32, int64
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply, create
from rtensor._engine.ops.shape_rules import merged, sizes_from, with_rank_from
from rtensor._engine.ops.sparse import check_bounds, check_parts, part_inputs
from rtensor._engine.ops.sparse_shapes import convert_to_tensor_or_sparse_tensor
from rtensor._engine.ops.sparse_tensor import SparseTensor

_Sets: TypeAlias = defaultdict[tuple[int, ...], set[Any]]
_MEMBERS = dtypes.INTEGER | {dtypes.string}
_VALIDATE = {"validate_indices": attr.bool(True)}
_OPERATIONS: dict[str, Any] = {
    "union": operator.or_,
    "intersection": operator.and_,
    "a-b": operator.sub,
    "b-a": lambda a, b: b - a,
}


def _batch_shape(*parts: Static) -> Dims:
    """The shape without the last axis, from a dense tensor or from the three parts of a sparse one."""
    if len(parts) == 3:
        check_parts(*parts)
    dims = with_rank_from(Static(sizes_from(parts[2])) if len(parts) == 3 else parts[0], 2, "set")
    return dims and dims[:-1]


def _read(parts: tuple[Array, ...], validate_indices: bool) -> _Sets:
    if len(parts) == 1:
        return defaultdict(set, {place: set(parts[0][place].tolist()) for place in np.ndindex(parts[0].shape[:-1])})
    check_bounds(parts[0], parts[2])
    places = parts[0].tolist()
    if validate_indices and any(map(operator.ge, places, places[1:])):
        raise Refusal("got indices that are repeated or out of order", "tf.sparse.reorder sorts them.")
    sets: _Sets = defaultdict(set)
    for place, member in zip(places, parts[1].tolist(), strict=True):
        sets[tuple(place[:-1])].add(member)
    return sets


def _register(first: str, second: str) -> None:
    split = 1 if first == "Dense" else 3

    def shape(*inputs: Static, **attrs: Any) -> list[Dims]:
        batch = merged(_batch_shape(*inputs[:split]), _batch_shape(*inputs[split:]))
        rank = None if batch is None else len(batch) + 1
        return [(None, rank), (None,), (rank,)]

    def kernel(xp: Any, *inputs: Array, set_operation: str, validate_indices: bool) -> list[Array]:
        a, b = _read(inputs[:split], validate_indices), _read(inputs[split:], validate_indices)
        rows = {place: sorted(_OPERATIONS[set_operation](a[place], b[place])) for place in sorted({*a, *b})}
        batch = (inputs[0].shape if split == 1 else inputs[2])[:-1]
        places = [(*place, column) for place, row in rows.items() for column in range(len(row))]
        return [
            np.array(places, np.int64).reshape(-1, len(batch) + 1),
            np.array([member for row in rows.values() for member in row], inputs[split // 2].dtype),
            np.array([*batch, max(map(len, rows.values()), default=0)], np.int64),
        ]

    sides = [(name,) if kind == "Dense" else part_inputs(name) for kind, name in ((first, "set1"), (second, "set2"))]
    register(OpDef(
        f"{first}To{second}SetOperation", (*sides[0], *sides[1]), shape, kernel, (int64, "T", int64), _MEMBERS,
        {"set_operation": attr.string.among(_OPERATIONS), **_VALIDATE},
        ("result_indices", "result_values", "result_shape"), allocates=True,
    ))  # fmt: skip


def _sizes(xp: Any, *parts: Array, validate_indices: bool) -> Array:
    sizes = np.zeros(parts[2][:-1], np.int32)
    for place, members in _read(parts, validate_indices).items():
        sizes[place] = len(members)
    return sizes


_register("Dense", "Dense")
_register("Dense", "Sparse")
_register("Sparse", "Sparse")
register(OpDef(
    "SetSize", part_inputs("set"), lambda *parts, **attrs: _batch_shape(*parts), _sizes, (int32,), _MEMBERS, _VALIDATE,
    ("size",), allocates=True,
))  # fmt: skip


def _combine(a: Any, b: Any, operation: str, validate_indices: bool) -> SparseTensor:
    a, b = convert_to_tensor_or_sparse_tensor(a, name="a"), convert_to_tensor_or_sparse_tensor(b, name="b")
    if isinstance(a, SparseTensor) and not isinstance(b, SparseTensor):
        a, b, operation = b, a, {"a-b": "b-a", "b-a": "a-b"}.get(operation, operation)
    kinds = ["Sparse" if isinstance(x, SparseTensor) else "Dense" for x in (a, b)]
    inputs = [part for x in (a, b) for part in (x._parts if isinstance(x, SparseTensor) else [x])]
    op = create("To".join(kinds) + "SetOperation", *inputs, set_operation=operation, validate_indices=validate_indices)
    return SparseTensor(*op.outputs)


def union(a: Any, b: Any, validate_indices: bool = True) -> SparseTensor:
    """The members of either set, in order."""
    return _combine(a, b, "union", validate_indices)


def intersection(a: Any, b: Any, validate_indices: bool = True) -> SparseTensor:
    """The members of both sets, in order."""
    return _combine(a, b, "intersection", validate_indices)


def difference(a: Any, b: Any, aminusb: bool = True, validate_indices: bool = True) -> SparseTensor:
    """The members of `a` that are not in `b`; or unless `aminusb`, the reverse."""
    return _combine(a, b, "a-b" if aminusb else "b-a", validate_indices)


def size(a: Any, validate_indices: bool = True) -> Tensor:
    """The number of distinct members of each set of a sparse tensor."""
    return apply("SetSize", *SparseTensor.from_value(a)._parts, validate_indices=validate_indices)
