"""`tf.data.Options`: how TensorFlow is to tune a pipeline. None of that changes the elements."""

from __future__ import annotations

import copy
from dataclasses import dataclass, fields, make_dataclass
from typing import Any


def _group(name: str, settings: str) -> Any:
    def __init__(self: Any) -> None:
        for setting in settings.split():
            setattr(self, setting, MapVectorizationOptions() if setting == "map_vectorization" else None)

    return make_dataclass(name, settings.split(), namespace={"__init__": __init__}, init=False, slots=True)


DistributeOptions = _group("DistributeOptions", "auto_shard num_devices")
ThreadingOptions = _group("ThreadingOptions", "max_intra_op_parallelism private_threadpool_size")
MapVectorizationOptions = _group("MapVectorizationOptions", "enabled use_choose_fastest")
OptimizationOptions = _group(
    "OptimizationOptions",
    """apply_default_optimizations autotune autotune_algorithm autotune_buffers autotune_cpu_budget filter_fusion
    filter_with_random_uniform_fusion hoist_random_uniform map_and_batch_fusion map_and_filter_fusion map_fusion
    map_parallelization map_vectorization noop_elimination parallel_batch shuffle_and_repeat_fusion""",
)


@dataclass(slots=True, init=False)
class Options:
    """Settings for `Dataset.with_options`. Each is `None` until it is set."""

    experimental_deterministic: bool | None
    experimental_slack: bool | None
    experimental_stateful_whitelist: Any
    experimental_distribute: Any
    experimental_optimization: Any
    experimental_threading: Any

    def __init__(self) -> None:
        self.experimental_deterministic = self.experimental_slack = self.experimental_stateful_whitelist = None
        self.experimental_distribute, self.experimental_threading = DistributeOptions(), ThreadingOptions()
        self.experimental_optimization = OptimizationOptions()

    def merge(self, options: Options) -> Options:
        """What either of the two sets. They must not disagree."""
        merged: Options = _merged(self, options, "options")
        return merged

    def _keeps_the_order(self) -> bool:
        """Whether a seeded `shuffle` before a `repeat` still draws as it does by default."""
        rewrites = self.experimental_optimization
        is_fused = rewrites.shuffle_and_repeat_fusion
        return rewrites.apply_default_optimizations is not False if is_fused is None else bool(is_fused)


def _merged(first: Any, second: Any, label: str) -> Any:
    if hasattr(first, "__dataclass_fields__"):
        result = copy.copy(first)
        for name in (field.name for field in fields(first)):
            setattr(result, name, _merged(getattr(first, name), getattr(second, name), name))
        return result
    if None not in (first, second) and first != second:
        raise ValueError(f"Cannot merge the values {first!r} and {second!r} of {label}.")
    return second if first is None else first
