"""Losses over very many classes, estimated from the true ones and a sample of the others."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, elementary, joining, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.cross_entropy import sigmoid_cross_entropy_with_logits, softmax_cross_entropy_with_logits_v2
from rtensor._engine.ops.dependencies import stop_gradient
from rtensor._engine.ops.products import matmul
from rtensor._engine.ops.reductions import reduce_any, reduce_sum
from rtensor.nn._candidates import HIT_PENALTY, hits, log_uniform_candidate_sampler
from rtensor.nn._embedding import embedding_lookup


def _labels_and_logits(given: Mapping[str, Any]) -> dict[str, Any]:
    """A row for each example, with the true classes first. Each logit is less the log of its class's expected count."""
    num_true = given["num_true"]
    with name_scope(given["name"], "compute_sampled_logits", [given["inputs"], given["labels"]]):
        labels = cast(given["labels"], dtypes.int64)
        flat, x = shapes.reshape(labels, [-1]), convert(given["inputs"])
        drawn = given["sampled_values"] or log_uniform_candidate_sampler(
            labels, num_true, given["num_sampled"], True, given["num_classes"], given.get("seed")
        )
        sampled, labels = cast(drawn[0], dtypes.int64), shapes.reshape(flat, [-1, num_true])

        def rows(table: str, ids: Tensor) -> Tensor:
            return cast(embedding_lookup(given[table], ids, given["partition_strategy"]), x.dtype)

        def offsets(ids: Tensor, counts: Any) -> Any:
            if not given.get("subtract_log_q", True):
                return rows("biases", ids)
            return rows("biases", ids) - elementary.log(cast(stop_gradient(counts), x.dtype))

        of_true = reduce_sum(shapes.expand_dims(x, 1) * rows("weights", labels), 2) + offsets(labels, drawn[1])
        of_sampled = matmul(x, rows("weights", sampled), transpose_b=True) + offsets(sampled, drawn[2])
        if given["remove_accidental_hits"]:
            of_sampled += cast(reduce_any(hits(labels, sampled), 1), x.dtype) * HIT_PENALTY
        targets = joining.concat([constants.ones_like(of_true) / num_true, constants.zeros_like(of_sampled)], 1)
        return {"labels": targets, "logits": joining.concat([of_true, of_sampled], 1)}


def compute_sampled_logits(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    subtract_log_q: bool = True,
    remove_accidental_hits: bool = False,
    partition_strategy: str = "mod",
    name: str | None = None,
    seed: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The logits and the labels of the two losses below, for libraries that build a loss of their own."""
    found = _labels_and_logits(locals())
    return found["logits"], found["labels"]


def nce_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = False,
    partition_strategy: str = "mod",
    name: str | None = "nce_loss",
) -> Tensor:
    """Each example's loss at telling its true classes from noise (Gutmann and Hyvärinen, 2010).

    `weights` is [num_classes, size], `inputs` [batch, size] and `labels` [batch, num_true].
    """
    return reduce_sum(sigmoid_cross_entropy_with_logits(**_labels_and_logits(locals()), name="sampled_losses"), 1)


def sampled_softmax_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    partition_strategy: str = "mod",
    name: str | None = "sampled_softmax_loss",
    seed: int | None = None,
) -> Tensor:
    """Each example's softmax cross entropy among its true classes and a sample. The shapes are those of `nce_loss`."""
    return softmax_cross_entropy_with_logits_v2(**_labels_and_logits(locals()))
