"""`Network`: a layer that is made of layers, either as a graph of their nodes or by a subclass's own `call`."""

from __future__ import annotations

import inspect
import json
import os
from collections.abc import Iterator, Mapping
from typing import Any, Self

from rtensor._engine.core import nest
from rtensor._engine.core.tensor import Tensor
from rtensor.keras import backend
from rtensor.keras.engine import calls, configs, summaries, weight_files
from rtensor.keras.engine.layer import Layer
from rtensor.keras.engine.node import Node, history_of, mask_of
from rtensor.keras.engine.op_layers import AddLoss, AddMetric, make_op_layers
from rtensor.keras.engine.shapes import SHAPES, as_shapes, as_tuples, placeholders_for
from rtensor.keras.engine.topology import Topology
from rtensor.keras.engine.tracking import distinct


def check_layers(layers: list[Any]) -> None:
    if legacy := [layer.name for layer in layers if getattr(layer, "_is_legacy_layer", False)]:
        raise TypeError(f"A model cannot be made of the layers {legacy} of tf.layers. Use those of tf.keras.layers.")


def _alone(tensors: Any) -> Any:
    return tensors[0] if isinstance(tensors, list) and len(nest.flatten(tensors)) == 1 else tensors


def _distinct_names(names: list[str]) -> list[str]:
    found: list[str] = []
    for name in names:
        found.append(next(x for x in (name, *(f"{name}_{n + 1}" for n in range(len(names)))) if x not in found))
    return found


class Network(Layer):
    """It takes `inputs` and `outputs`, or else it is a subclass that defines `call`."""

    _TF_MODULE_IGNORED_PROPERTIES = Layer._TF_MODULE_IGNORED_PROPERTIES | {
        "inputs", "outputs", "_nested_inputs", "_nested_outputs", "_input_layers", "_output_layers", "_feed_inputs",
    }  # fmt: skip

    _topology: Topology | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        given = dict(zip(("inputs", "outputs", "name"), args, strict=False))
        if len(args) > 3 or given.keys() & kwargs.keys():
            raise TypeError("A model takes `inputs`, `outputs` and `name`, each once.")
        inputs, outputs = ((given | kwargs).get(key) for key in ("inputs", "outputs"))
        options = {key: value for key, value in (given | kwargs).items() if key not in ("inputs", "outputs")}
        if len(args) == 1 and outputs is None:
            inputs = None  # a subclass that passes on its `self`, which TensorFlow ignores
        if (inputs is None) != (outputs is None):
            raise TypeError("A functional model needs both `inputs` and `outputs`.")
        super().__init__(**options)
        self.inputs: Any = []
        self.outputs: Any = []
        if inputs is not None:
            self._init_graph_network(inputs, outputs)

    def _init_graph_network(self, inputs: Any, outputs: Any) -> None:
        self._nested_inputs, self._nested_outputs = _alone(inputs), _alone(outputs)
        self.inputs, self.outputs = nest.flatten(inputs), nest.flatten(outputs)
        self._check_inputs()
        make_op_layers(self.outputs)
        for y in self.outputs:
            if not history_of(y):
                raise ValueError(f"The outputs of model {self.name} must be computed from its inputs, unlike {y!r}.")
        side_outputs = self._topology.side_outputs() if self._topology else []
        self._topology = Topology(self.inputs, self.outputs)
        self._topology.extend(side_outputs)
        check_layers(self._topology.layers)
        self.built = self._compute_output_and_mask_jointly = True
        self._autocast = False
        self._input_layers = [x._keras_history.layer for x in self.inputs]
        self._output_layers = [y._keras_history.layer for y in self.outputs]
        self.input_names = [layer.name for layer in self._input_layers]
        self.output_names = _distinct_names([layer.name for layer in self._output_layers])
        fed = [layer for layer in self._input_layers if layer.is_placeholder or backend.is_placeholder(layer.output)]
        self._feed_inputs, self._feed_input_names = [layer.output for layer in fed], [layer.name for layer in fed]
        Node(self, [], [], [], self._nested_inputs, self._nested_outputs)
        self._inbound_nodes[:1] = [self._inbound_nodes.pop()]  # a network's first node is always its own

    def _check_inputs(self) -> None:
        if len(distinct(self.inputs)) < len(self.inputs):
            raise ValueError(f"Each input of a model must appear only once, unlike in {self.inputs}.")
        for x in self.inputs:
            if not (history := history_of(x)) or history.node.inbound_layers:
                raise ValueError(f"The inputs of a model must come from `tf.keras.Input`, unlike {x!r}.")
        sizes = {x._keras_history.layer._batch_input_shape[0] for x in self.inputs if x.shape.ndims} - {None}
        if len(sizes) > 1:
            raise ValueError(f"The inputs of a model must have one batch size, but they have {sorted(sizes)}.")

    @property
    def _is_graph_network(self) -> bool:
        return self._topology is not None

    @property
    def _nodes_by_depth(self) -> dict[int, list[Node]]:
        return self._topology.nodes_by_depth() if self._topology else {}

    @property
    def _network_nodes(self) -> set[str]:
        """Tools that draw models look for a node here, under TensorFlow's key for it."""
        nodes = self._topology.nodes if self._topology else ()
        return {f"{x.outbound_layer.name}_ib-{x.outbound_layer._inbound_nodes.index(x)}" for x in nodes}

    # Layers and weights

    @property
    def _tracks_attributes(self) -> bool:
        return self._topology is None

    def _parts(self) -> Iterator[list[Any]]:
        return ([layer] for layer in self._topology.layers) if self._topology else super()._parts()

    @property
    def layers(self) -> list[Any]:
        return self._layers

    def get_layer(self, name: str | None = None, index: int | None = None) -> Any:
        """A layer by its place in `layers`, or else by its name."""
        layers = self.layers
        if index is not None:
            if not -len(layers) <= index < len(layers):
                raise ValueError(f"Model {self.name} has no layer at index {index}: it has {len(layers)} layers.")
            return layers[index]
        if not name:
            raise ValueError("get_layer needs a name or an index.")
        for layer in layers:
            if layer.name == name:
                return layer
        raise ValueError(f"No such layer: {name}. Model {self.name} has {[layer.name for layer in layers]}.")

    def _gathered(self, trainable: bool) -> list[Any]:
        self._assert_weights_created()
        own = self._trainable_weights if trainable else self._non_trainable_weights
        return self._weights_in((x for part in self._parts() for x in part), trainable) + own

    def _frozen_weights(self) -> list[Any]:
        return self._gathered(True) + self._gathered(False)

    @property
    def weights(self) -> list[Any]:
        """Layer by layer, and then the model's own."""
        self._assert_weights_created()
        found: list[Any] = []
        for part in self._parts():
            is_one_layer = len(part) == 1 and isinstance(part[0], Layer)
            found += part[0].weights if is_one_layer else self._weights_in(part, True) + self._weights_in(part, False)
        return distinct(found + self._trainable_weights + self._non_trainable_weights)

    def _assert_weights_created(self) -> None:
        if not self.built and "build" in vars(type(self)) and not self.dynamic:
            raise ValueError(f"Model {self.name} has no weights until it is called, or `build(input_shape)` is.")

    def _checkpoint_edges(self) -> dict[str, Any]:
        edges = {} if self._topology else super()._checkpoint_edges()
        layers, count = self._layers, 0
        for index, layer in enumerate(layers if self._topology or self._was_built_by_hand else ()):
            if layer.built and layer.weights:
                edges[f"layer_with_weights-{count}"] = layer
                count += 1
            edges[f"layer-{index}"] = layer
        return edges

    @property
    def dynamic(self) -> bool:
        return self._dynamic or any(getattr(layer, "dynamic", False) for layer in self._layers)

    @property
    def stateful(self) -> bool:  # type: ignore[override]
        return bool(self._stateful_layers())

    def _stateful_layers(self) -> list[Any]:
        """A metric keeps a state too, but none that belongs to the samples."""
        return [x for x in self._layers if getattr(x, "stateful", False) and not hasattr(x, "update_state")]

    @property
    def state_updates(self) -> list[Any]:
        """The updates that even a prediction makes."""
        found = (x.state_updates if isinstance(x, Network) else x.updates for x in self._stateful_layers())
        return [update for updates in found for update in updates]

    def reset_states(self) -> None:
        """Make the stateful layers forget the batches so far."""
        for layer in self._stateful_layers():
            if hasattr(layer, "reset_states"):
                layer.reset_states()

    # Losses and metrics that are added from outside a call become layers, so that each call computes them.

    def _add_graph_loss(self, loss: Any) -> None:
        if not self._add_side_layer(loss, lambda: AddLoss(unconditional=False)):
            super()._add_graph_loss(loss)

    def add_metric(self, value: Any, aggregation: str | None = None, name: str | None = None) -> None:
        if hasattr(value, "_metric_obj") or not self._add_side_layer(value, lambda: AddMetric(aggregation, name)):
            super().add_metric(value, aggregation, name)

    def _add_side_layer(self, tensor: Any, make: Any) -> bool:
        if not self._topology or calls.current_call():
            return False
        make_op_layers(tensor)
        if history_of(tensor):
            self._topology.extend([make()(tensor)])
        return bool(history_of(tensor))

    # Calls

    _was_built_by_hand = False

    def build(self, input_shape: Any) -> None:
        """Make the weights, by a call on placeholders of these shapes."""
        if not self._topology:
            if (shapes := as_shapes(input_shape)) is None:
                raise ValueError(f"Model {self.name} needs an `input_shape` to be built.")
            self._was_built_by_hand = not calls.current_call()
            if not self.inputs:
                self._call_on_placeholders(shapes)
        self.built = True

    def _call_on_placeholders(self, shapes: Any) -> None:
        training = inspect.signature(self.call).parameters.get("training")
        flags = {"training": False} if training and training.default is training.empty else {}
        with backend.get_graph().as_default(), calls.aside(self):
            try:
                self.call(placeholders_for(shapes, self.dtype), **flags)
            except TypeError as error:
                raise ValueError(
                    f"Model {self.name} cannot be built from shapes alone, so call it on data instead. {error}"
                ) from error

    def _build_at_first_call(self, input_shape: Any) -> None:
        """The call itself builds the layers."""
        if type(self).build is not Network.build:
            self.build(input_shape)

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:  # type: ignore[override]
        if not self._topology:
            raise NotImplementedError(f"{type(self).__name__} must define `call`, or be given inputs and outputs.")
        flat = self._in_order(inputs)
        for x, part in zip(flat, () if mask is None else self._in_order(mask), strict=False):
            if hasattr(x, "__dict__"):
                x._keras_mask = part

        def apply(node: Node, inputs: Any, arguments: dict[str, Any]) -> Any:
            if "training" in calls.parameters_of(node.outbound_layer.call).names and training is not None:
                fixed = arguments.get("training")
                is_open = fixed is None or configs.is_learning_phase(fixed)
                arguments["training"] = training if is_open else fixed
            return node.outbound_layer(inputs, **arguments)

        return self._topology.evaluate(flat, apply)(self._nested_outputs)

    def _in_order(self, inputs: Any) -> list[Any]:
        """A value for each of `self.inputs`. A dictionary may go by their names."""
        if isinstance(inputs, Mapping) and not isinstance(self._nested_inputs, Mapping):
            inputs = [inputs[name] for name in self.input_names] if inputs.keys() >= {*self.input_names} else inputs
        if len(flat := nest.flatten(inputs)) != len(self.inputs):
            raise ValueError(f"Model {self.name} takes the inputs {self.input_names}, but was given {len(flat)}.")
        return flat

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return nest.map_structure(mask_of, self.call(inputs, mask=mask)) if self._topology else None

    def _set_masks(self, inputs: Any, outputs: Any, input_mask: Any) -> None:
        """Unless a subclass says otherwise, the outputs keep the masks that the inner layers gave them."""
        if type(self).compute_mask is not Network.compute_mask:
            super()._set_masks(inputs, outputs, input_mask)

    def compute_output_shape(self, input_shape: Any) -> Any:
        if not self._topology:
            return super().compute_output_shape(input_shape)
        shapes = SHAPES.flatten(as_shapes(input_shape))
        if len(shapes) != len(self.inputs):
            raise ValueError(f"Model {self.name} takes the inputs {self.input_names}, but got the shapes {shapes}.")

        def apply(node: Node, shapes: Any, arguments: dict[str, Any]) -> Any:
            layer = node.outbound_layer
            if type(layer).compute_output_shape is not Layer.compute_output_shape:
                return as_shapes(layer.compute_output_shape(as_tuples(shapes)))
            with backend.get_graph().as_default(), calls.aside(layer):
                inputs = nest.map_structure(_placeholder_like, node.input_tensors, shapes, check_types=False)
                plain = {key: x for key, x in (node.arguments or {}).items() if not isinstance(x, Tensor)}
                return nest.map_structure(lambda y: y.shape, layer(inputs, **plain))

        return self._topology.evaluate(shapes, apply)(self._nested_outputs)

    # Descriptions and files

    def get_config(self) -> dict[str, Any]:
        if not self._topology:
            raise NotImplementedError(f"{type(self).__name__} is no functional model, so it must define get_config.")
        return configs.describe(self)

    @classmethod
    def from_config(cls, config: Mapping[str, Any], custom_objects: Any = None) -> Self:
        """The inverse of `get_config`. `custom_objects` has the classes and functions that are not built in."""
        return configs.assemble(cls, config, custom_objects)  # type: ignore[no-any-return]

    def _updated_config(self) -> dict[str, Any]:
        about = {"keras_version": configs.KERAS_VERSION, "backend": backend.backend()}
        return {"class_name": type(self).__name__, "config": self.get_config(), **about}

    def to_json(self, **kwargs: Any) -> str:
        """The config as text, for `model_from_json`. `kwargs` go to `json.dumps`."""
        return json.dumps(self._updated_config(), default=configs.json_form, **kwargs)

    def to_yaml(self, **kwargs: Any) -> str:
        """The config as text, for `model_from_yaml`. `kwargs` go to PyYAML's `safe_dump`."""
        import yaml

        return str(yaml.safe_dump(json.loads(self.to_json()), **kwargs))

    def summary(self, line_length: int | None = None, positions: Any = None, print_fn: Any = None) -> None:
        """Print a table of the layers. `positions` says where its columns end, in characters or as shares."""
        if not self.built:
            raise ValueError(
                f"Model {self.name} has not yet been built. Give its first layer an `input_shape`, or call `build`, "
                "or `fit` it."
            )
        summaries.print_summary(self, line_length, positions, print_fn)

    def save(
        self,
        filepath: Any,
        overwrite: bool = True,
        include_optimizer: bool = True,
        save_format: str | None = None,
        signatures: Any = None,
    ) -> None:
        """Write the config, the weights and the state of training, for `load_model`."""
        from rtensor.keras import models  # it imports this module

        models.save_model(self, filepath, overwrite, include_optimizer, save_format, signatures)

    def save_weights(
        self, filepath: str | os.PathLike[str], overwrite: bool = True, save_format: str | None = None
    ) -> None:
        """Write an HDF5 file if the name ends in .h5, .hdf5 or .keras, and otherwise an object-based checkpoint."""
        self._assert_weights_created()
        weight_files.save(self, os.fspath(filepath), overwrite, save_format)

    def load_weights(
        self,
        filepath: str | os.PathLike[str],
        by_name: bool = False,
        skip_mismatch: bool = False,
        reshape: bool = False,
    ) -> Any:
        """Read either kind of file. With `by_name`, the layers of an HDF5 file go by their names, not their order.

        With `skip_mismatch` as well, weights that do not fit stay as they are, as in Keras 2. With `reshape`, an
        array of another shape fits if it has as many elements.
        """
        return weight_files.load(self, os.fspath(filepath), by_name, by_name and skip_mismatch, reshape)


def _placeholder_like(x: Any, shape: Any) -> Any:
    return backend.placeholder(shape, dtype=x.dtype)
