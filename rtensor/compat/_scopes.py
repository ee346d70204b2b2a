"""Two old scopes of `tf`."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from rtensor._engine.core.scopes import name_scope


def container(container_name: str) -> AbstractContextManager[str]:
    """A block that has no effect: a session's variables are its own, and a cluster knows them by name alone."""
    return nullcontext(container_name)


def op_scope(values: Any, name: str | None, default_name: str | None = None) -> name_scope:
    """The older spelling of `name_scope`."""
    return name_scope(name, default_name, values)
