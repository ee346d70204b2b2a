"""Two old scopes of `tf`."""

from contextlib import AbstractContextManager
from typing import Any

from rtensor._engine.core.scopes import current_graph, name_scope


def container(container_name: str) -> AbstractContextManager[str]:
    """A block whose queues and tables share a `shared_name` only with others of this container."""
    return current_graph().container(container_name)


def op_scope(values: Any, name: str | None, default_name: str | None = None) -> name_scope:
    """The older spelling of `name_scope`."""
    return name_scope(name, default_name, values)
