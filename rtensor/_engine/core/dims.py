"""Shapes as the engine holds them: a tuple with `None` for an unknown size, or `None` for an unknown rank."""

import math
from typing import TypeAlias, TypeGuard

Size: TypeAlias = int | None
Dims: TypeAlias = tuple[Size, ...] | None


def is_known(dims: Dims) -> TypeGuard[tuple[int, ...]]:
    return dims is not None and None not in dims


def element_count(dims: Dims) -> Size:
    return math.prod(dims) if is_known(dims) else None


def are_compatible(left: Dims, right: Dims) -> bool:
    """Whether one array could have both shapes."""
    if left is None or right is None:
        return True
    return len(left) == len(right) and all(a == b or a is None or b is None for a, b in zip(left, right, strict=True))


def combine(left: Dims, right: Dims) -> Dims:
    """The most specific shape that two compatible shapes imply."""
    if left is None or right is None:
        return right if left is None else left
    return tuple(b if a is None else a for a, b in zip(left, right, strict=True))


def loosen(left: Dims, right: Dims) -> Dims:
    """The most specific shape that covers both."""
    if left is None or right is None or len(left) != len(right):
        return None
    return tuple(a if a == b else None for a, b in zip(left, right, strict=True))


def show(dims: Dims) -> str:
    """A shape as error messages spell it: `[?, 784]`."""
    if dims is None:
        return "an unknown shape"
    return "[" + ", ".join("?" if size is None else str(size) for size in dims) + "]"
