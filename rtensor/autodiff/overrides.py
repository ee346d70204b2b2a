"""Gradient rules that a program names, and puts in the place of an op's own with `Graph.gradient_override_map`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rtensor.core.opdef import REGISTRY
from rtensor.core.operation import Operation

__all__ = ["NoGradient", "NotDifferentiable", "RegisterGradient", "no_gradient"]

_rules: dict[str, Callable[..., Any]] = {}


class RegisterGradient:
    """A decorator that names a function from an op and its outputs' gradients to its inputs' gradients."""

    def __init__(self, op_type: str) -> None:
        if not isinstance(op_type, str):
            raise TypeError(f"op_type must be a string, not {op_type!r}.")
        self._name = op_type

    def __call__(self, f: Callable[..., Any]) -> Callable[..., Any]:
        if _named(self._name):
            raise KeyError(f"There is a gradient named '{self._name}' already.")

        def rule(op: Operation, *upstream: Any) -> Any:
            found = f(op, *upstream)
            gradients = found if isinstance(found, list | tuple) else [found]
            if len(gradients) != len(op.inputs):
                raise ValueError(op._blame(f"has {len(op.inputs)} inputs, but '{self._name}' gave {len(gradients)}"))
            return gradients

        _rules[self._name] = rule
        return f


def no_gradient(op_type: str) -> None:
    """Name a rule that lets no gradient through."""
    RegisterGradient(op_type)(lambda op, *upstream: [None] * len(op.inputs))


NoGradient = NotDifferentiable = no_gradient


def _named(name: str) -> Callable[..., Any] | None:
    return _rules.get(name) or (REGISTRY[name].gradient if name in REGISTRY else None)


def may_have_rule(op: Operation) -> bool:
    """Unlike `rule_for`, it does not mind a name that nothing has registered."""
    return "_gradient_op_type" in op._attrs or rule_for(op) is not None


def rule_for(op: Operation) -> Callable[..., Any] | None:
    """The op's gradient rule, if it has one."""
    name = op._attrs.get("_gradient_op_type")
    if name is None:
        return op._definition.gradient or _rules.get(op.type)
    if name not in _rules and name not in REGISTRY:
        raise LookupError(op._blame(f"asks for the gradient '{name}'", "Define it with @tf.RegisterGradient."))
    return _named(name)
