"""`function` and `Defun`. Each call adds the function's ops to the graph, where they fuse with their neighbours."""

from __future__ import annotations

import functools
import inspect
import itertools
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from rtensor._engine.autodiff.custom import custom_gradient
from rtensor._engine.core import nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import control_dependencies, get_default_graph, name_scope
from rtensor._engine.core.specs import TensorSpec
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.walks import reachable
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.dependencies import group, identity


def _has_effect(op: Operation) -> bool:
    """A random op advances only its own counter, so its place in the order does not matter."""
    definition = op._definition
    if definition.writes or (definition.has_effects and definition.initial_state is None):
        return True
    return any(_has_effect(inner) for body in op._bodies for inner in body.ops)


def _reads_a_variable(op: Operation) -> bool:
    def aliased(producer: Operation) -> list[Operation]:
        return [producer.inputs[0].op] if producer._definition.aliases_input else []

    return any(source.type == "VariableV2" for source in reachable([x.op for x in op.inputs], aliased))


def _wait(op: Operation, earlier: list[Operation]) -> None:
    op.control_inputs += [other for other in earlier if other not in op.control_inputs]


def _put_in_program_order(ops: Sequence[Operation]) -> list[Operation]:
    """Make the ops see the effects of earlier ones, and no effect of a later one. Returns the last effect, if any."""
    last: list[Operation] = []
    reads: list[Operation] = []
    for op in ops:
        if _has_effect(op):
            _wait(op, last + reads)
            last, reads = [_effects_of_bodies(op) if op._bodies else op], []
        elif _reads_a_variable(op) and op not in last:
            _wait(op, last)
            reads.append(op)
    return last


def _effects_of_bodies(owner: Operation) -> Operation:
    """An op that waits for them. A body computes only the results that are read, so those must wait too."""
    for body in owner._bodies:
        results = {x.op for x in body.results.values()}
        last = _put_in_program_order([op for op in body.ops if op not in results])
        for result in results:
            _wait(result, last)
    return min((reader for y in owner.outputs for reader in y.consumers()), key=lambda op: op._id, default=owner)


def _ops_since(count: int) -> list[Operation]:
    """Those of the open body that were made after the graph had `count`, except for the set-up of new variables."""
    graph = get_default_graph()
    ops = list(itertools.islice(reversed(graph._operations.values()), len(graph._operations) - count))[::-1]
    made, variables = set(ops), [graph._variables[op] for op in ops if op in graph._variables]
    starts = [op for variable in variables for op in (variable.initializer, variable._snapshot.op)]
    set_up = reachable(starts, lambda op: [x.op for x in op.inputs if x.op in made])
    return [op for op in ops if op not in set_up and op._body is graph._blocks.body]


def _as_result(value: Any) -> Any:
    return (
        convert(value)
        if is_tensor_like(value) or isinstance(value, np.ndarray | np.generic | int | float | str)
        else value
    )


def _scope_for(python_function: Callable[..., Any]) -> name_scope:
    name = getattr(python_function, "__name__", "")
    return name_scope(name.strip("_") if name.isidentifier() and name.isascii() and name.strip("_") else "function")


class Function:
    """What `tf.function` makes of a Python function."""

    def __init__(self, python_function: Callable[..., Any], input_signature: Any) -> None:
        functools.update_wrapper(self, python_function, updated=())
        self.python_function, self.input_signature = python_function, input_signature

    def __get__(self, instance: Any, owner: type | None = None) -> Function:
        return (
            self if instance is None else Function(self.python_function.__get__(instance, owner), self.input_signature)
        )

    def _conformed(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """The arguments as the tensors that `input_signature` describes."""

        def conformed(spec: TensorSpec, value: Any) -> Tensor:
            tensor = convert(value) if is_tensor_like(value) else convert(value, spec.dtype)
            if not spec.is_compatible_with(tensor):
                raise ValueError(f"Python inputs incompatible with input_signature: {tensor!r} is no {spec}.")
            return tensor

        bound = inspect.signature(self.python_function).bind(*args, **kwargs)
        if max(len(bound.args), len(args) + len(kwargs)) > (count := len(self.input_signature)):
            raise TypeError(f"When input_signature is provided, only pass the {count} arguments that it covers.")
        bound.apply_defaults()
        return nest.map_structure_up_to(  # type: ignore[no-any-return]
            self.input_signature, conformed, self.input_signature, bound.args[:count], check_types=False
        )

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.input_signature is not None:
            args, kwargs = self._conformed(args, kwargs), {}
        if any(isinstance(x, np.ndarray) for x in nest.ANY_KEYS.flatten((args, kwargs))):
            args, kwargs = nest.ANY_KEYS.map(lambda x: convert(x) if isinstance(x, np.ndarray) else x, (args, kwargs))
        if executing_eagerly():
            return nest.map_structure(_as_result, self.python_function(*args, **kwargs))
        with _scope_for(self.python_function):
            start = len(get_default_graph()._operations)
            results = nest.map_structure(_as_result, self.python_function(*args, **kwargs))
            with control_dependencies(_put_in_program_order(_ops_since(start))):
                return group() if results is None else nest.map_structure(_after_the_effects, results)


def _after_the_effects(result: Any) -> Any:
    if isinstance(result, Operation):
        return group(result)
    return identity(result) if isinstance(result, Tensor) else result


def function(
    func: Callable[..., Any] | None = None,
    input_signature: Any = None,
    autograph: bool = True,
    experimental_autograph_options: Any = None,
    experimental_relax_shapes: bool = False,
    experimental_compile: bool | None = None,
) -> Any:
    """Decorate a function so that its results are tensors, and its effects happen in order whenever one is computed.

    Its Python code runs at each call, and is not rewritten: in a graph, `if` on a tensor is an error. The arguments
    after `input_signature` are only hints.
    """
    if input_signature is not None:
        input_signature = tuple(input_signature)
        if not all(isinstance(spec, TensorSpec) for spec in nest.flatten(input_signature)):
            raise TypeError(f"Invalid input_signature {input_signature}: it must be a nested sequence of TensorSpecs.")
    if func is None:
        return functools.partial(function, input_signature=input_signature)
    if not callable(func):
        raise TypeError(f"{func!r} is not a callable object.")
    return Function(func, input_signature)


class Defun:
    """Decorate a function of tensors of these dtypes, perhaps with a gradient of its own.

    `grad_func` takes the inputs and the outputs' gradients; `python_grad_func` takes the call, as an op, and the
    latter. `shape_func` takes the call and gives the outputs' shapes. Other keywords are only hints.
    """

    def __init__(self, *input_types: Any, **kwargs: Any) -> None:
        self._types, self._shape_func = input_types, kwargs.get("shape_func")
        self._gradient: Any = kwargs.get("python_grad_func")
        if grad_func := kwargs.get("grad_func"):
            self._gradient = lambda op, *upstream: grad_func(*op.inputs, *upstream)

    def __call__(self, func: Callable[..., Any]) -> Callable[..., Any]:
        if not callable(func):
            raise ValueError(f"function {func} must be callable")

        def traced(*inputs: Tensor) -> SimpleNamespace:
            returned = func(*inputs)
            outputs = [] if returned is None else returned if isinstance(returned, list | tuple) else [returned]
            op = SimpleNamespace(inputs=list(inputs), outputs=[identity(convert(y)) for y in outputs])
            for y, shape in zip(op.outputs, self._shape_func(op) if self._shape_func else (), strict=False):
                y.set_shape(shape)
            return op

        @custom_gradient
        def with_gradient(*inputs: Tensor) -> tuple[list[Tensor], Callable[..., Any]]:
            op = traced(*inputs)
            return op.outputs, functools.partial(self._gradient, op)

        @functools.wraps(func)
        def call(*args: Any, name: str | None = None) -> Any:
            if self._types and len(args) != len(self._types):
                raise ValueError(f"Expected number of arguments: {len(self._types)}, received: {len(args)}")
            with name_scope(name) if name else _scope_for(func):
                inputs = [convert(x, self._types[n] if self._types else None) for n, x in enumerate(args)]
                outputs = with_gradient(*inputs) if self._gradient else traced(*inputs).outputs
                return outputs[0] if len(outputs) == 1 else tuple(outputs) or group()

        return call
