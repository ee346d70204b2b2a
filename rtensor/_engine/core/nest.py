"""Lists, tuples, named tuples and dictionaries, nested in any way. Dictionaries go by sorted key."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView, Sequence
from dataclasses import dataclass
from typing import Any

from rtensor._engine.core.errors import reject_unsupported


@functools.lru_cache(256)  # a test against an abstract class is slow
def _is_container(kind: type) -> bool:
    return issubclass(kind, list | tuple | Mapping | MappingView)


def is_nested(seq: Any) -> bool:
    """Whether this is a container, not a leaf."""
    return _is_container(type(seq))  # type: ignore[arg-type]


def _sorted_keys(mapping: Mapping[Any, Any]) -> list[Any]:
    try:
        return sorted(mapping)
    except TypeError:
        raise TypeError(f"A nested dictionary needs keys that can be sorted, not {list(mapping)!r}.") from None


@dataclass(frozen=True)
class Nesting:
    """Which values are containers, and the order of a dictionary's keys."""

    is_nested: Callable[[Any], bool] = is_nested
    keys: Callable[[Mapping[Any, Any]], list[Any]] = _sorted_keys

    def children(self, container: Any) -> Iterable[Any]:
        return [container[key] for key in self.keys(container)] if isinstance(container, Mapping) else container

    def flatten(self, structure: Any) -> list[Any]:
        if not self.is_nested(structure):
            return [structure]
        leaves = []
        for child in self.children(structure):
            leaves += self.flatten(child)
        return leaves

    def pack(self, structure: Any, leaves: Iterable[Any]) -> Any:
        """The containers of `structure`, with their types and order of keys, around other leaves."""
        leaves = iter(leaves)
        if not self.is_nested(structure):
            return next(leaves)
        kind, children = type(structure), [self.pack(child, leaves) for child in self.children(structure)]
        if isinstance(structure, Mapping):
            items = dict.fromkeys(structure) | dict(zip(self.keys(structure), children, strict=True))
            return kind(structure.default_factory, items) if isinstance(structure, defaultdict) else kind(items)
        if isinstance(structure, MappingView):
            return children
        return kind(*children) if hasattr(structure, "_fields") else kind(children)

    def map(self, function: Callable[[Any], Any], structure: Any) -> Any:
        return self.pack(structure, [function(leaf) for leaf in self.flatten(structure)])


_STANDARD = Nesting()
#: For dictionaries whose keys may be anything, even tensors, where the order of the leaves does not matter.
ANY_KEYS = Nesting(keys=list)


def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    """The leaves."""
    if expand_composites:
        reject_unsupported("tf.nest.flatten", expand_composites=expand_composites)
    return _STANDARD.flatten(structure)


def pack_sequence_as(structure: Any, flat_sequence: Sequence[Any], expand_composites: bool = False) -> Any:
    """The containers of `structure`, around other leaves."""
    if not is_nested(flat_sequence):
        raise TypeError(f"flat_sequence must be a sequence, not {flat_sequence!r}.")
    if (count := len(flatten(structure, expand_composites))) != len(flat_sequence):
        raise ValueError(f"The structure has {count} leaves, but flat_sequence has {len(flat_sequence)} items.")
    return _STANDARD.pack(structure, flat_sequence)


def _kind(container: Any) -> Any:
    """Two named tuples count as one type if they agree in name and fields."""
    return (type(container).__name__, container._fields) if hasattr(container, "_fields") else type(container)


def _pairs(first: Any, second: Any, check_types: bool) -> Iterator[tuple[Any, Any]]:
    """The matching children of two containers."""
    if check_types and is_nested(first) and is_nested(second) and _kind(first) != _kind(second):
        raise TypeError(f"The two structures differ: a {type(first).__name__} meets a {type(second).__name__}.")
    has_other_keys = isinstance(first, Mapping) and isinstance(second, Mapping) and first.keys() != second.keys()
    if not (is_nested(first) and is_nested(second)) or len(first) != len(second) or has_other_keys:
        raise ValueError(f"The two structures don't have the same nested structure: {first!r} meets {second!r}.")
    return zip(_STANDARD.children(first), _STANDARD.children(second), strict=True)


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
    for other in structure if kwargs else structure[1:]:  # keywords are checked even with one structure
        assert_same_structure(structure[0], other, **kwargs)
    return _STANDARD.pack(structure[0], map(func, *map(flatten, structure)))


def flatten_up_to(
    shallow_tree: Any,
    input_tree: Any,
    check_types: bool = True,
    expand_composites: bool = False,
    check_subtrees_length: bool = True,
) -> list[Any]:
    """The parts of `input_tree` that lie where `shallow_tree` has its leaves."""
    reject_unsupported(
        "flatten_up_to",
        expand_composites=expand_composites or None,
        check_subtrees_length=not check_subtrees_length or None,
    )
    if not is_nested(shallow_tree):
        return [input_tree]
    pairs = _pairs(shallow_tree, input_tree, check_types)
    return [part for pair in pairs for part in flatten_up_to(*pair, check_types=check_types)]


def map_structure_up_to(shallow_tree: Any, func: Callable[..., Any], *inputs: Any, check_types: bool = True) -> Any:
    """`map_structure`, no deeper than `shallow_tree` goes."""
    return _STANDARD.pack(shallow_tree, map(func, *(flatten_up_to(shallow_tree, tree, check_types) for tree in inputs)))


def assert_shallow_structure(
    shallow_tree: Any,
    input_tree: Any,
    check_types: bool = True,
    expand_composites: bool = False,
    check_subtrees_length: bool = True,
) -> None:
    """Raise an error unless `input_tree` has the containers of `shallow_tree`, with anything in place of its leaves."""
    flatten_up_to(shallow_tree, input_tree, check_types, expand_composites, check_subtrees_length)


def flatten_dict_items(dictionary: Mapping[Any, Any]) -> dict[Any, Any]:
    """A dictionary from the leaves of each nested key to those of its value."""
    flat = {}
    for keys, values in dictionary.items():
        leaves = flatten(values) if is_nested(keys) else [values]
        if len(leaves) != len(flatten(keys)):
            raise ValueError(f"Could not flatten dictionary: the key {keys!r} does not match its value {values!r}.")
        for key, value in zip(flatten(keys), leaves, strict=True):
            if key in flat:
                raise ValueError(f"Could not flatten dictionary: key {key!r} is not unique.")
            flat[key] = value
    return flat


def yield_flat_paths(nest: Any, expand_composites: bool = False) -> Iterator[tuple[Any, ...]]:
    """For each leaf, the keys, field names and positions that lead to it."""
    reject_unsupported("yield_flat_paths", expand_composites=expand_composites or None)
    if not is_nested(nest):
        yield ()
        return
    keys = _sorted_keys(nest) if isinstance(nest, Mapping) else getattr(nest, "_fields", range(len(nest)))
    for key, child in zip(keys, _STANDARD.children(nest), strict=True):
        yield from ((key, *path) for path in yield_flat_paths(child))


def flatten_with_tuple_paths(structure: Any, expand_composites: bool = False) -> list[tuple[tuple[Any, ...], Any]]:
    """Each leaf, after its path."""
    return list(zip(yield_flat_paths(structure, expand_composites), flatten(structure), strict=True))


def flatten_with_joined_string_paths(
    structure: Any, separator: str = "/", expand_composites: bool = False
) -> list[tuple[str, Any]]:
    """Each leaf, after its path as text."""
    return [(separator.join(map(str, path)), x) for path, x in flatten_with_tuple_paths(structure, expand_composites)]


def map_structure_with_tuple_paths(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    """`map_structure`, where `func` takes the path first."""
    paths = yield_flat_paths(structure[0])
    return map_structure(lambda *leaves: func(next(paths), *leaves), *structure, **kwargs)


def map_structure_with_paths(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    """`map_structure`, where `func` first takes the path as text."""
    return map_structure_with_tuple_paths(lambda path, *xs: func("/".join(map(str, path)), *xs), *structure, **kwargs)
