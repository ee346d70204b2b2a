"""The private helpers of `nest`, and of Keras's layers, that libraries call."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from rtensor._engine.core import nest


def is_namedtuple(instance: Any, strict: bool = False) -> bool:
    """With `strict`, a subclass of a named tuple's class does not count."""
    is_named = isinstance(instance, tuple) and hasattr(instance, "_fields")
    return is_named and (not strict or type(instance).__base__ is tuple)


def get_traverse_shallow_structure(
    traverse_fn: Callable[[Any], Any], structure: Any, expand_composites: bool = False
) -> Any:
    """`structure` as deep as `traverse_fn` says to go, with a boolean for each leaf and for each part that is cut off.

    The function gives a boolean, or for a container one for each child.
    """
    answer = traverse_fn(structure)
    if not nest.is_nested(structure) or answer is False:
        if not isinstance(answer, bool):
            raise TypeError(f"traverse_fn returned {answer!r} for the leaf {structure!r}, not a bool.")
        return answer
    one_level = nest.Nesting(lambda part: part is structure)
    children = one_level.flatten(structure)
    wanted = [True] * len(children) if answer is True else nest.flatten(answer)
    return one_level.pack(structure, [
        is_wanted and get_traverse_shallow_structure(traverse_fn, child, expand_composites)
        for child, is_wanted in zip(children, wanted, strict=True)
    ])  # fmt: skip


def register_symbolic_tensor_type(cls: type) -> None:
    """Let a layer return objects of this class. Layers here pass on whatever `call` returns, so any class may."""


class SourceTransformer(ast.NodeTransformer):
    """The base of AutoGraph's passes over Python source. AutoGraph itself is not provided."""

    def __init__(self, ctx: Any) -> None:
        self.ctx = ctx
