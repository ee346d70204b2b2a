"""`Lambda`: a function as a layer. A config names the function, and never holds or runs its code."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Self

from rtensor._engine.core import nest
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.variables.variable import variable_creator_scope
from rtensor.keras import backend
from rtensor.keras.engine.layer import Layer
from rtensor.keras.engine.shapes import SHAPES, as_shapes, as_tuples, placeholders_for
from rtensor.keras.layers import _stored_functions
from rtensor.keras.layers._base import with_arrays

#: For each argument that may be a function, the keys of its form and of its module in a config.
_KEYS = {
    "function": ("function_type", "module"),
    "output_shape": ("output_shape_type", "output_shape_module"),
    "mask": ("mask_type", "mask_module"),
}


class Lambda(Layer):
    """A function of the inputs and of the keywords in `arguments`. It gets `mask` and `training` if it takes them."""

    def __init__(
        self, function: Any, output_shape: Any = None, mask: Any = None, arguments: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if not callable(function):
            raise TypeError(f"Layer {self.name} needs a function, not {function!r}.")
        self.function, self.mask, self.arguments = function, mask, arguments or {}
        self.supports_masking, self._output_shape = mask is not None, output_shape
        self._taken = inspect.signature(function).parameters.keys() & {"mask", "training"}
        self._variables_by_name: dict[Any, Any] = {}

    def _create_once(self, create: Callable[..., Any], **options: Any) -> Any:
        if (name := options.get("name")) not in self._variables_by_name:
            variable = self._variables_by_name[name] = create(**options)
            self._own(variable, variable.trainable)
        return self._variables_by_name[name]

    def call(self, inputs: Any, mask: Any = None, training: Any = None) -> Any:
        given = {name: value for name, value in (("mask", mask), ("training", training)) if name in self._taken}
        with variable_creator_scope(self._create_once):
            return self.function(inputs, **dict(self.arguments) | given)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return self.mask(inputs, mask) if callable(self.mask) else self.mask

    def compute_output_shape(self, input_shape: Any) -> Any:
        if callable(self._output_shape):
            return as_shapes(self._output_shape(as_tuples(input_shape)))
        if self._output_shape is not None:
            batch = nest.flatten(as_shapes(input_shape))[0][:1]
            return SHAPES.map(lambda item: batch.concatenate(TensorShape(item)), self._output_shape)
        with backend.get_graph().as_default():
            return nest.map_structure(lambda y: y.shape, self.call(placeholders_for(input_shape, self.dtype)))

    def get_config(self) -> dict[str, Any]:
        config = super().get_config() | {"arguments": self.arguments}
        given = {"function": self.function, "output_shape": self._output_shape}
        for key, value in (given if self.mask is None else given | {"mask": self.mask}).items():
            form, module = _KEYS[key]
            config[form] = "function" if callable(value) else "raw"
            config[key], config[module] = _stored_functions.reference_to(value) if callable(value) else (value, None)
        return config

    @classmethod
    def from_config(cls, config: Mapping[str, Any], custom_objects: Any = None) -> Self:
        given, layer = dict(config), config.get("name", "lambda")
        for key, (form_key, module_key) in _KEYS.items():
            form, module = given.pop(form_key, "raw"), given.pop(module_key, None)
            if form != "raw":
                alias = layer if key == "function" else f"{layer}_{key}"
                name = _stored_functions.name_in_bytecode(given[key]) if form == "lambda" else str(given[key])
                given[key] = _stored_functions.find(alias, name, module, custom_objects)
                if given[key] is None and key != "output_shape":  # a call tells the shape
                    raise ValueError(_stored_functions.complaint(layer, key, alias, name, form == "lambda"))
        return cls(**given | {"arguments": with_arrays(given.get("arguments") or {})})
