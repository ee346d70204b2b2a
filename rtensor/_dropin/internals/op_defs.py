"""`op_def_registry` and `Operation.op_def`: the names in TensorFlow's `OpDef`s, from rtensor's records."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from rtensor._engine.core.opdef import REGISTRY, OpDef


def as_message(definition: OpDef) -> Any:
    from rtensor._formats.protos import messages

    return messages.OpDef(
        name=definition.type,
        input_arg=[{"name": slot.name, "is_ref": slot.is_ref} for slot in definition.signature],
        output_arg=[{"name": name} for name in definition.output_names],
        is_stateful=definition.has_effects or definition.type in ("Variable", "VariableV2", "VarHandleOp"),
    )


class _OpDefs(Mapping[str, Any]):
    """A record loads when it is asked for."""

    def __getitem__(self, name: str) -> Any:
        if (form := REGISTRY.form(name)) is None:
            raise KeyError(name)
        return as_message(form.declared)

    def __iter__(self) -> Iterator[str]:
        return iter(REGISTRY.types_by_name)

    def __len__(self) -> int:
        return len(REGISTRY.types_by_name)


def get_registered_ops() -> Mapping[str, Any]:
    """An `OpDef` for each type name."""
    return _OpDefs()
