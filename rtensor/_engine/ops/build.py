"""Adding an op to a graph, or running it: converting its arguments, settling its dtypes and inferring its shapes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.conversion import (
    converters_of,
    declared_dtype,
    has_custom_classes,
    is_custom_class,
    is_tensor_class,
    is_tensor_like,
    run_converters,
)
from rtensor._engine.core.counting import count_op, uncounted
from rtensor._engine.core.defaults import stacks, switches
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dispatch import handler_for, handlers
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.eager import EagerTensor, EagerValue
from rtensor._engine.core.errors import InvalidArgumentError, NotFoundError, Refusal, allocating
from rtensor._engine.core.inference import SMALL, infer_values, output_shapes
from rtensor._engine.core.opdef import REGISTRY, Input, OpDef
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.origin import blame, current_origin
from rtensor._engine.core.scopes import current_graph, get_default_graph, name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import SymbolicValueError, Tensor, TensorLike
from rtensor._engine.core.values import ForeignValue, to_array
from rtensor._engine.ops.eager import call_for, calls, explain, output_dtypes, run_described

_NARROW = frozenset({dtypes.float16, dtypes.float32, dtypes.complex64})


def apply(op_type: str, *arguments: Any, name: str | None = None, **attrs: Any) -> Tensor:
    """Add an op with one output to the graph of its arguments, or in eager mode run it, and return that output."""
    if not switches.eager or stacks.graphs:
        if handlers and (handler := handler_for(arguments)):
            return handler(op_type, *arguments, name=name, **attrs)  # type: ignore[no-any-return]
        return create(op_type, *arguments, name=name, **attrs).outputs[0]
    # The hot path of eager mode: a call on tensors like those of an earlier one skips all conversions and checks.
    key: Any = (op_type, *attrs.items()) if attrs else (op_type,)
    arrays = []
    for x in arguments:
        if type(x) is not EagerTensor:
            if handlers and (handler := handler_for(arguments)):
                return handler(op_type, *arguments, name=name, **attrs)  # type: ignore[no-any-return]
            return _execute(op_type, arguments, attrs, name).outputs[0]
        array = x._value
        arrays.append(array)
        key += (array.dtype, array.shape)
    try:
        call = calls[key]
    except KeyError:
        return _execute(op_type, arguments, attrs, name, key).outputs[0]
    except TypeError:  # an attr is an array or a list
        return _execute(op_type, arguments, attrs, name).outputs[0]
    outputs: list[Tensor] = call.run(arguments, arrays)
    if stacks.tapes:
        call.trace(arguments, outputs)
    return outputs[0]


def create(op_type: str, *arguments: Any, name: str | None = None, **attrs: Any) -> Operation:
    """Add an op, or run it. Arguments that are not tensors become constants, named after the op and the input."""
    if executing_eagerly():
        return _execute(op_type, arguments, attrs, name)
    definition = REGISTRY[op_type]
    operands = _operands(definition, arguments, attrs)
    with name_scope(name or op_type, values=[value for _, _, value in operands]) as scope:
        try:
            inputs = _convert_operands(definition, operands, attrs)
        except Refusal as refusal:
            raise refusal.kind(blame(op_type, scope[:-1], current_origin(), refusal.complaint, refusal.hint)) from None
        if definition.is_composite:
            count_op(*inputs)
            with uncounted():
                return _add_parts(definition, inputs, attrs, scope)
        return _add(definition, scope[:-1], inputs, {**definition.defaults, **attrs})


def _execute(
    op_type: str, arguments: Sequence[Any], attrs: dict[str, Any], name: str | None, key: Any = None
) -> Operation:
    definition, given = REGISTRY[op_type], attrs.copy()
    try:
        inputs: list[Any] = _convert_operands(definition, _operands(definition, arguments, attrs), attrs)
    except Refusal as refusal:
        raise explain(op_type, refusal) from None
    for x in inputs:
        if not isinstance(x, EagerValue):
            if x.graph.is_for_eager_mode:
                with x.graph.as_default():
                    return create(op_type, *arguments, name=name and name.rstrip("/"), **given)
            raise TypeError(
                f"{op_type} runs eagerly here, but was given {x!r}, which belongs to a graph. "
                "Use it inside `with x.graph.as_default():`."
            )
    if definition.is_composite:
        return _add_parts(definition, inputs, attrs)
    arrays = [x._value for x in inputs]
    call = call_for(definition, attrs, arrays, key)
    return call.trace(inputs, call.run(inputs, arrays))


def _add_parts(definition: OpDef, inputs: list[Tensor], attrs: dict[str, Any], name: str | None = None) -> Operation:
    """The decomposition of an op. It ends in an identity, which has the op's name and outputs."""
    assert definition.decompose is not None
    results = definition.decompose(*inputs, **definition.settings(attrs))
    return create("IdentityN" if definition.returns_list else "Identity", results, name=name)


def _operands(definition: OpDef, arguments: Sequence[Any], attrs: dict[str, Any]) -> list[tuple[Input, str, Any]]:
    """The arguments with lists spread out, each with its declaration and its label."""
    operands: list[tuple[Input, str, Any]] = []
    for slot, argument in zip(definition.signature, arguments, strict=True):
        if not slot.is_list:
            operands.append((slot, slot.name, argument))
        elif isinstance(argument, list | tuple):
            operands += [(slot, f"{slot.name}_{index}", item) for index, item in enumerate(argument)]
            if not slot.is_mixed:
                attrs["N"] = len(argument)
        else:
            raise TypeError(f"{definition.type} expects a list for '{slot.name}', not {argument!r}.")
    return operands


def _convert_operands(
    definition: OpDef, operands: Sequence[tuple[Input, str, Any]], attrs: dict[str, Any]
) -> list[Tensor]:
    """Make a tensor of each operand, and record their dtypes in `attrs`. Literals follow the tensors."""
    for slot, _, value in operands:
        if (
            isinstance(slot.type, str)
            and not slot.is_mixed
            and slot.type not in attrs
            and (own := declared_dtype(value))
        ):
            attrs[slot.type] = own
    inputs: list[Tensor] = []
    for slot, label, value in operands:
        wanted = slot.type if isinstance(slot.type, DType) else None if slot.is_mixed else attrs.get(slot.type)
        keeps_dtype = wanted is not None and is_tensor_list(value) and not _casts_list(operands, len(inputs))
        tensor = _convert_operand(slot, label, value, None if keeps_dtype else wanted)
        dtype = tensor.dtype.base_dtype
        if wanted is not None and dtype is not wanted:
            raise Refusal(
                f"got {dtype.name} for '{label}', which does not match type {wanted.name}",
                "Tensors are never converted silently: use tf.cast.",
                InvalidArgumentError if executing_eagerly() else TypeError,
            )
        if isinstance(slot.type, str):
            allowed = dtypes.INTEGER if slot.is_integer else definition.dtypes
            if dtype not in allowed:
                names = ", ".join(other.name for other in dtypes.TABLE if other in allowed)
                kind = NotFoundError if executing_eagerly() else TypeError
                raise Refusal(f"cannot take {dtype.name} for '{label}', only {names}", kind=kind)
            attrs[slot.type] = (*attrs.get(slot.type, ()), dtype) if slot.is_mixed else dtype
        inputs.append(tensor)
    return inputs


def is_tensor_list(value: Any) -> bool:
    """Whether this is a nested list with a tensor in it."""
    return isinstance(value, list | tuple) and _holds(value, is_tensor_class)


def _casts_list(operands: Sequence[tuple[Input, str, Any]], index: int) -> bool:
    """A list of tensors takes the dtype of an earlier input, or of a tensor in the same list of inputs."""
    slot = operands[index][0]
    if isinstance(slot.type, DType):
        return True
    if slot.is_list:
        return any(other is slot and declared_dtype(value) for other, _, value in operands)
    first, *later = (number for number, (other, _, _) in enumerate(operands) if other.type == slot.type)
    return first < index or not any(declared_dtype(operands[number][2]) for number in later)


def _convert_operand(slot: Input, label: str, value: Any, dtype: DType | None) -> Tensor:
    if slot.is_ref:
        ref = run_converters(value, None, label, as_ref=True)
        if ref is None or not ref._is_mutable:
            raise Refusal(
                f"needs a mutable tensor, such as a tf.Variable, for '{label}', not {value!r}", kind=TypeError
            )
        return ref._as_graph_element()
    try:
        return as_integers(value, label) if slot.is_integer and dtype is None else operand(value, dtype, label)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise Refusal(f"cannot use the value given for '{label}'. {error}", kind=kind) from None


def rebuild(op: Operation, inputs: Sequence[Tensor], **changed: Any) -> Operation:
    """An op like `op` in the current scope, with other inputs, and perhaps other attrs."""
    attrs = {key: value for key, value in op._attrs.items() if key != "_class"} | changed
    return _add(op._definition, get_default_graph().unique_name(op.name.rpartition("/")[2]), inputs, attrs)


def replay(op: Operation, inputs: Sequence[Any]) -> Operation:
    """An op like `op` with other inputs, in the default graph or in eager mode, wherever `op` itself is."""
    attrs = {key: value for key, value in op._attrs.items() if key != "_class"}
    if not executing_eagerly():
        return _add(op._definition, get_default_graph().unique_name(op.name.rpartition("/")[2]), inputs, attrs)
    arrays = [x._value for x in inputs]
    call = call_for(op._definition, attrs, arrays)
    return call.trace(inputs, call.run(inputs, arrays))


def copy_op(op: Operation, inputs: Sequence[Tensor]) -> Operation:
    """`rebuild`, for inputs that leave the shapes of the outputs as they are."""
    copy = rebuild(op, inputs)
    for old, new in zip(op.outputs, copy.outputs, strict=True):
        new.set_shape(old.shape)
    return copy


def _add(definition: OpDef, name: str, inputs: Sequence[Tensor], attrs: dict[str, Any]) -> Operation:
    op = Operation(get_default_graph(), definition, name, inputs, attrs)
    known, settings = [tensor._static for tensor in inputs], definition.settings(attrs)
    try:
        shapes = output_shapes(definition, known, settings)
    except Refusal as refusal:
        raise ValueError(op._blame(refusal.complaint, refusal.hint)) from None
    types = output_dtypes(definition, attrs, len(shapes))
    gives_refs = (definition.writes and not definition.outputs_old_value) or definition.type == "VariableV2"
    kind = UpdatedResource if gives_refs and inputs and _is_resource(inputs[0]) else Tensor
    if kind is UpdatedResource:
        op.graph._count(1)  # TensorFlow reads a resource variable after each update
    for index, (dtype, static) in enumerate(
        zip(types, infer_values(definition, known, settings, shapes, types), strict=False)
    ):
        tensor = kind(op, index, dtype._as_ref if gives_refs else dtype)
        tensor._static = static
        op.outputs.append(tensor)
    return enlist(op)


class UpdatedResource(Tensor):
    """What an update of a resource variable gives. As with the variable, each use of its value takes a snapshot."""

    def _as_tensor(self) -> Tensor:
        return take_snapshot(self)

    def read_value(self) -> Tensor:
        return take_snapshot(self)

    def assign(self, value: Any, use_locking: bool = False, name: str | None = None) -> Tensor:
        return apply("Assign", self, value, name=name)

    def assign_add(self, delta: Any, use_locking: bool = False, name: str | None = None) -> Tensor:
        return apply("AssignAdd", self, delta, name=name)

    def assign_sub(self, delta: Any, use_locking: bool = False, name: str | None = None) -> Tensor:
        return apply("AssignSub", self, delta, name=name)


def _is_resource(ref: Tensor) -> bool:
    variable = ref.graph._variables.get(ref.op)
    return isinstance(ref, UpdatedResource) or (variable is not None and variable._is_resource)


def take_snapshot(ref: Tensor) -> Tensor:
    """The value that a variable has under the control dependencies that are open."""
    with name_scope("ReadVariableOp", values=[ref]) as scope:
        return _add(REGISTRY["Snapshot"], scope[:-1], [ref], {"T": ref.dtype.base_dtype}).outputs[0]


def add_described(
    op_type: str | OpDef,
    inputs: Sequence[Tensor],
    outputs: Sequence[tuple[DType, Dims]],
    name: str | None = None,
    **attrs: Any,
) -> Operation:
    """Add an op whose maker has checked its inputs and knows its outputs."""
    definition = REGISTRY[op_type] if isinstance(op_type, str) else op_type
    if executing_eagerly() and definition.describe:
        return run_described(definition, inputs, attrs, [dtype for dtype, _ in outputs])
    with name_scope(name or definition.type, values=inputs) as scope:
        op = Operation(get_default_graph(), definition, scope[:-1], inputs, attrs)
        for dtype, dims in outputs:
            add_output(op, dtype, dims)
        return enlist(op)


def add_output(op: Operation, dtype: DType, dims: Dims) -> Tensor:
    tensor = Tensor(op, len(op.outputs), dtype.base_dtype)
    tensor._static = Static(dims)
    op.outputs.append(tensor)
    return tensor


def enlist(op: Operation) -> Operation:
    """Put a finished op in its graph, and offer it to the tapes that are recording."""
    op.graph._add(op)
    for tape in stacks.tapes:
        tape._record(op)
    return op


def operand(value: Any, dtype: DType | None = None, name: str | None = None) -> Tensor:
    """A tensor as it is, or a literal as `dtype`, provided that no integer is rounded or wrapped on the way."""
    if isinstance(value, Tensor):
        return value._as_tensor()
    if converters := converters_of(type(value)):  # type: ignore[arg-type]
        if len(converters) == 1 and isinstance(value, TensorLike):  # a variable, on the hot path of eager mode
            return value._as_tensor()
        wanted = None if declared_dtype(value) else dtype  # only a value that does not tell its dtype is given one
        if (tensor := run_converters(value, wanted, name)) is not None:
            return tensor
    if dtype is not None and dtype.is_integer and isinstance(value, np.ndarray | np.generic):
        with np.errstate(invalid="ignore"):
            if value.dtype.kind in "iuf" and not np.array_equal(value, value.astype(dtype._numpy)):
                raise TypeError(f"Expected {dtype.name}, got {value.dtype} values that it cannot hold.")
    return convert(value, dtype, name)


def as_integers(value: Any, name: str | None = None) -> Tensor:
    """Indices, axes or sizes: int32, unless they need int64."""
    if is_tensor_list(value) and set(map(declared_dtype, tensors_within(value))) == {dtypes.int32, dtypes.int64}:
        value = _cast_within(value, dtypes.int64)
    if is_tensor_like(value) or is_tensor_list(value):
        return operand(value, None, name)
    try:
        return operand(value, dtypes.int32, name)
    except (TypeError, ValueError):
        return operand(value, dtypes.int64, name)


def convert(value: Any, dtype: DType | None = None, name: str | None = None) -> Tensor:
    """A tensor for `value`: itself, a new constant, or a stack of the tensors and literals in a nested list."""
    if converters_of(type(value)) and (tensor := run_converters(value, dtype, name)) is not None:  # type: ignore[arg-type]
        if dtype is not None and not dtype.is_compatible_with(tensor.dtype):
            raise ValueError(
                f"Tensor conversion requested dtype {dtype.name} for Tensor with dtype {tensor.dtype.name}: {tensor!r}"
            )
        return tensor
    if executing_eagerly():
        if type(value) is int or (type(value) is float and value):  # a cache would confuse 0.0 and -0.0
            return EagerTensor(*_literal(value, dtype))
        if isinstance(value, list | tuple):
            if len(value) <= SMALL and set(map(type, value)) == {int}:  # such as a shape or an index
                return EagerTensor(*_literal(tuple(value), dtype))
            if _holds(value, is_tensor_class):  # NumPy could read them, but a tape would miss that
                return _stack(value, dtype, "packed")
    elif isinstance(value, list | tuple) and has_custom_classes() and _holds(value, is_custom_class):
        return _stack(value, dtype, name or "packed")
    try:
        array = to_array(value, dtype)
    except SymbolicValueError:
        return _stack(value, dtype, name or "packed")
    tensor = with_source(const(array, name or ("shape_as_tensor" if isinstance(value, TensorShape) else None)), value)
    if dtype is None and isinstance(tensor._source, ForeignValue):
        tensor._awaits_dtype = True
    return tensor


def with_source(constant: Tensor, value: Any) -> Tensor:
    """Let a narrow constant remember its value, if that is small or is held by another language in any case."""
    if constant.dtype in _NARROW:
        if isinstance(value, float | ForeignValue):
            constant._source = value
        elif not isinstance(constant, EagerValue) and constant.op._attrs["value"].size <= SMALL:
            constant._source = np.array(value)
    return constant


@functools.lru_cache(1024, typed=True)
def _literal(value: float | tuple[int, ...], dtype: DType | None) -> tuple[Array, DType]:
    array = to_array(value, dtype)
    return array, dtypes.as_dtype(array.dtype)


def _holds(items: Sequence[Any], is_wanted: Callable[[type], bool]) -> bool:
    """Whether a nested list has an item of a wanted class. It makes no Python call for each number."""
    kinds = set(map(type, items))
    if any(map(is_wanted, kinds)):
        return True
    is_nested = any(issubclass(kind, list | tuple) for kind in kinds)
    return is_nested and any(_holds(item, is_wanted) for item in items if isinstance(item, list | tuple))


@allocating
def const(array: Array, name: str | None = None) -> Tensor:
    """A constant that holds its own copy of `array`."""
    value = np.array(array, order="C")
    if executing_eagerly():
        return EagerTensor(value, dtypes.as_dtype(value.dtype))
    value.flags.writeable = False
    return apply("Const", name=name, value=value, dtype=dtypes.as_dtype(value.dtype))


def tensors_within(value: Any) -> list[Any]:
    """The tensors in a nested list."""
    if is_tensor_like(value):
        return [value]
    return [tensor for item in value for tensor in tensors_within(item)] if isinstance(value, list | tuple) else []


def _cast_within(item: Any, dtype: DType) -> Any:
    if isinstance(item, list | tuple):
        return [_cast_within(inner, dtype) for inner in item]
    return apply("Cast", item, DstT=dtype) if declared_dtype(item) not in (None, dtype) else item


def _stack(items: Sequence[Any], dtype: DType | None, name: str) -> Tensor:
    tensors = tensors_within(items)
    if not tensors:
        raise TypeError(f"Tensors can be stacked from lists and tuples, but not from a {type(items).__name__}.")
    own = next(filter(None, map(declared_dtype, tensors)), None)
    if dtype is not None and own is not None and own is not dtype.base_dtype:  # the one place where TensorFlow casts
        items = _cast_within(items, dtype)
    return _pack(items, dtype or own or convert(tensors[0]).dtype.base_dtype, name)


def _pack(items: Sequence[Any], dtype: DType, name: str) -> Tensor:
    with name_scope(name, values=tensors_within(items)) as scope:
        rows = []
        for index, item in enumerate(items):
            if isinstance(item, list | tuple) and not tensors_within(item):
                current_graph().unique_name(str(index))  # TensorFlow uses up this name, so the row is "1_1"
            rows.append(
                _pack(item, dtype, str(index)) if isinstance(item, list | tuple) and tensors_within(item) else item
            )
        return apply("Pack", [operand(row, dtype, str(index)) for index, row in enumerate(rows)], name=scope, T=dtype)


def known_value(tensor: Tensor) -> Array | None:
    """The value of `tensor` if it is settled already. The caller builds on it, so it can no longer be fed."""
    value = tensor._static.value
    if value is not None and not isinstance(tensor, EagerValue):
        tensor.graph.prevent_feeding(tensor)
    return value


def either(new_name: str, new: Any, old_name: str, old: Any) -> Any:
    """The argument that was given under one of its two names."""
    if new is not None and old is not None:
        raise ValueError(f"Cannot specify both '{old_name}' and '{new_name}'.")
    return new if old is None else old
