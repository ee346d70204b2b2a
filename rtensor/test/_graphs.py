"""Comparing graphs."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.errors import reject_unsupported
from rtensor._formats.protos.messages import GraphDef


def _described(node: Any) -> tuple[Any, ...]:
    """The order of control inputs does not count, nor do the attrs that a runtime adds."""
    controls = {name for name in node.input if name.startswith("^")}
    attrs = {key: value for key, value in node.attr.items() if not key.startswith("_")}
    return node.op, node.device, [name for name in node.input if name not in controls], controls, attrs


def assert_equal_graph_def(
    actual: Any, expected: Any, checkpoint_v2: bool = False, hash_table_shared_name: bool = False
) -> None:
    """Raise `AssertionError` unless two `GraphDef`s have the same nodes, in any order."""
    reject_unsupported(
        "assert_equal_graph_def", checkpoint_v2=checkpoint_v2, hash_table_shared_name=hash_table_shared_name
    )
    if not (isinstance(actual, GraphDef) and isinstance(expected, GraphDef)):
        raise TypeError(f"Expected two GraphDefs, but got {type(actual).__name__} and {type(expected).__name__}.")
    found, wanted = ({node.name: node for node in graph.node} for graph in (actual, expected))
    for name in found | wanted:
        if name not in found or name not in wanted or _described(found[name]) != _described(wanted[name]):
            raise AssertionError(
                f"The graphs differ at '{name}'.\nActual: {found.get(name)}\nExpected: {wanted.get(name)}"
            )
