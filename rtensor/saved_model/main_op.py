"""The op that a SavedModel runs when it is loaded."""

from typing import Any

from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import GraphKeys, control_dependencies, get_collection
from rtensor._engine.ops.dependencies import group
from rtensor._engine.variables.sets import global_variables_initializer, local_variables_initializer

__all__ = ["main_op", "main_op_with_restore"]


def main_op() -> Operation:
    """An op that initialises all variables and tables."""
    tables = get_collection(GraphKeys.TABLE_INITIALIZERS)
    return group(global_variables_initializer(), local_variables_initializer(), tables)


def main_op_with_restore(restore_op_name: Any) -> Operation:
    """`main_op`, and the op that restores the variables."""
    with control_dependencies([main_op()]):
        return group(restore_op_name)


declare_names(__name__)
