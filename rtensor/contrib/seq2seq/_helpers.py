"""Helpers, which choose a decoder's next input and say when each sequence is over."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from rtensor._engine.control.tensor_array import TensorArray
from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, constants, joining, logic, ordering, random, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.reductions import reduce_all
from rtensor.nn import embedding_lookup
from rtensor.nn.time_steps import size_of, swap_time


def as_lookup(embedding: Any) -> Callable[[Any], Any]:
    """A function from ids to inputs, given such a function or a table."""
    return embedding if callable(embedding) else functools.partial(embedding_lookup, embedding)


def tensor_of_rank(value: Any, rank: int, label: str, dtype: Any = None) -> Tensor:
    x = convert(value, dtype, label)
    if x.shape.ndims != rank:
        raise ValueError(f"{label} must have rank {rank}, but has the shape {x.shape}.")
    return x


def _likeliest(logits: Any) -> Tensor:
    return ordering.argmax(logits, -1, output_type=dtypes.int32)


def _drawn(logits: Any, seed: int | None) -> Tensor:
    return random.multinomial(logits, 1, seed, output_dtype=dtypes.int32)[:, 0]


class Helper:
    """The base of all helpers. By default, a sample is one int32 for each sequence."""

    _batch_size: Any = None
    _sample_ids_shape, _sample_ids_dtype = TensorShape([]), dtypes.int32

    @property
    def batch_size(self) -> Any:
        if self._batch_size is None:
            raise ValueError(f"The batch size of a {type(self).__name__} is unknown until it is initialized.")
        return self._batch_size

    @property
    def sample_ids_shape(self) -> Any:
        return self._sample_ids_shape

    @property
    def sample_ids_dtype(self) -> Any:
        return self._sample_ids_dtype

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        """Which sequences are over from the start, and the first inputs."""
        raise NotImplementedError(f"{type(self).__name__} does not define initialize.")

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        """What each sequence makes of a step's outputs."""
        raise NotImplementedError(f"{type(self).__name__} does not define sample.")

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Any:
        """Which sequences are over, the next inputs and the next state."""
        raise NotImplementedError(f"{type(self).__name__} does not define next_inputs.")


class CustomHelper(Helper):
    """A helper whose three methods are given as functions."""

    def __init__(
        self,
        initialize_fn: Callable[[], Any],
        sample_fn: Callable[..., Any],
        next_inputs_fn: Callable[..., Any],
        sample_ids_shape: Any = None,
        sample_ids_dtype: Any = None,
    ) -> None:
        self._initialize_fn, self._sample_fn, self._next_inputs_fn = initialize_fn, sample_fn, next_inputs_fn
        self._sample_ids_shape = TensorShape(sample_ids_shape or [])
        self._sample_ids_dtype = sample_ids_dtype or dtypes.int32

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        finished, inputs = self._initialize_fn()
        self._batch_size = shapes.size(finished)
        return finished, inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return self._sample_fn(time=time, outputs=outputs, state=state)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Any:
        return self._next_inputs_fn(time=time, outputs=outputs, state=state, sample_ids=sample_ids)


class InferenceHelper(Helper):
    """Feeds each sample back, through `next_inputs_fn` if there is one, until `end_fn` says that it is the last."""

    def __init__(
        self,
        sample_fn: Callable[[Any], Any],
        sample_shape: Any,
        sample_dtype: Any,
        start_inputs: Any,
        end_fn: Callable[[Any], Any],
        next_inputs_fn: Callable[[Any], Any] | None = None,
    ) -> None:
        self._sample_fn, self._end_fn, self._next_inputs_fn = sample_fn, end_fn, next_inputs_fn or (lambda ids: ids)
        self._sample_ids_shape, self._sample_ids_dtype = TensorShape(sample_shape), sample_dtype
        self._start_inputs = convert(start_inputs, name="start_inputs")
        self._batch_size = shapes.shape(self._start_inputs)[0]

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        return constants.fill([self._batch_size], False), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return self._sample_fn(outputs)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Any:
        return self._end_fn(sample_ids), self._next_inputs_fn(sample_ids), state


class GreedyEmbeddingHelper(Helper):
    """Feeds back the embedding of the likeliest id, until that is `end_token`."""

    def __init__(self, embedding: Any, start_tokens: Any, end_token: Any) -> None:
        self._embedding_fn = as_lookup(embedding)
        self._start_tokens = tensor_of_rank(start_tokens, 1, "start_tokens", dtypes.int32)
        self._end_token = tensor_of_rank(end_token, 0, "end_token", dtypes.int32)
        self._batch_size = shapes.size(self._start_tokens)
        self._start_inputs = self._embedding_fn(self._start_tokens)

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        return constants.zeros_like(self._start_tokens, dtypes.bool), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return _likeliest(outputs)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Any:
        finished = logic.equal(sample_ids, self._end_token)
        ids = logic.where(reduce_all(finished), self._start_tokens, sample_ids)  # the last id needs no embedding
        return finished, self._embedding_fn(ids), state


class SampleEmbeddingHelper(GreedyEmbeddingHelper):
    """Draws each id by its probability. A higher temperature evens the odds."""

    def __init__(
        self,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        softmax_temperature: Any = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(embedding, start_tokens, end_token)
        self._softmax_temperature, self._seed = softmax_temperature, seed

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return _drawn(outputs if self._softmax_temperature is None else outputs / self._softmax_temperature, self._seed)


class TrainingHelper(Helper):
    """Feeds given inputs, [batch, time, ...] unless `time_major`, whatever the decoder makes of them."""

    def __init__(self, inputs: Any, sequence_length: Any, time_major: bool = False, name: str | None = None) -> None:
        with name_scope(name, "TrainingHelper", [inputs, sequence_length]):
            self.inputs = convert(inputs, name="inputs")
            self.sequence_length = self._sequence_length = tensor_of_rank(sequence_length, 1, "sequence_length")
            self._batch_size = shapes.size(self.sequence_length)
            steps = self.inputs if time_major else swap_time(self.inputs)
            # The last step asks for an input too. Zeros at the end spare the loop a branch.
            steps = joining.concat([steps, constants.zeros_like(steps[:1])], 0)
            self._steps = TensorArray(steps.dtype, size_of(steps, 0)).unstack(steps)

    def initialize(self, name: str | None = None) -> tuple[Any, Any]:
        return logic.equal(self.sequence_length, 0), self._steps.read(0)

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None) -> Any:
        return _likeliest(outputs)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None) -> Any:
        return time + 1 >= self.sequence_length, self._steps.read(time + 1), state


class ScheduledEmbeddingTrainingHelper(TrainingHelper):
    """With `sampling_probability`, feeds the embedding of a drawn id (Bengio et al., 2015). Other samples are -1."""

    def __init__(
        self,
        inputs: Any,
        sequence_length: Any,
        embedding: Any,
        sampling_probability: Any,
        time_major: bool = False,
        seed: int | None = None,
        scheduling_seed: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(inputs, sequence_length, time_major, name)
        self._embedding_fn, self._seed, self._scheduling_seed = as_lookup(embedding), seed, scheduling_seed
        self._sampling_probability = convert(sampling_probability, name="sampling_probability")

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None) -> Any:
        odds = self._sampling_probability
        is_drawn = random.random_uniform([self.batch_size], dtype=odds.dtype, seed=self._scheduling_seed) < odds
        return logic.where_v2(is_drawn, _drawn(outputs, self._seed), -1)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None) -> Any:
        finished, given, state = super().next_inputs(time, outputs, state)
        return (
            finished,
            logic.where(sample_ids < 0, given, self._embedding_fn(arithmetic.maximum(sample_ids, 0))),
            state,
        )
