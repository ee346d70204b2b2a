"""Connectionist temporal classification with dense labels, and with a blank anywhere among the classes."""

from __future__ import annotations

from typing import Any

from rtensor._engine.control.functional import map_fn
from rtensor._engine.core.dtypes import int32, int64
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, joining, logic, ordering, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.sequences import sequence_mask
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.nn._ctc import ctc_loss
from rtensor.ragged.choosing import boolean_mask
from rtensor.ragged.tensor import RaggedTensor


def ctc_loss_v2(
    labels: Any,
    logits: Any,
    label_length: Any,
    logit_length: Any,
    logits_time_major: bool = True,
    unique: Any = None,
    blank_index: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`ctc_loss`, of padded or sparse labels. With padded ones, the blank is by default class 0."""
    with name_scope(name, "ctc_loss_dense"):
        if not isinstance(labels, SparseTensor):
            labels = RaggedTensor.from_tensor(cast(labels, int32), convert(label_length)).to_sparse()
        elif blank_index is None:
            raise ValueError("blank_index must be given when the labels are a SparseTensor.")
        logits = convert(logits)
        blank = (blank_index or 0) % shapes.shape(logits)[2]
        blank_last = joining.concat([logits[..., :blank], logits[..., blank + 1 :], logits[..., blank, None]], 2)
        labels = labels._with_values(labels.values - cast(labels.values >= blank, int32))
        return ctc_loss(labels, blank_last, cast(logit_length, int32), time_major=logits_time_major)


def collapse_repeated(labels: Any, seq_length: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Each row with one label for each run of equal ones, padded with zeros; and the new lengths."""
    with name_scope(name, "collapse_repeated_labels", [labels, seq_length]):
        labels, seq_length = convert(labels), convert(seq_length)
        is_new = joining.pad(logic.not_equal(labels[:, 1:], labels[:, :-1]), [[0, 0], [1, 0]], constant_values=True)
        width = shapes.shape(labels)[1]
        rows = boolean_mask(labels, is_new[:, :width] & sequence_mask(seq_length, width))
        return rows.to_tensor(), cast(rows.row_lengths(), seq_length.dtype)


def ctc_unique_labels(labels: Any, name: str | None = None) -> list[Tensor]:
    """The distinct labels of each row, padded with zeros; and the position of each label among those."""

    def distinct(row: Tensor) -> list[Tensor]:
        found, positions = ordering.unique(cast(row, int64))
        return [joining.concat([found, constants.zeros_like(row, int64)[shapes.size(found) :]], 0), positions]

    with name_scope(name, "ctc_unique_labels", [labels]):
        return list(map_fn(distinct, convert(labels), [int64, int32]))
