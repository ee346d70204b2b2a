"""Connectionist temporal classification, of probabilities in the shape [batch, time, classes]."""

from __future__ import annotations

from typing import Any

from rtensor import nn, sparse
from rtensor._engine.core import dtypes
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, elementary, gathering, logic, sequences, shapes
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.keras.backend._settings import epsilon


def _logits(probabilities: Any) -> Tensor:
    return elementary.log(shapes.transpose(probabilities, [1, 0, 2]) + epsilon())


def _lengths(given: Any) -> Tensor:
    return shapes.reshape(casts.cast(given, dtypes.int32), [-1])


def ctc_label_dense_to_sparse(labels: Any, label_lengths: Any) -> SparseTensor:
    """The first labels of each row, as many as its length says."""
    sizes = shapes.shape(labels, out_type=dtypes.int64)
    places = logic.where(sequences.sequence_mask(_lengths(label_lengths), sizes[1]))
    return SparseTensor(places, gathering.gather_nd(labels, places), sizes)


def ctc_batch_cost(y_true: Any, y_pred: Any, input_length: Any, label_length: Any) -> Tensor:
    """The loss of each sequence, in a column."""
    labels = ctc_label_dense_to_sparse(casts.cast(y_true, dtypes.int32), label_length)
    return shapes.expand_dims(nn.ctc_loss(labels, _logits(y_pred), _lengths(input_length)), 1)


def ctc_decode(
    y_pred: Any, input_length: Any, greedy: bool = True, beam_width: int = 100, top_paths: int = 1
) -> tuple[list[Tensor], Tensor]:
    """The likeliest paths, each a matrix of labels that is padded with -1, and their scores."""
    logits, lengths = _logits(y_pred), _lengths(input_length)
    if greedy:
        paths, scores = nn.ctc_greedy_decoder(logits, lengths)
    else:
        paths, scores = nn.ctc_beam_search_decoder(logits, lengths, beam_width, top_paths)
    return [sparse.to_dense(path, -1) for path in paths], scores
