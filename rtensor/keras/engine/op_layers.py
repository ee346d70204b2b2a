"""Layers that stand for what a functional model does outside layers: plain ops, `add_loss` and `add_metric`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from rtensor._engine.core import nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.counting import advance
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import get_default_graph
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.walks import reachable
from rtensor._engine.ops import constants as constant_ops
from rtensor._engine.ops.build import convert, replay
from rtensor.keras import backend
from rtensor.keras.engine.layer import Layer
from rtensor.keras.engine.node import history_of

_PREFIX = "tf_op_layer_"


class TensorFlowOpLayer(Layer):
    """One op. `constants` has those of its inputs that do not come from the model's, by position.

    `node_def` is the op, or its NodeDef as a dictionary or as bytes.
    """

    def __init__(
        self,
        node_def: Any,
        name: str,
        constants: Mapping[Any, Any] | None = None,
        trainable: bool = True,
        dtype: Any = None,
    ) -> None:
        super().__init__(trainable, _PREFIX + name, dtype, autocast=False)
        self._op = node_def if isinstance(node_def, Operation) else None
        self._stored = None if self._op else _without_effects(_parsed(node_def))
        self.constants = {int(index): value for index, value in (constants or {}).items()}
        self.built = True

    @property
    def node_def(self) -> Any:
        if self._op and self._op._bodies:
            raise ValueError(f"Layer {self.name} is a cond or a loop, which only a layer can hold. Use a Lambda.")
        return self._op.node_def if self._op else self._stored

    def call(self, inputs: Any) -> Any:  # type: ignore[override]
        operands = [convert(x) for x in nest.flatten(inputs)]
        if self._op is None or self._op._bodies:
            outputs = self._imported(operands)
        else:
            for index, value in sorted(self.constants.items()):
                operands.insert(index, _here(value))
            outputs = replay(self._op, operands).outputs
        return outputs[0] if len(outputs) == 1 else list(outputs)

    def _imported(self, operands: list[Tensor]) -> list[Tensor]:
        """A stored op may be several of ours. They are read into a graph of their own, and repeated from there."""
        from rtensor._formats.graphs.importer import import_graph_def
        from rtensor._formats.protos.messages import GraphDef

        stored = GraphDef(node=[self.node_def])
        node = stored.node[0]
        with Graph().as_default() as scratch:
            values = {constant_ops.placeholder(x.dtype, x.shape): x for x in operands}
            sources = list(values)
            for index, value in sorted(self.constants.items()):
                sources.insert(index, constant_ops.constant(value, _input_dtype(node, index, value)))
            node.name, node.input[:] = "op", [f"input_{index}" for index in range(len(sources))]
            node.attr.pop("_class", None)
            for name, x in zip(node.input, sources, strict=True):
                stored.node.add(name=name, op="Placeholder").attr["dtype"].type = x.dtype.as_datatype_enum
            [result] = import_graph_def(stored, dict(zip(node.input, sources, strict=True)), ["op"]) or []
        assert isinstance(result, Operation)
        for op in scratch.get_operations():
            if op.type != "Placeholder":
                values |= zip(op.outputs, replay(op, [values[x] for x in op.inputs]).outputs, strict=True)
        return [values[y] for y in result.outputs]

    def get_config(self) -> dict[str, Any]:
        from google.protobuf.json_format import MessageToDict

        return super().get_config() | {
            "name": self.name.removeprefix(_PREFIX),
            "node_def": MessageToDict(self.node_def),
            "constants": {index: _value_of(x) for index, x in self.constants.items()},
        }


def _without_effects(node_def: Any) -> Any:
    """A config may come from a stranger's file, so its ops only compute: none calls code, or reads or writes files."""
    from rtensor._engine.core.opdef import REGISTRY

    op = form.definition if (form := REGISTRY.form(node_def.op)) else None
    if op and (op.writes or (op.has_effects and op.initial_state is None)):
        raise ValueError(f"Its op is {node_def.op}, which has effects. Use a Lambda layer, with a custom object.")
    return node_def


def _parsed(node_def: Any) -> Any:
    from google.protobuf.json_format import ParseDict, ParseError
    from google.protobuf.message import DecodeError

    from rtensor._formats.protos.messages import NodeDef

    try:
        if isinstance(node_def, Mapping):
            return ParseDict(node_def, NodeDef())
        return NodeDef.FromString(node_def.encode() if isinstance(node_def, str) else node_def)
    except (DecodeError, ParseError) as error:
        raise ValueError(f"Its node_def is damaged: {error}") from None


def _input_dtype(node: Any, index: int, value: Any) -> Any:
    """JSON keeps no dtypes, but the op's attrs say what it takes."""
    from rtensor._engine.core.dtypes import as_dtype
    from rtensor._engine.core.opdef import REGISTRY

    if isinstance(value, np.ndarray | np.generic) or node.op not in REGISTRY:
        return None
    wanted = REGISTRY[node.op].slots(len(node.input))[index].type
    if not isinstance(wanted, str):
        return wanted
    return as_dtype(node.attr[wanted].type) if wanted in node.attr and node.attr[wanted].type else None


def _value_of(x: Any) -> Any:
    known = x._static.value if isinstance(x, Tensor) else None
    return backend.get_value(x) if known is None else known[()]


def _here(x: Tensor) -> Tensor:
    """A tensor of a graph as it is, or elsewhere its value."""
    if not executing_eagerly() and x.graph is get_default_graph():
        return x
    return constant_ops.constant(_value_of(x), x.dtype.base_dtype)


def _is_open(x: Any) -> bool:
    """Whether this tensor may have to become the output of a layer."""
    is_symbolic = isinstance(x, Tensor) and hasattr(x, "op")
    return is_symbolic and not hasattr(x, "_keras_history_checked") and not history_of(x)


def make_op_layers(tensors: Any) -> None:
    """Make a layer of each op that leads from the output of a layer to one of these tensors."""

    def makers(items: Any) -> list[Operation]:
        return [x.op for x in items if _is_open(x)]

    ops = reachable(makers(nest.ANY_KEYS.flatten(tensors)), lambda op: makers(op.inputs))
    for op in sorted(ops, key=lambda op: op._id):
        if inputs := [x for x in op.inputs if history_of(x)]:
            constants = {index: x for index, x in enumerate(op.inputs) if not history_of(x)}
            _count_evaluations(op.graph, len(constants))
            TensorFlowOpLayer(op, op.name, constants)._add_inbound_node(inputs, op.outputs)
        else:
            for y in op.outputs:
                y._keras_history_checked = True  # type: ignore[attr-defined]


def _count_evaluations(graph: Graph, count: int) -> None:
    """TensorFlow computes each constant in Keras's session, and the ops that this adds shift later seeds."""
    if count and graph.seed is not None and not graph.is_for_eager_mode:
        with graph.as_default():
            advance(count)
            backend.get_session()


class AddLoss(Layer):
    """Adds its input to the losses."""

    def __init__(self, unconditional: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"autocast": False})
        self.unconditional = unconditional

    def call(self, inputs: Any) -> Any:  # type: ignore[override]
        self.add_loss(inputs, None if self.unconditional else inputs)
        return inputs

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"unconditional": self.unconditional}


class AddMetric(Layer):
    """Adds its input to the metrics."""

    def __init__(self, aggregation: str | None = None, metric_name: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.aggregation, self.metric_name = aggregation, metric_name

    def call(self, inputs: Any) -> Any:  # type: ignore[override]
        self.add_metric(inputs, self.aggregation, self.metric_name)
        return inputs

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"aggregation": self.aggregation, "metric_name": self.metric_name}
