"""A cell that attends to one memory or to several."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from rtensor._engine.autodiff.gradients import as_list
from rtensor._engine.control.assertions import assert_equal
from rtensor._engine.control.tensor_array import TensorArray
from rtensor._engine.core import nest
from rtensor._engine.core.scopes import control_dependencies, name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import joining, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.ops.products import matmul
from rtensor.contrib.seq2seq._attention import AttentionMechanism
from rtensor.layers import Dense
from rtensor.nn.cell_base import RNNCell, batch_of_zeros, check_cell
from rtensor.nn.time_steps import size_of

_OTHER_BATCH = (
    "The batch sizes of an AttentionWrapper and of its memory differ. For a BeamSearchDecoder, pass the memory and the "
    "first state through tile_batch, and give zero_state the size batch_size * beam_width."
)


class AttentionWrapperState(NamedTuple):
    """With several mechanisms, each of the last three fields is a tuple."""

    cell_state: Any
    attention: Any
    time: Any
    alignments: Any
    alignment_history: Any
    attention_state: Any

    def clone(self, **kwargs: Any) -> Any:
        """A copy with some fields replaced. A new tensor learns what is known of the old one's shape."""

        def alike(old: Any, new: Any) -> Any:
            if isinstance(old, Tensor) and isinstance(new, Tensor):
                new.set_shape(old.shape)
            return new

        return nest.map_structure(alike, self, self._replace(**kwargs))


def _attend(mechanism: Any, query: Tensor, state: Any, layer: Any) -> tuple[Any, Any, Any]:
    """The attention, the weights of the memory's steps and the mechanism's next state."""
    alignments, state = mechanism(query, state=state)
    context = shapes.squeeze(matmul(alignments[:, None], mechanism.values), [1])
    return context if layer is None else layer(joining.concat([query, context], 1)), alignments, state


class AttentionWrapper(RNNCell):
    """Each step's output is a query, and what it reads from the memory joins the next step's input.

    That attention is the weighted mean of the memory, or an `attention_layer` of that mean and the output.
    """

    def __init__(
        self,
        cell: Any,
        attention_mechanism: Any,
        attention_layer_size: Any = None,
        alignment_history: bool = False,
        cell_input_fn: Callable[[Any, Any], Any] | None = None,
        output_attention: bool = True,
        initial_cell_state: Any = None,
        name: str | None = None,
        attention_layer: Any = None,
        attention_fn: Callable[..., Any] | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(name=name, dtype=dtype)
        check_cell("cell", cell)
        self._cell, self._initial_cell_state = cell, initial_cell_state
        self._is_multi = isinstance(attention_mechanism, list | tuple)
        self._attention_mechanisms = mechanisms = as_list(attention_mechanism)
        if not all(isinstance(mechanism, AttentionMechanism) for mechanism in mechanisms):
            raise TypeError(f"Expected an AttentionMechanism or a list of them, not {attention_mechanism!r}.")
        self._cell_input_fn = cell_input_fn or (lambda inputs, attention: joining.concat([inputs, attention], -1))
        self._attention_fn = attention_fn or _attend
        self._alignment_history, self._output_attention = alignment_history, output_attention

        if attention_layer_size is not None:
            if attention_layer is not None:
                raise ValueError("Give either attention_layer_size or attention_layer, not both.")
            sizes = as_list(attention_layer_size)
            attention_layer = [Dense(size, use_bias=False, name="attention_layer") for size in sizes]
        self._attention_layers = [None] * len(mechanisms) if attention_layer is None else as_list(attention_layer)
        if (count := len(self._attention_layers)) != len(mechanisms):
            raise ValueError(f"There are {len(mechanisms)} attention mechanisms, but {count} attention layers.")
        self._attention_layer_size = sum(map(self._attention_size, mechanisms, self._attention_layers))

    def _attention_size(self, mechanism: Any, layer: Any) -> int:
        depth = int(mechanism.values.shape[-1])
        return depth if layer is None else int(layer.compute_output_shape([None, self._cell.output_size + depth])[-1])

    def _item_or_tuple(self, items: Iterable[Any]) -> Any:
        """A field of the state, from an item for each mechanism."""
        return tuple(items) if self._is_multi else next(iter(items))

    def _checked(self, batch_size: Any, tensors: Any) -> Any:
        sizes = [mechanism.batch_size for mechanism in self._attention_mechanisms]
        with control_dependencies([assert_equal(batch_size, size, message=_OTHER_BATCH) for size in sizes]):
            return nest.map_structure(identity, tensors)

    @property
    def output_size(self) -> Any:
        return self._attention_layer_size if self._output_attention else self._cell.output_size

    @property
    def state_size(self) -> AttentionWrapperState:
        steps = [mechanism.alignments_size for mechanism in self._attention_mechanisms]
        return AttentionWrapperState(
            cell_state=self._cell.state_size,
            attention=self._attention_layer_size,
            time=TensorShape([]),
            alignments=self._item_or_tuple(steps),
            alignment_history=self._item_or_tuple(size if self._alignment_history else () for size in steps),
            attention_state=self._item_or_tuple(mechanism.state_size for mechanism in self._attention_mechanisms),
        )

    def zero_state(self, batch_size: Any, dtype: Any) -> AttentionWrapperState:
        def history(first: Tensor) -> Any:
            return (
                TensorArray(dtype, 0, dynamic_size=True, element_shape=first.shape) if self._alignment_history else ()
            )

        mechanisms, inner = self._attention_mechanisms, self._initial_cell_state
        with name_scope(f"{type(self).__name__}ZeroState", values=[batch_size]):
            inner = self._checked(batch_size, self._cell.zero_state(batch_size, dtype) if inner is None else inner)
            alignments = [mechanism.initial_alignments(batch_size, dtype) for mechanism in mechanisms]
            return AttentionWrapperState(
                cell_state=inner,
                attention=batch_of_zeros(batch_size, self._attention_layer_size, dtype),
                time=convert(0),
                alignments=self._item_or_tuple(alignments),
                alignment_history=self._item_or_tuple(map(history, alignments)),
                attention_state=self._item_or_tuple(
                    mechanism.initial_state(batch_size, dtype) for mechanism in mechanisms
                ),
            )

    def call(self, inputs: Any, state: Any) -> Any:  # type: ignore[override]
        if not isinstance(state, AttentionWrapperState):
            raise TypeError(
                f"An AttentionWrapper needs an AttentionWrapperState, not {state!r}. "
                "To start from an encoder's state, use zero_state(...).clone(cell_state=...)."
            )
        output, cell_state = self._cell(self._cell_input_fn(inputs, state.attention), state.cell_state)
        output = self._checked(size_of(output, 0), output)
        states, histories = (x if self._is_multi else [x] for x in (state.attention_state, state.alignment_history))
        readers = zip(self._attention_mechanisms, states, self._attention_layers, strict=True)
        readings = [self._attention_fn(mechanism, output, own, layer) for mechanism, own, layer in readers]
        attentions, alignments, states = zip(*readings, strict=True)
        if self._alignment_history:
            histories = [array.write(state.time, row) for array, row in zip(histories, alignments, strict=True)]
        attention = joining.concat(attentions, 1)
        fields = map(self._item_or_tuple, (alignments, histories, states))
        following = AttentionWrapperState(cell_state, attention, state.time + 1, *fields)
        return attention if self._output_attention else output, following
