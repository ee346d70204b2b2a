"""What may run while a model is loaded. The file chooses those ops, so they must leave all else alone."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from rtensor._engine.core.errors import PermissionDeniedError
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.passes.needs import in_order, needs
from rtensor._formats.graphs.op_types import REASON

#: The ops that read a file, with the input that has its path.
_PATH_INPUTS = {"RestoreV2": 0, "ReadFile": 0, "InitializeTableFromTextFileV2": 1}
#: The other ops whose effects do not leave the session.
_WITHIN_SESSION = frozenset({"Assert", "HashTableV2", "InitializeTableV2", "LookupTableImportV2"})


def run(session: Any, name: str, feed: Mapping[str, Any], source: str) -> None:
    """Run the op of this name, if it only sets variables and tables, from the files whose paths are fed."""
    try:
        target, fed = session.graph.as_graph_element(name), set(map(session.graph.get_tensor_by_name, feed))
    except (KeyError, ValueError) as error:
        raise ValueError(f"Cannot load {source}: its graph lacks an op that loading needs. {error.args[0]}") from None
    for op in in_order(needs([target], fed)):
        if not _is_harmless(op, fed):
            rule = "Loading a model may only read its own files and set variables, without loops."
            raise PermissionDeniedError(None, op, op._blame(f"would run with '{name}'", rule))
    session.run(target, feed)


def _is_harmless(op: Operation, fed: Collection[Tensor]) -> bool:
    if REASON in op._attrs:  # a stand-in only raises
        return True
    if op.type in _PATH_INPUTS:
        path = op.inputs[_PATH_INPUTS[op.type]]
        while path not in fed and path.op._definition.aliases_input:
            path = path.op.inputs[0]
        return path in fed
    if op.type == "While":  # it may never end
        return False
    is_random = op._definition.initial_state is not None
    return not op._definition.has_effects or is_random or op.type in _WITHIN_SESSION
