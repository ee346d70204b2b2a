"""Shape rules, and pieces of them, that several families share."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

from rtensor._engine.core.dims import Dims, Size, are_compatible, combine, is_known, show
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.static import Static
from rtensor._engine.core.tensor import Tensor


def first_shape(x: Static, *others: Static, **attrs: Any) -> Dims:
    return x.dims


def scalar_shape(*inputs: Static, **attrs: Any) -> Dims:
    return ()


def no_outputs(*inputs: Static, **attrs: Any) -> list[Dims]:
    return []


def equal_shapes(*inputs: Static, **attrs: Any) -> Dims:
    return merged(*(item.dims for item in inputs))


def broadcast_shape(*inputs: Static, **attrs: Any) -> Dims:
    return broadcast(*(item.dims for item in inputs))


def reduced_shape(x: Static, axes: Static, keep_dims: bool, **attrs: Any) -> Dims:
    if (axes.rank or 0) > 1:
        raise Refusal(f"needs one axis or a vector of them, but got shape {axes}")
    if x.dims is None or axes.value is None:
        return unknown_sizes(x.rank) if keep_dims else None
    reduced = {axis_in(axis, len(x.dims)) for axis in axes.value.ravel().tolist()}
    return tuple(1 if axis in reduced else size for axis, size in enumerate(x.dims) if keep_dims or axis not in reduced)


def merged(*shapes: Dims) -> Dims:
    """The one shape that all of `shapes` describe."""
    result: Dims = None
    for dims in shapes:
        if not are_compatible(result, dims):
            raise Refusal(f"needs equal shapes, but got {show(result)} and {show(dims)}")
        result = combine(result, dims)
    return result


def broadcast(*shapes: Dims) -> Dims:
    known = [dims for dims in shapes if dims is not None]
    result: list[Size] = []
    for sizes in zip_longest(*map(reversed, known), fillvalue=1):
        stretched = set(sizes) - {1, None}
        if len(stretched) > 1:
            clash = " and ".join(map(str, dict.fromkeys(size for size in sizes if size in stretched)))
            raise Refusal(f"cannot broadcast {' with '.join(map(show, known))}: sizes {clash} differ")
        result.append(stretched.pop() if stretched else None if None in sizes else 1)
    return tuple(reversed(result)) if len(known) == len(shapes) else None


def with_rank(x: Static, rank: int, label: str) -> tuple[Size, ...]:
    if x.rank not in (None, rank):
        raise Refusal(f"needs rank {rank} for '{label}', but got shape {x}")
    return (None,) * rank if x.dims is None else x.dims


def with_rank_from(x: Static, rank: int, label: str) -> Dims:
    if x.dims is not None and len(x.dims) < rank:
        raise Refusal(f"needs rank {rank} or more for '{label}', but got shape {x}")
    return x.dims


def axis_in(axis: int, rank: int) -> int:
    """An axis counted from the front."""
    if not -rank <= axis < rank:
        raise Refusal(f"got axis {axis}, but it must be in [{-rank}, {rank})", "Axes count from 0.")
    return axis % rank


def sizes_from(shape: Static, label: str = "shape") -> Dims:
    """The shape that an integer vector spells out."""
    if (shape.rank or 0) > 1:
        raise Refusal(f"needs a vector for '{label}', but got shape {shape}")
    sizes = shape.entries()
    if any(size is not None and size < 0 for size in sizes or ()):
        raise Refusal(f"got {show(sizes)} for '{label}', but sizes cannot be negative")
    return sizes


def unknown_sizes(rank: int | None) -> Dims:
    return None if rank is None else (None,) * rank


def with_size(dims: tuple[Size, ...], axis: int, *sizes: Size) -> tuple[Size, ...]:
    """`dims`, with any number of sizes in the place of one axis."""
    return (*dims[:axis], *sizes, *dims[axis + 1 :])


def total(sizes: Iterable[Size]) -> Size:
    result = 0
    for size in sizes:
        if size is None:
            return None
        result += size
    return result


def known_shape(x: Tensor) -> tuple[int, ...]:
    """For the `decompose` of an op that has a kernel, whose inputs have known shapes."""
    assert is_known(x._dims)
    return x._dims


def known_integers(setting: Tensor) -> list[int]:
    """For such a `decompose` too: the entries of a setting, such as an axis."""
    assert setting._static.value is not None
    return list(map(int, setting._static.value.flat))
