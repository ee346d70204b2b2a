"""`tf.nest`: lists, tuples, named tuples and dictionaries, nested in any way. Dictionaries go by sorted key."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, MappingView, MutableMapping, Sequence
from typing import Any

from rtensor._engine.core.errors import reject_unsupported

__all__ = ["assert_same_structure", "flatten", "is_nested", "map_structure", "pack_sequence_as"]


def is_nested(seq: Any) -> bool:
    """Whether this is a container, not a leaf."""
    return isinstance(seq, list | tuple | MutableMapping | MappingView)


is_sequence = is_nested


def _children(container: Any) -> Sequence[Any]:
    return [container[key] for key in sorted(container)] if isinstance(container, MutableMapping) else list(container)


def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    """The leaves."""
    reject_unsupported("tf.nest.flatten", expand_composites=expand_composites or None)
    return [leaf for child in _children(structure) for leaf in flatten(child)] if is_nested(structure) else [structure]


def _filled(structure: Any, leaves: Iterator[Any]) -> Any:
    if not is_nested(structure):
        return next(leaves)
    children = [_filled(child, leaves) for child in _children(structure)]
    if isinstance(structure, MutableMapping):
        result = copy.copy(structure)  # keeps the type and the order of the keys
        result.update(zip(sorted(structure), children, strict=True))
        return result
    if isinstance(structure, MappingView):
        return children
    return type(structure)(*children) if hasattr(structure, "_fields") else type(structure)(children)


def pack_sequence_as(structure: Any, flat_sequence: Sequence[Any], expand_composites: bool = False) -> Any:
    """The containers of `structure`, around other leaves."""
    if not is_nested(flat_sequence):
        raise TypeError(f"flat_sequence must be a sequence, not {flat_sequence!r}.")
    if (count := len(flatten(structure, expand_composites))) != len(flat_sequence):
        raise ValueError(f"The structure has {count} leaves, but flat_sequence has {len(flat_sequence)} items.")
    return _filled(structure, iter(flat_sequence))


def _kind(container: Any) -> Any:
    """Two named tuples count as one type if they agree in name and fields."""
    return (type(container).__name__, container._fields) if hasattr(container, "_fields") else type(container)


def _pairs(first: Any, second: Any, check_types: bool) -> Iterator[tuple[Any, Any]]:
    """The matching children of two containers."""
    if check_types and is_nested(first) and is_nested(second) and _kind(first) != _kind(second):
        raise TypeError(f"The two structures differ: a {type(first).__name__} meets a {type(second).__name__}.")
    has_other_keys = (
        isinstance(first, MutableMapping) and isinstance(second, MutableMapping) and first.keys() != second.keys()
    )
    if not (is_nested(first) and is_nested(second)) or len(first) != len(second) or has_other_keys:
        raise ValueError(f"The two structures don't have the same nested structure: {first!r} meets {second!r}.")
    return zip(_children(first), _children(second), strict=True)


def assert_same_structure(nest1: Any, nest2: Any, check_types: bool = True, expand_composites: bool = False) -> None:
    """Raise `ValueError` unless the two are nested alike, and `TypeError` for different kinds of container."""
    reject_unsupported("tf.nest.assert_same_structure", expand_composites=expand_composites or None)
    if is_nested(nest1) or is_nested(nest2):
        for pair in _pairs(nest1, nest2, check_types):
            assert_same_structure(*pair, check_types=check_types)


def map_structure(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    """The same containers, around `func` of the matching leaves of each structure."""
    if not structure:
        raise ValueError("Must provide at least one structure.")
    for other in structure:
        assert_same_structure(structure[0], other, **kwargs)
    return _filled(structure[0], map(func, *map(flatten, structure)))


def flatten_up_to(shallow_tree: Any, input_tree: Any, check_types: bool = True) -> list[Any]:
    """The parts of `input_tree` that lie where `shallow_tree` has its leaves."""
    if not is_nested(shallow_tree):
        return [input_tree]
    pairs = _pairs(shallow_tree, input_tree, check_types)
    return [part for pair in pairs for part in flatten_up_to(*pair, check_types=check_types)]


def map_structure_up_to(shallow_tree: Any, func: Callable[..., Any], *inputs: Any, check_types: bool = True) -> Any:
    """`map_structure`, no deeper than `shallow_tree` goes."""
    return _filled(shallow_tree, map(func, *(flatten_up_to(shallow_tree, tree, check_types) for tree in inputs)))
