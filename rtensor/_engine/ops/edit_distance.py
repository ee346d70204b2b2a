"""The edit distance between sequences that sparse tensors hold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.shape_rules import merged
from rtensor._engine.ops.sparse import check_bounds, check_parts, part_inputs
from rtensor._engine.ops.sparse_tensor import SparseTensor


def _sequences(places: Array, values: Array, shape: Array) -> dict[tuple[int, ...], list[Any]]:
    check_bounds(places[:, :-1], shape[:-1])
    found = defaultdict(list)
    for place, value in zip(places[:, :-1].tolist(), values.tolist(), strict=True):
        found[tuple(place)].append(value)
    return found


def _levenshtein(first: Sequence[Any], second: Sequence[Any]) -> int:
    """Myers's algorithm (1999): a column of the table is two integers, with a bit for each step up or down."""
    matches: dict[Any, int] = defaultdict(int)
    for position, item in enumerate(first):
        matches[item] |= 1 << position
    mask = (1 << len(first)) - 1
    up, down = mask, 0
    for item in second:
        hits = matches[item] | down
        level = (((hits & up) + up) ^ up) | hits
        rises, falls = (down | ~(level | up)) << 1 | 1, (up & level) << 1
        up, down = (falls | ~(level | rises)) & mask, rises & level & mask
    return len(second) + up.bit_count() - down.bit_count()


def _distances_shape(*parts: Static, normalize: bool) -> Dims:
    check_parts(*parts[:3])
    check_parts(*parts[3:])
    merged(parts[2].dims, parts[5].dims)
    first, second = parts[2].entries(), parts[5].entries()
    if first is None or second is None:
        return None
    return tuple(None if a is None or b is None else max(a, b) for a, b in zip(first[:-1], second[:-1], strict=True))


def _distances(xp: Any, *parts: Array, normalize: bool) -> Array:
    guesses, truths = _sequences(*parts[:3]), _sequences(*parts[3:])
    result = np.zeros(np.maximum(parts[2], parts[5])[:-1].tolist(), np.float32)
    for place in guesses.keys() | truths.keys():
        result[place] = np.divide(_levenshtein(guesses[place], truths[place]), len(truths[place]) if normalize else 1)
    return result


register(OpDef(
    "EditDistance", (*part_inputs("hypothesis"), *part_inputs("truth")), _distances_shape, _distances,
    (dtypes.float32,), attrs={"normalize": attr.bool(True)}, constant_in=("hypothesis_values", "truth_values"),
    allocates=True,
))  # fmt: skip


def edit_distance(hypothesis: Any, truth: Any, normalize: bool = True, name: str | None = "edit_distance") -> Tensor:
    """The Levenshtein distance between sequences along the last axis; with `normalize`, per item of `truth`."""
    parts = [part for x in (hypothesis, truth) for part in SparseTensor.from_value(x)._parts]
    return apply("EditDistance", *parts, name=name, normalize=normalize)
