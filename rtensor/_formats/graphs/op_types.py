"""Standing in for the op types that a file names and rtensor lacks."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.errors import UnimplementedError
from rtensor._engine.core.opdef import REGISTRY, Input, OpDef
from rtensor._engine.core.operation import REASON, Operation
from rtensor._engine.core.origin import blame
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import add_described

#: The attr that has the type of a stand-in which lost its inputs, and so is stored as a placeholder.
CUT_TYPE = "_cut_type"
#: The engine knows many ops by their type alone, so a stand-in for one of those has this before its type.
_MARK = "Foreign"


class Lacking(Exception):
    """A node is sound, but rtensor cannot run it. The text continues "<op> 'name' "."""


@contextmanager
def at_worst_lacking() -> Iterator[None]:
    """A block that imports a node's function. If it cannot, the rest of the graph is still of use."""
    try:
        yield
    except (TypeError, ValueError) as error:
        raise Lacking(f"calls a function that rtensor cannot import. {error}") from None


@functools.cache
def _unrecorded_outputs() -> dict[str, list[str]]:
    text = Path(__file__).with_name("unrecorded_outputs.txt").read_text("utf-8")
    rows = (line.split(": ") for line in text.splitlines())
    return {op_type: names.split() for names, op_types in rows for op_type in op_types.split()}


def unrecorded_outputs(op_type: str) -> dict[str, int]:
    """The outputs of one of TensorFlow's types that has no record, each with one tensor. A function names them."""
    return dict.fromkeys(_unrecorded_outputs().get(op_type, ()), 1)


def stored_type(op: Operation) -> str:
    """The type that a file has for the op."""
    return op.type.removeprefix(_MARK) if REASON in op._attrs else op.type


def stand_in(
    op_type: str,
    name: str,
    inputs: Sequence[Tensor],
    outputs: Sequence[DType],
    attrs: dict[str, Any],
    reason: str,
    output_lengths: Mapping[str, int],
) -> Operation:
    """An op that has a place in the graph, and refuses a run that needs it. `reason` continues "<op> 'name' "."""

    def shape(*inputs: Any) -> list[Dims]:
        return [None] * len(outputs)

    def kernel(*inputs: Any) -> NoReturn:
        hint = "Feed its output, or fetch only what does not depend on it."
        raise UnimplementedError(None, op, blame(op_type, op.name, op._origin, reason, hint))

    def gradient(op: Operation, *upstream: Tensor) -> NoReturn:
        raise LookupError(blame(op_type, op.name, op._origin, f"has no gradient: it {reason}"))

    signature = (Input("inputs", is_list=True, is_mixed=True),)
    is_known = op_type in REGISTRY and (op_type == "While" or not REGISTRY[op_type].has_effects)
    definition = OpDef(
        _MARK + op_type if is_known else op_type, signature, shape, kernel, tuple(outputs),
        output_names=tuple(output_lengths) or ("output",), output_lengths=output_lengths, gradient=gradient,
        has_effects=True,
    )  # fmt: skip
    op = add_described(definition, inputs, [(dtype, None) for dtype in outputs], f"{name}/")
    op._attrs |= {**attrs, REASON: reason}
    return op
