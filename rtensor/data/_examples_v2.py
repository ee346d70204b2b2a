"""TensorFlow 2's op for parsing examples. It takes one or a batch, and reads ragged features too."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from rtensor._engine.core import attr
from rtensor._engine.core.dtypes import DType, int64, string
from rtensor._engine.core.opdef import Input, OpDef, mixed, register
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.joining import concat
from rtensor._engine.ops.shapes import rank, reshape, shape, size
from rtensor.data._example_ops import Column, arguments, constant_texts, parsing_op, stored_column
from rtensor.ragged.splits import segment_ids_to_row_splits


def parse_features(serialized: Tensor, names: Tensor, *rest: Tensor, **attrs: Any) -> list[Tensor]:
    """A ragged feature is read as a sparse one, and one example as a batch."""
    (sparse_keys, dense_keys, ragged_keys), defaults = map(constant_texts, rest[:3]), rest[3:]
    lists = zip(sparse_keys + ragged_keys, attrs["sparse_types"] + attrs["ragged_value_types"], strict=True)
    blocks = zip(dense_keys, defaults, attrs["dense_shapes"], strict=True)
    columns: tuple[Column, ...] = (
        *(stored_column(key, dtype, None, is_sparse=True) for key, dtype in lists),
        *(stored_column(key, default.dtype.base_dtype, dims, is_sparse=False) for key, default, dims in blocks),
    )
    is_batch = serialized._static.rank == 1
    batch = serialized if is_batch else reshape(serialized, [-1])
    outputs = iter(parsing_op("ParseExample", batch, columns, arguments("ParseExample", columns, defaults)).outputs)
    places, values, sizes = (list(itertools.islice(outputs, len(columns) - len(defaults))) for _ in range(3))
    count, dense = len(sparse_keys), list(outputs)
    splits = _row_splits(places[count:], size(batch, out_type=int64), attrs["ragged_split_types"])
    if not is_batch:
        first = 1 - rank(serialized)
        places, sizes = [x[:, first:] for x in places], [x[first:] for x in sizes]
        splits = [x[: size(x) * (1 - first)] for x in splits]  # one example has none
        dense = [reshape(x, concat([shape(serialized), shape(x)[1:]], 0)) for x in dense]
    return [*places[:count], *values[:count], *sizes[:count], *dense, *values[count:], *splits]


def _row_splits(places: Sequence[Tensor], count: Tensor, types: Sequence[DType]) -> list[Tensor]:
    return [segment_ids_to_row_splits(x[:, 0], count, dtype) for x, dtype in zip(places, types, strict=True)]


_LENGTHS = {
    **dict.fromkeys(["sparse_indices", "sparse_values", "sparse_shapes"], "sparse_types"),
    "dense_values": "Tdense",
    **dict.fromkeys(["ragged_values", "ragged_row_splits"], "ragged_value_types"),
}
_TEXTS = ("serialized", "names", "sparse_keys", "dense_keys", "ragged_keys")
register(OpDef(
    "ParseExampleV2", (*(Input(name, string) for name in _TEXTS), mixed("dense_defaults", "Tdense")),
    outputs=("Tdense", ...),
    attrs={
        "sparse_types": attr.types, "ragged_value_types": attr.types, "ragged_split_types": attr.types,
        "dense_shapes": attr.shapes,
    },
    output_names=tuple(_LENGTHS), output_lengths=_LENGTHS, decompose=parse_features, is_internal=True,
))  # fmt: skip
