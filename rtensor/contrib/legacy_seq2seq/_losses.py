"""Losses over lists of steps."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rtensor._engine.core.scopes import name_scope
from rtensor._engine.ops import casts, shapes
from rtensor._engine.ops.arithmetic import add_n
from rtensor._engine.ops.cross_entropy import sparse_softmax_cross_entropy_with_logits
from rtensor._engine.ops.reductions import reduce_sum
from rtensor._engine.variables.scopes import get_variable_scope, variable_scope


def _cross_entropy(labels: Any, logits: Any) -> Any:
    return sparse_softmax_cross_entropy_with_logits(labels=shapes.reshape(labels, [-1]), logits=logits)


def sequence_loss_by_example(
    logits: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    average_across_timesteps: bool = True,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Any:
    """Each sequence's weighted cross entropy: the mean over its steps, or else the sum."""
    if not len(logits) == len(targets) == len(weights):
        raise ValueError(
            f"There are {len(logits)} steps of logits, {len(targets)} of targets and {len(weights)} of weights."
        )
    loss = softmax_loss_function or _cross_entropy
    with name_scope(name, "sequence_loss_by_example", [*logits, *targets, *weights]):
        total = add_n(
            [loss(labels=y, logits=x) * weight for x, y, weight in zip(logits, targets, weights, strict=True)]
        )
        return total / (add_n(weights) + 1e-12) if average_across_timesteps else total


def sequence_loss(
    logits: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Any:
    """The mean, or else the sum, of `sequence_loss_by_example`."""
    with name_scope(name, "sequence_loss", [*logits, *targets, *weights]):
        total = reduce_sum(
            sequence_loss_by_example(logits, targets, weights, average_across_timesteps, softmax_loss_function)
        )
        return total / casts.cast(shapes.shape(targets[0])[0], total.dtype) if average_across_batch else total


def model_with_buckets(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    targets: Sequence[Any],
    weights: Sequence[Any],
    buckets: Sequence[tuple[int, int]],
    seq2seq: Callable[..., Any],
    softmax_loss_function: Any = None,
    per_example_loss: bool = False,
    name: str | None = None,
) -> tuple[list[Any], list[Any]]:
    """The outputs and the loss of `seq2seq` for each bucket, a pair of lengths. All share their variables."""
    if len(encoder_inputs) < buckets[-1][0] or min(len(targets), len(weights)) < buckets[-1][1]:
        raise ValueError(f"The inputs, the targets and the weights must be as long as the last bucket, {buckets[-1]}.")
    loss: Callable[..., Any] = sequence_loss_by_example if per_example_loss else sequence_loss
    outputs: list[Any] = []
    losses = []
    with name_scope(name, "model_with_buckets", [*encoder_inputs, *decoder_inputs, *targets, *weights]):
        for read, written in buckets:
            with variable_scope(get_variable_scope(), reuse=bool(outputs)):
                outputs.append(seq2seq(encoder_inputs[:read], decoder_inputs[:written])[0])
                losses.append(
                    loss(outputs[-1], targets[:written], weights[:written], softmax_loss_function=softmax_loss_function)
                )
    return outputs, losses
