"""Joining summaries, so that one fetch gives them all."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from google.protobuf.message import DecodeError

from rtensor._engine.core import dtypes
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input
from rtensor._engine.core.scopes import GraphKeys, get_collection, name_scope
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply
from rtensor._formats.protos.messages import Summary
from rtensor.summary._common import clean_tag, collected, register_summary, require_graph_mode


def _merged(*inputs: Array) -> Iterator[Any]:
    tags = set()
    for serialized in chain.from_iterable(array.flat for array in inputs):
        try:
            summary = Summary.FromString(serialized)
        except DecodeError:
            raise Refusal("got an input that is not a serialized Summary") from None
        for value in summary.value:
            if value.tag and value.tag in tags:
                raise Refusal("needs distinct tags", f"Duplicate tag {value.tag} found in summary inputs.")
            tags.add(value.tag)
            yield value


register_summary("MergeSummary", (Input("inputs", dtypes.string, is_list=True),), _merged)


def merge(inputs: Sequence[Any], collections: Iterable[Any] | None = None, name: str | None = None) -> Tensor:
    """One summary with the values of all of `inputs`. It joins no collection by default."""
    require_graph_mode("Merging summaries")
    if not isinstance(inputs, list | tuple):
        raise TypeError(f"tf.summary.merge expects a list of summaries, not {inputs!r}.")
    if not inputs:
        raise ValueError("tf.summary.merge needs at least one summary.")
    name = clean_tag(name)
    with name_scope(name, "Merge", inputs):
        return collected(apply("MergeSummary", inputs, name=name), collections or ())


def merge_all(key: Any = GraphKeys.SUMMARIES, scope: str | None = None, name: str | None = None) -> Tensor | None:
    """The merge of the summaries in a collection of the default graph, or `None` if there are none."""
    require_graph_mode("Merging summaries")
    summaries = get_collection(key, scope)
    return merge(summaries, name=name) if summaries else None
