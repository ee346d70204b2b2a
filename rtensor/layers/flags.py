"""Flags such as `training`, which may be tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rtensor._engine.control.branches import cond
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.conversion import convert_custom, is_tensor_like
from rtensor._engine.ops.build import convert, known_value


def known_flag(flag: Any) -> bool | None:
    """The truth of a flag, or `None` if only a run can tell."""
    if executing_eagerly() or not is_tensor_like(flag):
        return bool(convert_custom(flag))
    value = known_value(convert(flag))
    return None if value is None else bool(value)


def choose(flag: Any, if_true: Callable[[], Any], if_false: Callable[[], Any], name: str | None = None) -> Any:
    """One branch if the flag is known, and otherwise `cond`."""
    if (truth := known_flag(flag)) is not None:
        return if_true() if truth else if_false()
    return cond(flag, if_true, if_false, name=name)
