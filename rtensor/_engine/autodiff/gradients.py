"""`tf.gradients`, and the backward walk that it shares with the gradient tape."""

from __future__ import annotations

import enum
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from rtensor._engine.autodiff.overrides import is_overridden, rule_for, varying_inputs
from rtensor._engine.core.body import OUT_OF_REACH, encloses
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.conversion import declared_dtype, run_converters
from rtensor._engine.core.dtypes import INEXACT, variant
from rtensor._engine.core.eager import EagerTensor
from rtensor._engine.core.opdef import CONSTANT
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import current_graph, name_scope
from rtensor._engine.core.tensor import Tensor, TensorLike
from rtensor._engine.core.walks import reachable
from rtensor._engine.ops import arithmetic, casts, constants, joining, lists, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.indexed_slices import IndexedSlices


class UnconnectedGradients(enum.Enum):
    """What `gradients` gives for an x that no y depends on."""

    NONE = "none"
    ZERO = "zero"


class AggregationMethod:
    """Hints on how to add gradients up. All give the same sum."""

    ADD_N = DEFAULT = 0
    EXPERIMENTAL_TREE = 1
    EXPERIMENTAL_ACCUMULATE_N = 2


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str | None = "gradients",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: int | None = None,
    stop_gradients: Any = None,
    unconnected_gradients: Any = UnconnectedGradients.NONE,
) -> list[Any]:
    """For each of `xs`, the derivative of the sum of `ys`, each weighted by its entry of `grad_ys`.

    Tensors in `stop_gradients` count as constants. The arguments on placement, gating and aggregation are only hints.
    """
    if executing_eagerly():
        raise RuntimeError(
            "tf.gradients is not supported when eager execution is enabled. Use tf.GradientTape instead."
        )
    fills_zeros = wants_zeros(unconnected_gradients)
    ys, xs = as_list(ys), as_list(xs)
    weights = [None] * len(ys) if grad_ys is None else as_list(grad_ys)
    if len(weights) != len(ys):
        raise ValueError(f"Passed {len(weights)} grad_ys for {len(ys)} ys")
    with name_scope(name, "gradients", [*ys, *xs, *weights]):
        targets = [convert(y, name="y") for y in ys]
        sources = [_element(x, f"x_{index}") for index, x in enumerate(xs)]
        stops = {_element(x, "stop") for x in as_list([] if stop_gradients is None else stop_gradients)}
        for x in sources:
            if not encloses(x.op._body, x.graph._blocks.body):
                raise ValueError(x.op._blame(*OUT_OF_REACH))
        for y, weight in zip(targets, weights, strict=True):
            if weight is None and y.dtype.is_complex:
                raise TypeError(f"Gradients of complex tensors must set grad_ys (y.dtype = {y.dtype!r})")
        totals = backpropagate(_ancestors(targets, stops), targets, weights, sources, stops)
        return [constants.zeros_like(x) if dx is None and fills_zeros else dx for x, dx in zip(xs, totals, strict=True)]


def backpropagate(
    ops: Iterable[Operation],
    targets: Sequence[Tensor],
    weights: Sequence[Any],
    sources: Sequence[Tensor],
    stops: Collection[Tensor] = frozenset(),
) -> list[Any]:
    """For each source, the gradient of the weighted targets, or `None`. `ops` lead to them, in order of creation."""
    between, influenced = _influenced(ops, sources, stops)
    pending = _Pending(sources)
    for y, weight in zip(targets, weights, strict=True):
        pending.add(y, _initial_gradient(y, weight))
    for op in reversed(between):
        _propagate(op, pending, sources, stops, influenced)
    return [pending.total(x) for x in sources]


def wants_zeros(unconnected_gradients: Any) -> bool:
    return UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO


def as_list(items: Any) -> list[Any]:
    return list(items) if isinstance(items, list | tuple) else [items]


def _element(x: Any, name: str) -> Tensor:
    tensor = run_converters(x, None, name, as_ref=True)
    return as_captured(convert(x, name=name) if tensor is None else tensor)


def as_captured(x: Tensor) -> Tensor:
    """`x` as the ops of the function that is being traced take it, if there is one."""
    graph: Any = current_graph()
    return graph.stand_in(x) if graph.building_function else x


def is_differentiable(tensor: Tensor) -> bool:
    return tensor.dtype.base_dtype in INEXACT or tensor.dtype is variant


def _initial_gradient(y: Tensor, weight: Any) -> TensorLike:
    if weight is None:
        return constants.ones(shapes.shape(y), y.dtype)
    if declared_dtype(weight) is None:
        return convert(weight, y.dtype.base_dtype, "grad_ys")
    if weight.dtype.base_dtype is not y.dtype.base_dtype:
        raise TypeError(f"grad_ys has type {weight.dtype.name} for {y!r}, which is {y.dtype.name}.")
    return weight if isinstance(weight, IndexedSlices) else convert(weight)


def _ancestors(targets: Sequence[Tensor], stops: set[Tensor]) -> list[Operation]:
    """The ops on a differentiable path to a target, in order of creation."""

    def makers(tensors: Iterable[Tensor]) -> list[Operation]:
        return [tensor.op for tensor in tensors if tensor not in stops and is_differentiable(tensor)]

    return sorted(reachable(makers(targets), lambda op: makers(varying_inputs(op))), key=lambda op: op._id)


def _influenced(
    ops: Iterable[Operation], sources: Iterable[Tensor], stops: Collection[Tensor]
) -> tuple[list[Operation], set[Tensor]]:
    """The ops and the tensors on a differentiable path from a source."""
    influenced, between = set(filter(is_differentiable, sources)), []
    for op in ops:
        if not influenced.isdisjoint(varying_inputs(op)):
            influenced.update(y for y in op.outputs if is_differentiable(y) and y not in stops)
            between.append(op)
    return between, influenced


class _Pending:
    """The gradients that have reached each tensor so far."""

    def __init__(self, sources: Iterable[Tensor]) -> None:
        self._sources = set(sources)
        self._terms: dict[Tensor, list[Any]] = defaultdict(list)

    def add(self, tensor: Tensor, gradient: Any) -> None:
        if gradient is not None and is_differentiable(tensor):
            self._terms[tensor].append(gradient)

    def total(self, tensor: Tensor) -> Any:
        """The sum so far. Only that of a source is asked for twice, so the others are freed."""
        terms = self._terms[tensor] if tensor in self._sources else self._terms.pop(tensor, [])
        if len(terms) > 1:
            terms[:] = [sum_gradients(terms)]
        return terms[0] if terms else None


def sum_gradients(terms: list[Any]) -> TensorLike:
    if terms[0].dtype is variant:
        return lists.add(terms)
    if not all(isinstance(term, IndexedSlices) for term in terms):
        return arithmetic.add_n(terms)
    rows = joining.concat([term.values for term in terms], 0)
    positions = joining.concat([casts.cast(term.indices, terms[0].indices.dtype) for term in terms], 0)
    return IndexedSlices(rows, positions, terms[0].dense_shape)


def _propagate(
    op: Operation, pending: _Pending, sources: Sequence[Tensor], stops: Collection[Tensor], influenced: set[Tensor]
) -> None:
    """Pass the gradients of the op's outputs on to the inputs that the sources influence. None may be left out.

    The rule of an op with bodies takes them as they are, `None` too, after whether each input's is wanted.
    """
    upstream = [None if output in stops else pending.total(output) for output in op.outputs]
    if all(gradient is None for gradient in upstream):
        return
    wanted = influenced.intersection(varying_inputs(op))
    rule = rule_for(op) or _no_rule
    with name_scope(f"{op.name}_grad"):
        if op._bodies:
            upstream.insert(0, [x in wanted for x in op.inputs])
        else:
            upstream = [_as_rule_input(op, y, gradient) for y, gradient in zip(op.outputs, upstream, strict=True)]
        for index, (x, gradient) in enumerate(zip(op.inputs, rule(op, *upstream), strict=True)):
            if x not in wanted or gradient is CONSTANT:
                continue
            is_missing = gradient is None and _name_of_input(op, index) not in op._definition.constant_in
            if is_missing and _depends(x, sources, stops):
                raise _no_gradient(op, index)
            if isinstance(gradient, Tensor) and not isinstance(gradient, EagerTensor):
                gradient.set_shape(x.shape)
            pending.add(x, gradient)


def _no_rule(op: Operation, *upstream: Any) -> list[Any]:
    return [None] * len(op.inputs)


def _depends(influenced: Tensor, sources: Sequence[Tensor], stops: Collection[Tensor]) -> bool:
    """Whether a source does reach this tensor. `_influenced` does not tell the outputs of a branch or a loop apart."""

    def causes(y: Tensor) -> Iterable[Tensor]:
        if y in stops or not is_differentiable(y):
            return []
        op, number = y.op, y.value_index
        if op.type == "_Arg" and (owner := getattr(op._body, "owner", None)):  # an unfinished loop has none
            op, number = owner, op._attrs["index"]
        if not op._bodies:
            return varying_inputs(op)
        results = [body.results[number] for body in op._bodies if number in body.results]
        is_loop_variable = number < len(op._bodies[0].arguments)
        return [*results, op.inputs[number]] if is_loop_variable else results

    return executing_eagerly() or not reachable([influenced], causes).isdisjoint(sources)


def _as_rule_input(op: Operation, output: Tensor, gradient: Any) -> Any:
    """The gradient of an output in the form that the op's rule takes."""
    if gradient is None:
        return lists.zeros_like(output)
    definition = op._definition
    stays_sparse = definition.aliases_input or (definition.takes_sparse_gradient and not is_overridden(op))
    return gradient if stays_sparse else convert(gradient)


def _name_of_input(op: Operation, index: int) -> str:
    return op._definition.slots(len(op.inputs))[index].name


def _no_gradient(op: Operation, index: int) -> LookupError:
    complaint = f"has no gradient for its input '{_name_of_input(op, index)}'"
    return LookupError(op._blame(complaint, "To treat that input as a constant, put tf.stop_gradient around it."))
