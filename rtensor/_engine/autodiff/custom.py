"""Gradients that users write."""

from __future__ import annotations

import dataclasses
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from rtensor._engine.autodiff.overrides import none_as_constant
from rtensor._engine.autodiff.tape import GradientTape
from rtensor._engine.core import nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import convert, create, operand
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.variables.variable import Variable


def custom_gradient(f: Callable[..., Any]) -> Callable[..., Any]:
    """A decorator for a function that returns its result and the function that differentiates it.

    That one takes a gradient per result and returns one per argument. If `f` reads trainable variables, it also takes
    the keyword `variables`, and returns a pair: the gradients of the arguments, and a list for the variables.
    """

    @functools.wraps(f)
    def decorated(*args: Any, **kwargs: Any) -> Any:
        if not executing_eagerly():
            if kwargs:
                raise ValueError("A function with a custom gradient takes keyword arguments only in eager mode.")
            args = tuple(map(convert, args))
        with GradientTape() as tape:
            result, backward = f(*args, **kwargs)
        given = {x for x in args if isinstance(x, Variable)}
        variables = [variable for variable in tape.watched_variables() if variable not in given]
        results = list(map(identity, nest.flatten(result)))
        # The results pass through one op beside all that they depend on, and that op gets a rule of its own.
        op = create("IdentityN", [*results, *args, *variables])
        op._definition = dataclasses.replace(op._definition, gradient=_rule(backward, len(results), variables))
        return nest.pack_sequence_as(result, op.outputs[: len(results)])

    return decorated


def _rule(backward: Callable[..., Any], result_count: int, variables: list[Variable]) -> Callable[..., Any]:
    if variables and not _takes_variables(backward):
        names = ", ".join(variable.name for variable in variables)
        raise TypeError(
            f"This function with a custom gradient uses variables ({names}), "
            "so its gradient function must accept the keyword argument 'variables'."
        )

    def gradient(op: Operation, *upstream: Tensor) -> list[Any]:
        if variables:
            of_args, of_variables = backward(*upstream[:result_count], variables=list(variables))
        else:
            of_args, of_variables = backward(*upstream[:result_count]), []
        inputs = op.inputs[result_count:]
        count = len(inputs) - len(variables)
        found = [*_matched(of_args, inputs[:count], "argument"), *_matched(of_variables, inputs[count:], "variable")]
        return none_as_constant([None] * result_count + found)

    return gradient


def _takes_variables(function: Callable[..., Any]) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(item.name == "variables" or item.kind is item.VAR_KEYWORD for item in parameters)


def _matched(returned: Any, inputs: Sequence[Tensor], label: str) -> list[Any]:
    gradients = nest.flatten(returned) if inputs else []
    if len(gradients) != len(inputs):
        raise ValueError(
            f"A custom gradient must return one gradient per {label}: {len(inputs)}, but it returned {len(gradients)}."
        )
    return [
        dx if dx is None or isinstance(dx, Tensor | IndexedSlices) else operand(dx, x.dtype)
        for x, dx in zip(inputs, gradients, strict=True)
    ]


def grad_pass_through(f: Callable[..., Any]) -> Callable[..., Any]:
    """`f`, with the gradient of an identity."""

    @custom_gradient
    def passing(*args: Any, **kwargs: Any) -> Any:
        def backward(*upstream: Tensor, variables: Any = None) -> Any:
            return upstream if variables is None else (upstream, [None] * len(variables))

        return f(*args, **kwargs), backward

    return passing


def recompute_grad(f: Callable[..., Any]) -> Callable[..., Any]:
    """`f`, which is called again for its gradient, so that a tape need not keep what it computes on the way."""

    @custom_gradient
    def recomputing(*args: Any, **kwargs: Any) -> Any:
        def backward(*upstream: Tensor, variables: Any = None) -> Any:
            with GradientTape() as tape:
                tape.watch(inputs := list(map(identity, args)))
                results = nest.flatten(f(*inputs, **kwargs))
            found = tape.gradient(results, [*inputs, *(variables or ())], list(upstream))
            return found if variables is None else (found[: len(args)], found[len(args) :])

        return f(*args, **kwargs), backward

    return recomputing
