"""`tf.contrib.layers.utils`: collecting a network's outputs under the names of its layers."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.scopes import add_to_collections, get_collection, get_default_graph
from rtensor._engine.core.shape import TensorShape
from rtensor.layers.arguments import as_sizes
from rtensor.layers.flags import choose
from rtensor.layers.input_spec import known_size

__all__ = [
    "collect_named_outputs", "convert_collection_to_dict", "get_variable_collections", "last_dimension", "smart_cond",
    "two_element_tuple",
]  # fmt: skip


def collect_named_outputs(collections: Any, alias: str, outputs: Any) -> Any:
    """Add `outputs` to the collections, if there are any, and note `alias` as a name of it."""
    if collections:
        vars(outputs).setdefault("aliases", []).append(alias.removesuffix("/"))
        add_to_collections(collections, outputs)
    return outputs


def convert_collection_to_dict(collection: Any, clear_collection: bool = False) -> OrderedDict[str, Any]:
    """The tensors of a collection by their aliases, or else by their names."""
    tensors = get_collection(collection)
    if clear_collection:
        get_default_graph().clear_collection(collection)
    return OrderedDict((alias, x) for x in tensors for alias in getattr(x, "aliases", [x.name.removesuffix(":0")]))


def get_variable_collections(variables_collections: Any, name: str) -> Any:
    """The collections for the variable `name`, out of a list for all or a dictionary of lists."""
    return variables_collections.get(name) if isinstance(variables_collections, dict) else variables_collections


def last_dimension(shape: Any, min_rank: int = 1) -> int:
    """The size of the last axis, which must be known."""
    return known_size(TensorShape(shape).with_rank_at_least(min_rank), -1, "last_dimension")


def two_element_tuple(int_or_tuple: Any) -> tuple[int, ...]:
    """A size for the height and one for the width."""
    return as_sizes(int_or_tuple, 2, "int_or_tuple")


def smart_cond(pred: Any, fn1: Callable[[], Any], fn2: Callable[[], Any], name: str | None = None) -> Any:
    """`tf.cond`, which builds only one branch if `pred` is known."""
    return choose(pred, fn1, fn2, name)


declare_names(__name__)
