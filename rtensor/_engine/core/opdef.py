"""The record that holds everything about one type of op, and the table of all records."""

from __future__ import annotations

import importlib
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import EllipsisType
from typing import Any, NamedTuple

from rtensor._engine.core import attr
from rtensor._engine.core.attr import Attr
from rtensor._engine.core.batch_rule import BatchRule
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import ANY, DType
from rtensor._engine.core.static import Array, Static

#: What a gradient rule gives for an input that this one op, unlike others of its type, treats as a constant.
CONSTANT = object()


class Input(NamedTuple):
    """One argument of an op. `type` is a dtype, or the name of the attr that records the dtype."""

    name: str
    type: str | DType = "T"
    is_integer: bool = False
    is_list: bool = False
    is_mixed: bool = False  # a list whose items need not share a dtype
    is_ref: bool = False  # a variable itself, not its value
    decides_shape: bool = False  # the shape rule reads its value


def many(name: str) -> Input:
    """Any number of tensors of one dtype."""
    return Input(name, is_list=True)


def mixed(name: str, type: str) -> Input:
    """Any number of tensors, whose dtypes the attr `type` lists."""
    return Input(name, type, is_list=True, is_mixed=True)


def ref(name: str) -> Input:
    """A variable that the op updates."""
    return Input(name, is_ref=True)


def indices(name: str, type: str | DType = "Tindices") -> Input:
    """Integers that are data: only their shape matters to the shape rule."""
    return Input(name, type, is_integer=True)


def setting(name: str, type: str | DType = "Tidx") -> Input:
    """Integers that steer the op, such as an axis or a shape."""
    return Input(name, type, is_integer=True, decides_shape=True)


class OtherName(NamedTuple):
    """Another type name for an op: an older one, or the one on resource variables. What it leaves out is the same.

    An input or an attr gives the record's input or attr of the same name. One that the record lacks is dropped.
    """

    type: str
    #: The names of its inputs, in order. `own:name` is the record's input `name` under another.
    inputs: str | None = None
    attrs: Mapping[str, Attr] | None = None
    output_names: tuple[str, ...] | None = None
    #: The record's inputs and attrs that it lacks. A function works one out of the others, which it takes by keyword.
    given: Mapping[str, Any] = {}


class Reduction(NamedTuple):
    """How compiled code reduces: from `start(dtype)`, by `combine(m, total, item)`."""

    start: Callable[[DType], Any]
    combine: Callable[..., Any]
    #: It adds, so floats are totalled in float64.
    is_sum: bool = False
    averages: bool = False


@dataclass(frozen=True, eq=False)
class OpDef:
    """An op type, with TensorFlow's name, inputs and attrs. `docs/adding-an-op.md` walks through one.

    The callables take the inputs by position, lists spread out, and then each of `attrs` by keyword.
    """

    type: str
    inputs: tuple[str | Input, ...]
    #: From a `Static` per input to the output's `Dims`, or a list of them. It raises `Refusal` for bad shapes, and
    #: is applied again during a run if it could not see everything before, so kernels need not check shapes.
    shape: Callable[..., Dims | list[Dims]] = lambda *inputs, **attrs: None
    #: From the array module and the input arrays to the output, or a list of outputs. It never changes an input.
    #: An op with `ref` inputs returns their new values.
    kernel: Callable[..., Any] | None = None
    #: The dtype of each output, or the attr that holds it. `"T", ...` is as many as the shape rule leaves room for.
    outputs: tuple[str | DType | EllipsisType, ...] = ("T",)
    #: What the inputs may be, apart from those declared as integers or with a dtype of their own.
    dtypes: frozenset[DType] = ANY
    #: The attrs in TensorFlow's order, apart from the dtypes and the counts that follow from the inputs.
    attrs: Mapping[str, Attr] = field(default_factory=dict)
    #: What TensorFlow calls each output. If there is one name, it stands for all the op's tensors.
    output_names: tuple[str, ...] = ("output",)
    #: For each list among several outputs, its length, or the attr that is its length or is as long.
    output_lengths: Mapping[str, str | int] = field(default_factory=dict)
    #: What stored graphs and `tf.raw_ops` may call the op too.
    other_names: tuple[str | OtherName, ...] = ()
    #: The inputs and attrs that `tf.raw_ops` takes under another keyword.
    keywords: Mapping[str, str] = field(default_factory=dict)
    #: TensorFlow has no such op, or gives it other inputs, so `tf.raw_ops` leaves it out.
    is_internal: bool = False
    #: The inputs that are paths of files which it writes.
    writes_to: tuple[str, ...] = ()
    #: From the op and one gradient per output to one gradient per input. A float input that gets `None`, or has no
    #: rule, cannot be differentiated: asking for a gradient through it is an error.
    gradient: Callable[..., Any] | None = None
    #: One output element from the matching input elements, written with the functions of `m`. It lets the op fuse.
    scalar: Callable[..., Any] | None = None
    reduction: Reduction | None = None
    #: How the op treats a batch of rows. An elementwise op needs none: see `rule_of` in `ops/batch_rules.py`.
    batch: BatchRule | None = None
    #: The dtypes of result for which some input values make the kernel raise, if `can_fail` would guess wrong.
    fails_for: frozenset[DType] | None = None
    #: The op written in other ops: from the input tensors to the output, or a list of outputs. An op without a kernel
    #: is always built this way, and needs no shape rule or gradient. One with a kernel is replaced just before it is
    #: compiled. Every shape is then known, the result is not empty, and `None` keeps the op whole.
    decompose: Callable[..., Any] | None = None
    #: NumPy's kernel is better than the parts on a CPU.
    decomposes_only_on_gpu: bool = False
    #: For a product: how many multiplications it takes, from the sizes of the inputs and then of the output.
    multiplications: Callable[..., int] | None = None
    #: For a kernel that takes much longer than a pass over its arrays: about how many nanoseconds for each element of
    #: its inputs and outputs. A plan with it is compiled sooner.
    element_cost: float = 0
    #: For a plan, in place of `shape`, where constant inputs settle more than TensorFlow's static shape shows.
    shape_in_run: Callable[..., Dims] | None = None
    #: What the `Static` inputs reveal of an integer result that the kernel cannot compute yet, with `None` in gaps.
    known_value: Callable[..., Array | None] | None = None
    #: For an op on lists: from a `Static` per input to one per output. Plans use it in place of `shape`.
    describe: Callable[..., Static | list[Static]] | None = None
    #: Running it is observable, so it is never folded, merged or dropped.
    has_effects: bool = False
    #: Its only effects are to fail or to advance its own state, so a run that starts again may repeat it.
    is_repeatable: bool = False
    #: Its effect waits for no user code and no other run, so other runs can safely wait for it.
    never_waits: bool = False
    #: It takes input from an iterator or a queue. A run waits for that before it reads any variable.
    supplies_input: bool = False
    #: It adds to a queue. Other threads find the items there only once they can see the run's earlier writes.
    enqueues: bool = False
    #: From the attrs to an array of uint64 that each session keeps for the op, such as a random counter. The kernel
    #: takes it before the inputs, and returns a list of its next value and the outputs. It goes with `has_effects`.
    initial_state: Callable[..., Array] | None = None
    #: The output is the first input itself. It needs no kernel, and a variable is read where the output is used.
    aliases_input: bool = False
    #: The output is the first input too, but a variable is read here, and later writes leave the output alone.
    takes_snapshot: bool = False
    #: The output is the first input's elements in the same order, under another shape.
    reshapes: bool = False
    #: The kernel only copies elements, so it can carry the gaps of a partly known value.
    moves_data: bool = False
    #: The output is the first input under other strides, so compiled code need not make it.
    makes_view: bool = False
    #: The output is some rows or elements of the first input, which may be a large table.
    gathers: bool = False
    #: The op reads only its input's shape, or whether a variable has a value, so the input may be on any device.
    ignores_elements: bool = False
    #: The kernel's result is always a new array, which a run may hand out without a copy.
    allocates: bool = False
    #: The kernel itself rejects whatever the shape rule would.
    self_checking: bool = False
    #: A `ref` input may be a variable without a value, which the kernel receives as an `Unset`.
    accepts_unset: bool = False
    #: The op only inspects its `ref` input, or its resource.
    inspects_only: bool = False
    #: The output is not the variable that the op writes, but its value from before.
    outputs_old_value: bool = False
    #: The float inputs that gradients treat as constants, since the outputs are piecewise constant in them.
    constant_in: tuple[str, ...] = ()
    #: The gradient rule takes `IndexedSlices` as they are. Other rules get them as dense tensors.
    takes_sparse_gradient: bool = False
    #: The op replaces elements of its variable, and does not build on what they held.
    overwrites: bool = False
    #: The op is an optimiser's update, which goes after the assignments that nothing orders it with.
    is_optimizer_step: bool = False

    @cached_property
    def signature(self) -> tuple[Input, ...]:
        return tuple(Input(item) if isinstance(item, str) else item for item in self.inputs)

    @cached_property
    def forms(self) -> dict[str, Form]:
        """The op under its own type name, and under each of the others."""
        names = (OtherName(each) if isinstance(each, str) else each for each in (self.type, *self.other_names))
        return {name.type: Form(self, name) for name in names}

    @cached_property
    def implied_attrs(self) -> dict[str, Attr]:
        """The dtypes and the count that follow from the inputs."""
        implied = {x.type: attr.types if x.is_mixed else attr.type for x in self.signature if isinstance(x.type, str)}
        if any(x.is_list and not x.is_mixed for x in self.signature):
            implied["N"] = attr.int
        return implied

    @cached_property
    def all_attrs(self) -> dict[str, Attr]:
        return {**self.implied_attrs, **self.attrs}

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """The attrs that each new op starts with."""
        needed = {name: x for name, x in self.attrs.items() if x.is_passed or name in self.outputs}
        return {name: x.default for name, x in needed.items() if not x.is_required}

    @cached_property
    def _passed(self) -> dict[str, Any]:
        return {name: self.defaults.get(name) for name, declared in self.attrs.items() if declared.is_passed}

    @cached_property
    def is_composite(self) -> bool:
        """Whether a graph holds its decomposition in its place."""
        return self.kernel is None and self.decompose is not None

    @cached_property
    def writes(self) -> bool:
        return not self.inspects_only and any(item.is_ref for item in self.signature)

    @cached_property
    def returns_list(self) -> bool:
        """Whether the shape rule and the kernel give a list, not a lone result."""
        return len(self.outputs) != 1 or sum(item.is_ref for item in self.signature) > 1

    @cached_property
    def with_state(self) -> OpDef:
        """The record of an op with `initial_state` as its kernel sees it: the state is one more input and output."""

        def shape(state: Static, *inputs: Static, **attrs: Any) -> list[Dims]:
            shapes = self.shape(*inputs, **attrs)
            return [state.dims, *(shapes if isinstance(shapes, list) else [shapes])]

        return replace(self, inputs=("state", *self.inputs), outputs=("state", ...), shape=shape, initial_state=None)

    def can_fail(self, dtype: DType) -> bool:
        """Whether inputs of the right shapes may still make the op raise an error, for a result of this dtype."""
        if self.fails_for is not None:
            return dtype in self.fails_for
        return bool(self.inputs) and not (self.scalar or self.aliases_input or self.reshapes)

    def slots(self, count: int) -> tuple[Input, ...]:
        """The declaration behind each input of an op that has `count` of them."""
        if count == len(self.signature):
            return self.signature
        length = count - len(self.signature) + 1
        return tuple(item for item in self.signature for _ in range(length if item.is_list else 1))

    def settings(self, attrs: Mapping[str, Any]) -> dict[str, Any]:
        """The keyword arguments for the callables, out of an op's attrs."""
        return {name: attrs.get(name, default) for name, default in self._passed.items()}

    def output_starts(self, attrs: Mapping[str, Any]) -> dict[str, int]:
        """For each output of an op with these attrs, the number of its first tensor."""
        starts, start = {}, 0
        for name in self.output_names:
            length: Any = self.output_lengths.get(name, 1)
            length = attrs.get(length, 0) if isinstance(length, str) else length
            starts[name] = start
            start += length if isinstance(length, int) else len(length)
        return starts


class Form:
    """An op under one of its type names."""

    def __init__(self, definition: OpDef, name: OtherName) -> None:
        self.definition, self._given = definition, name.given
        attrs = definition.attrs if name.attrs is None else name.attrs
        slots = {x.name: x for x in definition.signature if x.name not in attrs and x.name not in name.given}
        words = slots if name.inputs is None else name.inputs.split()
        #: The record's name for each input.
        self._inputs = [word.rpartition(":")[2] for word in words]
        inputs = tuple(slots[word.rpartition(":")[2]]._replace(name=word.partition(":")[0]) for word in words)
        output_names = definition.output_names if name.output_names is None else name.output_names
        implied = definition.implied_attrs if name.attrs is None else ()
        #: The attrs that a caller states.
        self.stated_attrs = {
            key: x for key, x in attrs.items() if x.is_stored and not x.is_later and key not in implied
        }
        #: A record with the inputs, the attrs and the outputs that go with this name. No op is made of it.
        self.declared = replace(
            definition, type=name.type, inputs=inputs, attrs=attrs, output_names=output_names,
            outputs=definition.outputs if name.output_names is None else definition.outputs[: len(output_names)],
        )  # fmt: skip

    def translate(self, arguments: Sequence[Any], attrs: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """The record's arguments and attrs, from those that go with this name."""
        named = {**self.declared.defaults, **attrs, **dict(zip(self._inputs, arguments, strict=True))}
        named |= {name: value(**named) if callable(value) else value for name, value in self._given.items()}
        ours = [named.pop(slot.name) for slot in self.definition.signature]
        return ours, {name: value for name, value in named.items() if name in self.definition.all_attrs}


class Unset(NamedTuple):
    """Stands for the value of a variable that has none yet."""

    shape: Dims


#: Each op type, with its module and its other names. `python -m rtensor._cli.op_index` writes it.
INDEX = Path(__file__).with_name("op_index.txt")


class _Registry(dict[str, OpDef]):
    """Looking up a type imports the module that defines it. Iterating gives only the types loaded so far."""

    def __init__(self) -> None:
        #: For each loaded type, the module whose import registered it.
        self.modules: dict[str, str] = {}

    @cached_property
    def _rows(self) -> list[list[str]]:
        return list(map(str.split, INDEX.read_text("utf-8").splitlines()))

    @cached_property
    def _index(self) -> dict[str, str]:
        return {op_type: module for op_type, module, *_ in self._rows}

    @cached_property
    def types_by_name(self) -> dict[str, str]:
        """For each type name that has a record, the type of that record. It loads none."""
        return {name: op_type for op_type, _, *others in self._rows for name in (op_type, *others)}

    def form(self, name: str) -> Form | None:
        """The op that has this type name, as its own or as another."""
        definition = self.find(self.types_by_name.get(name, name))
        return None if definition is None else definition.forms[name]

    def find(self, op_type: str) -> OpDef | None:
        if self.get(op_type) is None and op_type in self._index:
            importlib.import_module(self._index[op_type])
        return self.get(op_type)

    def __contains__(self, op_type: object) -> bool:
        return isinstance(op_type, str) and self.find(op_type) is not None

    def __missing__(self, op_type: str) -> OpDef:
        if (definition := self.find(op_type)) is None:
            raise KeyError(op_type)
        return definition

    def load_all(self) -> None:
        for op_type in self._index:
            self.find(op_type)


REGISTRY = _Registry()


def register(definition: OpDef) -> None:
    if untyped := [name for name, declared in definition.attrs.items() if not isinstance(declared, Attr)]:
        raise TypeError(f"{definition.type} must declare the type of its attr '{untyped[0]}', as in attr.int(0).")
    if REGISTRY.setdefault(definition.type, definition) is not definition:
        raise ValueError(f"The op type {definition.type} is registered twice.")
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()) if frame.f_code.co_name == "<module>")
    REGISTRY.modules[definition.type] = next(frames).f_globals["__name__"]
