"""The nodes of a stored graph as plain values, checked and put in an order in which they can be built."""

from __future__ import annotations

import copy
import functools
import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core.attr import Attr, as_text
from rtensor._engine.core.dtypes import DType, as_dtype, float32, variant
from rtensor._engine.core.operation import REASON
from rtensor._engine.core.shape import dims_of
from rtensor._engine.runtime.resources import HANDLE, OPAQUE
from rtensor._formats.graphs.op_types import CUT_TYPE
from rtensor._formats.protos.tensors import BFLOAT16, BFLOAT16_REF, type_name

#: An attr of the last node of a seeded graph: by how much the count of ops, which seeds depend on, exceeds the nodes.
COUNT_OFFSET = "_op_count_offset"
#: No op has more outputs. An attr that states their number is checked before that many tensors are made.
MOST_OUTPUTS = 100_000
#: The ops that see the bytes of their elements, so that a float32 cannot stand for a bfloat16.
_ON_BYTES = ("Bitcast", "DecodePaddedRaw", "DecodeRaw", "Fingerprint", "ParseTensor", "SerializeTensor")


class Endpoint(NamedTuple):
    """One output of a node."""

    node: str
    output: int = 0

    @classmethod
    def parse(cls, name: str) -> Endpoint:
        node, colon, number = name.partition(":")
        if colon and not (number.isdecimal() and int(number) < MOST_OUTPUTS):
            raise ValueError(f"'{name}' is not the name of a tensor, which has the form 'op:0'.")
        return cls(node, int(number or 0))

    def __str__(self) -> str:
        return f"{self.node}:{self.output}"


@dataclass(eq=False)
class Node:
    name: str
    op: str
    inputs: list[Endpoint]
    controls: list[str]
    attrs: dict[str, Any]
    device: str = ""
    #: The attrs as the file has them.
    stored_attrs: Mapping[str, Any] = field(default_factory=dict)
    #: In a function, for a type that has no record: the name of each output, with how many tensors it has.
    output_lengths: dict[str, int] = field(default_factory=dict)

    @classmethod
    def read(cls, stored: Any, parse: Callable[[str], Endpoint] = Endpoint.parse) -> Node:
        """From a NodeDef. Attrs take the form that the engine uses, or else stay messages."""
        try:
            attrs = _with_opaque_elements({name: _attr(value) for name, value in stored.attr.items()})
            inputs = [parse(name) for name in stored.input if not name.startswith("^")]
        except ValueError as error:
            raise ValueError(f"Cannot import {stored.op} '{stored.name}'. {error}") from None
        controls = [name[1:] for name in stored.input if name.startswith("^")]
        node = cls(stored.name, stored.op, inputs, controls, attrs, stored.device, stored.attr)
        if node.op == "Cast" and "DstT" in attrs and stored.attr["DstT"].type == BFLOAT16:
            node.op = "_CastToBfloat16"
        elif node.op in _ON_BYTES:
            attrs |= {name: stored_dtype(BFLOAT16) for name, value in stored.attr.items() if value.type == BFLOAT16}
        return node

    def own_attrs(self, declared: Collection[str]) -> dict[str, Any]:
        """The attrs for an op, without those that describe the graph around the node, or mark a stand-in.

        One that is not `declared` stays a message, to be written back as it is.
        """
        others = ("_class", "_output_shapes", COUNT_OFFSET, REASON, CUT_TYPE)
        own = (name for name in self.attrs if name not in others)
        known = {*declared, "_gradient_op_type"}
        return {name: self.attrs[name] if name in known else copy.deepcopy(self.stored_attrs[name]) for name in own}

    def check_attrs(self, declared: Mapping[str, Attr]) -> None:
        """Refuse an attr of another type than a record declares."""
        for name in declared.keys() & self.stored_attrs.keys():
            stored, wanted = self.stored_attrs[name], declared[name]
            fields = [each.name for each, _ in (stored.list if wanted.is_list else stored).ListFields()]
            is_empty_list = wanted.is_list and not fields and stored.WhichOneof("value") in ("list", None)
            if wanted.is_stored and fields != [wanted.field] and not is_empty_list:
                raise ValueError(f"Its attr '{name}' is of the wrong kind: it must be '{wanted.type_name}'.")

    @property
    def sources(self) -> list[str]:
        """The names of the nodes that this one reads or waits for."""
        return [*(endpoint.node for endpoint in self.inputs), *self.controls]


def listed(attr: Any) -> tuple[Any, ...]:
    """The items of an attr, which may be a list, one value or absent."""
    return () if attr is None else attr if isinstance(attr, tuple) else (attr,)


def source_name(stored_input: str) -> str:
    """The node that an input of a NodeDef names."""
    return stored_input.removeprefix("^").partition(":")[0]


@functools.cache
def stored_dtype(number: int) -> DType:
    """The dtype of this number. For one that rtensor lacks, a dtype that no op takes."""
    try:
        return as_dtype(number).base_dtype
    except TypeError:
        return HANDLE if number == HANDLE._enum else DType(type_name(number), number, np.object_, "")


def widened_dtype(number: int) -> DType:
    """The dtype that a stored tensor has in an imported graph."""
    return float32 if number in (BFLOAT16, BFLOAT16_REF) else stored_dtype(number)


def _attr(stored: Any) -> Any:
    kind = stored.WhichOneof("value")
    if kind != "list":
        return _DECODERS[kind](getattr(stored, kind)) if kind in _DECODERS else stored
    return tuple(_DECODERS[kind.name](item) for kind, items in stored.list.ListFields() for item in items)


def _with_opaque_elements(attrs: dict[str, Any]) -> dict[str, Any]:
    """In a dataset, a variant is a sparse tensor or another dataset. Each is one object here, whatever its shape."""
    types, shapes = listed(attrs.get("output_types")), listed(attrs.get("output_shapes"))
    if variant in types and len(types) == len(shapes):
        attrs["output_types"] = tuple(OPAQUE if dtype is variant else dtype for dtype in types)
        attrs["output_shapes"] = tuple(None if x is variant else dims for x, dims in zip(types, shapes, strict=True))
    return attrs


_DECODERS: dict[str, Callable[[Any], Any]] = {
    "s": as_text, "i": int, "f": float, "b": bool, "type": widened_dtype, "shape": dims_of,
    "tensor": lambda tensor: tensor, "func": lambda function: function,
}  # fmt: skip


def by_name(nodes: Iterable[Node], also_after: Mapping[str, list[str]] | None = None) -> dict[str, Node]:
    """The nodes, each after its sources but otherwise in the order given. A loop's way back does not count."""
    named: dict[str, Node] = {}
    for node in nodes:
        if named.setdefault(node.name, node) is not node:
            raise ValueError(f"Node '{node.name}' is not unique.")
    listed = list(named.values())
    waiting, readers = [], defaultdict(list)
    for position, node in enumerate(listed):
        sources = _awaited(node, named) + (also_after or {}).get(node.name, [])
        waiting.append(len(sources))
        for name in sources:
            readers[name].append(position)
    ready, ordered = [position for position, count in enumerate(waiting) if not count], {}
    while ready:
        node = listed[heapq.heappop(ready)]
        ordered[node.name] = node
        for position in readers[node.name]:
            waiting[position] -= 1
            if not waiting[position]:
                heapq.heappush(ready, position)
    if len(ordered) < len(named):
        stuck = next(name for name in named if name not in ordered)
        raise ValueError(f"The graph has a cycle, on which '{stuck}' depends.")
    return ordered


def _awaited(node: Node, named: Mapping[str, Node]) -> list[str]:
    for name in node.sources:
        if name not in named:
            raise ValueError(f"Node '{node.name}': Unknown input node '{name}'. Is the graph cut short?")
    is_merge = node.op.endswith("Merge")
    return [name for name in node.sources if not (is_merge and named[name].op.endswith("NextIteration"))]
