"""The parts of a plan that is being timed."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from typing import Any

from rtensor._engine.passes.graph import Node


class Part:
    """One call of NumPy, or one stage of compiled code. In a loop it runs many times, and the times add up."""

    def __init__(self, nodes: Iterable[Node], place: str = "NumPy", reason: str = "") -> None:
        self.ops = list(dict.fromkeys(node.op for node in nodes))
        #: What runs it, in words.
        self.place = place
        #: Why it is on NumPy in a compiled plan.
        self.reason = reason
        #: By `time.perf_counter_ns`; 0 if it has not run.
        self.start = 0
        self.nanoseconds = 0

    def call(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        start = time.perf_counter_ns()
        result = function(*arguments, **keywords)
        self.nanoseconds += time.perf_counter_ns() - start
        self.start = self.start or start
        return result
