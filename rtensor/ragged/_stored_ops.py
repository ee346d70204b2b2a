"""The ops on ragged tensors that stored graphs have. They take and give row splits and flat values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.core import attr
from rtensor._engine.core.dtypes import int64, string
from rtensor._engine.core.opdef import Input, OpDef, indices, register
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, joining, shapes
from rtensor._engine.ops.arithmetic import minimum
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.logic import where_v2
from rtensor.ragged.choosing import gather
from rtensor.ragged.splits import segment_ids_to_row_splits
from rtensor.ragged.strings import ngrams
from rtensor.ragged.tensor import RaggedTensor

#: Each width of n-grams has ops of its own.
_MOST_WIDTHS, _WIDEST = 64, 1024


def _partitions(name: str, type: str = "Tsplits") -> Input:
    return Input(name, type, is_integer=True, is_list=True)


def _ragged(splits: Sequence[Tensor], values: Tensor) -> Any:
    return RaggedTensor.from_nested_row_splits(values, splits, validate=False)


def _nested_splits(partitions: Sequence[Tensor], kinds: Sequence[str]) -> list[Tensor]:
    """Row ids do not tell how many rows there are: the partition before them does."""
    found: list[Tensor] = []
    count = None
    for partition, kind in zip(partitions, kinds, strict=True):
        if kind == "FIRST_DIM_SIZE":
            count = partition
            continue
        if kind != "ROW_SPLITS" and (kind != "VALUE_ROWIDS" or count is None):
            raise ValueError(f"It cannot part rows by {', '.join(kinds)}.")
        found.append(partition if kind == "ROW_SPLITS" else segment_ids_to_row_splits(partition, count))
        count = found[-1][-1]
    return found


def _to_tensor(
    sizes: Tensor, values: Tensor, default: Tensor, *partitions: Tensor, row_partition_types: Sequence[str]
) -> Tensor:
    """`sizes` cuts or pads the result. It is -1 for each axis, or as a whole, where the bounding shape is wanted."""
    dense: Tensor = _ragged(_nested_splits(partitions, row_partition_types), values).to_tensor(default)
    if sizes._static.value is not None and (sizes._static.value < 0).all():
        return dense
    bounds = shapes.shape(dense, out_type=int64)
    wanted = where_v2(sizes < 0, bounds, cast(sizes, int64))
    kept = minimum(bounds, wanted)
    margins = joining.stack([constants.zeros_like(kept), wanted - kept], 1)
    blank = constants.zeros([], dense.dtype)
    padded = apply("PadV2", apply("Slice", dense, constants.zeros_like(kept), kept), margins, blank)
    result = where_v2(apply("PadV2", constants.fill(kept, True), margins, False), padded, default)
    if known := sizes._static.entries() if sizes._static.rank else None:
        result.set_shape([None if size is None or size < 0 else size for size in known])
    return result


register(OpDef(
    "RaggedTensorToTensor",
    (indices("shape", "Tshape"), "values", "default_value", _partitions("row_partition_tensors", "Tindex")),
    attrs={"row_partition_types": attr.strings}, output_names=("result",), decompose=_to_tensor,
))  # fmt: skip


def _with_known_rank(x: Tensor) -> Tensor:
    if x._dims is None:
        raise NotImplementedError("takes a tensor of unknown rank, which rtensor does not support for this op")
    return x


register(OpDef(
    "RaggedTensorToSparse", (_partitions("rt_nested_splits"), "rt_dense_values"), outputs=(int64, "T", int64),
    output_names=("sparse_indices", "sparse_values", "sparse_dense_shape"),
    decompose=lambda *inputs: _ragged(inputs[:-1], _with_known_rank(inputs[-1])).to_sparse()._parts,
))  # fmt: skip


def _gather(*inputs: Tensor) -> list[Tensor]:
    *splits, values, rows = inputs
    result = gather(_ragged(splits, values), _with_known_rank(rows))
    if not isinstance(result, RaggedTensor):
        return [result]
    return [*(cast(x, splits[0].dtype) for x in result.nested_row_splits), result.flat_values]


register(OpDef(
    "RaggedGather", (_partitions("params_nested_splits"), Input("params_dense_values", "Tvalues"), indices("indices")),
    outputs=("Tsplits", ...), attrs={"OUTPUT_RAGGED_RANK": attr.int.node_only},
    output_names=("output_nested_splits", "output_dense_values"),
    output_lengths={"output_nested_splits": "OUTPUT_RAGGED_RANK"}, decompose=_gather, is_internal=True,
))  # fmt: skip


def _ngrams(words: Tensor, splits: Tensor, **attrs: Any) -> list[Tensor]:
    """A negative `pad_width` is as much as each width can use."""
    margin, widths = attrs["pad_width"], attrs["ngram_widths"]
    if len(widths) > _MOST_WIDTHS or max(widths, default=0) > _WIDEST:
        raise NotImplementedError(f"is over the limit of {_MOST_WIDTHS} widths of up to {_WIDEST:,} words")
    result = ngrams(
        _ragged([cast(splits, int64)], shapes.reshape(words, [-1])), widths, attrs["separator"],
        (attrs["left_pad"], attrs["right_pad"]) if margin else None, margin if margin > 0 else None,
        attrs["preserve_short_sequences"],
    )  # fmt: skip
    return [result.values, cast(result.row_splits, splits.dtype)]


register(OpDef(
    "StringNGrams", (Input("data", string), indices("data_splits", "Tsplits")), outputs=(string, "Tsplits"),
    attrs={
        "separator": attr.string, "ngram_widths": attr.ints, "left_pad": attr.string, "right_pad": attr.string,
        "pad_width": attr.int, "preserve_short_sequences": attr.bool,
    },
    output_names=("ngrams", "ngrams_splits"), decompose=_ngrams,
))  # fmt: skip
