"""`Sequential`: a model that is a list of layers."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from typing import Any, Self

from rtensor._engine.core import nest
from rtensor.keras.engine import calls, configs
from rtensor.keras.engine.input_layer import Input, InputLayer
from rtensor.keras.engine.layer import Layer
from rtensor.keras.engine.model import Model
from rtensor.keras.engine.network import check_layers
from rtensor.keras.engine.node import history_of, mask_of
from rtensor.keras.engine.shapes import as_tuples
from rtensor.keras.utils import serialize_keras_object


def _declared_input(layer: Any) -> tuple[Any, Any]:
    """The shape and dtype of the input that a first layer asks for."""
    while isinstance(layer, Sequential) or getattr(layer, "_is_graph_network", False):
        if not layer._layers:
            raise ValueError(f"The empty model {layer.name} cannot be used as a layer.")
        layer = layer._layers[0]
    return getattr(layer, "_batch_input_shape", None), layer.dtype


class Sequential(Model):
    """If the first layer has an `input_shape`, each layer is built when it is added; otherwise, at the first call."""

    _TF_MODULE_IGNORED_PROPERTIES = Model._TF_MODULE_IGNORED_PROPERTIES | {"_chain"}

    def __init__(self, layers: Any = None, name: str | None = None) -> None:
        super().__init__(name=name, autocast=False)
        self.supports_masking = self._compute_output_and_mask_jointly = True
        self._chain: list[Any] = []
        self._build_input_shape: Any = None
        for layer in layers if isinstance(layers, list | tuple) else [] if layers is None else [layers]:
            self.add(layer)

    def _parts(self) -> Iterator[list[Any]]:
        return super()._parts() if self._topology else ([layer] for layer in vars(self).get("_chain", ()))

    @property
    def layers(self) -> list[Any]:
        return [layer for layer in self._layers if not isinstance(layer, InputLayer)]

    def add(self, layer: Any) -> None:
        """Put a layer at the end. The first may be an `Input`."""
        if (history := history_of(layer)) and isinstance(history.layer, InputLayer):
            layer = history.layer
        if not isinstance(layer, Layer):
            raise TypeError(f"A Sequential is made of layers, but it was given {layer!r}.")
        check_layers([layer])
        if self._topology:
            self._end_at(self._one_output(layer, layer(self.outputs[0])))
        elif not self._chain and isinstance(layer, InputLayer):
            self._init_graph_network(layer.output, layer.output)
        elif not self._chain and (declared := _declared_input(layer))[0]:
            start = Input(batch_shape=declared[0], dtype=declared[1], name=f"{layer.name}_input")
            self._init_graph_network(start, self._one_output(layer, layer(start)))
        elif self.outputs:
            self.outputs = [self._one_output(layer, layer(self.outputs[0]))]
            self._forget_functions()
        else:
            self._forget_inputs()
        self._chain.append(layer)

    def pop(self) -> None:
        """Remove the last layer."""
        if not self.layers:
            raise TypeError(f"Model {self.name} has no layer to remove.")
        self._chain.pop()
        if self._topology and self.layers[1:]:
            self._end_at(self.outputs[0]._keras_history.node.input_tensors)
        else:
            self._chain = self._chain if not self._topology else []
            self._topology, self._inbound_nodes = None, []
            self._forget_inputs()

    def _one_output(self, layer: Layer, outputs: Any) -> Any:
        if len(flat := nest.flatten(outputs)) != 1:
            raise ValueError(f"Each layer of a Sequential must have one output, but {layer.name} has {len(flat)}.")
        return flat[0]

    def _end_at(self, output: Any) -> None:
        self._init_graph_network(self.inputs, output)
        self._forget_functions()

    def _forget_inputs(self) -> None:
        self.inputs, self.outputs, self.built = [], [], False
        self._forget_functions()

    def build(self, input_shape: Any = None) -> None:
        if not self._topology and input_shape is not None:
            self._build_input_shape = as_tuples(input_shape)
        super().build(input_shape)

    def _build_at_first_call(self, input_shape: Any) -> None:
        if type(self).build is not Sequential.build:
            self.build(input_shape)

    def _assert_weights_created(self) -> None:
        if not self.built and not self.dynamic and not all(layer.built for layer in self._chain):
            raise ValueError(f"Model {self.name} has no weights until it is called, or `build(input_shape)` is.")

    def _set_inputs(self, inputs: Any, outputs: Any = None, training: Any = None) -> None:
        super()._set_inputs(inputs, outputs, training)
        if outputs is None and len(self.inputs) == 1 and self.inputs[0].shape.ndims:
            self._build_input_shape = self._build_input_shape or (None, *self.inputs[0].shape.as_list()[1:])

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:  # type: ignore[override]
        if self._topology:
            return super().call(inputs, training, mask)
        for layer in self._chain:
            taken = calls.parameters_of(layer.call).names
            given = {name: x for name, x in (("mask", mask), ("training", training)) if name in taken}
            inputs = layer(inputs, **given)
            mask = mask_of(inputs)
        return inputs

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return mask_of(self.call(inputs, mask=mask))

    def compute_output_shape(self, input_shape: Any) -> Any:
        if self._topology:
            return super().compute_output_shape(input_shape)
        for layer in self._chain:
            input_shape = layer.compute_output_shape(input_shape)
        return input_shape

    def _checkpoint_edges(self) -> dict[str, Any]:
        by_place = {} if self._topology else {f"layer-{index}": layer for index, layer in enumerate(self._chain)}
        return by_place | super()._checkpoint_edges()

    def predict_proba(self, x: Any, batch_size: int = 32, verbose: int = 0) -> Any:
        """`predict`, for a model whose outputs are probabilities."""
        return self.predict(x, batch_size, verbose)

    def predict_classes(self, x: Any, batch_size: int = 32, verbose: int = 0) -> Any:
        """The number of the likeliest class; or for a single probability, whether it is over a half."""
        scores = self.predict(x, batch_size, verbose)
        return scores.argmax(-1) if scores.shape[-1] > 1 else (scores > 0.5).astype("int32")

    def get_config(self) -> dict[str, Any]:
        entries = [serialize_keras_object(layer) for layer in self._chain if not isinstance(layer, InputLayer)]
        if self._topology and entries:
            first = entries[0]["config"]
            if "layers" in first or first.get("dtype") not in (None, self._input_layers[0].dtype):
                if isinstance(self._chain[0], InputLayer):  # the first layer's config cannot stand for it
                    entries.insert(0, serialize_keras_object(self._chain[0]))
            else:
                first.setdefault("batch_input_shape", self._input_layers[0]._batch_input_shape)
        config = {"name": self.name, "layers": copy.deepcopy(entries)}
        return config | ({"build_input_shape": self._build_input_shape} if self._build_input_shape else {})

    @classmethod
    def from_config(cls, config: Any, custom_objects: Any = None) -> Self:
        """The inverse of `get_config`. Up to Keras 2.2.2, a config was just the list of the layers."""
        config = config if isinstance(config, Mapping) else {"layers": config}
        model = cls(name=config.get("name"))
        for entry in config["layers"]:
            layer = configs.make_layer(entry, custom_objects)
            with configs.making(layer.name):
                model.add(layer)
        if not model.inputs and config.get("build_input_shape"):
            model.build(config["build_input_shape"])
        return model
