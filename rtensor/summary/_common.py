"""What the summary ops share: their record, their tags and their collections."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.scopes import GraphKeys, current_graph, name_scope
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import tensors_within
from rtensor._engine.ops.shape_rules import scalar_shape
from rtensor._formats.protos.messages import Summary

TAG = Input("tag", dtypes.string)


def register_summary(
    op_type: str, inputs: tuple[str | Input, ...], values: Callable[..., Iterable[Any]], **record: Any
) -> None:
    """Register an op whose output is a serialized `Summary`. `values` takes its inputs and attrs, and gives entries.

    Only `values` checks shapes: as in TensorFlow, a summary that is wrong does no harm until a run asks for it.
    """

    def kernel(xp: Any, *arrays: Array, **attrs: Any) -> Array:
        return np.array(Summary(value=values(*arrays, **attrs)).SerializeToString(), object)

    register(OpDef(
        op_type, inputs, scalar_shape, kernel, outputs=(dtypes.string,), output_names=("summary",), allocates=True,
        self_checking=True, **record,
    ))  # fmt: skip


def clean_tag(name: str | None) -> str | None:
    """`name` without what an op's name cannot hold."""
    return name and re.sub(r"[^\w./-]", "_", name).lstrip("/")


@contextmanager
def summary_scope(
    name: str | None, family: str | None, tensor: Any, default_name: str | None = None
) -> Iterator[tuple[str, str]]:
    """The tag and the op name of a new summary. TensorBoard groups by the first part, so a family leads once more."""
    prefix = "" if family is None else f"{clean_tag(family)}/"
    with name_scope(f"{prefix}{clean_tag(name)}" if prefix else clean_tag(name), default_name, [tensor]) as scope:
        yield prefix + scope.rstrip("/"), scope


def collected(summary: Tensor, collections: Iterable[Any] | None) -> Tensor:
    """Add a summary to these collections, or else to the one that `merge_all` reads."""
    keys = [GraphKeys.SUMMARIES] if collections is None else collections
    for key in [keys] if isinstance(keys, str) else keys:  # R has one form for a string and a vector of one
        current_graph().add_to_collection(key, summary)
    return summary


def literal_dtype(value: Any) -> dict[str, Any]:
    """The attr by which an array or a list of numbers becomes float32, for ops in which that is the default."""
    return {} if tensors_within(value) else {"T": dtypes.float32}


def tag_text(tag: Array) -> str:
    """The text in a tensor of one tag."""
    if tag.size != 1:
        raise Refusal(f"needs one tag, but got shape {list(tag.shape)}")
    return str(tag.item().decode(errors="replace"))


def require_graph_mode(what: str) -> None:
    if executing_eagerly():
        raise RuntimeError(f"{what} is not compatible with eager execution. Use it in `with tf.Graph().as_default()`.")
