"""One pass through a model: its outputs, with the losses, updates and metrics that belong to them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from rtensor._engine.control.program_order import has_effect, put_in_program_order, uses_what_it_wrote
from rtensor._engine.core import nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import get_default_graph
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.walks import reachable
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.keras import backend
from rtensor.keras.backend.eager_graph import EagerGraph
from rtensor.keras.engine import calls
from rtensor.keras.engine.configs import is_learning_phase
from rtensor.keras.engine.dependents import dependents, graph_tensors
from rtensor.keras.engine.node import history_of
from rtensor.keras.engine.tracking import distinct


class Pass(NamedTuple):
    outputs: list[Any]
    losses: list[Any]
    updates: list[Any]
    #: The results of the metrics that layers have added, by the metric's `id`.
    metrics: dict[int, Any]


@contextmanager
def trainable_as(flags: Mapping[Any, bool]) -> Iterator[None]:
    """A block in which each of these layers is trainable or not as it was when the model was compiled."""
    now = {layer: layer._trainable for layer in flags}
    for layer, flag in flags.items():
        layer._trainable = flag
    try:
        yield
    finally:
        for layer, flag in now.items():
            layer._trainable = flag


def _metric_results(model: Any) -> list[tuple[Any, Any]]:
    return [pair for layer in model._nested_layers() for pair in getattr(layer, "_metric_results", ())]


def _need_other_inputs(model: Any, items: Sequence[Any]) -> set[int]:
    """The ids of the tensors and ops that come of a call of some layer in another model."""
    own = {x.op for x in graph_tensors(model.inputs)}

    def sources(op: Operation) -> list[Operation]:
        return [] if op in own else [*(x.op for x in op.inputs), *op.control_inputs]

    ops = reachable([x if isinstance(x, Operation) else x.op for x in items], sources) - own
    foreign = [op.outputs[0] for op in ops if op.type == "Placeholder" and history_of(op.outputs[0])]
    return set(map(id, dependents(foreign, items)))


def existing_pass(model: Any, training: bool) -> Pass:
    """The pass that gave `model.outputs`. Layers with two ways to compute ask the learning phase."""

    def own(items: Sequence[Any], flag: str) -> list[Any]:
        kept = {*map(id, dependents(model.inputs, items)), *(id(x) for x in items if getattr(x, flag, True))}
        chosen = [x for x in items if id(x) in kept]
        foreign = _need_other_inputs(model, chosen)
        return [x for x in chosen if id(x) not in foreign]

    pairs = _metric_results(model)
    results = set(map(id, own([result for _, result in pairs], "_unconditional")))
    # A metric's update comes with its result.
    of_metrics = {id(x) for layer in model._nested_layers() if hasattr(layer, "update_state") for x in layer._updates}
    updates = [x for x in (model.updates if training else model.state_updates) if id(x) not in of_metrics]
    return Pass(
        model.outputs,
        own(distinct(model.losses), "_unconditional_loss"),
        own(distinct(updates), "_unconditional_update"),
        {id(metric): result for metric, result in pairs if id(result) in results},
    )


def inner_tensors_read(model: Any, start: int) -> list[Tensor]:
    """The tensors that were computed from the model's inputs by the first `start` ops, and that later ones read."""
    later, inputs = get_default_graph().get_operations()[start:], graph_tensors(model.inputs)
    own = {*later, *(x.op for x in inputs)}
    return dependents(inputs, [x for op in later for x in op.inputs if x.op not in own])


def check_are_repeatable(model: Any, held: Sequence[Tensor]) -> None:
    """That every pass would compute the same values for these tensors."""
    for x in held:
        ops = reachable([x.op], lambda op: [source.op for source in op.inputs])
        if any(op._definition.has_effects or any(map(is_learning_phase, op.outputs)) for op in ops):
            raise ValueError(
                f"Model {model.name} branches on `training` in Python, so no function may hold its tensor {x.name}, "
                "which is random or depends on `training`. Pass it to a layer, or use `add_loss`."
            )


def _other_effects(ops: Sequence[Operation], known: Sequence[Any]) -> list[Operation]:
    """If these ops have effects that the `known` ones leave out, or that later ones must see, all are put in order."""
    made = [op for op in ops if op._body is None]
    ends = [x if isinstance(x, Operation) else x.op for x in known]
    covered = reachable(ends, lambda op: [*(x.op for x in op.inputs), *op.control_inputs])
    needs_order = any(has_effect(op) for op in made if op not in covered) or uses_what_it_wrote(made)
    return put_in_program_order(made) if needs_order else []


def new_pass(model: Any, inputs: Sequence[Any], training: bool) -> Pass:
    """Call the model again, with `training` as a plain truth value, in the default graph or in eager mode."""
    is_symbolic = not executing_eagerly()
    start = get_default_graph().version
    if is_symbolic:  # so that the layers record no nodes
        inputs = [SparseTensor(x.indices, x.values, x.dense_shape) if isinstance(x, SparseTensor) else identity(x)
                  for x in inputs]  # fmt: skip
    with calls.aside(model), backend.learning_phase_scope(int(training)):
        outputs = nest.flatten(model(nest.pack_sequence_as(model._nested_inputs, inputs), training=training))
        found = Pass(outputs, distinct(model.losses), [], {id(metric): x for metric, x in _metric_results(model)})
        if not is_symbolic:
            return found
        if not isinstance(graph := get_default_graph(), EagerGraph):
            return found._replace(updates=distinct(model.updates if training else model.state_updates))
        # In eager mode, all that a call does happens.
        updates = distinct(x for layer in model._nested_layers() for x in getattr(layer, "_updates", ()))
        results = [x for x in found.metrics.values() if isinstance(x, Tensor)]
        return found._replace(updates=updates + _other_effects(graph.own_ops(start), [*updates, *results]))
