"""The stored ops that parse a batch of sequence examples. TensorFlow 2's also takes one, and reads ragged features."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.core import attr
from rtensor._engine.core.dtypes import DType, bool, string
from rtensor._engine.core.opdef import Input, OpDef, mixed, register
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import convert, known_value
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.gathering import gather
from rtensor._engine.ops.joining import concat
from rtensor._engine.ops.reductions import cumsum
from rtensor._engine.ops.shapes import rank, reshape, shape
from rtensor.data._example_ops import constant_texts
from rtensor.data._examples_v2 import parse_features
from rtensor.data.examples import FixedLenSequenceFeature, VarLenFeature
from rtensor.data.sequence_examples import parse_lists
from rtensor.ragged.splits import segment_ids_to_row_splits

#: The attrs that describe the context, by their names in ParseExampleV2.
_CONTEXT = {
    "sparse_types": attr.types, "ragged_value_types": attr.types, "ragged_split_types": attr.types,
    "dense_shapes": attr.shapes,
}  # fmt: skip
_KEYS = [f"{part}_{kind}_keys" for part in ("context", "feature_list") for kind in ("sparse", "dense", "ragged")]
_MAY_LACK = "feature_list_dense_missing_assumed_empty"


def _parse_v2(serialized: Tensor, names: Tensor, *rest: Tensor, **attrs: Any) -> list[Tensor]:
    """A context is stored just as the features of an Example are."""
    context_keys, (sparse_keys, dense_keys, ragged_keys), may_lack, defaults = rest[:3], rest[3:6], rest[6], rest[7:]
    context = {name: attrs[f"context_{name}"] for name in _CONTEXT}
    lists = {name.removeprefix("feature_list_"): value for name, value in attrs.items()}
    return [
        *parse_features(serialized, names, *context_keys, *defaults, **context),
        *_sparse(serialized, sparse_keys, lists["sparse_types"]),
        *_dense(serialized, dense_keys, lists["dense_types"], lists["dense_shapes"], may_lack),
        *_ragged(serialized, ragged_keys, lists["ragged_value_types"], lists["ragged_split_types"]),
    ]


def _parse_v1(serialized: Tensor, names: Tensor, *defaults: Tensor, **attrs: Any) -> list[Tensor]:
    """The keys are attrs, and those of the lists that may be missing are given by name."""
    may_lack = [key in attrs[_MAY_LACK] for key in attrs["feature_list_dense_keys"]]
    keys = [convert(attrs.get(name, ()), string) for name in _KEYS]
    return _parse_v2(serialized, names, *keys, convert(may_lack, bool), *defaults, **attrs)


def _read(serialized: Tensor, keys: Tensor, features: Sequence[Any]) -> tuple[list[Any], list[Tensor]]:
    """The lists and their lengths, with one example read as a batch."""
    names = constant_texts(keys)
    lists, lengths = parse_lists(reshape(serialized, [-1]), dict(zip(names, features, strict=True)))
    return [lists[name] for name in names], [lengths[name] for name in names]


def _sparse(serialized: Tensor, keys: Tensor, types: Sequence[DType]) -> list[Tensor]:
    lists, _ = _read(serialized, keys, list(map(VarLenFeature, types)))
    first = 1 - rank(serialized)
    return [
        *(x.indices[:, first:] for x in lists), *(x.values for x in lists), *(x.dense_shape[first:] for x in lists),
    ]  # fmt: skip


def _dense(serialized: Tensor, keys: Tensor, types: Sequence[DType], dims: Sequence[Any], lack: Tensor) -> list[Tensor]:
    if (may_lack := known_value(lack)) is None:
        raise NotImplementedError("computes which feature lists may be missing, which rtensor needs as a constant")
    features = [FixedLenSequenceFeature(*each) for each in zip(dims, types, may_lack.ravel().tolist(), strict=True)]
    lists, lengths = _read(serialized, keys, features)
    return [reshape(x, concat([shape(serialized), shape(x)[1:]], 0)) for x in lists + lengths]


def _ragged(serialized: Tensor, keys: Tensor, types: Sequence[DType], split_types: Sequence[DType]) -> list[Tensor]:
    lists, lengths = _read(serialized, keys, list(map(VarLenFeature, types)))
    outer, inner = [], []
    for x, counts, dtype in zip(lists, lengths, split_types, strict=True):
        splits = concat([[0], cumsum(counts)], 0)
        outer.append(cast(splits, dtype))
        inner.append(segment_ids_to_row_splits(gather(splits, x.indices[:, 0]) + x.indices[:, 1], splits[-1], dtype))
    return [*(x.values for x in lists), *outer, *inner]


_LENGTHS = {
    **{f"context_sparse_{part}": "context_sparse_types" for part in ("indices", "values", "shapes")},
    "context_dense_values": "Tcontext_dense",
    **{f"context_ragged_{part}": "context_ragged_value_types" for part in ("values", "row_splits")},
    **{f"feature_list_sparse_{part}": "feature_list_sparse_types" for part in ("indices", "values", "shapes")},
    **{f"feature_list_dense_{part}": "feature_list_dense_types" for part in ("values", "lengths")},
    **{
        f"feature_list_ragged_{part}": "feature_list_ragged_value_types"
        for part in ("values", "outer_splits", "inner_splits")
    },
}
_ATTRS = {
    **{f"{part}_{name}": kind(()) for part in ("context", "feature_list") for name, kind in _CONTEXT.items()},
    "feature_list_dense_types": attr.types(()),
}
_TEXTS = Input("serialized", string), Input("debug_name", string)
_DEFAULTS = mixed("context_dense_defaults", "Tcontext_dense")
_V1_LENGTHS = {name: types for name, types in _LENGTHS.items() if "ragged" not in name}
# fmt: off
register(OpDef(
    "ParseSequenceExample", (*_TEXTS, _DEFAULTS), outputs=("Tcontext_dense", ...),
    attrs=_ATTRS | {name: attr.strings for name in (*_KEYS, _MAY_LACK) if "ragged" not in name},
    output_names=tuple(_V1_LENGTHS), output_lengths=_V1_LENGTHS, decompose=_parse_v1, is_internal=True,
))
register(OpDef(
    "ParseSequenceExampleV2", (*_TEXTS, *(Input(name, string) for name in _KEYS), Input(_MAY_LACK, bool), _DEFAULTS),
    outputs=("Tcontext_dense", ...), attrs=_ATTRS, output_names=tuple(_LENGTHS), output_lengths=_LENGTHS,
    decompose=_parse_v2, is_internal=True,
))
# fmt: on
