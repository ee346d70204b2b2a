"""Where an imported op may write: at a path that the caller gave, and never at one that the file chose."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable

from rtensor._engine.core.errors import PermissionDeniedError
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor

#: An ending that leads up, by itself or after a path that ends in a dot.
_LEADS_UP = re.compile(rb"(^\.?|[/\\]\.)\.([/\\]|$)")


def check_written_paths(ops: Iterable[Operation], fed: Collection[Tensor]) -> None:
    """Refuse a run of these ops if an imported one would write a file at a path that the caller did not give."""
    for op in ops:
        if op._imported_after is not None and _writes_file(op):
            _check(op, op._imported_after, fed)


def _writes_file(op: Operation) -> bool:
    return bool(op._definition.writes_to) or str(op._attrs.get("output_stream")).startswith("file:")


def _check(op: Operation, own_count: int, fed: Collection[Tensor]) -> None:
    def is_given(tensor: Tensor) -> bool:
        is_fed = tensor in fed and not tensor.op._definition.has_effects  # a session itself feeds what iterators bring
        return is_fed or tensor.op._id <= own_count

    slots = op._definition.slots(len(op.inputs))
    given = [x for slot, x in zip(slots, op.inputs, strict=True) if slot.name in op._definition.writes_to]
    paths = [path for x in given for path in (x.op.inputs if x.op.type == "Pack" and not is_given(x) else [x])]
    is_listed = op.graph._operations.get(op.name) is op  # what a dataset's function is fed may come from the file
    if not (is_listed and paths and all(_starts_with_given(path, is_given) for path in paths)):
        hint = f"Feed '{given[0].name}', or replace it through input_map." if is_listed and given else ""
        raise PermissionDeniedError(None, op, op._blame("would write to a path that the imported graph chose", hint))


def _starts_with_given(path: Tensor, is_given: Callable[[Tensor], bool]) -> bool:
    """Whether the graph only adds an ending to the caller's path, which stays in its folder."""
    ending = b""
    while not is_given(path):
        op = path.op
        if op.type in ("Add", "AddV2", "StringJoin"):
            stored = [x for x in op.inputs[1:] if not is_given(x)]
            if not all(x.op.type == "Const" and x._dims == () for x in stored):
                return False
            separator = os.fsencode(op._attrs.get("separator", ""))
            pieces = (b"" if is_given(x) else x.op._attrs["value"].item() for x in op.inputs[1:])
            ending = b"".join(separator + piece for piece in pieces) + ending
        elif op.type == "ShardedFilename":
            ending = b"-" + ending
        elif not op._definition.aliases_input:
            return False
        path = op.inputs[0]
    return not _LEADS_UP.search(ending)
