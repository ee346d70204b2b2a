"""Gradient rules that a program names, and puts in the place of an op's own with `Graph.gradient_override_map`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rtensor._engine.core.opdef import CONSTANT, REGISTRY
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor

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
            return none_as_constant(gradients)

        _rules[self._name] = rule
        return f


def no_gradient(op_type: str) -> None:
    """Name a rule that lets no gradient through."""
    RegisterGradient(op_type)(_stop)


NoGradient = NotDifferentiable = no_gradient


def _named(name: str) -> Callable[..., Any] | None:
    return _rules.get(name) or (REGISTRY[name].gradient if name in REGISTRY else None)


def none_as_constant(gradients: Iterable[Any]) -> list[Any]:
    """The result of a rule in which `None` is a deliberate stop, as it is in those that users write."""
    return [CONSTANT if gradient is None else gradient for gradient in gradients]


def is_overridden(op: Operation) -> bool:
    return "_gradient_op_type" in op._attrs or op.type in _rules


def varying_inputs(op: Operation) -> Sequence[Tensor]:
    """The inputs that the op does not declare constant."""
    constant_in = op._definition.constant_in
    if not constant_in or is_overridden(op):
        return op.inputs
    slots = op._definition.slots(len(op.inputs))
    return [x for slot, x in zip(slots, op.inputs, strict=True) if slot.name not in constant_in]


def rule_for(op: Operation) -> Callable[..., Any] | None:
    """The op's gradient rule, if it has one."""
    if not is_overridden(op):
        return op._definition.gradient
    name = op._attrs.get("_gradient_op_type", op.type)
    if name in _rules:
        return _rules[name]
    if name not in REGISTRY:
        raise LookupError(op._blame(f"asks for the gradient '{name}'", "Define it with @tf.RegisterGradient."))
    model = REGISTRY[name]
    if (rule := model.gradient) is None:
        return _stop if model.constant_in else None
    return lambda op, *upstream: none_as_constant(rule(op, *upstream))


def _stop(op: Operation, *upstream: Any) -> list[Any]:
    return [CONSTANT] * len(op.inputs)
