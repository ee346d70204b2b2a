"""What may run while a model is loaded. The file chooses those ops, so they must leave all else alone."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from rtensor._engine.core.dtypes import string
from rtensor._engine.core.errors import PermissionDeniedError
from rtensor._engine.core.operation import REASON, Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.passes.needs import in_order, needs

#: The ops that read a file, with the input that has its path.
_PATH_INPUTS = {"RestoreV2": 0, "ReadFile": 0, "InitializeTableFromTextFileV2": 1}
#: The other ops whose effects do not leave the session.
_WITHIN_SESSION = frozenset({
    "Assert", "HashTableV2", "LookupTableExportV2", "LookupTableFindV2", "LookupTableImportV2", "LookupTableInsertV2",
    "LookupTableRemoveV2", "LookupTableSizeV2", "MutableHashTableOfTensorsV2", "MutableHashTableV2", "_DenseHashTable",
})  # fmt: skip


def run(session: Any, name: str, feed: Mapping[str, Any], source: str) -> None:
    """Run the op of this name, if it only sets variables and tables, from the files whose paths are fed."""
    try:
        target, fed = session.graph.as_graph_element(name), set(map(session.graph.get_tensor_by_name, feed))
    except (KeyError, ValueError) as error:
        raise ValueError(f"Cannot load {source}: its graph lacks an op that loading needs. {error.args[0]}") from None
    ops = in_order(needs([target], fed))
    holders = _path_variables(ops, fed)
    first = list(holders.values())
    # These assignments go ahead in a run of their own, so no read can find what the model's checkpoint had there.
    _check(in_order(needs(first, fed)), fed, name)
    _check(ops, {*fed, *holders}, name)
    if first:
        session.run(first, feed)
    session.run(target, feed)


def _check(ops: Iterable[Operation], paths: Collection[Tensor], name: str) -> None:
    for op in ops:
        if not _is_harmless(op, paths):
            rule = "Loading a model may only read its own files and set variables, without loops."
            raise PermissionDeniedError(None, op, op._blame(f"would run with '{name}'", rule))


def _is_harmless(op: Operation, paths: Collection[Tensor]) -> bool:
    if REASON in op._attrs:  # a stand-in only raises
        return True
    if op.type in _PATH_INPUTS:
        return _is_among(op.inputs[_PATH_INPUTS[op.type]], paths)
    if op.type == "While":  # it may never end
        return False
    is_random = op._definition.initial_state is not None
    return not op._definition.has_effects or is_random or op.type in _WITHIN_SESSION


def _is_among(tensor: Tensor, paths: Collection[Tensor]) -> bool:
    """Whether the tensor only passes on one of the paths."""
    while tensor not in paths and (tensor.op._definition.aliases_input or tensor.op._definition.takes_snapshot):
        tensor = tensor.op.inputs[0]
    return tensor in paths


def _path_variables(ops: Iterable[Operation], fed: Collection[Tensor]) -> dict[Tensor, Operation]:
    """The variables to which these ops write nothing but fed paths, each with an op that does and may run twice.

    TensorFlow 2 keeps the path of each asset in one.
    """
    found, spoiled = {}, set()
    only_once: set[Operation] = set()
    for op in ops:
        sets_path = op.type == "Assign" and op._body is None and _is_among(op.inputs[1], fed)
        has_effects = op._definition.has_effects or op._definition.writes or op._bodies
        if (has_effects and not sets_path) or not only_once.isdisjoint(
            [*op.control_inputs, *(x.op for x in op.inputs)]
        ):
            only_once.add(op)
        for variable in _written_strings(op):
            if variable.op.type != "VariableV2":  # it may stand for any of them
                return {}
            if op in only_once:
                spoiled.add(variable)
            else:
                found[variable] = op
    return {variable: op for variable, op in found.items() if variable not in spoiled}


def _written_strings(op: Operation) -> list[Tensor]:
    if not op._definition.writes:
        return []
    slots = zip(op._definition.slots(len(op.inputs)), op.inputs, strict=True)
    return [x for slot, x in slots if slot.is_ref and x.dtype.base_dtype is string]
