"""From the logits of connectionist temporal classification to the likeliest labels."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import attr
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import float32, int64
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import create
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.nn._ctc import LENGTHS, LOGITS, batch_of, check_lengths, log_probabilities

_Labels = tuple[int, ...]


def _without_repeats(labels: Sequence[int]) -> _Labels:
    return tuple(label for label, _ in itertools.groupby(labels))


def _sparse_parts(rows: Sequence[Sequence[int]]) -> list[Array]:
    places = [(number, place) for number, row in enumerate(rows) for place in range(len(row))]
    parts = places, [label for row in rows for label in row], [len(rows), max(map(len, rows), default=0)]
    indices, values, shape = (np.array(part, np.int64) for part in parts)
    return [indices.reshape(-1, 2), values, shape]


def _greedy(xp: Any, logits: Array, lengths: Array, merge_repeated: bool) -> list[Array]:
    check_lengths(lengths, len(logits))
    blank, rows = logits.shape[2] - 1, []
    for path, length in zip(logits.argmax(2).T.tolist(), lengths, strict=True):
        steps = _without_repeats(path[:length]) if merge_repeated else path[:length]
        rows.append([label for label in steps if label != blank])
    totals = logits.max(2).sum(0, where=np.arange(len(logits))[:, None] < lengths)
    return [*_sparse_parts(rows), -totals[:, None]]


def _best(scores: Array, count: int) -> Any:
    """The places of the highest scores above -Inf, from the top down."""
    places = np.argpartition(-scores, min(count, len(scores)) - 1)[:count]
    places = places[np.lexsort((places, -scores[places]))]
    return places[scores[places] != -np.inf]


def _search(chances: Array, width: int) -> tuple[list[_Labels], Array]:
    """The likeliest labellings of one sequence, each with its log probability over all alignments that were kept."""
    blank = chances.shape[1] - 1
    beams: list[_Labels] = [()]
    on_blank, on_label = np.zeros(1), np.full(1, -np.inf)  # by what an alignment ends in
    for step in chances:
        totals, count = np.logaddexp(on_blank, on_label), len(beams)
        lasts = np.array([beam[-1] if beam else blank for beam in beams], int)
        longer = totals[:, None] + step
        longer[np.arange(count), lasts] = on_blank + step[lasts]  # a label comes again only after a blank
        longer[:, blank] = -np.inf
        on_blank, on_label = totals + step[blank], on_label + step[lasts]

        # What grows into another beam adds to that one.
        numbers = {beam: number for number, beam in enumerate(beams)}
        parents = np.array([numbers.get(beam[:-1], -1) if beam else -1 for beam in beams], int)
        extended = np.flatnonzero(parents >= 0)
        on_label[extended] = np.logaddexp(on_label[extended], longer[parents[extended], lasts[extended]])
        longer[parents[extended], lasts[extended]] = -np.inf

        kept = _best(np.concatenate([np.logaddexp(on_blank, on_label), longer.ravel()]), width)
        on_blank = np.concatenate([on_blank, np.full(longer.size, -np.inf)])[kept]
        on_label = np.concatenate([on_label, longer.ravel()])[kept]
        origins = (divmod(place - count, len(step)) for place in kept.tolist())
        beams = [
            beams[place] if parent < 0 else (*beams[parent], label)
            for place, (parent, label) in zip(kept, origins, strict=True)
        ]
    return beams, np.logaddexp(on_blank, on_label)


def _beam_search(
    xp: Any, logits: Array, lengths: Array, beam_width: int, top_paths: int, merge_repeated: bool
) -> list[Array]:
    check_lengths(lengths, len(logits))
    found, scores = [], np.empty((len(lengths), top_paths), np.float32)
    for number, length in enumerate(lengths):
        beams, totals = _search(log_probabilities(logits[:length, number]), beam_width)
        if len(beams) < top_paths:
            raise Refusal(f"found only {len(beams)} labellings of sequence {number}, but top_paths is {top_paths}")
        found.append([_without_repeats(beam) if merge_repeated else beam for beam in beams[:top_paths]])
        scores[number] = totals[:top_paths]
    paths = [_sparse_parts([beams[rank] for beams in found]) for rank in range(top_paths)]
    return [*itertools.chain(*zip(*paths, strict=True)), scores]


def _shapes(
    logits: Static, lengths: Static, merge_repeated: bool, beam_width: int = 1, top_paths: int = 1
) -> list[Dims]:
    if not 1 <= top_paths <= beam_width:
        raise Refusal(f"needs top_paths between 1 and beam_width, {beam_width}, but got {top_paths}")
    parts: list[Dims] = [(None, 2), (None,), (2,)]
    return [*(dims for dims in parts for _ in range(top_paths)), (*batch_of(logits, lengths), top_paths)]


register(OpDef(
    "CTCGreedyDecoder", (LOGITS, LENGTHS), _shapes, _greedy, (int64, int64, int64, float32),
    attrs={"merge_repeated": attr.bool(False)},
    output_names=("decoded_indices", "decoded_values", "decoded_shape", "log_probability"), allocates=True,
))  # fmt: skip
register(OpDef(
    "CTCBeamSearchDecoder", (LOGITS, LENGTHS), _shapes, _beam_search, (int64, ..., float32),
    attrs={"beam_width": attr.int, "top_paths": attr.int, "merge_repeated": attr.bool(True)},
    output_lengths=dict.fromkeys(("decoded_indices", "decoded_values", "decoded_shape"), "top_paths"),
    output_names=("decoded_indices", "decoded_values", "decoded_shape", "log_probability"), allocates=True,
))  # fmt: skip


def _decode(op_type: str, inputs: Any, sequence_length: Any, **attrs: Any) -> tuple[list[SparseTensor], Tensor]:
    *parts, scores = create(op_type, inputs, sequence_length, **attrs).outputs
    count = len(parts) // 3
    return [SparseTensor(*parts[rank::count]) for rank in range(count)], scores


def ctc_greedy_decoder(
    inputs: Any, sequence_length: Any, merge_repeated: bool = True
) -> tuple[list[SparseTensor], Tensor]:
    """A list of one sparse tensor, of each step's likeliest class without the blanks; and minus their logits' sums."""
    return _decode("CTCGreedyDecoder", inputs, sequence_length, merge_repeated=merge_repeated)


def ctc_beam_search_decoder(
    inputs: Any, sequence_length: Any, beam_width: int = 100, top_paths: int = 1, merge_repeated: bool = True
) -> tuple[list[SparseTensor], Tensor]:
    """The `top_paths` likeliest labellings, and their log probabilities. `merge_repeated` drops doubled labels."""
    attrs = {"beam_width": beam_width, "top_paths": top_paths, "merge_repeated": merge_repeated}
    return _decode("CTCBeamSearchDecoder", inputs, sequence_length, **attrs)


def ctc_beam_search_decoder_v2(
    inputs: Any, sequence_length: Any, beam_width: int = 100, top_paths: int = 1
) -> tuple[list[SparseTensor], Tensor]:
    """`ctc_beam_search_decoder`, which keeps doubled labels."""
    return ctc_beam_search_decoder(inputs, sequence_length, beam_width, top_paths, merge_repeated=False)
