"""Layers around another."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any, Self

from rtensor import keras
from rtensor._engine.core import nest
from rtensor._engine.core.counting import SIZE_OPS, advance, uncounted
from rtensor._engine.core.modes import executing_eagerly_outside_functions
from rtensor._engine.core.scopes import current_graph
from rtensor._engine.core.shape import TensorShape
from rtensor.keras import backend
from rtensor.keras.backend.shapes import sizes_of
from rtensor.keras.engine import calls
from rtensor.keras.engine.layer import Layer
from rtensor.keras.engine.node import mask_of
from rtensor.keras.engine.shapes import as_shapes
from rtensor.keras.layers._base import sizes_in
from rtensor.keras.layers._counting import ops_of_folding, ops_of_unfolding
from rtensor.keras.layers.rnn import TakesStates
from rtensor.keras.utils import custom_object_scope
from rtensor.keras.utils.serialization import has_arg
from rtensor.layers.input_spec import InputSpec

_MERGES: dict[str | None, Callable[[Any, Any], Any]] = {
    "ave": lambda x, y: (x + y) / 2,
    "concat": lambda x, y: backend.concatenate([x, y]),
    "mul": operator.mul,
    "sum": operator.add,
    None: lambda x, y: [x, y],
}


class Wrapper(Layer):
    """The base of layers that add something to another `layer`."""

    def __init__(self, layer: Any, **kwargs: Any) -> None:
        if not isinstance(layer, Layer):
            raise ValueError(f"{type(self).__name__} must be given a layer, not {layer!r}.")
        super().__init__(**kwargs)
        self.layer: Any = layer

    def build(self, input_shape: Any = None) -> None:
        if not self.layer.built:
            self.layer.build(input_shape)
            self.layer.built = True
        self.built = True

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"layer": keras.layers.serialize(self.layer)}

    @classmethod
    def from_config(cls, config: Mapping[str, Any], custom_objects: Any = None) -> Self:
        given = dict(config)
        return cls(keras.layers.deserialize(given.pop("layer"), custom_objects), **given)


class TimeDistributed(Wrapper):
    """Applies a layer to each time step. It sees the steps of all sequences as one batch."""

    supports_masking = _compute_output_and_mask_jointly = True

    def build(self, input_shape: Any) -> None:
        if len(sizes := sizes_in(input_shape)) < 3:
            raise ValueError(f"Layer {self.name} needs inputs with axes for batch, time and features, not {sizes}.")
        self.input_spec = InputSpec(shape=[None, None, *sizes[2:]])
        super().build((None, *sizes[2:]))

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        def folded(x: Any) -> Any:
            return backend.reshape(x, [-1, *sizes_of(x)[2:]])

        def unfolded(y: Any) -> Any:
            return backend.reshape(y, [*leading, *sizes_of(y)[1:]])

        has_inner_mask = mask is not None and len(mask.shape) > 2
        with uncounted():
            leading, steps = sizes_of(inputs)[:2], folded(inputs)
            steps._keras_mask = folded(mask) if has_inner_mask else None
        passes_mask = mask is not None and has_arg(self.layer.call, "mask")
        advance(ops_of_folding(inputs) + (ops_of_folding(mask) if passes_mask else 0))
        advance(early := SIZE_OPS * (not isinstance(leading[1], int)))
        found = self.layer(steps, **({} if training is None else {"training": training}))
        with uncounted():
            outputs = unfolded(found)
            if (inner_mask := mask_of(found)) is not None:
                outputs._keras_mask = unfolded(inner_mask)
            else:
                outputs._keras_mask = backend.any(mask, list(range(2, len(mask.shape)))) if has_inner_mask else mask
        advance(ops_of_unfolding(outputs) - early)
        is_seeded = not executing_eagerly_outside_functions() and current_graph().seed is not None
        if is_seeded and not current_graph().building_function and not isinstance(leading[0], int):
            self._count_masking(steps, mask, outputs._keras_mask)
        return outputs

    def _count_masking(self, steps: Any, mask: Any, output_mask: Any) -> None:
        """TensorFlow computes the inner layer's mask a second time, which for a model is a whole call."""
        if type(self.layer).compute_mask is not Layer.compute_mask:
            with calls.aside(self.layer):
                self.layer.compute_mask(steps, mask_of(steps))
        advance(0 if mask is None else ops_of_folding(mask))
        advance(0 if output_mask is None else ops_of_unfolding(output_mask))

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return mask_of(self.call(inputs, False, mask))

    def compute_output_shape(self, input_shape: Any) -> Any:
        batch, steps, *item = sizes_in(input_shape)
        return TensorShape([batch, steps, *sizes_in(self.layer.compute_output_shape(TensorShape([batch, *item])))[1:]])


def _copy_of(layer: Any, **changes: Any) -> Any:
    """With weights of its own."""
    cell = getattr(layer, "cell", None)
    with custom_object_scope({type(part).__name__: type(part) for part in (cell, *getattr(cell, "cells", ()))}):
        config = layer.get_config() | changes
        if "activation" in config and hasattr(layer, "activation"):  # a user's function cannot be found by its name
            config |= {key: getattr(layer, key) for key in config if callable(getattr(layer, key, None))}
        return type(layer).from_config(config)


class Bidirectional(TakesStates, Wrapper):
    """Runs a recurrent layer forwards and a copy of it, or else `backward_layer`, backwards.

    `merge_mode` is "concat", "sum", "mul", "ave", or `None` for a list of the two outputs.
    """

    _TF_MODULE_IGNORED_PROPERTIES = Layer._TF_MODULE_IGNORED_PROPERTIES | {"layer"}

    def __init__(
        self,
        layer: Any,
        merge_mode: str | None = "concat",
        weights: Any = None,
        backward_layer: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(layer, weights=weights, **kwargs)
        if merge_mode not in _MERGES:
            raise ValueError(f"`merge_mode` must be one of {list(_MERGES)}, not {merge_mode!r}.")
        if not (backward_layer is None or hasattr(backward_layer, "go_backwards")):
            raise ValueError(f"`backward_layer` must be a recurrent layer, not {backward_layer!r}.")
        self._backward_config = backward_layer and keras.layers.serialize(backward_layer)
        self.forward_layer: Any = _copy_of(layer)
        self.backward_layer: Any = backward_layer or _copy_of(layer, go_backwards=not layer.go_backwards)
        forward, backward = self.forward_layer, self.backward_layer
        if forward.go_backwards == backward.go_backwards:
            raise ValueError(f"The two layers of {self.name} must differ in `go_backwards`.")
        for key in ("stateful", "return_sequences", "return_state"):
            if getattr(forward, key) != getattr(backward, key):
                raise ValueError(f"The two layers of {self.name} must agree in `{key}`.")
        for prefix, part in ("forward", forward), ("backward", backward):
            part._name, part.zero_output_for_mask = f"{prefix}_{part.name}", part.return_sequences
        self.stateful, self.return_sequences = layer.stateful, layer.return_sequences
        self.merge_mode, self.return_state = merge_mode, layer.return_state

    @property
    def constraints(self) -> dict[Any, Any]:
        return {**getattr(self.forward_layer, "constraints", {}), **getattr(self.backward_layer, "constraints", {})}

    def build(self, input_shape: Any) -> None:
        for part in self.forward_layer, self.backward_layer:
            with backend.name_scope(part.name):
                part._dtype = part.dtype or self.dtype
                part.build(input_shape)
                part.built = True
        self.built = True

    def reset_states(self) -> None:
        self.forward_layer.reset_states()
        self.backward_layer.reset_states()

    def call(
        self, inputs: Any, training: Any = None, mask: Any = None, initial_state: Any = None, constants: Any = None
    ) -> Any:
        inputs, states, constants = self._separate(inputs, initial_state, constants)
        if states and len(states) % 2:
            raise ValueError(f"Layer {self.name} needs the states of both directions, but got {len(states)} in all.")

        def run(part: Any, own_states: Any) -> list[Any]:
            given = {"training": training, "mask": nest.flatten(mask)[0], "constants": constants}
            given["initial_state"] = own_states
            found = part(inputs, **{key: x for key, x in given.items() if x is not None and has_arg(part.call, key)})
            return list(found) if self.return_state else [found]

        half = len(states or ()) // 2
        forward, *forward_states = run(self.forward_layer, states and states[:half])
        backward, *backward_states = run(self.backward_layer, states and states[half:])
        if self.return_sequences:
            backward = backend.reverse(backward, 0 if getattr(self.backward_layer, "time_major", False) else 1)
        return self._with_states(_MERGES[self.merge_mode](forward, backward), forward_states + backward_states)

    def _with_states(self, merged: Any, states: list[Any]) -> Any:
        return [*(merged if self.merge_mode is None else [merged]), *states] if self.return_state else merged

    def compute_output_shape(self, input_shape: Any) -> Any:
        parts = self.forward_layer, self.backward_layer
        found = [nest.flatten(as_shapes(part.compute_output_shape(input_shape))) for part in parts]
        (forward, *forward_states), (backward, *backward_states) = found
        if self.merge_mode == "concat":
            forward = forward[:-1].concatenate([sizes_in(forward)[-1] + sizes_in(backward)[-1]])
        return self._with_states(forward if self.merge_mode else [forward, backward], forward_states + backward_states)

    def compute_mask(self, inputs: Any, mask: Any) -> Any:
        kept = nest.flatten(mask)[0] if self.return_sequences else None
        count = 2 * len(nest.flatten(self.forward_layer.states)) if self.return_state else 0
        return self._with_states(kept if self.merge_mode else [kept, kept], [None] * count)

    def get_config(self) -> dict[str, Any]:
        backward = {"backward_layer": self._backward_config} if self._backward_config else {}
        return super().get_config() | {"merge_mode": self.merge_mode} | self._constants_config() | backward

    @classmethod
    def from_config(cls, config: Mapping[str, Any], custom_objects: Any = None) -> Self:
        given = {key: value for key, value in config.items() if key != "num_constants"}
        if given.get("backward_layer"):
            given["backward_layer"] = keras.layers.deserialize(given["backward_layer"], custom_objects)
        layer = super().from_config(given, custom_objects)
        layer._num_constants = config.get("num_constants") or 0
        return layer
