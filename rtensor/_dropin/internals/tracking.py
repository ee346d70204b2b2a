"""`tracking.base`: leaving attributes out of checkpoints and of lists of weights."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rtensor._engine.variables.module import leave_out


@contextmanager
def no_automatic_dependency_tracking_scope(obj: Any) -> Iterator[None]:
    """The attributes that a module gets in this block are not searched for variables and layers."""
    before = set(vars(obj))
    yield
    leave_out(obj, vars(obj).keys() - before)
