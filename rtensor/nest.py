"""`tf.nest`."""

from rtensor._engine.core.nest import (
    assert_same_structure,
    flatten,
    flatten_up_to,
    is_nested,
    map_structure,
    map_structure_up_to,
    pack_sequence_as,
)

__all__ = [
    "assert_same_structure",
    "flatten",
    "flatten_up_to",
    "is_nested",
    "map_structure",
    "map_structure_up_to",
    "pack_sequence_as",
]

is_sequence = is_nested
