"""Ops that join strings, and that cut them into words or numbers."""

from __future__ import annotations

import itertools
import math
import operator
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes, hooks
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dispatch import dispatching, handler_for
from rtensor._engine.core.dtypes import DType, as_dtype, string
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, indices, register, setting
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import one_of
from rtensor._engine.ops import batch_rules, constants, shapes
from rtensor._engine.ops.build import apply, convert, create, either
from rtensor._engine.ops.gathering import check_indices, slice_shape
from rtensor._engine.ops.shape_queries import ensure_shape
from rtensor._engine.ops.shape_rules import merged, reduced_shape, with_rank
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor._engine.ops.strings import each


def _as_bytes(separator: str | bytes) -> bytes:
    return separator.encode() if isinstance(separator, str) else separator


def _joined_shape(*parts: Static, separator: str) -> Dims:
    larger = [part.dims for part in parts if part.dims != ()]
    return merged(*larger) if larger else ()


def _reduce_join(xp: Any, texts: Array, axes: Array, keep_dims: bool, separator: str) -> Array:
    """The axis that is named first is joined first."""
    order = axes.ravel().tolist()[::-1]
    moved = np.moveaxis(texts, order, range(-len(order), 0))
    kept = moved.shape[: texts.ndim - len(order)]
    items = [_as_bytes(separator).join(moved[(*at, ...)].flat) for at in np.ndindex(kept)]
    joined = np.array(items, object).reshape(kept)
    return np.expand_dims(joined, order) if keep_dims else joined


register(OpDef(
    "StringJoin", (Input("inputs", string, is_list=True),), _joined_shape,
    lambda xp, *parts, separator: each(lambda *items: _as_bytes(separator).join(items), *parts), (string,),
    attrs={"separator": attr.string("")},
))  # fmt: skip
register(OpDef(
    "ReduceJoin", (Input("inputs", string), setting("reduction_indices", dtypes.int32)), reduced_shape, _reduce_join,
    (string,), attrs={"keep_dims": attr.bool(False), "separator": attr.string("")},
))  # fmt: skip


def string_join(inputs: Sequence[Any], separator: str = "", name: str | None = None) -> Tensor:
    """Join the matching elements of tensors that have one shape, or are scalars."""
    return apply("StringJoin", inputs, name=name, separator=separator)


@dispatching
def reduce_join(
    inputs: Any,
    axis: Any = None,
    keep_dims: bool | None = None,
    separator: str = "",
    name: str | None = None,
    reduction_indices: Any = None,
    keepdims: bool | None = None,
) -> Tensor:
    """Join along some axes, or along all in row order."""
    axis = either("axis", axis, "reduction_indices", reduction_indices)
    keeps = bool(either("keepdims", keepdims, "keep_dims", keep_dims))
    with name_scope(name, "ReduceJoin", [inputs, axis]):
        texts = convert(inputs)
        if axis is None and (rank := texts._static.rank) is not None:
            axis = convert(np.arange(rank - 1, -1, -1, dtype=np.int32))
        elif axis is None:
            axis = constants.range(shapes.rank(texts) - 1, -1, -1)
        return apply("ReduceJoin", texts, axis, keep_dims=keeps, separator=separator)


def _segments_shape(texts: Static, ids: Static, count: Static, separator: str) -> Dims:
    with_rank(count, 0, "num_segments")
    if (count.integer() or 0) < 0:
        raise Refusal(f"needs a number of segments, but got {count.integer()}")
    inner = slice_shape(texts, ids, "segment_ids")
    return None if inner is None else (count.integer(), *inner)


def _join_segments(xp: Any, texts: Array, ids: Array, count: Array, separator: str) -> Array:
    check_indices(ids, int(count), "segment_ids")
    inner, order = texts.shape[ids.ndim :], np.argsort(ids, None, stable=True)
    rows = texts.reshape(ids.size, math.prod(inner))[order]
    bounds = np.searchsorted(ids.ravel()[order], np.arange(int(count) + 1)).tolist()
    columns = (column for start, end in itertools.pairwise(bounds) for column in rows[start:end].T)
    # As in TensorFlow, the empty strings at the start of a segment get no separator.
    joined = [_as_bytes(separator).join(itertools.dropwhile(operator.not_, column)) for column in columns]
    return np.array(joined, object).reshape(count, *inner)


register(OpDef(
    "UnsortedSegmentJoin", (Input("inputs", string), indices("segment_ids"), setting("num_segments", "Tnumsegments")),
    _segments_shape, _join_segments, (string,), attrs={"separator": attr.string("")}, allocates=True,
))  # fmt: skip


def unsorted_segment_join(
    inputs: Any, segment_ids: Any, num_segments: Any, separator: str = "", name: str | None = None
) -> Tensor:
    """For each segment, its slices of `inputs` joined in their order."""
    return apply("UnsortedSegmentJoin", inputs, segment_ids, num_segments, name=name, separator=separator)


def _split_shapes(texts: Static, separator: Static, **attrs: Any) -> list[Dims]:
    with_rank(texts, 1, "input")
    with_rank(separator, 0, "sep")
    return [(None, 2), (None,), (2,)]


def _as_sparse(rows: list[list[bytes]]) -> list[Array]:
    places = [(row, column) for row, parts in enumerate(rows) for column in range(len(parts))]
    return [
        np.array(places, np.int64).reshape(-1, 2),
        np.array([part for parts in rows for part in parts], object),
        np.array([len(rows), max(map(len, rows), default=0)], np.int64),
    ]


def _split_at_any(xp: Any, texts: Array, separators: Array, skip_empty: bool) -> list[Array]:
    marks = separators.item()
    cut = re.compile(b"[%b]" % re.escape(marks)).split if marks else re.compile(b".", re.DOTALL).findall
    return _as_sparse([[part for part in cut(text) if part or not skip_empty] if text else [] for text in texts])


def _split_at_whole(xp: Any, texts: Array, separator: Array, maxsplit: int) -> list[Array]:
    return _as_sparse([text.split(separator.item() or None, maxsplit or -1) for text in texts])


_SPARSE = (dtypes.int64, string, dtypes.int64)
register(OpDef(
    "StringSplit", (Input("input", string), Input("delimiter", string)), _split_shapes, _split_at_any, _SPARSE,
    attrs={"skip_empty": attr.bool(True)}, output_names=("indices", "values", "shape"), allocates=True,
))  # fmt: skip
register(OpDef(
    "StringSplitV2", (Input("input", string), Input("sep", string)), _split_shapes, _split_at_whole, _SPARSE,
    attrs={"maxsplit": attr.int(-1)}, output_names=("indices", "values", "shape"), allocates=True,
))  # fmt: skip


def _split(op_type: str, texts: Any, sep: Any, result_type: str, name: str | None, **attrs: Any) -> Any:
    is_sparse = one_of("result_type", result_type, "SparseTensor", "RaggedTensor") == "SparseTensor"
    with name_scope(name, "StringSplit", [texts, sep]):
        sep, texts = convert(sep, string), texts if handler_for([texts]) else convert(texts, string)
        rank = len(texts.shape) if isinstance(texts.shape, tuple) else texts.shape.ndims

        def cut(vector: Tensor) -> SparseTensor:
            return SparseTensor(*create(op_type, vector, sep, **attrs).outputs)

        if op_type == "StringSplitV2" and rank == 0 and is_sparse:
            texts = shapes.expand_dims(texts, 0)
        if op_type == "StringSplit" or rank is None:
            texts = ensure_shape(texts, [None]) if rank != 1 and not is_sparse else texts
        elif rank > 1 and is_sparse:
            return hooks.ragged_parts(texts, cut).to_sparse()
        return cut(texts) if is_sparse else hooks.ragged_parts(texts, cut)


def string_split(
    source: Any,
    sep: Any = None,
    skip_empty: bool = True,
    delimiter: Any = None,
    result_type: str = "SparseTensor",
    name: str | None = None,
) -> Any:
    """A row of parts for each string, cut at any byte of `sep`. An empty `sep` gives single bytes."""
    sep = either("sep", sep, "delimiter", delimiter)
    return _split("StringSplit", source, " " if sep is None else sep, result_type, name, skip_empty=skip_empty)


def split(
    input: Any = None,
    sep: Any = None,
    maxsplit: int = -1,
    result_type: str = "SparseTensor",
    source: Any = None,
    name: str | None = None,
) -> Any:
    """A row of parts for each string, as Python's `split` cuts it."""
    texts = either("input", input, "source", source)
    return _split("StringSplitV2", texts, "" if sep is None else sep, result_type, name, maxsplit=maxsplit)


def _decode_raw(xp: Any, texts: Array, out_type: DType, little_endian: bool) -> Array:
    lengths = {len(text) for text in texts.flat} or {0}
    if len(lengths) > 1:
        raise Refusal(f"needs strings of one length, but got {min(lengths)} and {max(lengths)} bytes")
    count, spare = divmod(max(lengths), out_type.size)
    if spare:
        raise Refusal(
            f"got {max(lengths)} bytes, which is not a multiple of {out_type.size}, the size of {out_type.name}"
        )
    stored = np.uint8 if out_type.is_bool else out_type._numpy.newbyteorder("<" if little_endian else ">")
    return np.frombuffer(b"".join(texts.flat), stored).astype(out_type._numpy).reshape(*texts.shape, count)


register(OpDef(
    "DecodeRaw", (Input("bytes", string),), lambda x, **attrs: None if x.dims is None else (*x.dims, None), _decode_raw,
    ("out_type",),
    attrs={"out_type": attr.type.among(dtypes.NUMERIC | dtypes.BOOL), "little_endian": attr.bool(True)},
    allocates=True, self_checking=True,
    batch=batch_rules.first_input(vectorize=batch_rules.unchanged),
))  # fmt: skip


def _decode_padded(xp: Any, texts: Array, length: Array, out_type: DType, little_endian: bool) -> Array:
    fitted = [text[:length].ljust(length, b"\0") for text in texts.flat]
    numbers = _decode_raw(xp, np.array(fitted, object), out_type, little_endian)
    return numbers.reshape(*texts.shape, length // out_type.size)


def _padded_shape(texts: Static, length: Static, out_type: DType, little_endian: bool) -> Dims:
    if (size := length.integer()) is not None and (size < 1 or size % out_type.size):
        raise Refusal(f"needs a fixed_length that is a positive multiple of {out_type.size}, but got {size}")
    return None if texts.dims is None else (*texts.dims, size and size // out_type.size)


register(OpDef(
    "DecodePaddedRaw", (Input("input_bytes", string), setting("fixed_length", dtypes.int32)), _padded_shape,
    _decode_padded, ("out_type",), allocates=True,
    attrs={"out_type": attr.type.among(dtypes.REAL), "little_endian": attr.bool(True)},
))  # fmt: skip


def decode_raw_v2(
    input_bytes: Any, out_type: Any, little_endian: bool = True, fixed_length: Any = None, name: str | None = None
) -> Tensor:
    """`decode_raw`, of strings that are first cut or padded with zeros to `fixed_length` bytes, if that is given."""
    if fixed_length is None:
        return decode_raw(input_bytes, out_type, little_endian, name)
    attrs = {"out_type": as_dtype(out_type), "little_endian": little_endian}
    return apply("DecodePaddedRaw", input_bytes, fixed_length, name=name, **attrs)


def decode_raw(
    input_bytes: Any = None,
    out_type: Any = None,
    little_endian: bool = True,
    name: str | None = None,
    bytes: Any = None,
) -> Tensor:
    """The bytes of each string as a vector of numbers."""
    if out_type is None or as_dtype(out_type) is string:
        raise ValueError("decode_raw needs a dtype of numbers for 'out_type'.")
    texts = either("input_bytes", input_bytes, "bytes", bytes)
    return apply("DecodeRaw", texts, name=name, out_type=as_dtype(out_type), little_endian=little_endian)
