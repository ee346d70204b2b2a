"""Attention mechanisms: from a query to a weight for each step of a memory.

Scripts subclass these and use their private attributes, which therefore have TensorFlow's names.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from rtensor._engine.control.assertions import assert_positive
from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import control_dependencies, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, elementary, gathering, logic, ordering, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.products import matmul
from rtensor._engine.ops.reductions import reduce_sum
from rtensor._engine.ops.sequences import sequence_mask
from rtensor._engine.ops.softmax import softmax
from rtensor._engine.variables.initializers import Constant
from rtensor._engine.variables.scopes import get_variable, variable_scope
from rtensor.layers import Dense
from rtensor.layers.arguments import ONES, ZEROS
from rtensor.nn.cell_base import batch_of_zeros
from rtensor.nn.time_steps import size_of


def hardmax(logits: Any, name: str | None = None) -> Tensor:
    """1 at the first largest entry of each row, and 0 elsewhere."""
    with name_scope(name, "Hardmax", [logits]):
        logits = convert(logits, name="logits")
        return gathering.one_hot(ordering.argmax(logits, -1), size_of(logits, -1), dtype=logits.dtype)


class AttentionMechanism:
    """The base of all mechanisms. Calling one on a query and a state gives the weights and the next state."""


class _OverMemory(AttentionMechanism):
    """Scores `keys`, the projected memory. Steps past a sequence's length are 0 in `values`, and get no weight."""

    query_layer: Dense | None = None
    _keys: Tensor
    _values: Tensor
    _probability_fn: Callable[[Any, Any], Any]

    def _remember(self, given: dict[str, Any]) -> None:
        """Do the work of a constructor, given its `locals()`."""
        self._num_units, self._name = given["num_units"], given["name"]
        self.dtype = dtypes.as_dtype(given["dtype"] or dtypes.float32).name
        self.memory_layer = self._projection("memory_layer")
        lengths, mask = given["memory_sequence_length"], None
        with name_scope(self._name, "BaseAttentionMechanismInit", [given["memory"]]):
            values = convert(given["memory"], name="memory")
            if values.shape.ndims != 3 or values.shape.as_list()[2] is None:
                raise ValueError(
                    f"A memory is [batch, time, depth], with a known depth, but this one is {values.shape}."
                )
            if lengths is not None:
                complaint = "All values in memory_sequence_length must be greater than zero."
                with control_dependencies([assert_positive(lengths, message=complaint)]):
                    mask = sequence_mask(lengths, size_of(values, 1))
                values *= casts.cast(mask[..., None], values.dtype)
            pair = self.memory_layer(values), values
            self._keys, self._values = given["custom_key_value_fn"](*pair) if given["custom_key_value_fn"] else pair
            self.batch_size, self.alignments_size = size_of(self._keys, 0), size_of(self._keys, 1)
        lowest = -math.inf if given["score_mask_value"] is None else given["score_mask_value"]
        normalize = given["probability_fn"] or softmax
        self._probability_fn = lambda score, _: normalize(
            score if mask is None else logic.where_v2(mask, score, lowest)
        )

    def _projection(self, name: str) -> Dense:
        return Dense(self._num_units, use_bias=False, name=name, dtype=self.dtype)

    @property
    def keys(self) -> Any:
        return self._keys

    @property
    def values(self) -> Any:
        return self._values

    @property
    def state_size(self) -> Any:
        return self.alignments_size

    def initial_alignments(self, batch_size: Any, dtype: Any) -> Any:
        return batch_of_zeros(batch_size, self.alignments_size, dtype)

    def initial_state(self, batch_size: Any, dtype: Any) -> Any:
        return self.initial_alignments(batch_size, dtype)


class LuongAttention(_OverMemory):
    """Scores a key by its product with the query (Luong et al., 2015), times a learnt number if `scale`."""

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        probability_fn: Callable[[Any], Any] | None = None,
        score_mask_value: Any = None,
        dtype: Any = None,
        custom_key_value_fn: Callable[[Any, Any], Any] | None = None,
        name: str = "LuongAttention",
    ) -> None:
        self._remember(locals())
        self._scale = scale

    def __call__(self, query: Any, state: Any) -> tuple[Any, Any]:
        if query.shape.as_list()[-1] != self.keys.shape.as_list()[-1]:
            raise ValueError(
                f"LuongAttention cannot score the keys {self.keys.shape} by the query {query.shape}. "
                "Its num_units must be the size of the cell's output."
            )
        with variable_scope(None, "luong_attention", [query]):
            score = shapes.squeeze(matmul(query[:, None], self.keys, transpose_b=True), [1])
            if self._scale:
                score *= get_variable("attention_g", (), query.dtype, ONES)
        alignments = self._probability_fn(score, state)
        return alignments, alignments


class BahdanauAttention(_OverMemory):
    """Scores a key by `v · tanh(key + query)` (Bahdanau et al., 2015). `normalize` learns the length of `v` apart."""

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        probability_fn: Callable[[Any], Any] | None = None,
        score_mask_value: Any = None,
        dtype: Any = None,
        custom_key_value_fn: Callable[[Any, Any], Any] | None = None,
        name: str = "BahdanauAttention",
    ) -> None:
        self._remember(locals())
        self.query_layer, self._normalize = self._projection("query_layer"), normalize

    def __call__(self, query: Any, state: Any) -> tuple[Any, Any]:
        units, dtype = self._num_units, query.dtype
        with variable_scope(None, "bahdanau_attention", [query]):
            sums = self.keys + (self.query_layer(query) if self.query_layer else query)[:, None]
            direction = get_variable("attention_v", [units], dtype)
            if self._normalize:
                length = get_variable("attention_g", (), dtype, Constant(units**-0.5))
                direction = length * direction * elementary.rsqrt(reduce_sum(elementary.square(direction)))
                sums += get_variable("attention_b", [units], dtype, ZEROS)
            score = reduce_sum(direction * elementary.tanh(sums), 2)
        alignments = self._probability_fn(score, state)
        return alignments, alignments
