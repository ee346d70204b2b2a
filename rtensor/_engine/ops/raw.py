"""The functions that follow from the records alone: those of `tf.raw_ops`, and of TensorFlow's `gen_*_ops` modules."""

from __future__ import annotations

import builtins
import collections
import functools
import keyword
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Sized
from inspect import Parameter, Signature
from typing import Any

from rtensor._engine.core.attr import Attr
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.opdef import REGISTRY, Form, Input, OpDef
from rtensor._engine.core.operation import Operation
from rtensor._engine.ops.build import create

_WORD_STARTS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])")
_IRREGULAR_NAMES = {
    "BatchNormWithGlobalNormalization": "_batch_norm_with_global_normalization",
    "ClipByValue": "_clip_by_value",
    "FusedBatchNorm": "_fused_batch_norm",
    "HistogramFixedWidth": "_histogram_fixed_width",
    "Round": "round",
}


class _Functions(Mapping[str, Callable[..., Any]]):
    """The function of each op type that has one. Only listing them loads all the records."""

    def __init__(self, name_for: Callable[[str], str], kind: Any) -> None:
        self._types = {name_for(op_type): op_type for op_type in REGISTRY.types_by_name}
        self._kind = kind

    def __getitem__(self, name: str) -> Callable[..., Any]:
        form = REGISTRY.form(self._types[name])
        if form is None or not _follows_from_record(form.definition):
            raise KeyError(name)
        return _function(form, name, self._kind)

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._types if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


@functools.cache
def by_type() -> Mapping[str, Callable[..., Any]]:
    """Such as `MatMul`. They take keywords only."""
    return _Functions(str, Parameter.KEYWORD_ONLY)


@functools.cache
def in_snake_case() -> Mapping[str, Callable[..., Any]]:
    """Such as `mat_mul`. They take the inputs, the required attrs, the other attrs and a name, in that order."""
    return _Functions(_snake_case, Parameter.POSITIONAL_OR_KEYWORD)


def _snake_case(op_type: str) -> str:
    name = _WORD_STARTS.sub("_", op_type).lower()
    return _IRREGULAR_NAMES.get(op_type, f"_{name}" if keyword.iskeyword(name) or hasattr(builtins, name) else name)


def _follows_from_record(definition: OpDef) -> bool:
    """An op on lists, or one that holds a function or a tensor, needs the function of `tf` that makes it."""
    holds = any(x.item_type in ("func", "object", "tensor") and not x.is_fixed for x in definition.attrs.values())
    return not (holds or definition.is_internal or definition.describe)


@functools.cache
def _function(form: Form, function_name: str, kind: Any) -> Callable[..., Any]:
    declared = form.declared
    attrs = form.stated_attrs
    defaults = {
        **dict.fromkeys((slot.name for slot in declared.signature), Parameter.empty),
        **{name: Parameter.empty for name, x in attrs.items() if x.is_required},
        **{
            name: list(x.default) if isinstance(x.default, tuple) else x.default
            for name, x in attrs.items()
            if not x.is_required
        },
        "name": None,
    }
    keywords = {name: declared.keywords.get(name, name) for name in defaults}
    signature = Signature([Parameter(keywords[name], kind, default=default) for name, default in defaults.items()])
    result_of = _packing(declared)

    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            bound = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            cause = "it takes only keyword arguments" if args and kind is Parameter.KEYWORD_ONLY else error
            raise TypeError(f"Cannot call {function_name}{signature}: {cause}.") from None
        given = {name: bound.get(keywords[name]) for name in defaults}
        inputs = [given[slot.name] for slot in declared.signature]
        _check_lists(function_name, declared.signature, inputs)
        stated = {name: _attr_value(function_name, keywords[name], x, given[name]) for name, x in attrs.items()}
        arguments, settled = form.translate(inputs, stated)
        return result_of(create(form.definition.type, *arguments, name=given["name"] or declared.type, **settled))

    function.__name__ = function.__qualname__ = function_name
    function.__doc__ = f"The op {declared.type}, with TensorFlow's inputs and attrs."
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def _attr_value(function_name: str, label: str, declared: Attr, value: Any) -> Any:
    if value is None and not declared.is_required:
        return declared.default
    try:
        converted = declared.convert(value)
    except (TypeError, ValueError):
        raise TypeError(f"{function_name} expects {declared.type_name} for '{label}', not {value!r}.") from None
    if declared.choices is not None and converted not in declared.choices:
        kind = TypeError if declared.item_type == "type" else ValueError
        raise kind(f"{function_name} cannot take {value!r} for '{label}', only {_listed(declared.choices)}.")
    if declared.is_fixed and converted != declared.default:
        raise NotImplementedError(f"rtensor does not support {label}={value!r} in {function_name}.")
    return converted


def _listed(choices: Collection[Any]) -> str:
    if isinstance(choices, range):
        return f"{choices.start} or more"
    return ", ".join(sorted(getattr(choice, "name", choice) for choice in choices))


def _check_lists(function_name: str, slots: Sequence[Input], arguments: Sequence[Any]) -> None:
    """Lists of one dtype share the attr `N`."""
    pairs = zip(slots, arguments, strict=True)
    lengths = {slot.name: len(x) for slot, x in pairs if slot.is_list and not slot.is_mixed and isinstance(x, Sized)}
    if 0 in lengths.values() or len(set(lengths.values())) > 1:
        found = " and ".join(f"{length} for '{name}'" for name, length in lengths.items())
        raise ValueError(f"{function_name} needs lists of one length, 1 or more, but got {found}.")


def _packing(declared: OpDef) -> Callable[[Operation], Any]:
    """From an op to the function's result: a tensor, a list, a named tuple of those, or for want of outputs the op."""
    if not declared.outputs:
        return lambda op: None if executing_eagerly() else op
    if len(declared.output_names) == 1:
        return (lambda op: list(op.outputs)) if ... in declared.outputs else lambda op: op.outputs[0]
    result_class: Any = collections.namedtuple(declared.type, declared.output_names)  # type: ignore[misc]

    def pack(op: Operation) -> Any:
        starts = declared.output_starts(op._attrs)
        ends: Sequence[int | None] = [*list(starts.values())[1:], None]
        return result_class(*(
            op.outputs[start:end] if name in declared.output_lengths else op.outputs[start]
            for (name, start), end in zip(starts.items(), ends, strict=True)
        ))  # fmt: skip

    return pack
