"""Timing an op from a test file."""

from __future__ import annotations

import statistics
import time
from collections.abc import Mapping
from typing import Any

from rtensor._engine.core.defaults import get_default_session
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.runtime.session import Session


class Benchmark:
    """The base of a class whose methods time something, and print the result."""

    def __init__(self) -> None:
        """It takes no arguments."""

    @classmethod
    def is_abstract(cls) -> bool:
        """Whether this is the base itself."""
        return cls is Benchmark

    def evaluate(self, tensors: Any) -> Any:
        """The values of tensors, in the default session or a new one."""
        return (get_default_session() or Session()).run(tensors)

    def report_benchmark(
        self,
        iters: int | None = None,
        cpu_time: float | None = None,
        wall_time: float | None = None,
        throughput: float | None = None,
        extras: Mapping[str, Any] | None = None,
        name: str | None = None,
        metrics: Any = None,
    ) -> None:
        """Print the figures that are given, on one line."""
        figures = {"iters": iters, "cpu_time": cpu_time, "wall_time": wall_time, "throughput": throughput}
        figures |= {**(extras or {}), **{metric["name"]: metric["value"] for metric in metrics or ()}}
        print(f"{name or type(self).__name__}:", *(f"{key}={x}" for key, x in figures.items() if x is not None))

    def run_op_benchmark(
        self,
        sess: Any,
        op_or_tensor: Any,
        feed_dict: Any = None,
        burn_iters: int = 2,
        min_iters: int = 10,
        store_trace: bool = False,
        store_memory_usage: bool = True,
        name: str | None = None,
        extras: Mapping[str, Any] | None = None,
        mbs: float = 0,
    ) -> dict[str, Any]:
        """Report and return the median time of a run. Memory is not measured."""
        reject_unsupported("run_op_benchmark", store_trace=store_trace or None)

        def seconds() -> float:
            start = time.perf_counter()
            sess.run(op_or_tensor, feed_dict)
            return time.perf_counter() - start

        median = statistics.median([seconds() for _ in range(burn_iters + min_iters)][burn_iters:])
        result: dict[str, Any] = {"iters": min_iters, "wall_time": median, "throughput": mbs / median}
        result |= {"extras": dict(extras or {}), "name": name}
        self.report_benchmark(**result)
        return result
