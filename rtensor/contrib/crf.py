"""`tf.contrib.crf`: linear-chain conditional random fields over [batch, time, tag] scores.

`transition_params[i, j]` is the score of tag j after tag i.
"""

from __future__ import annotations

from typing import Any

from rtensor._engine.control.functional import scan
from rtensor._engine.core.dtypes import int32
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, gathering, logic, ordering, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.reductions import reduce_logsumexp, reduce_max, reduce_sum
from rtensor._engine.ops.sequences import roll, sequence_mask
from rtensor._engine.variables.scopes import get_variable
from rtensor.layers.input_spec import known_size
from rtensor.nn.time_steps import size_of, swap_time

__all__ = [
    "crf_binary_score", "crf_decode", "crf_log_likelihood", "crf_log_norm", "crf_sequence_score", "crf_unary_score",
    "viterbi_decode",
]  # fmt: skip


def _sum_within(table: Tensor, cells: Tensor, lengths: Any) -> Tensor:
    """For each sequence, the sum of its cells of the flattened table, up to its length."""
    scores = gathering.gather(shapes.reshape(table, [-1]), cells)
    return reduce_sum(scores * sequence_mask(lengths, size_of(cells, 1), scores.dtype), 1)


def crf_unary_score(tag_indices: Any, sequence_lengths: Any, inputs: Any) -> Tensor:
    """The sum of the scores of the given tags."""
    tags, inputs = cast(tag_indices, int32), convert(inputs)
    rows = shapes.reshape(constants.range(shapes.size(tags)), shapes.shape(inputs)[:2])
    return _sum_within(inputs, rows * size_of(inputs, 2) + tags, sequence_lengths)


def crf_binary_score(tag_indices: Any, sequence_lengths: Any, transition_params: Any) -> Tensor:
    """The sum of the scores of the transitions between the given tags."""
    tags, table = cast(tag_indices, int32), convert(transition_params)
    return _sum_within(table, tags[:, :-1] * size_of(table, 1) + tags[:, 1:], convert(sequence_lengths) - 1)


def crf_sequence_score(inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any) -> Any:
    """The score of each sequence of tags."""
    unary = crf_unary_score(tag_indices, sequence_lengths, inputs)
    return unary + crf_binary_score(tag_indices, sequence_lengths, transition_params)


def _forward(inputs: Any, lengths: Any, transitions: Any, join: Any) -> tuple[Any, Any]:
    """For each step and tag, the scores of all ways to it, joined; and for each step, which sequences moved in it."""
    steps = swap_time(convert(inputs))
    times = constants.range(size_of(steps, 0))[:, None]
    moves = (times > 0) & (times < cast(lengths, int32))

    def advance(totals: Tensor, step: tuple[Tensor, Tensor]) -> Tensor:
        following = logic.where(step[1], step[0] + join(totals[:, :, None] + transitions, 1), totals)
        following.set_shape(totals.shape)
        return following

    return scan(advance, (steps, moves), steps[0]), moves


def crf_log_norm(inputs: Any, sequence_lengths: Any, transition_params: Any) -> Any:
    """The logarithm of the sum, over all sequences of tags, of the exponential of the score."""
    totals, _ = _forward(inputs, sequence_lengths, transition_params, reduce_logsumexp)
    return reduce_logsumexp(totals[-1], 1) * cast(convert(sequence_lengths) > 0, totals.dtype)


def crf_log_likelihood(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any = None
) -> tuple[Any, Any]:
    """The log probability of each sequence of tags, and the transitions: a new variable, unless they are given."""
    if transition_params is None:
        count = known_size(convert(inputs).shape, 2, "crf_log_likelihood")
        transition_params = get_variable("transitions", [count, count])
    scores = crf_sequence_score(inputs, tag_indices, sequence_lengths, transition_params)
    return scores - crf_log_norm(inputs, sequence_lengths, transition_params), transition_params


def crf_decode(potentials: Any, transition_params: Any, sequence_length: Any) -> tuple[Any, Any]:
    """The best tags of each sequence, with 0 past its end, and their score."""
    totals, moves = _forward(potentials, sequence_length, transition_params, reduce_max)
    entering = shapes.transpose(transition_params)

    def go_back(tags: Tensor, step: tuple[Tensor, Tensor]) -> Tensor:
        before = ordering.argmax(step[0] + gathering.gather(entering, tags), 1, output_type=int32)
        chosen = logic.where(step[1], before, tags)
        chosen.set_shape(tags.shape)
        return chosen

    goes_on = roll(moves, -1, 0)  # no sequence moves in the first step, and none goes on after the last
    tags = scan(go_back, (totals, goes_on), ordering.argmax(totals[-1], 1, output_type=int32), reverse=True)
    is_inside = sequence_mask(sequence_length, size_of(tags, 0), int32)
    return swap_time(tags) * is_inside, reduce_max(totals[-1], 1)


def viterbi_decode(score: Array, transition_params: Array) -> tuple[list[Any], Any]:
    """`crf_decode` in NumPy, for the [time, tag] scores of one sequence."""
    totals, origins = score[0], []
    for step in score[1:]:
        ways = totals[:, None] + transition_params
        totals = step + ways.max(0)
        origins.append(ways.argmax(0))
    tags = [totals.argmax()]
    for origin in reversed(origins):
        tags.append(origin[tags[-1]])
    return tags[::-1], totals.max()


declare_names(__name__)
