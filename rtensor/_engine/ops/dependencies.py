"""Ops that compute nothing, and exist to name, group or order other ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.core import nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.dispatch import dispatching
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import colocate_with, control_dependencies, device, name_scope
from rtensor._engine.core.tensor import Tensor, TensorLike
from rtensor._engine.ops import batch_rules
from rtensor._engine.ops.build import apply, convert, create
from rtensor._engine.ops.shape_rules import first_shape, no_outputs

register(OpDef(
    "Identity", ("input",), first_shape, lambda xp, x: x, gradient=lambda op, upstream: (upstream,),
    aliases_input=True, moves_data=True, batch=batch_rules.ELEMENTWISE,
    other_names=("RefIdentity",),
))  # fmt: skip
register(OpDef(
    "StopGradient", ("input",), first_shape, lambda xp, x: x, constant_in=("input",), aliases_input=True,
    moves_data=True,
))  # fmt: skip
register(OpDef(
    "IdentityN", (Input("input", is_list=True, is_mixed=True),), lambda *inputs: [x.dims for x in inputs],
    lambda xp, *inputs: list(inputs), outputs=("T", ...), gradient=lambda op, *upstream: upstream, self_checking=True,
    takes_sparse_gradient=True, batch=batch_rules.EQUAL_RANKS,
))  # fmt: skip
register(OpDef("NoOp", (), no_outputs, outputs=()))


@dispatching
def identity(input: Any, name: str | None = None) -> Tensor:
    """`input` under a new name, and under the control dependencies that are open. It is not a copy."""
    return apply("Identity", input, name=name)


def identity_n(input: Sequence[Any], name: str | None = None) -> list[Tensor]:
    """The same tensors, as the outputs of one op."""
    return create("IdentityN", input, name=name).outputs[:]


def stop_gradient(input: Any, name: str | None = None) -> Tensor:
    """`input`, as a constant for the purposes of `gradients`."""
    return apply("StopGradient", input, name=name)


def no_op(name: str | None = None) -> Operation:
    """An op that does nothing but wait for its control dependencies. In eager mode, `None`."""
    return None if executing_eagerly() else create("NoOp", name=name)  # type: ignore[return-value]


def group(*inputs: Any, **kwargs: Any) -> Operation:
    """One op that runs all of `inputs`, which may be nested. The only keyword is `name`."""
    name = kwargs.pop("name", None)
    if kwargs:
        raise ValueError(f"Unknown keyword arguments: {', '.join(kwargs)}")
    members = nest.flatten(inputs)
    if executing_eagerly():
        return no_op()
    by_device: dict[str, list[Any]] = {}
    for member in members:
        if not hasattr(member, "device"):
            raise TypeError(f"tf.group takes tensors and ops, not {member!r}.")
        by_device.setdefault(member.device, []).append(member)
    with name_scope(name, "group_deps", members) as scope:
        if len(by_device) == 1:
            return _gate(members, members[0].device, scope)
        # As in TensorFlow, whose count of ops decides later seeds, each device gets a gate of its own.
        return _gate([_gate(by_device[place], place) for place in sorted(by_device)], "", scope)


def _gate(members: Sequence[Any], place: str, name: str | None = None) -> Operation:
    with control_dependencies(members), device(place):
        return no_op(name)


def after(ops: Sequence[Any], value: Any, name: str | None = None) -> Tensor:
    """`value`, once `ops` have run. `IndexedSlices` stay sparse."""
    if hasattr(value, "_with_values"):
        return value._with_values(after(ops, value.values, name))  # type: ignore[no-any-return]
    with (
        name_scope(name, "control_dependency", [*ops, value]) as scope,
        colocate_with(value),
        control_dependencies(ops),
    ):
        return identity(value, scope)


def tuple(tensors: Sequence[Any], name: str | None = None, control_inputs: Sequence[Any] | None = None) -> list[Any]:
    """The same tensors, none of which is available until all of them and `control_inputs` are done."""
    if executing_eagerly():
        return list(tensors)
    with name_scope(name, "tuple", tensors):
        items = [x if x is None or isinstance(x, Operation | TensorLike) else convert(x) for x in tensors]
        members = [item for item in [*items, *(control_inputs or ())] if item is not None]
        if not members:
            raise ValueError(f"Must have at least one Tensor: {tensors}")
        gate = group(members)
        return [x if x is None else group(gate) if isinstance(x, Operation) else after([gate], x) for x in items]
