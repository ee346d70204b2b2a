"""R as the caller: its thread, its random numbers, the place in its script, and the errors of its functions."""

import functools
import threading
from collections.abc import Callable
from types import CodeType
from typing import Any

from rtensor._engine.core import origin
from rtensor._engine.ops import seeds

_on_this_thread = threading.local()


class RError(Exception):
    """R code failed. `condition` is R's own account of that, which is raised again if this gets back to R."""

    def __init__(self, message: str, condition: Any = None) -> None:
        super().__init__(message)
        self.condition = condition


def connect(door: CodeType, locate: Callable[[], tuple[str, int | None]], draw: Callable[[int], bytearray]) -> None:
    _on_this_thread.locate = locate
    origin.set_foreign_caller(door, _origin)
    seeds.set_entropy_source(draw)


def require_r_thread() -> None:
    if not hasattr(_on_this_thread, "locate"):
        raise RuntimeError("An R function can be called only on R's own thread, and this is another.")


@functools.cache  # one R call can make thousands of ops, and asking R costs more than making one
def _origin() -> origin.Origin:
    return origin.Origin(*_on_this_thread.locate())


forget_origin = _origin.cache_clear
