"""Attention over `[query, value]` or `[query, value, key]`, each of the shape [batch, steps, features]."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.counting import advance
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.products import matmul
from rtensor.keras import backend
from rtensor.keras.layers._base import Configured, sizes_in
from rtensor.layers.input_spec import known_size

#: Taken from the score of a value that must get no weight.
_PENALTY = 1e9


class _Attention(Configured):
    """Each query gets a mean of the values, weighted by the softmax of its scores. If `causal`, of no later ones."""

    supports_masking = True
    _further_arguments = {"causal": False}  # noqa: RUF012

    def _calculate_scores(self, query: Any, key: Any) -> Any:
        raise NotImplementedError

    def _masks(self, inputs: Any, mask: Any) -> Any:
        """Those of the queries and of the values."""
        if not isinstance(inputs, list | tuple) or len(inputs) not in (2, 3):
            raise ValueError(f"Layer {self.name} must be called on [query, value] or [query, value, key].")
        if mask is not None and not (isinstance(mask, list | tuple) and len(mask) in (2, len(inputs))):
            raise ValueError(f"The mask of layer {self.name} must be a list: [query_mask, value_mask].")
        return [part if part is None else convert(part) for part in (mask or [None, None])[:2]]

    def call(self, inputs: Any, mask: Any = None) -> Any:
        asking, answering = self._masks(inputs, mask)
        scores = self._calculate_scores(inputs[0], inputs[-1])
        allowed = None if answering is None else backend.expand_dims(answering, -2)
        if self.causal:
            rows, columns = (backend.arange(0, backend.shape(scores)[axis]) for axis in (-2, -1))
            advance(2)
            is_past = rows[:, None] >= columns
            allowed = is_past if allowed is None else allowed & is_past
        if allowed is not None:
            scores -= _PENALTY * backend.cast(~allowed, scores.dtype)
        outputs = matmul(backend.softmax(scores), inputs[1])
        return outputs if asking is None else outputs * backend.cast(backend.expand_dims(asking), outputs.dtype)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return self._masks(inputs, mask)[0]

    def compute_output_shape(self, input_shape: Any) -> Any:
        return TensorShape(sizes_in(input_shape[0])[:-1] + sizes_in(input_shape[1])[-1:])


class Attention(_Attention):
    """The score is the product of a query and a key, with `use_scale` times a learnt number (Luong et al., 2015)."""

    def __init__(self, use_scale: bool = False, **kwargs: Any) -> None:
        self._configure(locals())

    def build(self, input_shape: Any) -> None:
        self.scale = self.add_weight("scale", (), initializer="ones") if self.use_scale else None
        self.built = True

    def _calculate_scores(self, query: Any, key: Any) -> Any:
        scores = matmul(query, key, transpose_b=True)
        return scores if self.scale is None else scores * self.scale


class AdditiveAttention(_Attention):
    """The score is the sum of `tanh(query + key)`, with `use_scale` times learnt weights (Bahdanau et al., 2015)."""

    def __init__(self, use_scale: bool = True, **kwargs: Any) -> None:
        self._configure(locals())

    def build(self, input_shape: Any) -> None:
        self.scale = self.add_weight("scale", [known_size(input_shape[1], -1, self.name)]) if self.use_scale else None
        self.built = True

    def _calculate_scores(self, query: Any, key: Any) -> Any:
        terms = backend.tanh(backend.expand_dims(query, -2) + backend.expand_dims(key, -3))
        advance(2 * (self.scale is None))  # TensorFlow multiplies by 1
        return backend.sum(terms if self.scale is None else terms * self.scale, -1)
