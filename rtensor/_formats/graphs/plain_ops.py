"""Making the op of a stored node out of its record alone, once the node has been held against that record."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.opdef import REGISTRY, OpDef
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply, const, create
from rtensor._engine.runtime.resources import HANDLE, OPAQUE
from rtensor._formats.graphs import later_attrs, spellings
from rtensor._formats.graphs.budget import Budget
from rtensor._formats.graphs.nodes import MOST_OUTPUTS, Node
from rtensor._formats.graphs.op_types import Lacking
from rtensor._formats.protos import tensors

#: Attrs in which a node is likely to state the dtypes of its outputs, the likeliest first.
OUTPUT_TYPES = ("Tout", "output_types", "component_types", "dtypes", "out_type", "dtype", "T")


def plain_op(node: Node, inputs: Sequence[Tensor], attrs: dict[str, Any], scope: str, budget: Budget) -> Operation:
    op_type, arguments = spellings.respelled(node.op, inputs, attrs)
    if (form := REGISTRY.form(op_type)) is None or op_type == "_Arg":  # ours belongs to a loop
        raise Lacking("is of a type that rtensor does not have")
    spent = node.attrs.keys() - attrs.keys()
    _check_support(attrs, inputs)
    later_attrs.check(form.definition.type, attrs)
    if node.op == "Const":
        return _constant(attrs["value"], scope, budget)
    definition, declared = form.definition, form.declared.all_attrs
    if "function" in definition.attrs:
        raise Lacking("calls a function, which rtensor does not take from a file")
    node.check_attrs({name: declared[name] for name in attrs if name in declared})
    _check_attrs(form.declared, attrs)
    _check_inputs(form.declared, arguments, attrs)
    arguments, attrs = form.translate(_grouped(form.declared, arguments), attrs)
    if definition.type == node.op:
        attrs |= {
            name: value
            for name, value in node.own_attrs(declared).items()
            if name not in declared and name not in spent
        }
    return create(definition.type, *arguments, name=scope, **attrs)


def _check_support(attrs: Mapping[str, Any], inputs: Sequence[Tensor]) -> None:
    for name, value in attrs.items():
        if name in ("num", "num_split", "num_partitions") and value > MOST_OUTPUTS:
            raise ValueError(f"It would have {value:,} outputs, and the limit is {MOST_OUTPUTS:,}.")
    stated = [attrs[name] for name in OUTPUT_TYPES if isinstance(attrs.get(name), DType)]
    for dtype in [*stated, *(x.dtype.base_dtype for x in inputs)]:
        if dtype not in dtypes.ANY and dtype is not HANDLE and dtype is not OPAQUE:
            raise Lacking(f"works on the type {dtype.name}, which rtensor does not have")


def _check_attrs(definition: OpDef, attrs: Mapping[str, Any]) -> None:
    for name, declared in definition.attrs.items():
        if declared.is_fixed and attrs.get(name, declared.default) != declared.default:
            raise Lacking(f"has {name}={attrs[name]}, which rtensor does not support")
        if declared.is_required and declared.is_passed and name not in attrs and name not in definition.implied_attrs:
            raise ValueError(f"It lacks the attr '{name}'.")


def _check_inputs(definition: OpDef, arguments: Sequence[Any], attrs: dict[str, Any]) -> None:
    """Hold the inputs against the record, and clear the attrs that `create` works out from them."""
    slots = definition.slots(len(arguments))
    if len(slots) != len(arguments):
        raise ValueError(
            f"It has {len(arguments)} inputs, but takes {', '.join(x.name for x in definition.signature)}."
        )
    for slot, x in zip(slots, arguments, strict=True):
        is_free = isinstance(x, Tensor) and isinstance(slot.type, str) and not slot.is_integer
        if is_free and x.dtype is OPAQUE:
            attrs.pop(str(slot.type), None)  # a file has one number for this and for the dtype of a list
        if is_free and x.dtype.base_dtype not in definition.dtypes:
            raise Lacking(f"takes {x.dtype.base_dtype.name}, for which rtensor does not have this op")
        if slot.is_ref and not x._is_mutable:  # as batch normalisation's updates are in a frozen graph
            raise Lacking(f"would change '{x.name}', which is no variable")
    attrs |= {slot.type: () for slot in definition.signature if slot.is_mixed and isinstance(slot.type, str)}


def _grouped(definition: OpDef, arguments: Sequence[Any]) -> list[Any]:
    """One argument for each input of the record, a list where it takes one."""
    pairs = list(zip(definition.slots(len(arguments)), arguments, strict=True))
    groups = ([x for slot, x in pairs if slot is wanted] for wanted in definition.signature)
    return [group if slot.is_list else group[0] for slot, group in zip(definition.signature, groups, strict=True)]


def _constant(stored: Any, scope: str, budget: Budget) -> Operation:
    items, shape = tensors.stored_elements(stored)
    count = math.prod(shape)
    if len(items) < count and not budget.affords_repeating(count, items.itemsize):
        sizes, last = np.array(shape, np.int64), const(tensors.last_element(items))
        if len(items) < 2:
            return create("Fill", sizes, last, name=scope)
        rest = apply("Fill", np.array([count - len(items)], np.int64), last)
        return create("Reshape", apply("ConcatV2", [const(items), rest], 0), sizes, name=scope)
    value = items.reshape(shape) if len(items) == count else tensors.filled(items, shape)
    value.flags.writeable = False
    attrs = {} if len(items) == count else {"spelled_out": len(items)}
    return create("Const", name=scope, value=value, dtype=dtypes.as_dtype(value.dtype), **attrs)
