"""Values from a checkpoint that wait for their variables to be created, by an owner such as a layer."""

from collections.abc import Callable
from typing import Any

_ATTRIBUTE = "_deferred_restore"


def defer_restore(owner: Any, resume: Callable[[], None]) -> None:
    vars(owner)[_ATTRIBUTE] = resume


def resume_restore(owner: Any) -> None:
    """An owner calls this when it has new variables, and before it uses them."""
    if resume := vars(owner).get(_ATTRIBUTE):
        resume()
