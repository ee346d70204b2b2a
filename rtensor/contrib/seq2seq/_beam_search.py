"""Beam search. Between steps, every tensor of the state is [batch, beam, ...]; the cell sees [batch * beam, ...]."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from rtensor._engine.control.tensor_array import TensorArray
from rtensor._engine.core import dtypes, nest
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import (
    arithmetic,
    constants,
    elementary,
    gathering,
    joining,
    logic,
    ordering,
    reductions,
    shapes,
)
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.softmax import log_softmax
from rtensor.contrib.seq2seq._attention_wrapper import AttentionWrapperState
from rtensor.contrib.seq2seq._beam_trees import gather_tree
from rtensor.contrib.seq2seq._decoding import Decoder
from rtensor.contrib.seq2seq._helpers import as_lookup, tensor_of_rank
from rtensor.nn.cell_base import check_cell
from rtensor.nn.time_steps import size_of


class BeamSearchDecoderState(NamedTuple):
    cell_state: Any
    log_probs: Any
    finished: Any
    lengths: Any
    accumulated_attention_probs: Any


class BeamSearchDecoderOutput(NamedTuple):
    """What one step chose for each beam."""

    scores: Any
    predicted_ids: Any
    parent_ids: Any


class FinalBeamSearchDecoderOutput(NamedTuple):
    """`predicted_ids` has the whole sequence of each beam, the best first."""

    predicted_ids: Any
    beam_search_decoder_output: Any


def _regrouped(x: Any, count: int, sizes: list[Any]) -> Any:
    """With `sizes` in place of the first `count` axes. Scalars and `TensorArray`s stay as they are."""
    if isinstance(x, TensorArray) or len(x.shape) < count:
        return x
    return shapes.reshape(x, [*sizes, *(size_of(x, axis) for axis in range(count, len(x.shape)))])


def tile_batch(t: Any, multiplier: int, name: str | None = None) -> Any:
    """Each item of the batch `multiplier` times in a row, in every tensor of a structure."""

    def tiled(item: Any) -> Any:
        if not (rank := (x := convert(item)).shape.ndims):
            raise ValueError(f"tile_batch needs a known rank of 1 or more, but got {x!r}.")
        copies = joining.tile(x[:, None], [1, multiplier, *[1] * (rank - 1)])
        return _regrouped(copies, 2, [size_of(x, 0) * multiplier])

    with name_scope(name, "tile_batch", nest.flatten(t)):
        return nest.map_structure(tiled, t)


def _mean_alignments(cell_state: Any) -> Any:
    """Over the attention layers of a cell, and over the mechanisms of each."""
    states = [cell_state, *cell_state] if isinstance(cell_state, tuple) else []
    if not (layers := [state for state in states if isinstance(state, AttentionWrapperState)]):
        raise ValueError("A coverage_penalty_weight needs a cell with an AttentionWrapper.")
    return reductions.reduce_mean([reductions.reduce_mean(nest.flatten(layer.alignments), 0) for layer in layers], 0)


class BeamSearchDecoder(Decoder):
    """Keeps the `beam_width` best continuations of each sequence. `initial_state` must have been through `tile_batch`.

    The penalties for length and for coverage are those of Wu et al., 2016.
    """

    tracks_own_finished = True

    def __init__(
        self,
        cell: Any,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        initial_state: Any,
        beam_width: int,
        output_layer: Any = None,
        length_penalty_weight: Any = 0.0,
        coverage_penalty_weight: float = 0.0,
        reorder_tensor_arrays: bool = True,
    ) -> None:
        check_cell("cell", cell)
        self._cell, self._embedding_fn, self._output_layer = cell, as_lookup(embedding), output_layer
        self._length_penalty_weight, self._coverage_penalty_weight = length_penalty_weight, coverage_penalty_weight
        self._beam_width, self._reorder_tensor_arrays = beam_width, reorder_tensor_arrays
        starts = tensor_of_rank(start_tokens, 1, "start_tokens", dtypes.int32)
        self._start_tokens = joining.tile(starts[:, None], [1, beam_width])
        self._end_token = tensor_of_rank(end_token, 0, "end_token", dtypes.int32)
        self.batch_size = size_of(starts, 0)
        try:
            self._initial_cell_state = self._split(initial_state)
        except ValueError as error:
            raise ValueError(f"initial_state needs a row for each beam: pass it through tile_batch. {error}") from None
        self._dtype = nest.flatten(initial_state)[0].dtype.base_dtype
        self.output_size = BeamSearchDecoderOutput(*[TensorShape([beam_width])] * 3)
        self.output_dtype = BeamSearchDecoderOutput(self._dtype, dtypes.int32, dtypes.int32)

    def _split(self, structure: Any) -> Any:
        return nest.map_structure(lambda x: _regrouped(x, 1, [self.batch_size, self._beam_width]), structure)

    def _merge(self, structure: Any) -> Any:
        return nest.map_structure(lambda x: _regrouped(x, 2, [self.batch_size * self._beam_width]), structure)

    def _of_beams(self, structure: Any, beams: Tensor) -> Any:
        """What the chosen beams of each sequence have."""
        rows = beams + constants.range(self.batch_size)[:, None] * self._beam_width

        def pick(x: Any) -> Any:
            if (merged := self._merge(x)) is x:
                return x
            picked = gathering.gather(merged, rows)
            picked.set_shape(x.shape)
            return picked

        return nest.map_structure(pick, structure)

    def initialize(self, name: str | None = None) -> tuple[Any, Any, Any]:
        """All beams would be the same, so only the first starts out alive."""
        zeros = constants.zeros_like(self._start_tokens)
        finished = zeros + constants.range(self._beam_width) > 0
        log_probs = logic.where_v2(finished, -math.inf, cast(zeros, self._dtype))
        covered = _mean_alignments(self._initial_cell_state) if self._coverage_penalty_weight else ()
        state = BeamSearchDecoderState(
            self._initial_cell_state, log_probs, finished, cast(zeros, dtypes.int64), covered
        )
        return finished, self._embedding_fn(self._start_tokens), state

    def _scores(self, log_probs: Tensor, is_end: Tensor, state: BeamSearchDecoderState) -> Any:
        """The rank of each continuation: its log probability, and the penalties."""
        scores, weight = log_probs, self._length_penalty_weight
        if isinstance(weight, Tensor) or weight:
            lengths = state.lengths[..., None] + cast(~(is_end | state.finished[..., None]), dtypes.int64)
            scores /= cast(((5 + cast(lengths, dtypes.float32)) / 6) ** weight, self._dtype)
        if self._coverage_penalty_weight:
            covered = state.accumulated_attention_probs
            shortfalls = elementary.log(logic.where_v2(covered > 0, arithmetic.minimum(covered, 1), 1))
            penalties = reductions.reduce_sum(shortfalls, 2) * cast(state.finished, self._dtype)
            scores += self._coverage_penalty_weight * penalties[..., None]
        return scores

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> tuple[Any, Any, Any, Any]:
        with name_scope(name, "BeamSearchDecoderStep"):
            logits, cell_state = self._split(self._cell(self._merge(inputs), self._merge(state.cell_state)))
            logits = logits if self._output_layer is None else self._output_layer(logits)
            state, words = state._replace(cell_state=cell_state), size_of(logits, 2)
            if self._coverage_penalty_weight:
                added = _mean_alignments(cell_state) * cast(~state.finished[..., None], self._dtype)
                state = state._replace(accumulated_attention_probs=state.accumulated_attention_probs + added)

            # A finished beam can only go on with the end token, which costs it nothing.
            is_end = logic.equal(constants.range(words), self._end_token)
            only_end = cast(~is_end, self._dtype) * self._dtype.min
            totals = state.log_probs[..., None] + logic.where_v2(
                state.finished[..., None], only_end, log_softmax(logits)
            )
            flat = [self.batch_size, self._beam_width * words]
            scores, chosen = ordering.top_k(shapes.reshape(self._scores(totals, is_end, state), flat), self._beam_width)

            ids, parents = chosen % words, chosen // words
            state = self._of_beams(state, parents)
            state = state._replace(
                log_probs=gathering.gather(shapes.reshape(totals, flat), chosen, batch_dims=1),
                finished=state.finished | logic.equal(ids, self._end_token),
                lengths=state.lengths + cast(~state.finished, dtypes.int64),
            )
            inputs = self._embedding_fn(logic.where(reductions.reduce_all(state.finished), self._start_tokens, ids))
        return BeamSearchDecoderOutput(scores, ids, parents), state, inputs, state.finished

    def _in_beam_order(self, array: TensorArray, parents: Tensor, lengths: Tensor) -> Any:
        """The items of an array, [batch * beam, ...] each, as one tensor in which each beam has its own past."""
        width, steps = self._beam_width, size_of(parents, 0)
        own = constants.zeros_like(parents) + constants.range(width)
        traced = gather_tree(own, parents, reductions.reduce_max(lengths, 1), width)
        beams = logic.where(constants.range(steps)[:, None, None] < lengths, traced, own)
        firsts = shapes.reshape(constants.range(steps * self.batch_size) * width, [steps, self.batch_size, 1])
        items = array.stack()
        rows = shapes.reshape(items, [steps * self.batch_size * width, -1])
        return shapes.reshape(gathering.gather(rows, firsts + beams), shapes.shape(items))

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> tuple[Any, Any]:
        lengths, parents = cast(final_state.lengths, dtypes.int32), outputs.parent_ids
        ids = gather_tree(outputs.predicted_ids, parents, reductions.reduce_max(lengths, 1), self._end_token)

        def ordered(x: Any) -> Any:
            is_wanted = self._reorder_tensor_arrays and isinstance(x, TensorArray) and x.element_shape.ndims
            return self._in_beam_order(x, parents, lengths) if is_wanted else x

        return FinalBeamSearchDecoderOutput(ids, outputs), nest.map_structure(ordered, final_state)
