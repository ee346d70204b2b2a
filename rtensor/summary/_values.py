"""Summaries of numbers and of text."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from rtensor._engine.core import dtypes
from rtensor._engine.core.conversion import convert_custom, declared_dtype
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import to_array
from rtensor._engine.ops.build import apply
from rtensor._formats.protos.messages import HistogramProto, Summary, SummaryMetadata
from rtensor._formats.protos.tensors import packed_tensor
from rtensor.summary._common import TAG, collected, literal_dtype, register_summary, summary_scope, tag_text


def _scalar(tag: Array, value: Array) -> Iterator[Any]:
    if value.ndim:
        raise Refusal(
            f"needs one number for the tag '{tag_text(tag)}', but got shape {list(value.shape)}",
            "Reduce the tensor first, or use tf.summary.histogram.",
        )
    yield Summary.Value(tag=tag_text(tag), simple_value=value.astype(np.float32).item())


register_summary("ScalarSummary", (Input("tags", dtypes.string), "values"), _scalar, dtypes=dtypes.REAL)


def scalar(name: str, tensor: Any, collections: Iterable[Any] | None = None, family: str | None = None) -> Tensor:
    """A summary of one number, which TensorBoard plots against the step."""
    with summary_scope(name, family, tensor) as (tag, scope):
        return collected(apply("ScalarSummary", tag, tensor, name=scope), collections)


def _bucket_limits() -> Array:
    """Each bucket's upper end, which it excludes: from 1e-12 to 1e20 in steps of 10%, mirrored round 0."""
    limits = [1e-12]
    while (following := limits[-1] * 1.1) < 1e20:
        limits.append(following)
    positive = np.array([*limits, sys.float_info.max])
    return np.concatenate([-positive[::-1], [0.0], positive])


_LIMITS = _bucket_limits()


def _histogram(tag: Array, values: Array) -> Iterator[Any]:
    # NumPy's vectorised sort, and a search for each limit, are several times as fast as a search for each value.
    ordered = np.sort(values, axis=None).astype(np.float64, copy=False)
    low, high = (ordered[0], ordered[-1]) if ordered.size else (_LIMITS[-1], _LIMITS[0])
    if not (np.isfinite(low) and np.isfinite(high)):
        found = "Nan" if np.isnan(high) else "Infinity"
        raise Refusal(
            "needs finite values", f"{found} in summary histogram for: {tag_text(tag)}. Training may have diverged."
        )
    counts = np.diff(ordered.searchsorted(_LIMITS[:-1]), prepend=0, append=ordered.size)
    kept = np.append(counts[:-1] + counts[1:] > 0, True)  # a run of empty buckets is stored as its last
    proto = HistogramProto(
        min=low,
        max=high,
        num=ordered.size,
        sum=ordered.sum(),
        sum_squares=np.square(ordered, out=ordered).sum(),
        bucket_limit=_LIMITS[kept].tolist(),
        bucket=counts[kept].tolist(),
    )
    yield Summary.Value(tag=tag_text(tag), histo=proto)


register_summary("HistogramSummary", (TAG, "values"), _histogram, dtypes=dtypes.REAL)


def histogram(name: str, values: Any, collections: Iterable[Any] | None = None, family: str | None = None) -> Tensor:
    """A summary of how the elements of a tensor are distributed. They must be finite."""
    with summary_scope(name, family, values, "HistogramSummary") as (tag, scope):
        return collected(apply("HistogramSummary", tag, values, name=scope, **literal_dtype(values)), collections)


def _whole_tensor(tag: Array, tensor: Array, metadata: Array) -> Iterator[Any]:
    try:
        parsed = SummaryMetadata.FromString(b"".join(metadata.flat))
    except DecodeError:
        raise Refusal("got metadata that is not a serialized SummaryMetadata") from None
    yield Summary.Value(tag=tag_text(tag), tensor=packed_tensor(tensor), metadata=parsed)


register_summary("TensorSummaryV2", (TAG, "tensor", Input("serialized_summary_metadata", dtypes.string)), _whole_tensor)


def tensor_summary(
    name: str,
    tensor: Any,
    summary_description: str | None = None,
    collections: Iterable[Any] | None = None,
    summary_metadata: Any = None,
    family: str | None = None,
    display_name: str | None = None,
) -> Tensor:
    """A summary that holds a whole tensor. `summary_metadata` names the TensorBoard plugin that shows it."""
    metadata = SummaryMetadata.FromString(b"" if summary_metadata is None else summary_metadata.SerializeToString())
    if summary_description is not None:
        metadata.summary_description = summary_description
    if display_name is not None:
        metadata.display_name = display_name
    with summary_scope(name, family, tensor) as (tag, scope):
        return collected(apply("TensorSummaryV2", tag, tensor, metadata.SerializeToString(), name=scope), collections)


def text(name: str, tensor: Any, collections: Iterable[Any] | None = None) -> Tensor:
    """A summary of a string tensor, which TensorBoard shows as Markdown, or as a table if it has rank 1 or 2."""
    dtype = declared_dtype(convert_custom(tensor)) or dtypes.as_dtype(to_array(tensor).dtype)
    if dtype.base_dtype is not dtypes.string:
        raise ValueError(f"Expected {tensor!r} to have dtype string, for the text summary '{name}'.")
    metadata = SummaryMetadata(plugin_data={"plugin_name": "text"})
    return tensor_summary(name, tensor, collections=collections, summary_metadata=metadata)
