"""Connectionist temporal classification (Graves et al., 2006): the loss of labels whose place in time is unknown.

Logits are [time, batch, class], and the last class is the blank.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core import attr
from rtensor._engine.core.dims import Dims, Size
from rtensor._engine.core.dtypes import float32, int32, int64
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import (
    shapes,
    stored_gradients,  # noqa: F401 - the first registers PreventGradient
)
from rtensor._engine.ops.build import apply, create, either
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.shape_rules import merged, with_rank
from rtensor._engine.ops.sparse_tensor import SparseTensor

LOGITS, LENGTHS = Input("inputs", float32), Input("sequence_length", int32)
_ATTRS = {
    "preprocess_collapse_repeated": attr.bool(False),
    "ctc_merge_repeated": attr.bool(True),
    "ignore_longer_outputs_than_inputs": attr.bool(False),
}


def batch_of(logits: Static, lengths: Static) -> tuple[Size, ...]:
    """The shape of a vector with an entry for each sequence."""
    _, batch, classes = with_rank(logits, 3, "inputs")
    if classes == 0:
        raise Refusal("needs at least one class, the blank")
    return merged((batch,), lengths.dims) or ()


def check_lengths(lengths: Array, steps: int) -> None:
    if (outside := (lengths < 0) | (lengths > steps)).any():
        row = outside.argmax()
        raise Refusal(f"got sequence_length[{row}] = {lengths[row]}, but the inputs have {steps} steps")


def log_probabilities(logits: Array) -> Any:
    shifted = logits.astype(np.float64) - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def _label_rows(places: Array, values: Array, batch: int, blank: int, collapses: bool) -> list[Array]:
    """The labels of each sequence. Blanks at the end of a row are padding."""
    owners = places[:, 0]
    if (np.diff(owners, prepend=0, append=batch - 1) < 0).any():
        raise Refusal(f"needs labels whose indices are in row order, for a batch of {batch}")
    rows = []
    for number, row in enumerate(np.split(values, np.searchsorted(owners, range(1, batch)))[:batch]):
        labels = row[: np.count_nonzero(row < blank)]
        if ((labels < 0) | (labels >= blank)).any():
            raise Refusal(
                f"got the labels {row.tolist()} for sequence {number}, but they must be in [0, {blank})",
                "The last class of the inputs is the blank, so they need one class more than there are labels.",
            )
        rows.append(labels[np.diff(labels, prepend=-1) != 0] if collapses else labels)
    return rows


def _arrivals(emitted: Array, states: Array, blank: int, merges: bool) -> Array:
    """For each step and state, the log probability of the steps before, summed over the ways to get there.

    The states of a sequence are its labels with blanks around them. A way stays, moves on, or jumps over a blank.
    """
    is_blank = states == blank
    stay = np.where(is_blank | merges, 0, -np.inf)
    jump = np.where(is_blank[:, 2:] | (merges & (states[:, 2:] == states[:, :-2])), -np.inf, 0)
    arrivals = np.full(emitted.shape, -np.inf)
    arrivals[:1, :, :2] = 0
    for time in range(1, len(emitted)):
        before, now = arrivals[time - 1] + emitted[time - 1], arrivals[time]
        now[:] = before + stay
        now[:, 1:] = np.logaddexp(now[:, 1:], before[:, :-1])
        now[:, 2:] = np.logaddexp(now[:, 2:], before[:, :-2] + jump)
    return arrivals


def _loss(
    xp: Any,
    logits: Array,
    places: Array,
    values: Array,
    lengths: Array,
    preprocess_collapse_repeated: bool,
    ctc_merge_repeated: bool,
    ignore_longer_outputs_than_inputs: bool,
) -> list[Array]:
    (steps, batch, classes), blank = logits.shape, logits.shape[2] - 1
    check_lengths(lengths, steps)
    rows = _label_rows(places, values, batch, blank, preprocess_collapse_repeated)
    counts = np.array(list(map(len, rows)), int)
    if (is_long := counts > lengths).any() and not ignore_longer_outputs_than_inputs:
        row = is_long.argmax()
        raise Refusal(
            f"has not enough time for sequence {row}: {counts[row]} labels in {lengths[row]} steps",
            "To give such sequences a loss of 0, pass ignore_longer_outputs_than_inputs=True.",
        )
    lengths = np.where(is_long, 0, lengths)
    states = np.full((batch, 2 * counts.max(initial=0) + 1), blank)
    for number, labels in enumerate(rows):
        states[number, 1 : 2 * len(labels) : 2] = labels

    # The ways from a state to the end are the ways to it in the mirrored problem. Padding stays at the end.
    times, members, spots = np.ogrid[:steps, :batch, : states.shape[1]]
    is_running = times < lengths[:, None]
    mirror = (lengths[:, None] - 1 - times) % max(steps, 1), members, (2 * counts[:, None] - spots) % states.shape[1]
    chances = log_probabilities(logits)
    emitted = np.where(is_running & (spots <= 2 * counts[:, None]), chances[times, members, states], -np.inf)
    through = emitted + _arrivals(emitted, states, blank, ctc_merge_repeated)
    through += _arrivals(emitted[mirror], states[members[0], mirror[2][0]], blank, ctc_merge_repeated)[mirror]

    total = np.logaddexp.reduce(through[:1], (0, 2), initial=-np.inf)
    shares = np.exp(through - np.where(total == -np.inf, 0, total)[:, None])
    cells = ((times * batch + members) * classes + states).ravel()
    slopes = np.exp(chances) - np.bincount(cells, shares.ravel(), logits.size).reshape(logits.shape)
    return [np.where(lengths > 0, -total, 0).astype(np.float32), np.where(is_running, slopes, 0).astype(np.float32)]


def _loss_shapes(logits: Static, places: Static, values: Static, lengths: Static, **attrs: Any) -> list[Dims]:
    merged((*with_rank(values, 1, "labels_values"), 2), places.dims)
    batch = batch_of(logits, lengths)
    return [batch, merged(logits.dims, (None, *batch, None))]


def _loss_gradient(op: Operation, upstream: Tensor, _: Any) -> Gradients:
    slopes = apply("PreventGradient", op.outputs[1], message="ctc_loss has no second derivative.")
    return upstream[:, None] * slopes, None, None, None


register(OpDef(
    "CTCLoss", (LOGITS, Input("labels_indices", int64), Input("labels_values", int32), LENGTHS), _loss_shapes, _loss,
    outputs=(float32, float32), output_names=("loss", "gradient"), gradient=_loss_gradient, allocates=True,
    attrs=_ATTRS,
))  # fmt: skip


def ctc_loss(
    labels: Any,
    inputs: Any = None,
    sequence_length: Any = None,
    preprocess_collapse_repeated: bool = False,
    ctc_merge_repeated: bool = True,
    ignore_longer_outputs_than_inputs: bool = False,
    time_major: bool = True,
    logits: Any = None,
) -> Tensor:
    """Minus the log probability of each row of the sparse `labels`. It is Inf if no alignment fits."""
    if not isinstance(labels, SparseTensor):
        raise TypeError(f"ctc_loss needs a SparseTensor of labels, not {labels!r}.")
    logits = either("logits", logits, "inputs", inputs)
    return create(
        "CTCLoss",
        logits if time_major else shapes.transpose(logits, [1, 0, 2]),
        labels.indices,
        labels.values,
        sequence_length,
        preprocess_collapse_repeated=preprocess_collapse_repeated,
        ctc_merge_repeated=ctc_merge_repeated,
        ignore_longer_outputs_than_inputs=ignore_longer_outputs_than_inputs,
    ).outputs[0]
