"""Joining the embeddings of each row's ids into one."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, constants, elementary, gathering, joining, reductions, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.ordering import unique
from rtensor._engine.ops.sparse_algebra import cell_numbers
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.nn._embedding import embedding_lookup


def _check(ids: Any, weights: Any, combiner: str) -> None:
    if combiner not in ("mean", "sqrtn", "sum"):
        raise ValueError(f"combiner must be 'mean', 'sqrtn' or 'sum', not {combiner!r}.")
    if not isinstance(ids, SparseTensor) or not isinstance(weights, SparseTensor | None):
        raise TypeError(f"The ids and their weights must be SparseTensors, not {ids!r} and {weights!r}.")


def _vectors(params: Any, ids: Tensor, partition_strategy: str, max_norm: Any) -> Any:
    """Each row is looked up once, so the table's gradient has it once, and clipping sees its true norm."""
    distinct, places = unique(ids)
    return gathering.gather(embedding_lookup(params, distinct, partition_strategy, max_norm=max_norm), places)


def _combined(vectors: Tensor, weights: Any, rows: Tensor, count: Any, combiner: str) -> Any:
    """For each of `count` rows, the weighted sum of its vectors, divided as the combiner says. An empty row is 0."""
    weights = constants.ones_like(rows, vectors.dtype) if weights is None else cast(weights, vectors.dtype)
    weights = weights[..., *[None] * (len(vectors.shape) - 1)]
    sums = gathering.unsorted_segment_sum(vectors * weights, rows, count)
    if combiner == "sum":
        return sums
    totals = gathering.unsorted_segment_sum(weights if combiner == "mean" else weights * weights, rows, count)
    return arithmetic.div_no_nan(sums, totals if combiner == "mean" else elementary.sqrt(totals))


def embedding_lookup_sparse(
    params: Any,
    sp_ids: Any,
    sp_weights: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    combiner: str | None = None,
    max_norm: Any = None,
) -> Any:
    """For each row of `sp_ids` up to the last that has any, the "mean", "sum" or "sqrtn" of its ids' embeddings."""
    _check(sp_ids, sp_weights, combiner := combiner or "mean")
    with name_scope(name, "embedding_lookup_sparse", sp_ids._parts):
        vectors, rows = _vectors(params, sp_ids.values, partition_strategy, max_norm), sp_ids.indices[:, 0]
        count = arithmetic.maximum(reductions.reduce_max(rows) + 1, 0)
        return _combined(vectors, sp_weights and sp_weights.values, rows, count, combiner)


def safe_embedding_lookup_sparse(
    embedding_weights: Any,
    sparse_ids: Any,
    sparse_weights: Any = None,
    combiner: str = "mean",
    default_id: int | None = None,
    name: str | None = None,
    partition_strategy: str = "div",
    max_norm: Any = None,
) -> Any:
    """`embedding_lookup_sparse` along the last axis, without negative ids. An empty row gets `default_id`, or zeros.

    Unless the combiner is "sum", ids whose weights are not positive are left out too.
    """
    _check(sparse_ids, sparse_weights, combiner := combiner or "mean")

    def lookup(ids: Any) -> Any:
        return _vectors(embedding_weights, ids, partition_strategy, max_norm)

    with name_scope(name, "embedding_lookup", sparse_ids._parts):
        ids, weights, sizes = sparse_ids.values, sparse_weights and sparse_weights.values, sparse_ids.dense_shape[:-1]
        is_valid = ids >= 0 if weights is None or combiner == "sum" else (ids >= 0) & (weights > 0)
        rows = cell_numbers(sparse_ids.indices[:, :-1], sizes)
        ids, rows = gathering.boolean_mask(ids, is_valid), gathering.boolean_mask(rows, is_valid)
        weights = None if weights is None else gathering.boolean_mask(weights, is_valid)
        count = reductions.reduce_prod(sizes)
        vectors = _combined(lookup(ids), weights, rows, count, combiner)
        if default_id is not None:
            is_empty = gathering.unsorted_segment_sum(constants.ones_like(rows), rows, count) < 1
            vectors += cast(is_empty[:, None], vectors.dtype) * lookup(convert([default_id]))
        result = shapes.reshape(vectors, joining.concat([sizes, shapes.shape(vectors, out_type=sizes.dtype)[1:]], 0))
        result.set_shape(sparse_ids.shape[:-1].concatenate(vectors.shape[1:]))
        return result
